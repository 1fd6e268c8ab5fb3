import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext } from "node:tls";
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import WebSocket from "ws";
import {
  apiPath,
  type KubeObject,
  type Manifest,
  type ObjectMeta,
  type ObjectName,
  pathOf,
  type Resource,
} from "./api/object.ts";
import type { Connection } from "./connection.ts";

export class KubeError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** This is the reply's Retry-After, if it had one. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }

  /** This is true if the error is not about what was sent, so that the same request may succeed later. */
  get isTransient(): boolean {
    return [401, 408, 429].includes(this.status) || this.status > 500;
  }
}

export interface RequestOptions {
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** These are for whatever is behind a proxy path, such as a pod's. */
  headers?: Record<string, string>;
  query?: Record<string, string | number | boolean | undefined>;
  signal?: AbortSignal;
  /** The request fails if the reply is silent for this long. With 0, it never does. */
  idleTimeoutMs?: number;
}

export interface ObjectList<T> {
  /** The API server sends null for an empty list of metadata. */
  items: T[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

/** Translates statuses between the form that the caller works with and the form that is stored. */
export interface Codec {
  encodeStatus(resource: Resource, status: object): object;
  decodeStatus(status: object): object;
}

export interface ClientHooks {
  interceptors?: Dispatcher.DispatcherComposeInterceptor[];
  codec?: Codec;
  /** This limits the replies of a server whose address a tenant chose. */
  maxResponseSize?: number;
}

interface Discovery {
  resources: { name: string; kind: string; namespaced: boolean }[];
}

const TABLE_ROW = "application/json;as=Table;g=meta.k8s.io;v=v1,application/json";
const TIMEOUT_MS = 30_000;
/** A throttled request was not carried out, so it is sent again. A longer wait is left to the caller. */
const THROTTLED = { retries: 2, longestWaitMs: 4000 };

/** A thin client of the Kubernetes API. Objects pass through it as plain JSON, so no field is lost. */
export class KubeClient {
  readonly #agent: Dispatcher;

  constructor(
    private readonly connection: Connection,
    readonly fieldManager = "slipway",
    private readonly hooks: ClientHooks = {},
  ) {
    // One secure context is shared, because the keys would otherwise be parsed again for every connection.
    const connect = { ...connection.tls, secureContext: createSecureContext(connection.tls) };
    const { interceptors = [], maxResponseSize } = hooks;
    const limits = { headersTimeout: TIMEOUT_MS, maxResponseSize };
    const agent = connection.proxy
      ? new ProxyAgent({ ...limits, uri: connection.proxy, requestTls: connect })
      : new Agent({ ...limits, connect });
    this.#agent = agent.compose(interceptors);
  }

  get<T = KubeObject>(resource: Resource, name: ObjectName): Promise<T | undefined> {
    return ignoreNotFound(this.json<T>("GET", pathOf(resource, name)));
  }

  async list<T = KubeObject>(resource: Resource, namespace?: string, labelSelector?: string): Promise<T[]> {
    const list = await this.json<ObjectList<T>>("GET", pathOf(resource, { namespace }), { query: { labelSelector } });
    return (list.items ?? []).map((object) => this.decoded(object));
  }

  /** With `Strict`, an unknown field makes the request fail, where it would otherwise be dropped. */
  create<T = KubeObject>(resource: Resource, object: Manifest, fieldValidation?: "Strict"): Promise<T> {
    const path = pathOf(resource, { namespace: object.metadata.namespace });
    return this.json("POST", path, { body: object, query: { fieldManager: this.fieldManager, fieldValidation } });
  }

  /** Creates an object strictly, for a caller that watches it. The reply is a table's row, which is cheap to make. */
  async submit(resource: Resource, object: Manifest): Promise<void> {
    const path = pathOf(resource, { namespace: object.metadata.namespace });
    const query = { fieldManager: this.fieldManager, fieldValidation: "Strict", includeObject: "None" };
    await (await this.#send("POST", path, { body: object, query, accept: TABLE_ROW })).dump();
  }

  /** Sends a server-side apply. Unless `force` is false, it takes over any field that another manager holds. */
  async apply<T = KubeObject>(
    object: Manifest,
    options: { resource?: Resource; fieldManager?: string; force?: boolean } = {},
  ): Promise<T> {
    const resource = options.resource ?? (await this.#resourceIn(object.apiVersion, object.kind));
    if (!resource) throw new KubeError(404, `The cluster does not serve ${object.kind} in ${object.apiVersion}.`);
    return this.json("PATCH", pathOf(resource, object.metadata), {
      body: object,
      contentType: "application/apply-patch+yaml",
      query: { fieldManager: options.fieldManager ?? this.fieldManager, force: options.force ?? true },
    });
  }

  /** An array is sent as a JSON patch, an object as a merge patch. */
  patch<T = KubeObject>(resource: Resource, name: ObjectName, patch: object): Promise<T> {
    return this.#patch(pathOf(resource, name), patch);
  }

  /** Replaces the status even if the object was edited since it was read. If it was recreated, this fails with 409. */
  async replaceStatus<T extends KubeObject>(resource: Resource, { metadata }: T, status: object): Promise<T> {
    try {
      return await this.#patch(`${pathOf(resource, metadata)}/status`, [
        { op: "test", path: "/metadata/uid", value: metadata.uid },
        { op: "add", path: "/status", value: this.hooks.codec?.encodeStatus(resource, status) ?? status },
      ]);
    } catch (error) {
      // A failed `test` gives 422, as does an invalid status, so the object is read to tell which happened.
      if (!(error instanceof KubeError && error.status === 422)) throw error;
      if ((await this.get(resource, metadata))?.metadata.uid === metadata.uid) throw error;
      throw new KubeError(409, `${resource.kind} ${metadata.name} has been deleted since it was read.`);
    }
  }

  /** If the object does not meet the `preconditions`, it is not deleted, and this fails with 409. */
  async delete(
    resource: Resource,
    name: ObjectName,
    preconditions?: Pick<ObjectMeta, "uid" | "resourceVersion">,
  ): Promise<void> {
    await ignoreNotFound(this.json("DELETE", pathOf(resource, name), { body: preconditions && { preconditions } }));
  }

  /** Finds a kind in whichever version of its group serves it, preferred versions first. */
  async discover(group: string, kind: string): Promise<Resource | undefined> {
    if (group === "") return this.#resourceIn("v1", kind);
    const path = `/apis/${encodeURIComponent(group)}`;
    const found = await ignoreNotFound(this.json<{ versions: { groupVersion: string }[] }>("GET", path));
    for (const { groupVersion } of found?.versions ?? []) {
      const resource = await this.#resourceIn(groupVersion, kind);
      if (resource) return resource;
    }
    return undefined;
  }

  async json<T>(method: Dispatcher.HttpMethod, path: string, options: RequestOptions = {}): Promise<T> {
    const object = parseObject(await (await this.#send(method, path, options)).text());
    if (!object) throw new KubeError(502, `The answer to ${method} ${path} is not a JSON object.`);
    return this.decoded(object as T);
  }

  /** Decodes an object's status. `json` does this for its reply, but not for the objects in a list or a watch. */
  decoded<T>(object: T): T {
    const { codec } = this.hooks;
    const { status } = object as { status?: object | string | null };
    return codec && status && typeof status === "object" ? { ...object, status: codec.decodeStatus(status) } : object;
  }

  async text(path: string, options: RequestOptions = {}): Promise<string> {
    return (await this.#send("GET", path, { accept: "*/*", ...options })).text();
  }

  stream(path: string, options: RequestOptions = {}): Promise<Readable> {
    return this.#send("GET", path, { accept: "*/*", idleTimeoutMs: 0, ...options });
  }

  async webSocket(path: string, protocol: string): Promise<WebSocket> {
    const { server, tls } = this.connection;
    return new WebSocket(server + path, protocol, { ...tls, headers: await this.connection.headers() });
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  #patch<T>(path: string, patch: object): Promise<T> {
    return this.json("PATCH", path, {
      body: patch,
      contentType: Array.isArray(patch) ? "application/json-patch+json" : "application/merge-patch+json",
      query: { fieldManager: this.fieldManager },
    });
  }

  async #resourceIn(apiVersion: string, kind: string): Promise<Resource | undefined> {
    const found = await ignoreNotFound(this.json<Discovery>("GET", apiPath(apiVersion)));
    const entry = found?.resources.find((resource) => resource.kind === kind && !resource.name.includes("/"));
    return entry && { apiVersion, kind, plural: entry.name, namespaced: entry.namespaced };
  }

  async #send(
    method: Dispatcher.HttpMethod,
    path: string,
    options: RequestOptions,
  ): Promise<Dispatcher.ResponseData["body"]> {
    for (let retries = THROTTLED.retries; ; retries -= 1) {
      try {
        return await this.#sendOnce(method, path, options);
      } catch (error) {
        const waitMs = error instanceof KubeError && error.status === 429 ? error.retryAfterMs : undefined;
        if (retries === 0 || waitMs === undefined || waitMs > THROTTLED.longestWaitMs) throw error;
        await sleep(waitMs, undefined, { signal: options.signal });
      }
    }
  }

  async #sendOnce(
    method: Dispatcher.HttpMethod,
    path: string,
    options: RequestOptions,
  ): Promise<Dispatcher.ResponseData["body"]> {
    const { statusCode, headers, body } = await request(this.connection.server + path, {
      dispatcher: this.#agent,
      method,
      query: Object.fromEntries(Object.entries(options.query ?? {}).filter(([, value]) => value !== undefined)),
      headers: {
        ...options.headers,
        ...(await this.connection.headers()),
        accept: options.accept ?? "application/json",
        "content-type": options.contentType ?? "application/json",
        "user-agent": this.fieldManager,
      },
      body: options.body === undefined ? undefined : JSON.stringify(options.body),
      signal: options.signal,
      bodyTimeout: options.idleTimeoutMs ?? TIMEOUT_MS,
    });
    // Without a listener, an error before or after the body is read would end the process. A reader still gets it.
    body.on("error", () => undefined);
    if (statusCode < 300) return body;
    const message = messageIn(await body.text()) || `${method} ${path} answered ${statusCode}`;
    throw new KubeError(statusCode, message, parseRetryAfter(headers["retry-after"]));
  }
}

/** With these Accept headers, the API server sends only the metadata of an object, or of a list's items. */
export const METADATA_ONLY = {
  object: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
  list: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
};

/** Returns `undefined` unless the text is a JSON object. The parser's error is dropped, because it quotes the text. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

function messageIn(reply: string): string | undefined {
  const { message } = parseObject(reply) ?? { message: reply.trim() };
  return typeof message === "string" ? message : undefined;
}

/** The API server asks for a few seconds. A longer wait is some proxy's mistake, and must not stop a watch for good. */
const LONGEST_RETRY_AFTER_SECONDS = 300;

/** Converts a Retry-After to milliseconds, if it is a number of seconds. */
export function parseRetryAfter(retryAfter: unknown): number | undefined {
  const seconds = Number(retryAfter);
  return seconds > 0 ? Math.min(seconds, LONGEST_RETRY_AFTER_SECONDS) * 1000 : undefined;
}

export async function ignoreNotFound<T>(reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (error instanceof KubeError && error.status === 404) return undefined;
    throw error;
  }
}
