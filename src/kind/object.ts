import type { JsonObject } from "../arm/json.ts";
import type { ObjectMeta, OwnerReference } from "../kube/api/object.ts";
import type { Condition } from "./conditions.ts";

export interface AnyObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec?: unknown;
  status?: JsonObject & { conditions?: Condition[] };
  /** A Secret or ConfigMap has its text values here, already decoded. */
  data?: Record<string, string>;
  /** A Secret or ConfigMap has its values that are not text here, in base64. */
  binaryData?: Record<string, string>;
}

export interface CustomObject<Spec = unknown> extends AnyObject {
  spec: Spec;
}

export interface TypedObject<Spec, Status> {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec: Spec;
  status?: Status;
}

/** An ObjectEvent is the content of a Kubernetes Event. The object that it is about is passed beside it. */
export interface ObjectEvent {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

export interface ObjectRef {
  /** The group is empty for Kubernetes' core kinds. */
  group: string;
  kind: string;
  namespace?: string;
  name: string;
}

export function describeRef({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** A selector matches the objects of one kind that carry all of the labels. */
export interface ObjectSelector extends Omit<ObjectRef, "name"> {
  labels: Record<string, string>;
  /** If this uid is given, the result may leave out objects that have a different controlling owner. */
  controller?: string;
  /** Unless this is true, the result may leave out all but the first match. */
  every?: boolean;
}

type Owner = Pick<AnyObject, "apiVersion" | "kind" | "metadata">;

export function ownerReferenceTo({ apiVersion, kind, metadata }: Owner): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? "" };
}

/** Returns the metadata for an object that `owner` controls, and that is garbage-collected with it. */
export function ownedMetadata(owner: Owner, name: string, more: Partial<ObjectMeta> = {}): ObjectMeta {
  const ownerReferences = [{ ...ownerReferenceTo(owner), controller: true }];
  return { ...more, name, namespace: owner.metadata.namespace, ownerReferences };
}

export const LAST_APPLIED_ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration";

/**
 * `clusterctl move` replaces all annotations with this one on an object that it has copied to another cluster and is
 * about to delete from this one. The resource lives on, so the operator must do nothing for such an object.
 */
export const DELETE_FOR_MOVE = "clusterctl.cluster.x-k8s.io/delete-for-move";
