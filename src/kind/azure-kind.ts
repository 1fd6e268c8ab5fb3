import type { Credential } from "../arm/credential.ts";
import type { ResourceId } from "../arm/id.ts";
import type { JsonObject } from "../arm/json.ts";
import type { ResourceType } from "../arm/resource-type.ts";
import type { OwnerReference } from "../kube/api/object.ts";
import type { Condition } from "./conditions.ts";
import type { ServedKind } from "./crd.ts";
import type { Resolvable, ResolvableJson } from "./lookup.ts";
import type { AnyObject, CustomObject } from "./object.ts";
import { type Backoff, ReconcileError } from "./reconcile-error.ts";
import type { StoredState } from "./stored-state.ts";

/** An AzureKind is a custom kind whose objects each manage one Azure resource. It is only data and pure functions. */
export interface AzureKind<Spec = unknown> extends ServedKind<Spec> {
  dialect: Dialect<Spec>;
  type: ResourceType;
  /** Requests use this ARM api-version unless the object's annotation gives another. */
  apiVersion: string;
  /** Azure has no DELETE for the resource, which goes only with its parent. */
  undeletable?: true;
  /** This sentence tells the user what stays in Azure when the resource is deleted, if they may expect it to go. */
  leftBehind?: string;
  id(object: CustomObject<Spec>, subscription: string): Resolvable<ResourceId | string>;
  /** Returns the kind to use for one object, if the object chooses its own ARM type or api-version. */
  forObject?(object: CustomObject<Spec>): AzureKind<Spec>;
  /** Returns the ARM body with only the fields that the manifest sets. Drift is judged against these fields alone. */
  body(object: CustomObject<Spec>, observed: ObservedResource): ResolvableJson;
  /** Returns a merge patch of values that are sent but never compared, such as a key or a new resource's defaults. */
  additions?(object: CustomObject<Spec>, write: PendingWrite): ResolvableJson;
  /** Returns the kind's own status fields for an ARM response whose secrets have been removed. */
  status(resource: JsonObject, object: CustomObject<Spec>): JsonObject;
  /** Set this if the status copies ARM's whole response, so that secrets echoed in any field are masked. */
  statusHoldsResponse?: true;
  /** Returns a merge patch that fills unset fields of the spec from Azure, as Crossplane's late initialisation does. */
  lateInitialise?(object: CustomObject<Spec>, resource: JsonObject): JsonObject | undefined;
  /** Returns the Secrets and ConfigMaps to write once the resource is up to date, such as connection details. */
  outputs?(
    object: CustomObject<Spec>,
    observed: Required<ObservedResource>,
    settings: DialectSettings,
  ): Resolvable<ExportedObject[]>;
  /** Returns the children that the manifest declares and that the resource's own body has no place for. */
  separateChildren?(object: CustomObject<Spec>): SeparateChildren | undefined;
  /** Returns the paths of the fields that the object sets and that have no effect. */
  notActedOn?(object: CustomObject<Spec>): string[];
  /** Messages use these names from the manifest for the body's fields whose ARM names would mislead. */
  fieldNames?: Record<string, string>;
  /** Checks the fields that the CRD passes on to Azure unchecked. The manifest may be invalid in any other way too. */
  checkFields?(manifest: JsonObject): FieldFinding[];
}

export interface FieldFinding {
  path: (string | number)[];
  severity: "error" | "warning";
  message: string;
}

/** Each of these children is written whole with a PUT of its own, once its parent is up to date. */
export interface SeparateChildren {
  /** The collection's path is relative to the parent's id. */
  collection: string;
  /** The field is where the manifest declares the child. */
  wanted: { name: string; field: string; body: JsonObject }[];
}

export interface ObservedResource {
  id: string;
  /** This is ARM's response without its secrets. It is absent if the resource does not exist or has not been read. */
  actual?: JsonObject;
}

export interface PendingWrite extends ObservedResource {
  /** This is the merged body that is about to be sent. */
  body: JsonObject;
}

/** A dialect says how one API family expresses what every Azure kind has: policy, credential and conditions. */
export interface Dialect<Spec = unknown> {
  finalizer: string;
  /** The operator writes these annotations itself, so a change to them triggers no reconcile. */
  ownAnnotations: string[];
  /** This maps the lifecycle's Event reasons to those that the upstream operator uses. */
  eventReasons?: Record<string, string>;
  policy(object: CustomObject<Spec>, settings: DialectSettings): Resolvable<Policy>;
  /** Returns a patch that must be applied before the id and body can be computed, such as resolved references. */
  initialise?(object: CustomObject<Spec>): Resolvable<ObjectPatch>;
  /** Returns the object's credential, or `undefined` to use the operator's own. */
  credential(object: CustomObject<Spec>, settings: DialectSettings): Resolvable<Credential | undefined>;
  /** Throws a ReconcileError if the operator's credential may not override the one that the object names. */
  requireOperatorCredential?(object: CustomObject<Spec>, settings: DialectSettings): void;
  /**
   * Returns the subscription of the object's credential without needing the rest of that credential, or `undefined` if
   * the object names none. Throws a ReconcileError if it names one that cannot be found.
   */
  subscription(object: CustomObject<Spec>, settings: DialectSettings): Resolvable<string | undefined>;
  /** Names what must be removed from a deleted object before its resource is deleted, such as another's finalizer. */
  deletionBlockedBy?(object: CustomObject<Spec>): string | undefined;
  /** Returns the annotations, labels, owner reference and spec defaults that the dialect keeps on the object. */
  patch(object: CustomObject<Spec>, input: PatchInput): Resolvable<ObjectPatch>;
  /** Returns the conditions and any other status fields that belong to the dialect. */
  status(object: CustomObject<Spec>, input: StatusInput): JsonObject & { conditions: Condition[] };
  exportRules?(object: CustomObject<Spec>, observed: Required<ObservedResource>): Resolvable<ExportRule[]>;
}

export interface DialectSettings {
  operatorNamespace: string;
  defaultReconcilePolicy?: string;
  /** If this is true, a tenant's credential may name a cloud of its own. */
  allowOtherClouds: boolean;
  /** An ArmResource may use the operator's own credential for these ARM types. A trailing `*` matches any text. */
  armResourceTypes?: string[];
  /** An up-to-date resource is compared with Azure at this interval, or never if it is `undefined`. */
  syncPeriodMs?: number;
}

/** A policy says what the operator may do to the Azure resource, like Crossplane's management policies. */
export interface Policy {
  create: boolean;
  update: boolean;
  delete: boolean;
  /** This applies instead if the resource was in Azure before its object. It never allows more. */
  ifExists?: Policy;
  /** If this message is set, the object is paused for that reason, and nothing is read, written or deleted. */
  paused?: string;
  /** If this message is set, another operator manages the object, which is left untouched. */
  managedElsewhere?: string;
  /** This interval and the backoff below override the operator's defaults. */
  syncPeriodMs?: number;
  backoff?: Backoff;
}

export function policyInForce(policy: Policy, { existed }: Pick<StoredState, "existed">): Policy {
  return existed && policy.ifExists ? policy.ifExists : policy;
}

export interface PatchInput {
  /** This is true if the stored operation began in an earlier reconcile, and has not ended in this one. */
  isOperationLong?: boolean;
  id: string;
  stored: StoredState;
  settings: DialectSettings;
  /** This is set if a request to create the resource ended during this reconcile. */
  creation?: { at: Date; accepted: boolean };
}

/** A patch is a change that the operator makes outside the status. A null removes an annotation or label. */
export interface ObjectPatch {
  annotations?: Record<string, string | null>;
  labels?: Record<string, string | null>;
  owner?: OwnerReference;
  /** This is a JSON merge patch of the spec. */
  spec?: JsonObject;
}

/** A reconcile ends in one of these outcomes, from which the dialect derives the conditions. */
export type ReconcileOutcome =
  /** The resource is up to date. `notApplied` is a message about values that Azure accepted but did not keep. */
  | { state: "settled"; notApplied?: string }
  | { state: "working"; purpose: "create" | "update" | "delete" }
  /** The reconcile failed. It is `inconclusive` if the error was in reaching Azure and says nothing of the resource. */
  | { state: "blocked"; error: ReconcileError; inconclusive?: boolean }
  | { state: "paused"; why: string };

export interface StatusInput {
  outcome: ReconcileOutcome;
  stored: StoredState;
  /** This says whether the resource exists in Azure. It is `undefined` if this reconcile did not read it. */
  exists?: boolean;
}

/** A rule gives one value for a ConfigMap or Secret: fixed text, or a CEL expression and the secrets it may read. */
export type ExportRule = Pick<ExportedObject, "kind" | "name" | "labels" | "annotations"> & { key?: string } & (
    | { text: string }
    | { expression: string; secrets?: Map<string, string> }
  );

/** The operator writes this ConfigMap or Secret for an object, which then owns it. */
export interface ExportedObject {
  kind: "ConfigMap" | "Secret";
  name: string;
  /** The default is the owner's namespace. */
  namespace?: string;
  type?: string;
  /** If this is true, the owner reference is marked as the controller. */
  controlled?: boolean;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  data: Record<string, string>;
}

export const API_VERSION_ANNOTATION = "slipway.dev/api-version";
export const ALLOW_REPLACE_ANNOTATION = "slipway.dev/allow-replace";
export const DELETE_CONTENTS_ANNOTATION = "slipway.dev/delete-contents";

export function apiVersionOf(kind: AzureKind, { metadata }: AnyObject): string {
  return metadata.annotations?.[API_VERSION_ANNOTATION] ?? kind.apiVersion;
}

/** Reads an annotation that must be "true" or "false", and defaults to false. Any other value is an error. */
export function booleanAnnotation({ metadata }: AnyObject, annotation: string): boolean {
  const value = metadata.annotations?.[annotation] || "false";
  if (value === "true" || value === "false") return value === "true";
  const message = `The annotation ${annotation} is "${value}". Use "true" or "false".`;
  throw new ReconcileError("fatal", "UnknownPolicy", message);
}
