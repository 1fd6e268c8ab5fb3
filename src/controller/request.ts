import { at, canonical, mergePatch } from "../arm/json.ts";
import { resourceOf, type ServedKind } from "../kind/crd.ts";
import type { ObjectReader } from "../kind/lookup.ts";
import { type ObjectEvent, ownedMetadata } from "../kind/object.ts";
import type { KubeObject, Manifest, Resource } from "../kube/api/object.ts";
import { ignoreNotFound, type KubeClient } from "../kube/client.ts";
import { conditionEvents, type EventRecorder } from "./events.ts";
import type { MutationCache } from "./mutation-cache.ts";
import type { OwnedObjects } from "./owned-objects.ts";
import { type Edits, type MergePatch, patchFor, withOptimisticLock } from "./patch.ts";

export interface RequestDependencies<T extends KubeObject, State> {
  kube: KubeClient;
  events: EventRecorder;
  owned: OwnedObjects;
  /** These are the built-in kinds that the controller owns. */
  ownedResources: Resource[];
  statusTimestamps: string[];
  cache: MutationCache<T>;
  reader: ObjectReader;
  key: string;
  kind: ServedKind;
  state: State;
  enqueuedAt: number;
  watchesSynced: boolean;
}

/** One reconcile's object, and every way to write to it. After each write, `object` includes what was written. */
export class ReconcileRequest<T extends KubeObject, State = unknown> {
  /** The key is `plural.group/namespace/name`. */
  readonly key: string;
  readonly kind: ServedKind;
  readonly state: State;
  /** A change to anything that is read through this reconciles the object again. */
  readonly reader: ObjectReader;
  /** Anything that was read from elsewhere before this time may predate the change that caused the reconcile. */
  readonly enqueuedAt: number;
  /** This is true once every kind in the controller's `watches` has been listed, or found to have no CRD. */
  readonly watchesSynced: boolean;

  constructor(
    public object: T,
    private readonly deps: RequestDependencies<T, State>,
  ) {
    ({ key: this.key, kind: this.kind, state: this.state, reader: this.reader } = deps);
    ({ enqueuedAt: this.enqueuedAt, watchesSynced: this.watchesSynced } = deps);
  }

  /** Makes those edits that change something. It fails with 409 if the object has changed since it was read. */
  async patch(edits: Edits): Promise<void> {
    const patch = patchFor(this.object, edits);
    if (patch) this.object = await this.#patch(withOptimisticLock(this.object, patch));
  }

  /** Sets annotations and labels, even if the object has changed since it was read. */
  async annotate({ annotations, labels }: Pick<Edits, "annotations" | "labels">): Promise<void> {
    const { metadata } = this.object;
    const patch = patchFor(this.object, { annotations, labels });
    if (!patch) return;
    await this.#patch({ metadata: { ...patch.metadata, uid: metadata.uid } });
    // The reply is not used, because it may hold a newer spec that this reconcile has not acted on.
    const maps = mergePatch({ annotations: metadata.annotations, labels: metadata.labels }, patch.metadata);
    this.object = { ...this.object, metadata: { ...metadata, ...maps } };
  }

  async removeFinalizer(name: string): Promise<void> {
    const { finalizers = [] } = this.object.metadata;
    if (!finalizers.includes(name)) return;
    const patch = { metadata: { finalizers: finalizers.filter((other) => other !== name) } };
    this.object = (await ignoreNotFound(this.#patch(withOptimisticLock(this.object, patch)))) ?? this.object;
    // A patch that deletes the object leaves its resourceVersion as it was, so the cached copy would pass for current.
    this.deps.cache.invalidate();
  }

  /**
   * Writes the status if it has changed, and returns whether it had. It records an Event when Ready reports a new fault
   * or Healthy changes.
   */
  async updateStatus(status: object): Promise<boolean> {
    const [before, { statusTimestamps }] = [this.object, this.deps];
    const compared = (value: unknown): string =>
      statusTimestamps.reduce((text, name) => text.replace(new RegExp(`"${name}":"[^"]*"`, "g"), ""), canonical(value));
    if (compared(status) === compared(at(before, "status"))) return false;
    await this.replaceStatus(status);
    for (const event of conditionEvents(before, this.object)) this.event(event);
    return true;
  }

  /**
   * Only writes the status, for a caller that compares it and records Events by itself. The write succeeds even if the
   * spec has been edited meanwhile, because a status may be the only record of a step.
   */
  async replaceStatus(status: object): Promise<void> {
    const { kube, cache, kind } = this.deps;
    await cache.record(() => kube.replaceStatus<T>(resourceOf(kind.definition), this.object, status));
    this.object = { ...this.object, status };
  }

  /**
   * Applies manifests of built-in kinds with this object as their controller, and deletes any others that it applied
   * before. An existing object is adopted only from one of `formerOwners`, which are uids.
   */
  applyOwned(manifests: Manifest[], formerOwners: string[] = []): Promise<KubeObject[]> {
    const owned = manifests.map((one) => ({
      ...one,
      metadata: ownedMetadata(this.object, one.metadata.name, one.metadata),
    }));
    return this.deps.owned.apply(this.object, this.deps.ownedResources, owned, formerOwners);
  }

  event(event: ObjectEvent): void {
    this.deps.events.record(this.object, event);
  }

  #patch(patch: MergePatch): Promise<T> {
    const { kube, cache, kind } = this.deps;
    return cache.record(() => kube.patch<T>(resourceOf(kind.definition), this.object.metadata, patch));
  }
}
