import type { Credential } from "../arm/credential.ts";
import type { JsonObject } from "../arm/json.ts";
import type { DialectSettings, Marks } from "../kinds/azure-kind.ts";
import type { AnyObject, CustomObject, ObjectRef } from "../kinds/object.ts";

/** Reads the objects that a manifest refers to. */
export type FetchObject = (ref: ObjectRef) => Promise<AnyObject | undefined>;

export interface Notice {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

export interface Exported {
  kind: "ConfigMap" | "Secret";
  name: string;
  data: Record<string, string>;
}

/** Keeps what the lifecycle has to say of an object. Each call is durable once it returns, except `notify`. */
export interface Records {
  /** Writes the marks and the finalizer, and returns the object as it then is. */
  mark(object: CustomObject, marks: Marks, finalizer: string): Promise<CustomObject>;
  saveStatus(object: CustomObject, status: JsonObject): Promise<void>;
  release(object: CustomObject, finalizer: string): Promise<void>;
  /** Throws a Problem if the destination exists and is not this object's. */
  publish(object: CustomObject, exported: Exported): Promise<void>;
  notify(object: CustomObject, notice: Notice): void;
}

/** The object changed while it was being worked on. Nothing is wrong: the pass is simply made again. */
export class StaleObjectError extends Error {}

export interface LifecycleSettings extends DialectSettings {
  /** The operator's own, for objects that name none. */
  credential?: Credential;
  /** Signs in with the operator's own credential whatever an object names, keeping only its subscription. */
  credentialOverride: boolean;
  /** How often a settled resource is compared with Azure; `undefined` is never. */
  syncPeriodMs?: number;
}
