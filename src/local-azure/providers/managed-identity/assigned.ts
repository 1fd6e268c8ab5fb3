import { idKey } from "../../../arm/id.ts";
import { at, objectOrEmpty, textAt } from "../../../arm/json.ts";
import type { StoredResource } from "../../store/resources.ts";

/** An app, a job, a container group or an environment. */
export type IdentityHolder = Pick<StoredResource, "id" | "body">;

/** Returns the ARM ids of the holder's identities. Its system-assigned one has the holder's own id. */
export function identitiesOf({ id, body }: IdentityHolder): string[] {
  const type = textAt(body, "identity", "type") ?? "";
  const assigned = Object.keys(objectOrEmpty(at(body, "identity", "userAssignedIdentities")));
  return [...(/SystemAssigned/i.test(type) ? [id] : []), ...(/UserAssigned/i.test(type) ? assigned : [])];
}

/**
 * Returns the ARM id of the identity that a setting names, if the holder has it. A setting gives a user-assigned
 * identity's id, or `system`.
 */
export function identityNamed(holder: IdentityHolder, setting: string): string | undefined {
  const wanted = idKey(setting.toLowerCase() === "system" ? holder.id : setting);
  return identitiesOf(holder).find((id) => idKey(id) === wanted);
}
