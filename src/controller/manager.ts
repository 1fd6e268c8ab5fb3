import { setTimeout as sleep } from "node:timers/promises";
import { crdName, type ServedKind } from "../kind/crd.ts";
import type { AnyObject, ObjectRef } from "../kind/object.ts";
import { controllerOf, type KubeObject } from "../kube/api/object.ts";
import type { WatchScope } from "../kube/informer.ts";
import { limiter } from "../kube/limiter.ts";
import { retrying } from "../kube/retry.ts";
import { Cache } from "./cache.ts";
import type { Controller, Watch } from "./controller.ts";
import { EventRecorder } from "./events.ts";
import { OwnedObjects } from "./owned-objects.ts";
import type { Queues } from "./queues.ts";
import { ObjectRunner, type RunnerDependencies, type RunningController, requestKey } from "./runner.ts";

export interface ManagerDependencies extends WatchScope {
  /** These are the kinds that `--apis` chose. */
  kinds: ServedKind[];
  queues: Queues;
  /** Returns whether a kind's CRD is installed, and throws if it is installed and may not be used. */
  hasCrd(kind: ServedKind): Promise<boolean>;
}

const CRD_RETRY_MS = 3000;
/** A kind whose list hangs delays the first reconcile of its controller's other kinds for this long after the last of them. */
const FIRST_LISTS_MS = 10_000;
/** Starting hundreds of watches at once would take memory that the process never gives back. */
const STARTS = { atOnce: 2, longestWaitMs: 1000 };

/** Starts controllers, and turns the changes that their watches see into reconciles. */
export class Manager {
  readonly cache: Cache;
  readonly #runnerDeps: RunnerDependencies;
  readonly #byKey = new Map<string, ObjectRunner>();
  readonly #byUid = new Map<string, ObjectRunner>();
  readonly #limited = limiter(STARTS.atOnce);

  constructor(readonly deps: ManagerDependencies) {
    this.cache = new Cache(deps);
    this.#runnerDeps = {
      ...deps,
      cache: this.cache,
      owned: new OwnedObjects(deps, this.enqueueOwner),
      events: new EventRecorder(deps),
    };
  }

  /** Resolves once all the controller's kinds are watched. A kind that cannot be watched yet delays no other. */
  async start(controller: Controller): Promise<void> {
    const { kinds: served, queues } = this.deps;
    const kinds = [controller.for].flat().filter((kind) => served.includes(kind));
    if (kinds.length === 0) return;
    const watches = (controller.watches ?? []).filter(({ kind }) => served.includes(kind));
    const queue = queues.open(controller, (key, enqueuedAt) => this.#reconcile(key, enqueuedAt));
    const [unlisted, unsynced] = [new Set(kinds), new Set(watches)];
    let onListed = (): void => undefined;
    const deadline = setTimeout(() => onListed(), FIRST_LISTS_MS).unref();
    const running: RunningController = {
      controller,
      addToQueue: (key) => queue.add(key),
      listed: new Promise<void>((resolve) => (onListed = resolve)),
      watchesSynced: () => unsynced.size === 0,
    };

    const startKind = (kind: ServedKind): Promise<void> => {
      const tried = (): void => {
        if (unlisted.delete(kind)) deadline.refresh();
        if (unlisted.size === 0) onListed();
      };
      return this.#onceInstalled(kind, () => this.#watchFor(running, kind).finally(tried), tried);
    };
    const startWatch = async (watch: Watch): Promise<void> => {
      const synced = (): void => {
        if (!unsynced.delete(watch) || unsynced.size > 0) return;
        for (const runner of this.#byKey.values()) if (runner.running === running) runner.enqueue();
      };
      await this.#onceInstalled(watch.kind, () => this.#watchOther(watch, kinds), synced);
      synced();
    };
    await Promise.all([...kinds.map(startKind), ...watches.map(startWatch)]);
  }

  /** Asks for a reconcile of the object that has this `request.key`. */
  enqueue = (key: string): void => this.#byKey.get(key)?.enqueue();

  /** Asks for a reconcile of the object that has this uid, if a controller reconciles it. */
  enqueueOwner = (uid: string): void => this.#byUid.get(uid)?.enqueue();

  /** Returns the cached objects of a kind that a controller has in `for`, `owns` or `watches`. */
  list<T extends KubeObject = AnyObject>(kind: ServedKind): T[] {
    return this.cache.list(kind) as KubeObject[] as T[];
  }

  /** The owned kinds are listed first, so that no reconcile takes an empty cache for the absence of its objects. */
  async #watchFor(running: RunningController, kind: ServedKind): Promise<boolean> {
    for (const owned of running.controller.owns ?? [])
      if ("definition" in owned && !(await this.cache.subscribe(owned, this.#onOwnedChange))) return false;
    return this.cache.subscribe(kind, (name, _before, after) => {
      const known = this.#byKey.get(requestKey(kind, name));
      if (after && known && known.uid === after.metadata.uid) {
        known.observe(after);
        return;
      }
      if (known) this.#remove(known);
      if (after) this.#add(new ObjectRunner(this.#runnerDeps, running, kind, after));
    });
  }

  #onOwnedChange = (_name: unknown, ...versions: (AnyObject | undefined)[]): void => {
    for (const object of versions) this.enqueueOwner((object && controllerOf(object)) ?? "");
  };

  #watchOther(watch: Watch, kinds: ServedKind[]): Promise<boolean> {
    const enqueue = (ref: ObjectRef): void => {
      const kind = kinds.find(({ definition }) => definition.group === ref.group && definition.kind === ref.kind);
      if (kind) this.enqueue(requestKey(kind, ref));
    };
    return this.cache.subscribe(watch.kind, (_name, before, after) => watch.map(before, after).forEach(enqueue));
  }

  #add(runner: ObjectRunner): void {
    this.#byKey.set(runner.key, runner);
    this.#byUid.set(runner.uid, runner);
    runner.start();
  }

  #remove(runner: ObjectRunner): void {
    this.#byKey.delete(runner.key);
    this.#byUid.delete(runner.uid);
    runner.stop();
    // Handling the key once more cancels its requeue timer and its backoff.
    runner.running.addToQueue(runner.key);
  }

  async #reconcile(key: string, enqueuedAt: number): Promise<number | undefined> {
    await this.#byKey.get(key)?.running.listed;
    const runner = this.#byKey.get(key);
    try {
      return await runner?.reconcile(enqueuedAt);
    } finally {
      // A reconcile that outlived its object may have recorded things for it after they were cleared.
      const present = this.#byKey.get(key);
      if (runner && present !== runner) {
        runner.stop();
        present?.start();
      }
    }
  }

  /** Calls `watch` until it returns true, which needs the kind's CRD. `onAbsent` is called if that has to be awaited. */
  async #onceInstalled(kind: ServedKind, watch: () => Promise<boolean>, onAbsent: () => void): Promise<void> {
    const { log, signal } = this.deps;
    const crd = crdName(kind.definition);
    // The CRD is checked at each attempt, because a standby may have waited for weeks since it first looked.
    const attempt = (): Promise<boolean> =>
      retrying(this.deps, { crd }, () => this.#inTurn(async () => (await this.deps.hasCrd(kind)) && watch()));
    if (await attempt()) return;
    onAbsent();
    log.warn(`Waiting for the CRD ${crd}. Install it with: slipway crds --install`);
    do await sleep(CRD_RETRY_MS, undefined, { signal });
    while (!(await attempt()));
  }

  /** A start that is slow goes on, but gives up its place, so that it does not hold up the other kinds. */
  async #inTurn(start: () => Promise<boolean>): Promise<boolean> {
    const { started } = await this.#limited(async () => {
      const starting = start();
      await Promise.race([starting, sleep(STARTS.longestWaitMs, undefined, { ref: false })]);
      return { started: starting };
    });
    return started;
  }
}
