import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { type KubeObject, keyOf, type ObjectName, pathOf, type Resource } from "./api/object.ts";
import { type KubeClient, KubeError, METADATA_ONLY, type ObjectList, parseObject, parseRetryAfter } from "./client.ts";
import { linesOf } from "./lines.ts";
import { describeError, logError } from "./log-error.ts";
import { specManagers } from "./managed-fields.ts";
import { retryAfterMs } from "./retry.ts";

export interface WatchOptions<T> {
  resource: Resource;
  namespace?: string;
  labelSelector?: string;
  /** Returns the part of an object that is cached. */
  keep?: (object: T) => T;
  /** If this is set, only each object's name and version are cached, so that no Secret's value is ever held. */
  namesOnly?: boolean;
  /** This many levels of the spec's `managedFields` are cached. The rest are dropped, as they outweigh most objects. */
  specManagers?: number;
  /** An error thrown here is logged, and the other changes are still delivered. */
  onChange(name: ObjectName, before: T | undefined, after: T | undefined): void;
}

interface WatchEvent<T> {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: T;
}

/** A watch's ERROR event holds this. */
interface Status {
  code?: unknown;
  message?: unknown;
  details?: { retryAfterSeconds?: unknown } | null;
}

const WATCH_SECONDS = 300;
const PAGE_SIZE = 500;

/** A WatchScope says where to watch. An empty list of namespaces means all of them. */
export interface WatchScope {
  kube: KubeClient;
  namespaces: string[];
  log: Logger;
  /** This signal ends the watches. */
  signal: AbortSignal;
}

/** Starts a watch in each of the scope's namespaces, and resolves once all have been listed. */
export function watchAll<T extends KubeObject>(scope: WatchScope, options: WatchOptions<T>): Promise<unknown> {
  const { kube, namespaces, log, signal } = scope;
  const caches = scopesOf(namespaces).map((namespace) => new Informer(kube, { ...options, namespace }, log, signal));
  return Promise.all(caches.map(({ synced }) => synced));
}

/** Returns the `namespace` of each watch that is needed. With no namespaces, one watch covers the cluster. */
export function scopesOf(namespaces: string[]): (string | undefined)[] {
  return namespaces.length > 0 ? [...new Set(namespaces)] : [undefined];
}

/**
 * An informer: it holds the objects of one kind, and keeps them current by list and watch. After a gap in the watch it
 * lists again and reports the difference, so deletions are never missed.
 */
export class Informer<T extends KubeObject = KubeObject> {
  readonly #objects = new Map<string, T>();
  /** This resolves once the first list has succeeded. */
  readonly synced: Promise<void>;
  /** This resolves once the first list has succeeded or failed. */
  readonly #tried: Promise<void>;
  /** This is the last error, for as long as no list has succeeded. */
  #unlisted: Error | undefined;
  /** The watch resumes from this resourceVersion. Without one, the kind is listed again. */
  #version: string | undefined;

  constructor(
    private readonly kube: KubeClient,
    private readonly options: WatchOptions<T>,
    private readonly log: Logger,
    private readonly signal: AbortSignal,
  ) {
    let onSynced = (): void => undefined;
    this.synced = new Promise((resolve) => (onSynced = resolve));
    this.#tried = new Promise((onTried) => void this.#run(onSynced, onTried));
  }

  /** Waits for the first attempt to list, and rejects until one has succeeded. `synced` would wait instead. */
  async listed(): Promise<void> {
    await this.#tried;
    if (this.#unlisted) throw this.#unlisted;
  }

  get(name: ObjectName): T | undefined {
    return this.#objects.get(keyOf(name));
  }

  all(): T[] {
    return [...this.#objects.values()];
  }

  async #run(onSynced: () => void, onTried: () => void): Promise<void> {
    const { resource, namespace } = this.options;
    let synced = false;
    let quickEnds = 0;
    const stopped = (): boolean => this.signal.aborted;
    while (!stopped()) {
      const startedAt = Date.now();
      let askedMs = 0;
      try {
        this.#version ??= await this.#list();
        [synced, this.#unlisted] = [true, undefined];
        onSynced();
        onTried();
        await this.#watch(this.#version);
      } catch (error) {
        if (!synced) this.#unlisted = error as Error;
        onTried();
        // A broken connection or a throttled request loses no event, and a list would only add to the server's load.
        if (error instanceof KubeError && error.status !== 429) this.#version = undefined;
        askedMs = retryAfterMs(error);
        const expired = error instanceof KubeError && error.status === 410;
        if (!expired && !stopped())
          this.log.warn({ kind: resource.kind, namespace }, `Watch failed: ${describeError(error).message}`);
      }
      // The pause grows while watches end at once, even cleanly, so that such a server is not flooded.
      quickEnds = Date.now() - startedAt < 5000 ? quickEnds + 1 : 0;
      const pauseMs = Math.max(Math.min(100 * 2 ** quickEnds, 5000), askedMs);
      await sleep(pauseMs, undefined, { signal: this.signal }).catch(() => undefined);
    }
  }

  async #list(): Promise<string> {
    const listed = new Map<string, T>();
    let page: ObjectList<T> | undefined;
    do {
      page = await this.kube.json<ObjectList<T>>("GET", this.#path(), {
        accept: this.#accept("list"),
        query: { labelSelector: this.options.labelSelector, limit: PAGE_SIZE, continue: page?.metadata.continue },
        signal: this.signal,
      });
      // If such a reply were taken for an empty list, every object would seem to have been deleted.
      if (!isList(page)) throw new KubeError(502, "The answer is not a list.");
      for (const object of page.items ?? []) listed.set(keyOf(object.metadata), object);
    } while (page.metadata.continue);

    for (const [key, object] of this.#objects) if (!listed.has(key)) this.#take("DELETED", object);
    for (const object of listed.values()) this.#take("MODIFIED", object);
    return page.metadata.resourceVersion;
  }

  /** Follows changes until the server ends the watch. */
  async #watch(from: string): Promise<void> {
    const input = await this.kube.stream(this.#path(), {
      accept: this.#accept("object"),
      query: {
        labelSelector: this.options.labelSelector,
        watch: true,
        resourceVersion: from,
        allowWatchBookmarks: true,
        timeoutSeconds: WATCH_SECONDS,
      },
      idleTimeoutMs: (WATCH_SECONDS + 30) * 1000,
      signal: this.signal,
    });
    for await (const { text, whole } of linesOf(input)) {
      // An event that was cut short comes again, since the version has not moved past it.
      if (!whole || text.trim() === "") continue;
      const { type, object } = eventIn<T>(text);
      this.#version = object.metadata.resourceVersion;
      if (type !== "BOOKMARK") this.#take(type, object);
    }
  }

  #take(type: WatchEvent<T>["type"], object: T): void {
    try {
      if (type === "DELETED") this.#remove(object);
      else this.#store(object);
    } catch (error) {
      const { namespace, name } = object.metadata;
      logError(this.log, { kind: this.options.resource.kind, namespace, name }, error, "A change was not acted on");
    }
  }

  #store(object: T): void {
    const { name, namespace, resourceVersion } = object.metadata;
    const before = this.get(object.metadata);
    if (before?.metadata.resourceVersion === resourceVersion) return;
    const levels = this.options.specManagers;
    // kubectl copies a Secret's values into an annotation, so not even all of its metadata may be kept.
    const metadata = this.options.namesOnly
      ? { name, namespace, resourceVersion }
      : { ...object.metadata, managedFields: levels ? specManagers(object.metadata, levels) : undefined };
    const { apiVersion, kind } = this.options.resource;
    const after = { ...(this.options.keep?.(object) ?? this.kube.decoded(object)), apiVersion, kind, metadata };
    this.#objects.set(keyOf(metadata), after);
    this.options.onChange(metadata, before, after);
  }

  #remove({ metadata }: T): void {
    const before = this.get(metadata);
    if (this.#objects.delete(keyOf(metadata))) this.options.onChange(metadata, before, undefined);
  }

  #path(): string {
    return pathOf(this.options.resource, { namespace: this.options.namespace });
  }

  #accept(reply: keyof typeof METADATA_ONLY): string {
    return this.options.namesOnly ? METADATA_ONLY[reply] : "application/json";
  }
}

function isList(page: Partial<ObjectList<unknown>>): boolean {
  return Boolean(page.metadata?.resourceVersion) && (page.items === null || Array.isArray(page.items));
}

/** Throws a KubeError for an ERROR event, and for an unreadable line, which could have been any change. */
function eventIn<T>(line: string): WatchEvent<T> {
  const { type, object } = (parseObject(line) ?? {}) as {
    type?: string;
    object?: (Status & Partial<KubeObject>) | null;
  };
  if (type === "ERROR")
    throw new KubeError(
      Number(object?.code),
      String(object?.message),
      parseRetryAfter(object?.details?.retryAfterSeconds),
    );
  const { name, resourceVersion } = object?.metadata ?? {};
  const isChange = ["ADDED", "MODIFIED", "DELETED"].includes(type ?? "") && Boolean(name);
  if (!resourceVersion || !(isChange || type === "BOOKMARK"))
    throw new KubeError(502, "The watch sent a line that is not an event.");
  return { type, object } as WatchEvent<T>;
}
