import { parseId, type ResourceId } from "../../arm/id.ts";
import { conditionOf } from "../conditions.ts";
import { fromObject, type Later } from "../lookup.ts";
import { knownId, memoryOf } from "../memory.ts";
import { type AnyObject, type CustomObject, describeRef, type ObjectRef } from "../object.ts";
import { Problem } from "../problem.ts";
import type { AsoSpec, Reference } from "./fields.ts";
import { WRITTEN_ANNOTATIONS } from "./names.ts";

/** The kind of object, and the ARM type, that may own a kind. */
export interface OwnerKind {
  group: string;
  kind: string;
  type: string;
}

export function referencedId(from: AnyObject, { armId, group = "", kind = "", name = "" }: Reference): Later<string> {
  if (armId !== undefined) return armId;
  // Otherwise a tenant could make the operator read and watch any kind in the cluster.
  if (!/^[a-z0-9.]+\.azure\.com$/.test(group)) {
    throw new Problem(
      "fatal",
      "Failed",
      `A reference must be to a kind in a group ending in .azure.com, not "${group}".`,
    );
  }
  const ref = { group, kind, namespace: from.metadata.namespace, name };
  return fromObject(ref, (target) => {
    // The annotation comes before any status does. Trusting it gives nothing away: an armId can name any id.
    const id = target && (knownId(target) ?? target.metadata.annotations?.[WRITTEN_ANNOTATIONS.resourceId]);
    if (id) return id;
    throw new Problem(
      "waiting",
      "ReferenceNotFound",
      `${describeRef(ref)} ${target ? "has no Azure id yet" : "does not exist. Create it"}.`,
    );
  });
}

export function ownerRef({ metadata, spec }: CustomObject<AsoSpec>, { group, kind }: OwnerKind): ObjectRef | undefined {
  return spec.owner?.name === undefined
    ? undefined
    : { group, kind, namespace: metadata.namespace, name: spec.owner.name };
}

export function ownerId(object: CustomObject<AsoSpec>, ownerKind: OwnerKind): Later<ResourceId> {
  const parse = (id: string): ResourceId => {
    const parsed = parseId(id);
    if (parsed?.type.toLowerCase() === ownerKind.type.toLowerCase()) return parsed;
    throw new Problem("fatal", "Failed", `The owner must be a ${ownerKind.type}, and "${id}" is not the id of one.`);
  };
  const ref = ownerRef(object, ownerKind);
  if (!ref) return parse(object.spec.owner?.armId ?? "");

  return fromObject(ref, (owner) => {
    const waiting = (why: string): Problem =>
      new Problem("waiting", "WaitingForOwner", `The owner, ${describeRef(ref)}, ${why}`);
    if (!owner) throw waiting("does not exist. Create it, or correct spec.owner.name.");
    if (owner.metadata.deletionTimestamp) throw waiting("is being deleted.");
    const id = knownId(owner);
    // The owner must be Ready once; its later troubles do not hold up what it already owns.
    const usable = conditionOf(owner, "Ready")?.status === "True" || memoryOf(object).id !== undefined;
    if (!id || !usable) throw waiting("is not Ready yet.");
    return parse(id);
  });
}
