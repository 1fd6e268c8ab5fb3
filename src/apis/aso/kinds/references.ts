import { parseId, type ResourceId } from "../../../arm/id.ts";
import { conditionOf } from "../../../kind/conditions.ts";
import { andThen, fromObject, type Resolvable } from "../../../kind/lookup.ts";
import { type AnyObject, type CustomObject, describeRef, type ObjectRef } from "../../../kind/object.ts";
import { fatalError, ReconcileError } from "../../../kind/reconcile-error.ts";
import { knownId, storedStateOf } from "../../../kind/stored-state.ts";
import type { KindEntry } from "../table/format.ts";
import type { AsoSpec, Reference } from "./fields.ts";
import { WRITTEN_ANNOTATIONS } from "./names.ts";

export function refTo(from: AnyObject, { group = "", kind = "", name = "" }: Reference): ObjectRef {
  // The group is restricted, or a tenant could make the operator read and watch any kind in the cluster.
  if (/^[a-z0-9.]+\.azure\.com$/.test(group)) return { group, kind, namespace: from.metadata.namespace, name };
  throw fatalError(`A reference must be to a kind in a group ending in .azure.com, not "${group}".`);
}

/** Looks up an object's id with `idOf`. `notYet` says why an object that exists may have none. */
function idAt(ref: ObjectRef, notYet: string, idOf: (target: AnyObject) => string | undefined): Resolvable<string> {
  return fromObject(ref, (target) => {
    const id = target && idOf(target);
    if (id) return id;
    const why = target ? notYet : "does not exist. Create it";
    throw new ReconcileError("waiting", "ReferenceNotFound", `${describeRef(ref)} ${why}.`);
  });
}

/** The annotation is written before the status. It is safe to trust, since an armId can name any id anyway. */
function intendedId(target: AnyObject): string | undefined {
  return knownId(target) ?? target.metadata.annotations?.[WRITTEN_ANNOTATIONS.resourceId];
}

export function referencedId(from: AnyObject, reference: Reference): Resolvable<string> {
  return reference.armId ?? idAt(refTo(from, reference), "has no Azure id yet", intendedId);
}

/**
 * Does the same as `referencedId`, but a new resource waits while the target is being created, since Azure would refuse
 * it until then. It does not wait for a target that is blocked, which may itself be waiting for `from`.
 */
export function idOnceCreated(from: AnyObject, reference: Reference): Resolvable<string> {
  const idOf = (target: AnyObject): string | undefined => {
    const isUnderWay = (conditionOf(target, "Ready")?.reason ?? "Reconciling") === "Reconciling";
    return isUnderWay ? usableId(from, target) : intendedId(target);
  };
  return reference.armId ?? idAt(refTo(from, reference), "is not Ready yet", idOf);
}

/** Does the same as `referencedId`, but waits for Ready, because Azure would refuse to use the resource earlier. */
export function readyId(from: AnyObject, reference: Reference): Resolvable<string> {
  return reference.armId ?? readyIdAt(from, refTo(from, reference));
}

export function readyIdAt(from: AnyObject, ref: ObjectRef): Resolvable<string> {
  return idAt(ref, "is not Ready yet", (target) => usableId(from, target));
}

/** The target must be Ready only until `from` has a resource, so its later failures do not block what exists. */
function usableId(from: AnyObject, target: AnyObject): string | undefined {
  const isReady = conditionOf(target, "Ready")?.status === "True";
  return isReady || storedStateOf(from).id !== undefined ? knownId(target) : undefined;
}

export function ownerRef({ metadata, spec }: CustomObject<AsoSpec>, { group, kind }: KindEntry): ObjectRef | undefined {
  const name = spec.owner?.name;
  return name === undefined ? undefined : { group, kind, namespace: metadata.namespace, name };
}

export function ownerId(object: CustomObject<AsoSpec>, ownerKind: KindEntry): Resolvable<ResourceId> {
  const ref = ownerRef(object, ownerKind);
  return andThen(ref ? ownerIdAt(object, ref, "spec.owner.name") : (object.spec.owner?.armId ?? ""), (id) => {
    const parsed = parseId(id);
    if (parsed?.type.toLowerCase() === ownerKind.type.toLowerCase()) return parsed;
    throw fatalError(`The owner must be a ${ownerKind.type}, and "${id}" is not the id of one.`);
  });
}

/** Returns the id of an owner once it is Ready. `field` names the owner's place in the spec, for the message. */
export function ownerIdAt(object: AnyObject, ref: ObjectRef, field: string): Resolvable<string> {
  return fromObject(ref, (owner) => {
    const waiting = (why: string): ReconcileError =>
      new ReconcileError("waiting", "WaitingForOwner", `The owner, ${describeRef(ref)}, ${why}`);
    if (!owner) throw waiting(`does not exist. Create it, or correct ${field}.`);
    if (owner.metadata.deletionTimestamp) throw waiting("is being deleted.");
    const id = usableId(object, owner);
    if (id) return id;
    throw waiting("is not Ready yet.");
  });
}
