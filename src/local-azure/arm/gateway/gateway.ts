import { randomUUID } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Logger } from "pino";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { isValidName } from "../../../arm/id.ts";
import { REMAINING_HEADER, requestClass } from "../../../arm/limits.ts";
import { logError } from "../../../kube/log-error.ts";
import { DiskFullError } from "../../store/store.ts";
import { type Exchange, exchangeWithFaults } from "../faults/exchange.ts";
import type { ArmReply, ArmRequest } from "../request.ts";
import { MAX_BODY_BYTES, parseBody } from "../request-body.ts";
import { requireToken, signInRoutes } from "../sign-in.ts";
import { type CommandDependencies, commandRoutes } from "./command-routes.ts";

export interface GatewayDependencies extends CommandDependencies {
  /** Clients build the host names of vaults, storage accounts and registries from these. */
  suffixes: Record<string, string>;
  signal: AbortSignal;
}

const MAX_PATH_BYTES = 1024;
/** A client whose user agent ends with this only looks on. It meets no fault, spends no budget and is not journalled. */
export const CONSOLE_AGENT = "slipway-console";

/** Builds the local Azure's HTTP routes: sign-in, ARM, and under /slipway those that the command line uses. */
export function gateway(deps: GatewayDependencies): Hono {
  const tooLarge = new ArmError(413, "RequestEntityTooLarge", "The body is larger than ARM's limit of 4 MB.");
  return new Hono()
    .use(
      bodyLimit({
        maxSize: MAX_BODY_BYTES,
        onError: () => toResponse(errorReply(tooLarge, deps.log), { connection: "close" }),
      }),
    )
    .route("/", signInRoutes(deps.directory, deps.suffixes))
    .route("/slipway", commandRoutes(deps))
    .all("*", (context) => (isOnlooker(context) ? serveOnlooker : serveArm)(context, deps))
    .onError((error, { req }) => toResponse(errorReply(error, deps.log.child({ path: req.path })), {}));
}

function isOnlooker({ req }: Context): boolean {
  return ["GET", "POST"].includes(req.method) && (req.header("user-agent")?.endsWith(CONSOLE_AGENT) ?? false);
}

async function serveOnlooker(context: Context, { directory, router }: GatewayDependencies): Promise<Response> {
  await requireToken(context.req.header("authorization"), directory);
  return toResponse(await router.dispatch(await readRequest(context, new URL(context.req.url)), {}), {});
}

async function serveArm(context: Context, deps: GatewayDependencies): Promise<Response> {
  const { directory, router, journal, faultRules, log, signal } = deps;
  const { method } = context.req;
  const url = new URL(context.req.url);
  const headers: Record<string, string> = {};
  const faults: string[] = [];
  let reply: Exchange;
  try {
    await requireToken(context.req.header("authorization"), directory);
    const request = { ...(await readRequest(context, url)), faults };
    reply = await exchangeWithFaults(faultRules, request, () => router.route(request, headers), signal);
  } catch (error) {
    // The local Azure closed while a fault rule delayed the request, so the journal can no longer be written.
    if (signal.aborted) return new Response(null, { status: 503 });
    reply = errorReply(error, log.child({ method, path: url.pathname }));
  }
  const left = headers[REMAINING_HEADER + requestClass(method)];
  const remaining = left === undefined ? undefined : Number(left);
  journal.add({ method, path: url.pathname.slice(0, MAX_PATH_BYTES), status: reply.status, faults, remaining });
  // A read does not wait for the disk: its entry is saved a moment later.
  if (method !== "GET") journal.save();
  if (reply.hangUp) (context.env as HttpBindings).incoming.socket.destroy();
  return toResponse(reply, headers);
}

async function readRequest(context: Context, url: URL): Promise<ArmRequest> {
  const bytes = await context.req.arrayBuffer();
  return {
    method: context.req.method,
    segments: segmentsOf(url.pathname),
    query: url.searchParams,
    origin: url.origin,
    ifMatch: context.req.header("if-match"),
    ifNoneMatch: context.req.header("if-none-match"),
    body: parseBody(bytes, /\/providers\/Microsoft\.Resources\/deployments\//i.test(url.pathname)),
  };
}

function segmentsOf(path: string): string[] {
  try {
    const segments = path.split("/").filter(Boolean).map(decodeURIComponent);
    if (segments.every(isValidName) && Buffer.byteLength(segments.join("/")) <= MAX_PATH_BYTES) return segments;
  } catch {
    // A badly escaped path is refused below, like any other bad path.
  }
  throw badRequest(
    "InvalidRequestUri",
    `The path must be correctly escaped, at most ${MAX_PATH_BYTES} bytes, and have no slash within a name.`,
  );
}

function errorReply(error: unknown, log: Logger): ArmReply {
  if (error instanceof DiskFullError) {
    log.error(error.message);
    return errorReply(new ArmError(507, "InsufficientStorage", error.message), log);
  }
  if (!(error instanceof ArmError)) {
    logError(log, {}, error, "A request failed");
    return errorReply(new ArmError(500, "InternalServerError", "The local Azure failed. Its log says why."), log);
  }
  const { retryAfterMs } = error.details;
  const headers: Record<string, string> =
    retryAfterMs === undefined ? {} : { "retry-after": String(Math.ceil(retryAfterMs / 1000)) };
  if (error.status === 404) headers["x-ms-failure-cause"] = "gateway";
  return { status: error.status, body: error.toBody(), headers };
}

function toResponse({ status, body, headers }: ArmReply, common: Record<string, string>): Response {
  const type: Record<string, string> = body === undefined ? {} : { "content-type": "application/json; charset=utf-8" };
  return new Response(body === undefined ? null : JSON.stringify(body), {
    status,
    headers: { "x-ms-request-id": randomUUID(), ...type, ...common, ...headers },
  });
}
