import { exitWithSupervisor } from "../stack/channel.ts";
import { askSupervisor } from "../stack/control.ts";
import { armEndpoint } from "../stack/environment.ts";
import { portTaken } from "../stack/home.ts";
import { DEFAULT_OPTIONS } from "../stack/options.ts";
import { optionsFromSupervisor, serveAzure } from "../stack/serve-azure.ts";
import type { Context } from "./context.ts";
import { createLogger, stopOnSignal } from "./foreground.ts";

export interface ServeFlags {
  limits: boolean;
  strict?: true;
  supervised?: true;
}

export async function serve({ home, env, print }: Context, flags: ServeFlags): Promise<void> {
  const settings = await home.ensureSettings();
  if (flags.supervised) exitWithSupervisor();
  else if (await askSupervisor(settings))
    throw new Error("`slipway up` is already running this home's local Azure. Stop it with: slipway down");

  const options = flags.supervised
    ? await optionsFromSupervisor(process)
    : { ...DEFAULT_OPTIONS, limits: flags.limits, strict: flags.strict ?? false };
  const azure = await serveAzure(home, options, createLogger(env)).catch((error: unknown) => {
    throw (error as NodeJS.ErrnoException).code === "EADDRINUSE" ? portTaken(home, settings.ports.arm) : error;
  });
  const { stopped } = stopOnSignal();
  print(`The local Azure is at ${armEndpoint(settings)}`);
  await stopped;
  await azure.close();
}
