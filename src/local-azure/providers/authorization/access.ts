import { idKey, isInside, lastName } from "../../../arm/id.ts";
import { at, type Json, stringsIn, textAt } from "../../../arm/json.ts";
import type { Resources } from "../../store/resources.ts";
import guids from "./built-in-roles.json";

/** A permission is one of Azure's actions, with the built-in roles that allow it. The usual one is first. */
export interface Permission {
  action: string;
  /** A custom role lists a data action under `dataActions`, and any other under `actions`. */
  isDataAction: boolean;
  roles: (keyof typeof guids)[];
}

/** Says whether a role that is assigned to the principal, at the resource or above it, gives the permission. */
export function isAllowed(
  resources: Resources,
  principalId: string,
  resourceId: string,
  permission: Permission,
): boolean {
  const builtIn: string[] = permission.roles.map((role) => guids[role]);
  const allows = (role: string): boolean =>
    builtIn.includes(role) ||
    resources
      .list("", "Microsoft.Authorization/roleDefinitions")
      .some(
        ({ id, body }) => idKey(lastName(id)) === role && grants(at(body, "properties", "permissions"), permission),
      );
  return resources.list("", "Microsoft.Authorization/roleAssignments").some(({ id, body }) => {
    const property = (name: string): string => idKey(textAt(body, "properties", name) ?? "");
    const applies = property("principalId") === idKey(principalId) && isInside(`${resourceId}/`, scopeOf(id));
    return applies && allows(lastName(property("roleDefinitionId")));
  });
}

export function scopeOf(assignmentId: string): string {
  return assignmentId.slice(0, assignmentId.toLowerCase().lastIndexOf("/providers/"));
}

function grants(permissions: Json | undefined, { action, isDataAction }: Permission): boolean {
  const [allowed, excepted] = isDataAction ? ["dataActions", "notDataActions"] : ["actions", "notActions"];
  return [permissions ?? []].flat().some((entry) => {
    const lists = (name: string): boolean => stringsIn(at(entry, name)).some((pattern) => matches(pattern, action));
    return lists(allowed) && !lists(excepted);
  });
}

/** Azure allows one wildcard in an action. */
function matches(pattern: string, action: string): boolean {
  const [[start = "", end], text] = [pattern.toLowerCase().split("*"), action.toLowerCase()];
  return end === undefined ? text === start : text.startsWith(start) && text.slice(start.length).endsWith(end);
}
