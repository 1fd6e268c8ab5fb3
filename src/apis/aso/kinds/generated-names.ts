import { uuid5 } from "../../../arm/guid.ts";
import { textAt } from "../../../arm/json.ts";
import type { CustomObject } from "../../../kind/object.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";
import type { KindEntry } from "../table/format.ts";
import type { AsoSpec } from "./fields.ts";

/** Azure names these kinds' resources by a GUID. The first two also take `operatorSpec.namingConvention`. */
export const WITH_NAMING_CONVENTION = ["RoleAssignment", "RoleDefinition"];
export const NAMED_BY_GUID = [...WITH_NAMING_CONVENTION, "SqlRoleAssignment"];

const GUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** ASO derives its GUIDs in this namespace, and the same GUID is needed to adopt what it created. */
const NAMESPACE = "9a3290437ad74b1c812f9c7a93d6392a";

/** Returns the GUID that ASO would give the resource of an object that has no `azureName`. */
export function generatedName(entry: KindEntry, { metadata, spec }: CustomObject<AsoSpec>): string {
  if (textAt(spec.operatorSpec, "namingConvention")?.toLowerCase() === "random") {
    // The uid is random, and unlike a new GUID it is the same after a crash.
    if (metadata.uid) return metadata.uid;
    throw fatalError("A random name could not be found again without a cluster. Set spec.azureName to a GUID.");
  }
  if (GUID.test(metadata.name)) return metadata.name;
  const { namespace = "", name } = metadata;
  const seed = [ownerText(entry, spec.owner, namespace), `${entry.kind}/${entry.group}`, `${namespace}/${name}`];
  return uuid5(NAMESPACE, seed.join(":"));
}

/** For Cosmos DB's role assignments, ASO leaves an owner's ARM id out of the seed. */
function ownerText(entry: KindEntry, owner: AsoSpec["owner"], namespace: string): string {
  if (owner?.armId) return entry.owner === "any" ? owner.armId : `/:${namespace}/`;
  const kind = entry.owner === "any" ? `${textAt(owner, "group")}/${textAt(owner, "kind")}` : entry.owner;
  return `${kind}:${namespace}/${owner?.name}`;
}
