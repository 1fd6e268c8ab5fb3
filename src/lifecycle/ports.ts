import type { Credential } from "../arm/credential.ts";
import type { JsonObject } from "../arm/json.ts";
import type { DialectSettings, Exported, Marks } from "../kinds/azure-kind.ts";
import type { Sources } from "../kinds/lookup.ts";
import type { CustomObject } from "../kinds/object.ts";

/** Reads what a manifest refers to, other than in Azure. */
export type Surroundings = Omit<Sources, "azure">;

export interface Notice {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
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
}
