import { crdName, resourceOf, type ServedKind } from "../kind/crd.ts";
import type { AnyObject } from "../kind/object.ts";
import { keyOf, type ObjectName } from "../kube/api/object.ts";
import type { KubeClient } from "../kube/client.ts";
import type { Cache, Dependant } from "./cache.ts";
import type { Controller } from "./controller.ts";
import type { EventRecorder } from "./events.ts";
import { MutationCache } from "./mutation-cache.ts";
import type { OwnedObjects } from "./owned-objects.ts";
import { ReconcileRequest } from "./request.ts";

export interface RunnerDependencies {
  kube: KubeClient;
  cache: Cache;
  owned: OwnedObjects;
  events: EventRecorder;
}

/** A controller while it runs. */
export interface RunningController {
  controller: Controller;
  addToQueue(key: string): void;
  /** Reconciles wait for this, which resolves once the controller's own kinds have been listed. */
  listed: Promise<unknown>;
  watchesSynced(): boolean;
}

/** Timers may fire this much before their time. */
const TIMER_SLACK_MS = 5;

export function requestKey({ definition }: ServedKind, name: ObjectName): string {
  return `${crdName(definition)}/${keyOf(name)}`;
}

/** Runs the reconciles of one object, from when it enters the cache until it leaves. */
export class ObjectRunner implements Dependant {
  readonly key: string;
  readonly #object: MutationCache<AnyObject>;
  readonly #state: unknown;
  /** This records the fingerprint's value after the last reconcile, and when that reconcile asked for the next. */
  #last: { fingerprint: string; dueAt: number } | undefined;
  #enqueues = 0;

  constructor(
    private readonly deps: RunnerDependencies,
    readonly running: RunningController,
    private readonly kind: ServedKind,
    object: AnyObject,
  ) {
    this.key = requestKey(kind, object.metadata);
    this.#object = new MutationCache(object);
    this.#state = running.controller.state?.();
  }

  get uid(): string {
    return this.#object.watched.metadata.uid ?? "";
  }

  start(): void {
    this.running.controller.onAdd?.(this.#object.watched, this.key, this.kind);
    this.enqueue();
  }

  stop(): void {
    this.deps.cache.forget(this);
    this.deps.owned.forget(this.uid);
    this.running.controller.onDelete?.(this.#object.watched, this.key);
  }

  /** Takes a change to the object itself. */
  observe(object: AnyObject): void {
    const before = this.#fingerprint(this.#object.watched);
    this.#object.observe(object);
    if (before === undefined || before !== this.#fingerprint(object)) this.running.addToQueue(this.key);
  }

  /** Asks for a reconcile because something other than the object has changed. */
  enqueue(): void {
    this.#last = undefined;
    this.#enqueues += 1;
    this.running.addToQueue(this.key);
  }

  /** Returns the time in milliseconds until the next reconcile, if one is wanted. */
  async reconcile(enqueuedAt: number): Promise<number | undefined> {
    const object = await this.#read();
    // If the object has been deleted or recreated, the watch is about to say so.
    if (object?.metadata.uid !== this.uid) return undefined;
    // The last reconcile's own finalizer and defaults come back as a change, which is no reason for another.
    const last = this.#last;
    if (last && last.fingerprint === this.#fingerprint(object) && Date.now() < last.dueAt - TIMER_SLACK_MS)
      return Number.isFinite(last.dueAt) ? last.dueAt - Date.now() : undefined;

    const enqueues = this.#enqueues;
    this.#last = undefined;
    this.deps.cache.forget(this);
    const request = this.#request(object, enqueuedAt);
    const { requeueAfter } = await this.running.controller.reconcile(request);
    const fingerprint = this.#fingerprint(request.object);
    if (fingerprint !== undefined && enqueues === this.#enqueues)
      this.#last = { fingerprint, dueAt: Date.now() + (requeueAfter ?? Infinity) };
    return requeueAfter;
  }

  async #read(): Promise<AnyObject | undefined> {
    const resource = resourceOf(this.kind.definition);
    const { latest, watched } = this.#object;
    // The cache watches the preferred version, which on another operator's CRD may not be the one that Slipway reads.
    if (latest?.apiVersion === resource.apiVersion && !this.running.controller.uncached) return latest;
    return this.#object.record(() => this.deps.kube.get<AnyObject>(resource, watched.metadata));
  }

  #fingerprint(object: AnyObject): string | undefined {
    return this.running.controller.fingerprint?.(object, this.kind);
  }

  #request(object: AnyObject, enqueuedAt: number): ReconcileRequest<AnyObject> {
    const { owns = [], statusTimestamps = [] } = this.running.controller;
    return new ReconcileRequest(object, {
      ...this.deps,
      ownedResources: owns.filter((owned) => "plural" in owned),
      statusTimestamps,
      cache: this.#object,
      reader: this.deps.cache.readerFor(this),
      key: this.key,
      kind: this.kind,
      state: this.#state,
      enqueuedAt,
      watchesSynced: this.running.watchesSynced(),
    });
  }
}
