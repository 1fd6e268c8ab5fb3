import type { JsonObject } from "../../../arm/json.ts";
import guids from "./built-in-roles.json";

const TYPE = "Microsoft.Authorization/roleDefinitions";

/** Lists Azure's built-in roles, whose GUIDs are the same in every tenant. They have no permissions here. */
export function builtInRoles(): JsonObject[] {
  return Object.entries(guids).map(([roleName, name]) => ({
    id: `/providers/${TYPE}/${name}`,
    name,
    type: TYPE,
    properties: { roleName, type: "BuiltInRole", assignableScopes: ["/"] },
  }));
}
