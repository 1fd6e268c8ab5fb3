import { idKey } from "../../../arm/id.ts";
import { at, type Json, type JsonObject, objectOrEmpty, stringsIn, textAt } from "../../../arm/json.ts";

export type PolicyUpdate = "add" | "replace" | "remove";

const KINDS = ["certificates", "keys", "secrets", "storage"];

function principalOf(policy: Json): string {
  return idKey(`${textAt(policy, "objectId") ?? ""} ${textAt(policy, "applicationId") ?? ""}`);
}

/** Returns a vault's policies after an update. A policy that is left with no permission goes. */
export function updatePolicies(policies: Json[], update: PolicyUpdate, sent: Json[]): Json[] {
  return sent.reduce<Json[]>((before, change) => {
    const old = before.find((policy) => principalOf(policy) === principalOf(change));
    const permissions = Object.fromEntries(KINDS.map((kind) => [kind, updated(kind, update, old, change)]));
    const policy: JsonObject = { ...objectOrEmpty(change), permissions };
    const kept = stringsIn(permissions).length > 0 ? [policy] : [];
    return old ? before.flatMap((each) => (each === old ? kept : [each])) : [...before, ...kept];
  }, policies);
}

function updated(kind: string, update: PolicyUpdate, old: Json | undefined, change: Json): string[] {
  const [had = [], given = []] = [old, change].map((policy) => stringsIn(at(policy, "permissions", kind)));
  const others = had.filter((permission) => !given.map(idKey).includes(idKey(permission)));
  return { add: [...others, ...given], replace: given, remove: others }[update];
}
