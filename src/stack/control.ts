import { once } from "node:events";
import { createServer } from "node:http";
import { request } from "undici";
import { sameSecret } from "../local-azure/gateway/sign-in.ts";
import type { NodeHandle } from "../local-cluster/namespaces.ts";
import type { Home, HomeSettings } from "./home.ts";
import type { StackOptions } from "./options.ts";

/** Every later build must be able to read `version`, `pid` and `options`, and to stop an earlier supervisor. */
export interface StackState {
  version: string;
  pid: number;
  options: StackOptions;
  phase: "starting" | "running" | "stopping";
  /** What it is doing, while it starts. */
  step: string;
  notes: string[];
  node?: NodeHandle;
  processes: Record<string, number | undefined>;
  /** The URL of each RayService, by its uid. */
  serveUrls?: Record<string, string>;
}

export interface ControlActions {
  stop(): void;
  /** Resolves once the guests' nodes know that the main cluster's images have changed. */
  refreshImages(): Promise<void>;
}

/**
 * The control socket is a TCP port on loopback, which makes it the home's lock as well: only one process can
 * hold it, on any system, and the kernel frees it however that process ends. Resolves false if it is taken.
 */
export async function serveControl(
  settings: HomeSettings,
  state: () => StackState,
  actions: ControlActions,
): Promise<boolean> {
  const server = createServer(({ headers, method }, response) => {
    if (!sameSecret(headers.authorization ?? "", `Bearer ${settings.controlToken}`))
      return void response.writeHead(401).end();
    const answer = (): void => void response.end(JSON.stringify(state()), () => method === "DELETE" && actions.stop());
    if (method === "POST") actions.refreshImages().then(answer, answer);
    else answer();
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

/** The supervisor's state, or `undefined` if this home has none running. DELETE also stops it, and POST refreshes images. */
export async function askSupervisor(
  settings: HomeSettings,
  method: "GET" | "POST" | "DELETE" = "GET",
): Promise<StackState | undefined> {
  const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  try {
    const headers = { authorization: `Bearer ${settings.controlToken}` };
    const { statusCode, body } = await request(`http://127.0.0.1:${settings.ports.control}/`, {
      method,
      headers,
      signal,
      reset: true,
    });
    const state = (await body.json()) as Partial<StackState>;
    return statusCode === 200 && typeof state.pid === "number" ? (state as StackState) : undefined;
  } catch (cause) {
    if (!signal.aborted) return undefined;
    throw new Error(
      `Whatever holds port ${settings.ports.control}, which is the supervisor's, does not answer. End that process.`,
      { cause },
    );
  }
}

/** A guest's node that has copied an image would go on using it after its name has been given to another. */
export async function refreshGuestImages(home: Home): Promise<void> {
  await askSupervisor(await home.requireSettings(), "POST");
}
