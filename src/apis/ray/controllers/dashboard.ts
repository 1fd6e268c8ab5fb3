import { isIPv6 } from "node:net";
import { Agent, request } from "undici";
import * as z from "zod";
import { objectOrEmpty } from "../../../arm/json.ts";
import { portOf, type ValidatedCluster } from "../kinds/cluster.ts";
import { withoutSecrets } from "../kinds/secret-values.ts";
import { isSingleApplication, type ServeConfig } from "../kinds/serve-config.ts";
import {
  hasMessages,
  refusalIn,
  type ServeState,
  serveState,
  singleApplicationState,
  stateWithoutSecrets,
  withoutTraceback,
} from "../kinds/serve-state.ts";
import { isAtLeast } from "../kinds/version.ts";
import type { ReadSecrets } from "./read-secrets.ts";

/** The head did not answer, or its answer was not one that Ray gives. */
export class NoAnswerError extends Error {}
/** Serve refused a config as invalid. */
export class ConfigRefusedError extends Error {}

/** The first PUT starts Serve, which takes seconds. */
const TIMEOUT_MS = { read: 10_000, write: 60_000 };

// This agent bypasses any proxy that is set for Azure. It limits replies, because a tenant controls what a pod sends.
const dispatcher = new Agent({ maxResponseSize: 32 * 1024 * 1024, connectTimeout: 3000 });
/** This agent is for replies of which only the end is kept. */
const unlimited = new Agent({ connectTimeout: 3000 });

interface Call {
  port: number;
  path: string;
  /** The default is PUT for a call with a body, and GET for one without. */
  method?: "POST";
  body?: unknown;
  /** If this is set, the reply may have any length, and only about this much of its end is returned. */
  lastBytes?: number;
  token?: string;
  timeoutMs?: number;
}

export async function callPod(
  address: string,
  { port, path, method, body, lastBytes, token, timeoutMs = TIMEOUT_MS.read }: Call,
): Promise<{ status: number; text: string; isCut?: boolean }> {
  try {
    const reply = await request(`http://${isIPv6(address) ? `[${address}]` : address}:${port}${path}`, {
      dispatcher: lastBytes ? unlimited : dispatcher,
      method: method ?? (body === undefined ? "GET" : "PUT"),
      headers: { "content-type": "application/json", ...(token && { "x-ray-authorization": `Bearer ${token}` }) },
      body: body === undefined ? undefined : JSON.stringify(body),
      signal: AbortSignal.timeout(timeoutMs),
      reset: true,
    });
    if (lastBytes) return { status: reply.statusCode, ...(await endOf(reply.body, lastBytes)) };
    return { status: reply.statusCode, text: await reply.body.text() };
  } catch (error) {
    throw new NoAnswerError(
      `Port ${port} does not answer (${(error as NodeJS.ErrnoException).code === "ECONNREFUSED" ? "refused" : (error as Error).name}).`,
    );
  }
}

async function endOf(body: AsyncIterable<Buffer>, bytes: number): Promise<{ text: string; isCut: boolean }> {
  const chunks: Buffer[] = [];
  let [length, isCut] = [0, false];
  for await (const chunk of body) {
    chunks.push(chunk);
    length += chunk.length;
    while (length - (chunks[0]?.length ?? 0) >= bytes) [length, isCut] = [length - (chunks.shift()?.length ?? 0), true];
  }
  return { text: Buffer.concat(chunks).toString(), isCut };
}

/** A client of Serve's REST API on one head, at the port and path that its version of Ray uses. No text that it returns has a secret. */
export class Dashboard {
  private constructor(
    private readonly address: string,
    private readonly call: Omit<Call, "path">,
    private readonly readSecrets: ReadSecrets,
    /** The head itself reports this version, because the one in the spec may be wrong. */
    readonly rayVersion: string,
  ) {}

  static async open(
    { head }: ValidatedCluster,
    address: string,
    token: string | undefined,
    readSecrets: ReadSecrets,
  ): Promise<Dashboard> {
    const port = portOf(head, "dashboard-port");
    const reply = await callPod(address, { port, token, path: "/api/version" });
    const { ray_version: version } = readReply(z.object({ ray_version: z.string() }), reply);
    const servePort = isAtLeast(version, 2, 8) ? port : portOf(head, "dashboard-agent-listen-port");
    return new Dashboard(address, { port: servePort, token }, readSecrets, version);
  }

  async state(): Promise<ServeState> {
    const single = isSingleApplication(this.rayVersion);
    const path = single ? "/api/serve/deployments/status" : "/api/serve/applications/";
    const state = readReply(single ? singleApplicationState : serveState, await this.#call({ path }));
    return hasMessages(state) ? stateWithoutSecrets(state, await this.readSecrets()) : state;
  }

  async deploy(config: ServeConfig): Promise<void> {
    const reply = await this.#call({ ...this.#deployment(config), timeoutMs: TIMEOUT_MS.write });
    if (reply.status === 400) throw new ConfigRefusedError(refusalIn(reply.text));
    if (reply.status >= 300) throw unexpected(reply);
  }

  async #call(call: Omit<Call, "port">): Promise<{ status: number; text: string }> {
    const { status, text } = await callPod(this.address, { ...this.call, ...call });
    return { status, text: status === 200 ? text : withoutSecrets(text, await this.readSecrets()) };
  }

  #deployment(config: ServeConfig): Pick<Call, "path" | "body"> {
    if (!isSingleApplication(this.rayVersion)) return { path: "/api/serve/applications/", body: config };
    const [{ name, ...body } = { name: "" }, another] = config.applications;
    if (another || name !== "default")
      throw new ConfigRefusedError(
        `Ray ${this.rayVersion} serves one application. Use serveConfig, or Ray 2.4 or later.`,
      );
    return { path: "/api/serve/deployments/", body: { ...body, ...objectOrEmpty(config.http_options) } };
  }
}

export function readReply<T>(schema: z.ZodType<T>, reply: { status: number; text: string }): T {
  if (reply.status !== 200) throw unexpected(reply);
  try {
    return schema.parse(JSON.parse(reply.text));
  } catch {
    throw new NoAnswerError("The dashboard's answer is not one that Slipway knows.");
  }
}

function unexpected({ status, text }: { status: number; text: string }): NoAnswerError {
  return new NoAnswerError(`The dashboard answered ${status}: ${withoutTraceback(text)}`);
}
