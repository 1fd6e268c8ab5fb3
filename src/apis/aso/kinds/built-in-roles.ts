import { textAt } from "../../../arm/json.ts";
import { fromAzure, type Resolvable } from "../../../kind/lookup.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";

const DEFINITIONS = "/providers/Microsoft.Authorization/roleDefinitions";
const NO_ROLE = "00000000-0000-0000-0000-000000000000";

/** Returns the id of the built-in role of this name, in the subscription of the resource `id`. */
export function builtInRoleId(id: string, name: string): Resolvable<string> {
  const path = `/subscriptions/${id.split("/")[2]}${DEFINITIONS}`;
  return fromAzure({ verb: "cachedGet", path: DEFINITIONS, apiVersion: "2022-04-01" }, (reply) => {
    // `check` has no Azure to ask, and gives a reply with no list.
    if (reply && !Array.isArray(reply.value)) return `${path}/${NO_ROLE}`;
    // Anyone who may define a role could give it a built-in role's name in another case.
    const role = [reply?.value]
      .flat()
      .filter((each) => textAt(each, "properties", "type") === "BuiltInRole")
      .find((each) => textAt(each, "properties", "roleName")?.toLowerCase() === name.toLowerCase());
    if (role) return `${path}/${textAt(role, "name")}`;
    throw fatalError(`Azure has no built-in role named "${name}". Correct wellKnownName, or give the role's armId.`);
  });
}
