import type { Logger } from "pino";
import { diskFullOr } from "../local-cluster/atomic-file.ts";
import { type AzureSetup, connectToCluster, serveAzure } from "../supervisor/azure/serve.ts";
import type { AzureConfig } from "../supervisor/azure/supervisor-api.ts";
import { requireStateOnHost } from "../supervisor/container/lifecycle.ts";
import { askSupervisor, holdControlPort } from "../supervisor/control-socket.ts";
import { armEndpoint, type Home, portInUseError } from "../supervisor/home.ts";
import { DEFAULT_OPTIONS, type StackOptions } from "../supervisor/options.ts";
import { exitWithSupervisor } from "../supervisor/processes/ipc.ts";
import type { Context } from "./context.ts";
import { createLogger, stopOnSignal } from "./foreground.ts";

/** Runs the local Azure in the foreground, with no supervisor. It uses no cluster, not even that of `up --only-cluster`. */
export async function serve({ home, env, print }: Context, given: Partial<StackOptions>): Promise<void> {
  const settings = await home.ensureSettings();
  const running = await askSupervisor(home, settings);
  if (running && !running.options.onlyCluster)
    throw new Error("`slipway up` is already running this home's local Azure. Stop it with: slipway down");
  requireStateOnHost(home);
  await serveUntilSignal(home, { options: { ...DEFAULT_OPTIONS, ...given } }, createLogger(env), async (message) => {
    // With no supervisor to answer, a copy of this home must still learn that the ports are not its own.
    if (!running) await holdControlPort(home, settings, (_request, response) => response.writeHead(404).end());
    print(message);
  });
}

/** Runs the local Azure as a child of the supervisor. */
export async function serveSupervised({ home, env }: Context, config: string): Promise<void> {
  exitWithSupervisor();
  const { options, cluster } = JSON.parse(config) as AzureConfig;
  const runtime = cluster && (await connectToCluster(cluster, process));
  const log = createLogger(env);
  // Nothing is printed, because stdout is the log file here and a failed write to it would end the process.
  await serveUntilSignal(home, { options, runtime }, log, (message) => log.info(message));
}

async function serveUntilSignal(
  home: Home,
  setup: AzureSetup,
  log: Logger,
  onListening: (message: string) => unknown,
): Promise<void> {
  const settings = await home.ensureSettings();
  const azure = await serveAzure(home, setup, log).catch((error: unknown) => {
    throw (error as NodeJS.ErrnoException).code === "EADDRINUSE"
      ? portInUseError(home, settings.ports.arm)
      : diskFullOr(error, home.root);
  });
  const { stopped } = stopOnSignal();
  await onListening(`The local Azure is at ${armEndpoint(settings)}`);
  await stopped;
  await azure.close();
}
