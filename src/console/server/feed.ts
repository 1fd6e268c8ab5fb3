import { EventEmitter, once, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Row } from "../../kind/status-row.ts";
import { StatusModel } from "../../status/model.ts";
import type { Change, Resource, Source } from "../api.ts";
import type { Backend } from "./backend.ts";
import { PodIndex } from "./pods.ts";
import { resourcesOf } from "./resources.ts";

/** What the local Azure alone knows cannot be watched, and must still be on screen within a second. */
const POLL_MS = 400;
const KINDS_MS = 5000;
const RECONNECT_MS = 1000;

/** This is the latest that is known, while there is a connection. */
export interface Snapshot {
  backend: Backend;
  pods: PodIndex;
  /** The rows are in the model's order, by the paths of their pages. */
  rows: Map<string, Row>;
}

/** The cluster or the local Azure cannot be read at present. */
export class OutageError extends Error {}

/** Watches the status model for every open page, and connects again whenever that fails. */
export class Feed {
  readonly #updates = new EventEmitter().setMaxListeners(0);
  #resources = new Map<string, Resource>();
  #source: Source | undefined;
  #latest: Snapshot | OutageError | undefined;

  constructor(private readonly connect: () => Promise<Backend>) {}

  /** Watches until `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const connection = new AbortController();
      try {
        await this.#follow(connection, signal);
      } catch (error) {
        this.#publish(new OutageError((error as Error).message));
        await sleep(RECONNECT_MS);
      } finally {
        connection.abort();
      }
    }
  }

  /** Waits for the first attempt to connect. Throws an OutageError while there is no connection. */
  async snapshot(): Promise<Snapshot> {
    while (!this.#latest) await once(this.#updates, "update");
    if (this.#latest instanceof OutageError) throw this.#latest;
    return this.#latest;
  }

  /** Yields every resource, and then what has changed since. A slow reader misses no change, but gets several as one. */
  async *changes(signal: AbortSignal): AsyncGenerator<Change> {
    let [sent, seen] = [new Map<string, Resource>(), undefined as unknown];
    while (!signal.aborted) {
      if (seen === this.#latest) {
        await once(this.#updates, "update", { signal }).catch(() => undefined);
        continue;
      }
      const [before, now] = [sent, this.#resources];
      [sent, seen] = [now, this.#latest];
      yield {
        source: this.#source,
        outage: this.#latest instanceof OutageError ? this.#latest.message : undefined,
        changed: [...now.values()].filter((resource) => resource !== before.get(resource.path)),
        removed: [...before.keys()].filter((path) => !now.has(path)),
      };
    }
  }

  /** Returns when the kinds have changed, since the model must then be made anew. */
  async #follow(connection: AbortController, stop: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([connection.signal, stop]);
    setMaxListeners(0, signal);
    const backend = await this.connect();
    signal.addEventListener("abort", () => void backend.sources.kube?.close());
    const { kinds, notes } = await backend.kinds();
    const [model, pods] = [new StatusModel({ ...backend.sources, kinds }), new PodIndex(backend, signal)];
    await model.watch(signal);
    const follow = async (): Promise<void> => {
      for await (const rows of model.changes(signal, POLL_MS)) {
        if (signal.aborted) return;
        this.#source = { title: backend.title, isLocal: backend.localAzure !== undefined, notes };
        this.#publish({ backend, pods, rows: this.#take(rows) });
      }
    };
    // A watch that breaks off tries again in silence, so this is also what notices that the cluster has gone.
    const untilOtherKinds = async (): Promise<void> => {
      const isSame = (now: typeof kinds): boolean =>
        now.length === kinds.length && now.every((kind) => kinds.includes(kind));
      do await sleep(KINDS_MS);
      while (!signal.aborted && isSame((await backend.kinds()).kinds));
    };
    await Promise.race([follow(), untilOtherKinds()]);
  }

  /** A resource that has not changed stays the same object, by which `changes` knows that. */
  #take(rows: Row[]): Map<string, Row> {
    const resources = resourcesOf(rows).map((resource) => {
      const known = this.#resources.get(resource.path);
      return known && isDeepStrictEqual(known, resource) ? known : resource;
    });
    this.#resources = new Map(resources.map((resource) => [resource.path, resource]));
    return new Map(rows.map((row, index) => [resources[index]?.path ?? "", row]));
  }

  #publish(latest: Snapshot | OutageError): void {
    this.#latest = latest;
    this.#updates.emit("update");
  }
}
