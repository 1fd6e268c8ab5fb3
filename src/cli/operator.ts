import { setMaxListeners } from "node:events";
import { EnvHttpProxyAgent } from "undici";
import { KubeClient } from "../kube/client.ts";
import { connectionFromEnvironment } from "../kube/connection.ts";
import { startOperator } from "../operator/operator.ts";
import { settingsFrom } from "../operator/settings.ts";
import { VERSION } from "../stack/build.ts";
import { exitWithSupervisor } from "../stack/channel.ts";
import { chosenKinds } from "./apis.ts";
import type { Context } from "./context.ts";
import { createLogger, stopOnSignal } from "./foreground.ts";

export interface OperatorFlags {
  apis?: string[];
  credentialOverride?: true;
}

export async function operator({ env }: Context, flags: OperatorFlags): Promise<void> {
  exitWithSupervisor();
  const kinds = chosenKinds(flags.apis);
  const settings = settingsFrom(env, { credentialOverride: flags.credentialOverride ?? false, version: VERSION });
  // While this is set, @azure/identity turns managed identity into workload identity. The settings have its value.
  delete env.AZURE_FEDERATED_TOKEN_FILE;
  const connection = await connectionFromEnvironment(env);
  const {
    controller: { signal },
    stopped,
  } = stopOnSignal();
  // Every watch listens to it.
  setMaxListeners(0, signal);
  const parts = {
    kube: new KubeClient(connection),
    kinds,
    settings,
    dispatcher: new EnvHttpProxyAgent(),
    log: createLogger(env),
    signal,
  };
  const started = startOperator(parts).catch((error: unknown) => {
    if (!signal.aborted)
      throw new Error(`The operator could not start against ${connection.server}: ${(error as Error).message}`);
  });
  await Promise.race([started.then(() => stopped), stopped]);
}
