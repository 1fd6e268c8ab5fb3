import { textAt } from "../arm/json.ts";
import { fromAzure, type Resolvable } from "./lookup.ts";
import { fatalError } from "./reconcile-error.ts";

export const ROLE_API_VERSION = "2022-04-01";
export const ROLE_DEFINITIONS = "/providers/Microsoft.Authorization/roleDefinitions";
/** This stands in for the GUID of a role where Azure cannot be asked. */
export const NO_ROLE = "00000000-0000-0000-0000-000000000000";

/** Returns the id of the built-in role of this name, in the subscription of the resource `id`, or what `otherwise` gives. */
export function builtInRoleId(id: string, name: string, otherwise?: () => Resolvable<string>): Resolvable<string> {
  const path = `/subscriptions/${id.split("/")[2]}${ROLE_DEFINITIONS}`;
  return fromAzure({ verb: "cachedGet", path: ROLE_DEFINITIONS, apiVersion: ROLE_API_VERSION }, (reply) => {
    // `check` has no Azure to ask, and gives a reply with no list.
    if (reply && !Array.isArray(reply.value)) return `${path}/${NO_ROLE}`;
    // Anyone who may define a role could give it a built-in role's name in another case.
    const role = [reply?.value]
      .flat()
      .filter((each) => textAt(each, "properties", "type") === "BuiltInRole")
      .find((each) => textAt(each, "properties", "roleName")?.toLowerCase() === name.toLowerCase());
    if (role) return `${path}/${textAt(role, "name")}`;
    if (otherwise) return otherwise();
    throw fatalError(`Azure has no built-in role named "${name}". Correct wellKnownName, or give the role's armId.`);
  });
}
