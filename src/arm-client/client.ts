import { type Dispatcher, request } from "undici";
import { ArmError } from "../arm/errors.ts";
import { at, isObject, type Json, type JsonObject, objectOrEmpty, textAt } from "../arm/json.ts";
import { REMAINING_HEADER, type RequestClass, requestClass } from "../arm/limits.ts";
import { providerNamespaceOf } from "../arm/provider-namespace.ts";
import { operationOutcomeOf, outcomeOf, provisioningState } from "../arm/resource-type.ts";
import type { RequestBudget } from "./budget.ts";
import { NoReplyError, NotSentError } from "./errors.ts";
import { withLockNames } from "./locks.ts";
import { PROVIDERS_API_VERSION, Registrations, unregisteredProvider } from "./registrations.ts";
import type { TokenSource } from "./tokens.ts";

interface ArmClientDependencies {
  endpoint: string;
  tokens: TokenSource;
  budget: RequestBudget;
  dispatcher: Dispatcher;
  userAgent: string;
}

/** A long-running operation is polled at its Azure-AsyncOperation URL, its Location, or the resource's own URL. */
export interface Operation {
  url: string;
  style: "status" | "location" | "resource";
}

export interface WriteResult {
  body: JsonObject;
  /** The operation is absent if the write has already finished. */
  operation?: Operation;
  /** The result of a long-running POST can be read here once there is one. */
  location?: string;
  retryAfterMs?: number;
}

/** An operation is `over` if it succeeded or Azure has forgotten it. The caller then reads the resource. */
export type PollResult =
  { state: "running"; retryAfterMs?: number } | { state: "over" } | { state: "failed"; error: ArmError };

export type Method = "GET" | "HEAD" | "PUT" | "PATCH" | "POST" | "DELETE";

export interface RequestContent {
  body?: JsonObject;
  /** ARM refuses the write unless the resource still has this etag. */
  ifMatch?: string;
  /** These parameters are added to the api-version. */
  query?: Record<string, string>;
}

interface Reply {
  status: number;
  body: Json | undefined;
  header(name: string): string | undefined;
  retryAfterMs?: number;
}

/** ARM promises a reply within a minute. */
export const TIMEOUT_MS = 65_000;
const DEFAULT_RETRY_AFTER_MS = 10_000;
/** ARM itself sends a 429 with these codes. Any other comes from a resource provider, and says nothing of the rest. */
const THROTTLED_BY_ARM = /^(Subscription|Tenant)\w*RequestsThrottled$/i;
/** Microsoft.Network sends a 429 with these codes when one resource is busy. */
const RESOURCE_IS_BUSY = /^RetryableError/i;

/** Sends one principal's requests to ARM. It never retries a write: only the lifecycle knows whether that is safe. */
export class ArmClient {
  readonly budget: RequestBudget;
  readonly #registrations = new Registrations((path) => this.write("POST", path, PROVIDERS_API_VERSION));

  constructor(private readonly deps: ArmClientDependencies) {
    this.budget = deps.budget;
  }

  async get(path: string, apiVersion: string): Promise<JsonObject | undefined> {
    const reply = await this.#request("GET", this.#url(path, apiVersion));
    if (reply.status === 405) return this.#head(path, apiVersion);
    if (isNotFound(reply, path)) return undefined;
    // If this were treated as a resource with no settings, the next write would erase them all.
    if (!isObject(requireSuccess(reply).body)) throw new NoReplyError(`The answer about ${path} was not a resource.`);
    return objectOrEmpty(reply.body);
  }

  /** Returns the items of every page. A collection whose parent does not exist is empty. */
  async list(path: string, apiVersion: string): Promise<JsonObject[]> {
    const resources: JsonObject[] = [];
    const visited = new Set<string>();
    let url: string | undefined = this.#url(path, apiVersion);
    while (url) {
      if (visited.has(url)) throw new NoReplyError(`The pages of ${path} never end.`);
      visited.add(url);
      const reply = await this.#request("GET", url);
      if (isNotFound(reply, path) && visited.size === 1) break;
      const page = at(requireSuccess(reply).body, "value");
      // If this were treated as an empty list, a parent could be deleted with everything in it.
      if (!Array.isArray(page) && !isObject(reply.body))
        throw new NoReplyError(`The answer about ${path} was not a list.`);
      resources.push(...[page].flat().filter(isObject));
      url = textAt(reply.body, "nextLink");
    }
    return resources;
  }

  write(method: Exclude<Method, "GET">, path: string, apiVersion: string, body?: JsonObject): Promise<WriteResult> {
    return this.send(method, path, apiVersion, { body });
  }

  /** Does the same as `write`, and can also send an If-Match header and query parameters. */
  async send(
    method: Exclude<Method, "GET">,
    path: string,
    apiVersion: string,
    content: RequestContent,
  ): Promise<WriteResult> {
    const url = this.#url(path, apiVersion);
    const query = content.query ? `&${new URLSearchParams(content.query).toString()}` : "";
    const reply = await this.#request(method, url + query, content);
    if (method === "DELETE" && isNotFound(reply, path)) return { body: {} };
    if (reply.status === 409 && textAt(reply.body, "error", "code") === "ScopeLocked")
      throw await withLockNames(ArmError.fromReply(reply.status, reply.body), this.list.bind(this));
    // Only a PUT registers a provider, so whatever only reads a subscription also leaves its registrations alone.
    const unregistered = method === "PUT" && reply.status === 409 && unregisteredProvider(reply.body);
    if (unregistered) throw await this.#registrations.register(segmentsIn(path)[1] ?? "", unregistered);
    const result = objectOrEmpty(requireSuccess(reply).body);
    const operation = this.#operationIn(reply, url, method);
    return {
      body: result,
      operation,
      location: operation && reply.header("location"),
      retryAfterMs: reply.retryAfterMs,
    };
  }

  /** Returns the result of a long-running POST, or `undefined` while it is running. */
  async resultAt(location: string): Promise<JsonObject | undefined> {
    const reply = requireSuccess(await this.#request("GET", location));
    return reply.status === 202 ? undefined : objectOrEmpty(reply.body);
  }

  async poll({ url, style }: Operation): Promise<PollResult> {
    if (!this.#isSameOrigin(url)) return { state: "over" };
    const reply = await this.#request("GET", url);
    if (reply.status === 404 || reply.status === 410) return { state: "over" };
    const running = { state: "running", retryAfterMs: reply.retryAfterMs } as const;
    if (style === "location") {
      // A Location URL returns the operation's own result, so a refusal there means that the operation failed.
      if ([400, 409].includes(reply.status)) return { state: "failed", error: ArmError.fromReply(200, reply.body) };
      return requireSuccess(reply).status === 202 ? running : { state: "over" };
    }
    const body = objectOrEmpty(requireSuccess(reply).body);
    const state = style === "status" ? (textAt(body, "status") ?? "") : provisioningState(body);
    // The state alone decides: AKS has sent an error together with Succeeded.
    const outcome = style === "status" ? operationOutcomeOf(state) : outcomeOf(state);
    if (outcome !== "failed") return outcome === "running" ? running : { state: "over" };
    return { state: "failed", error: failureOf(state, body) };
  }

  /** Returns an operation that is followed by reading the resource itself. */
  operationOn(path: string, apiVersion: string): Operation {
    return { url: this.#url(path, apiVersion), style: "resource" };
  }

  /** A type that only links two resources, as API Management's `products/apis` does, has HEAD and no GET. */
  async #head(path: string, apiVersion: string): Promise<JsonObject | undefined> {
    const reply = await this.#request("HEAD", this.#url(path, apiVersion));
    if (reply.status === 404) return undefined;
    requireSuccess(reply);
    return { id: path };
  }

  #operationIn(reply: Reply, resourceUrl: string, method: Method): Operation | undefined {
    const [status, location] = [reply.header("azure-asyncoperation"), reply.header("location")];
    if (status && this.#isSameOrigin(status)) return { url: status, style: "status" };
    if (reply.status === 202 && location && this.#isSameOrigin(location)) return { url: location, style: "location" };
    const unfinished = method !== "DELETE" && outcomeOf(provisioningState(objectOrEmpty(reply.body))) !== "succeeded";
    return unfinished || reply.status === 202 ? { url: resourceUrl, style: "resource" } : undefined;
  }

  #url(path: string, apiVersion: string): string {
    const encoded = path.split("/").map(encodeURIComponent).join("/");
    return `${this.deps.endpoint.replace(/\/$/, "")}${encoded}?api-version=${encodeURIComponent(apiVersion)}`;
  }

  #isSameOrigin(url: string): boolean {
    return URL.canParse(url) && new URL(url).origin === new URL(this.deps.endpoint).origin;
  }

  async #request(method: Method, url: string, content: RequestContent = {}): Promise<Reply> {
    if (!this.#isSameOrigin(url))
      throw new NotSentError(`Azure pointed to a host other than ${this.deps.endpoint}, which is not given the token.`);
    const [kind, provider] = [requestClass(method), providerNamespaceOf(segmentsIn(new URL(url).pathname))];
    const token = await this.deps.tokens.token();
    await this.budget.spend(kind, provider);
    const reply = await this.#fetch(method, url, token, content);

    const remaining = Number(reply.header(REMAINING_HEADER + kind));
    if (Number.isFinite(remaining)) this.budget.noteRemaining(kind, remaining);
    if (reply.status === 401) this.deps.tokens.forget();
    if (reply.status === 429) this.#noteThrottled(kind, provider, reply);
    return reply;
  }

  #noteThrottled(kind: RequestClass, provider: string, { body, retryAfterMs = DEFAULT_RETRY_AFTER_MS }: Reply): void {
    const { code } = ArmError.fromReply(429, body);
    // The caller's own backoff holds back a busy resource.
    if (RESOURCE_IS_BUSY.test(code)) return;
    this.budget.noteThrottled(kind, retryAfterMs, THROTTLED_BY_ARM.test(code) ? undefined : provider);
  }

  async #fetch(method: Method, url: string, token: string, { body, ifMatch }: RequestContent): Promise<Reply> {
    try {
      const response = await request(url, {
        method,
        dispatcher: this.deps.dispatcher,
        headers: {
          authorization: `Bearer ${token}`,
          "content-type": "application/json",
          "user-agent": this.deps.userAgent,
          "if-match": ifMatch,
        },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const text = await response.body.text();
      const header = (name: string): string | undefined => [response.headers[name]].flat()[0];
      return {
        status: response.statusCode,
        body: parseBody(response.statusCode, text),
        header,
        retryAfterMs: parseRetryAfter(header("retry-after")),
      };
    } catch (cause) {
      const detail = cause instanceof SyntaxError ? "the reply was not JSON" : (cause as Error).message;
      throw new NoReplyError(`No answer from ${this.deps.endpoint}: ${detail}`);
    }
  }
}

/** Returns the error of an operation or a resource that has ended in a failed state. */
export function failureOf(state: string, body: JsonObject): ArmError {
  const unexplained = {
    code: `Provisioning${state}`,
    message: `Azure's operation ended as ${state}, with no reason given. The resource's activity log may have one.`,
  };
  return ArmError.fromReply(200, body.error ?? unexplained);
}

function parseBody(status: number, text: string): Json | undefined {
  try {
    return text ? (JSON.parse(text) as Json) : undefined;
  } catch (error) {
    // An error page from a proxy is not JSON, but its status is still worth reporting.
    if (status >= 300) return undefined;
    throw error;
  }
}

/** The Retry-After header holds either seconds or a date. */
function parseRetryAfter(header: string | undefined): number | undefined {
  const delay = /^\d+$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - Date.now();
  return Number.isNaN(delay) ? undefined : Math.max(0, delay);
}

function segmentsIn(path: string): string[] {
  return path.split("/").filter(Boolean);
}

function isNotFound({ status, body }: Reply, path: string): boolean {
  // A provider that is not registered has no resources.
  if (status === 409)
    return unregisteredProvider(body)?.toLowerCase() === providerNamespaceOf(segmentsIn(path)).toLowerCase();
  // A 404 for the subscription may mean only that it is not visible, which says nothing about its resources.
  return status === 404 && textAt(body, "error", "code") !== "SubscriptionNotFound";
}

function requireSuccess(reply: Reply): Reply {
  if (reply.status < 300) return reply;
  throw ArmError.fromReply(reply.status, reply.body, { retryAfterMs: reply.retryAfterMs });
}
