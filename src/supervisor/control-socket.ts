import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { request } from "undici";
import { sameSecret } from "../arm/same-secret.ts";
import type { NamespaceHandle } from "../local-cluster/namespaces.ts";
import type { Home, HomeSettings } from "./home.ts";
import type { StackOptions } from "./options.ts";
import type { RayReport } from "./ray/report.ts";

/** Every later build must be able to read `version`, `pid` and `options`, and to stop an earlier supervisor. */
export interface StackState extends RayReport {
  version: string;
  pid: number;
  options: StackOptions;
  phase: "starting" | "running" | "stopping";
  /** This describes the current step of starting. */
  step: string;
  notes: string[];
  node?: NamespaceHandle;
  /** The stack runs in the container of this name, if in any. */
  container?: string;
  processes: Record<string, number | undefined>;
}

interface ControlHandlers {
  state(): Promise<StackState>;
  stop(): void;
  /** Resolves once the guests' nodes know that the main cluster's images have changed. */
  refreshImages(): Promise<void>;
  /** This gets the requests of browsers, so that the console has one address for as long as the home exists. */
  console: RequestListener;
}

/**
 * The control socket is a TCP port on loopback, which makes it the home's lock as well: only one process can
 * hold it, on any system, and the kernel frees it however that process ends. Resolves false if it is taken.
 */
export function serveControl(home: Home, settings: HomeSettings, handlers: ControlHandlers): Promise<boolean> {
  const control: RequestListener = ({ method }, response) => {
    const answer = async (): Promise<void> =>
      void response.end(JSON.stringify(await handlers.state()), () => method === "DELETE" && handlers.stop());
    void (method === "POST" ? handlers.refreshImages().then(answer, answer) : answer());
  };
  return holdControlPort(home, settings, control, handlers.console);
}

/** A copy of a home has the same port and token, so a command sends its folder's identity in this header. */
const HOME_HEADER = "slipway-home";

export class CopiedHomeError extends Error {
  constructor(home: Home, running: string) {
    super(
      `${home.root} has the same ports as ${running}, which is running: one is a copy of the other. Stop that one first, or choose four other ports in ${home.settingsFile}.`,
    );
  }
}

/** Listens on the control port, and hands `handle` the requests for this home. Resolves false if the port is taken. */
export async function holdControlPort(
  home: Home,
  settings: HomeSettings,
  handle: RequestListener,
  console?: RequestListener,
): Promise<boolean> {
  const identityAtStart = home.identity();
  const server = createServer((request, response) => {
    const { authorization = "", [HOME_HEADER]: folder = identityAtStart } = request.headers;
    const isCommand = request.url === "/" && (authorization !== "" || request.method !== "GET");
    if (console && !isCommand) console(request, response);
    else if (!sameSecret(authorization, `Bearer ${settings.controlToken}`)) response.writeHead(401).end();
    // The folder may have been moved since the start, or replaced by another, so both identities are accepted.
    else if (folder === identityAtStart || folder === home.identity()) handle(request, response);
    else response.writeHead(409).end(JSON.stringify({ home: home.root }));
  });
  try {
    await once(server.listen(settings.ports.control, "127.0.0.1"), "listening");
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return false;
    throw error;
  }
}

const ANSWER_TIMEOUT_MS = 15_000;

/**
 * Returns the supervisor's state, or `undefined` if none is running. DELETE also stops it, and POST refreshes images.
 * Throws a CopiedHomeError, and changes nothing, if the port is held for another home.
 */
export async function askSupervisor(
  home: Home,
  settings: HomeSettings,
  method: "GET" | "POST" | "DELETE" = "GET",
): Promise<StackState | undefined> {
  const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  try {
    const headers = { authorization: `Bearer ${settings.controlToken}`, [HOME_HEADER]: home.identity() };
    const { statusCode, body } = await request(`http://127.0.0.1:${settings.ports.control}/`, {
      method,
      headers,
      signal,
      reset: true,
    });
    const state = (await body.json()) as Partial<StackState> & { home?: string };
    if (statusCode === 409 && state.home) throw new CopiedHomeError(home, state.home);
    return statusCode === 200 && typeof state.pid === "number" ? (state as StackState) : undefined;
  } catch (cause) {
    if (cause instanceof CopiedHomeError) throw cause;
    if (!signal.aborted) return undefined;
    throw new Error(
      `Whatever holds port ${settings.ports.control}, which is the supervisor's, does not answer. End that process.`,
      { cause },
    );
  }
}

/** Returns the home's settings, or throws a CopiedHomeError if its ports lead to another home's stack. */
export async function verifiedSettings(home: Home): Promise<HomeSettings> {
  const settings = await home.requireSettings();
  await askSupervisor(home, settings);
  return settings;
}
