import type { Credential } from "../arm/credential.ts";
import type { ResourceId } from "../arm/id.ts";
import type { JsonObject } from "../arm/json.ts";
import type { ResourceType } from "../arm/resource-type.ts";
import type { Condition } from "./conditions.ts";
import type { KindDefinition } from "./crd.ts";
import type { DraftObject, Later } from "./lookup.ts";
import type { Memory } from "./memory.ts";
import type { CustomObject, OwnerReference } from "./object.ts";
import type { Problem } from "./problem.ts";

/** A custom kind that stands for one Azure resource. Data and pure functions; the lifecycle does the rest. */
export interface AzureKind<Spec = unknown> {
  definition: KindDefinition<Spec>;
  dialect: Dialect<Spec>;
  type: ResourceType;
  /** ARM's api-version, unless the object's annotation gives another. */
  apiVersion: string;
  id(object: CustomObject<Spec>, subscription: string): Later<ResourceId>;
  body(object: CustomObject<Spec>): DraftObject;
  /** The kind's own status fields, from a reply that holds no secrets. */
  status(resource: JsonObject): JsonObject;
}

/** How one family of manifests spells what every Azure kind has. */
export interface Dialect<Spec = unknown> {
  name: string;
  finalizer: string;
  /** Annotations that the operator writes, and so need not react to. */
  ownAnnotations: string[];
  policy(object: CustomObject<Spec>, settings: DialectSettings): Later<Policy>;
  /** `undefined` leaves it to the operator's own credential. */
  credential(object: CustomObject<Spec>, settings: DialectSettings): Later<Credential | undefined>;
  marks(object: CustomObject<Spec>, facts: MarkFacts): Later<Marks>;
  conditions(object: CustomObject<Spec>, progress: Progress): Condition[];
  exports(object: CustomObject<Spec>): ExportRule[];
}

export interface DialectSettings {
  operatorNamespace: string;
  defaultReconcilePolicy?: string;
  /** Lets a tenant's credential name a cloud of its own. */
  allowOtherClouds: boolean;
}

/** What the operator may do to the Azure resource. */
export interface Policy {
  create: boolean;
  update: boolean;
  delete: boolean;
  /** The object is another operator's: it is left untouched, and this says why. */
  foreign?: string;
}

export interface MarkFacts {
  id: string;
  memory: Memory;
  settings: DialectSettings;
}

/** What the operator writes on the object outside its status. A null removes an entry. */
export interface Marks {
  annotations?: Record<string, string | null>;
  labels?: Record<string, string | null>;
  owner?: OwnerReference;
  spec?: JsonObject;
}

export type Progress =
  | { state: "settled" }
  | { state: "working"; purpose: "create" | "update" | "delete" }
  | { state: "blocked"; problem: Problem };

/** One CEL expression whose result goes to a ConfigMap or Secret beside the object. */
export interface ExportRule {
  kind: "ConfigMap" | "Secret";
  name: string;
  key?: string;
  expression: string;
}

export const API_VERSION_ANNOTATION = "slipway.dev/api-version";
export const ALLOW_REPLACE_ANNOTATION = "slipway.dev/allow-replace";
