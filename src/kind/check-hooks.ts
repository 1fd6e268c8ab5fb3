import type { JsonObject } from "../arm/json.ts";
import type { OwnerReference } from "../kube/api/object.ts";
import type { DialectSettings } from "./azure-kind.ts";
import type { ServedKind } from "./crd.ts";
import type { Resolvable } from "./lookup.ts";
import type { CustomObject } from "./object.ts";

/** What `check`, `plan` and `deploy` need to know about a family, beyond the schemas of its kinds. */
export interface CheckHooks {
  /** Says whether the upstream operator serves a kind, so that users expect action on it. `group` is in lower case. */
  isUpstreamKind(group: string, kind: string): boolean;
  /** Returns the cause and the cure, if there is a reason why Slipway leaves out one of upstream's kinds. */
  whyNotServed?(group: string, kind: string): string | undefined;
  /** `plan` and `deploy` refuse a family whose objects mean nothing without a cluster. */
  needsCluster?: true;
  /** Returns the owners that an object would have in a cluster, given those that its manifest names. */
  ownerReferences?(given?: OwnerReference[]): OwnerReference[];
  /**
   * Throws a ReconcileError if an object of a non-Azure kind is invalid. Returns the fields that have no effect, and
   * any other warnings.
   */
  validate?(kind: ServedKind, object: CustomObject): (string | CheckWarning)[];
  embedded?: EmbeddingHooks;
  /** Returns the spec of an object that `--assume-existing` makes, if its kind is usually created elsewhere. */
  assumedSpec?(kind: string, placement: AssumedPlacement): JsonObject | undefined;
  /** `destroy` asks these about an object whose kind Slipway does not serve, so as not to delete its parent. */
  unserved?: {
    allowsDeletion(manifest: JsonObject, settings: DialectSettings): Resolvable<boolean>;
    ownerOf(manifest: JsonObject): { armId?: string; resourceGroup?: string; objectName?: string };
  };
}

export interface CheckWarning {
  /** The warning is shown at the first field that this names. */
  message: string;
}

export interface EmbeddingHooks {
  /** The paths of the list of embedded objects, in an object and in a template of one. */
  path: string[];
  templatePath: string[];
  /** This gets every valid object in the files. The caller calls each `resources` before taking the next expansion. */
  expand<T extends { kind: ServedKind; object: CustomObject }>(objects: T[]): Iterable<Expansion<T>>;
  /** Returns a kind as it behaves when its object is embedded. */
  adapt(kind: ServedKind): ServedKind;
}

export interface Expansion<T> {
  holder: T;
  /** Returns the embedded objects as the operator would apply them, or throws a ReconcileError. */
  resources(): object[];
  warning?: string;
}

export interface AssumedPlacement {
  name: string;
  location: string;
  resourceGroup: string;
  /** A subnet has these, so that the object that refers to it can use it. */
  delegations?: { name: string; serviceName: string }[];
  resourceGroupId: string;
}
