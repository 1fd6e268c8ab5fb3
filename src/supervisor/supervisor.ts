import { once } from "node:events";
import { diskFullOr } from "../local-cluster/atomic-file.ts";
import { consoleProxy } from "./console-process.ts";
import { type StackState, serveControl } from "./control-socket.ts";
import type { SupervisorDependencies } from "./dependencies.ts";
import type { HomeSettings } from "./home.ts";
import { ROTATION_INTERVAL_MS, rotateIfLarge } from "./processes/log-file.ts";
import { VERSION } from "./version.ts";

export type StackStatus = Omit<StackState, "version" | "pid" | "options">;

/** The cluster, the local Azure and the operator, run either on this machine or in a container. */
export interface Stack {
  /** Starts the stack, and settles only if it fails or ends by itself. */
  run(): Promise<void>;
  status(): StackStatus | Promise<StackStatus>;
  refreshImages(): Promise<void>;
  /** Resolves once every process has gone. It may be called while `run` is still starting them. */
  stop(): Promise<void>;
}

/**
 * Locks the home and runs its stack. Returns, or throws, only once everything that it started has gone.
 * Returns "portInUse", having started nothing, if another process holds the control port.
 */
export async function supervise(
  { home, self, env, options, log, stop }: SupervisorDependencies,
  createStack: (settings: HomeSettings) => Stack,
): Promise<"stopped" | "portInUse"> {
  const settings = await home.ensureSettings();
  const stack = createStack(settings);
  const locked = await serveControl(home, settings, {
    state: async () => ({ version: VERSION, pid: process.pid, options, ...(await stack.status()) }),
    stop: () => stop.abort(),
    console: consoleProxy({ home, self, env }),
    refreshImages: () => stack.refreshImages(),
  });
  if (!locked) return "portInUse";

  const rotation = setInterval(() => rotateIfLarge(home.logFile("supervisor")), ROTATION_INTERVAL_MS);
  try {
    await Promise.race([stack.run(), stop.signal.aborted || once(stop.signal, "abort")]);
    return "stopped";
  } catch (error) {
    throw diskFullOr(error, home.root);
  } finally {
    clearInterval(rotation);
    await stack.stop();
    log.info("Stopped");
  }
}
