import { ALIAS_TYPE, formatId, isIdOfType, isValidName } from "../../../arm/id.ts";
import { textAt } from "../../../arm/json.ts";
import { UNKNOWN } from "../../../arm/validation-context.ts";
import { fromObject, type Resolvable } from "../../../kind/lookup.ts";
import type { ObjectRef } from "../../../kind/object.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";

/** ASO also cancels the subscription, which would stop everything in it, whoever made that. */
export const LEFT_BY_ALIAS = "Its subscription stays active. To end that, run `az account subscription cancel`.";

/** An alias has no owner, and lies outside every subscription. */
export function aliasId(name: string): string {
  if (!isValidName(name)) throw fatalError(`"${name}" cannot be a name in Azure. Take out any slash.`);
  return formatId({ subscription: "", resourceGroup: "", type: ALIAS_TYPE, names: [name] });
}

/** Returns the scope of what an object owns. What an Alias owns applies to its subscription, which only Azure knows. */
export function scopeOfOwner(owner: ObjectRef, id: string): Resolvable<string> {
  if (!isIdOfType(id, ALIAS_TYPE)) return id;
  return fromObject(
    owner,
    (alias) => `/subscriptions/${textAt(alias?.status, "properties", "subscriptionId") ?? UNKNOWN}`,
  );
}
