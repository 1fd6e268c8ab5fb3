import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { proxyDispatcher, proxyForApiServer } from "../arm-client/proxy.ts";
import { connectionFromEnvironment } from "../kube/connection.ts";
import { NotLeadingError } from "../kube/lease.ts";
import { ForeignCrdError } from "../operator/crds/install.ts";
import { serveMonitoring } from "../operator/monitoring.ts";
import { Operator } from "../operator/operator.ts";
import { settingsFrom } from "../operator/settings.ts";
import { exitWithSupervisor } from "../supervisor/processes/ipc.ts";
import { VERSION } from "../supervisor/version.ts";
import { chosenKinds } from "./apis.ts";
import type { Context } from "./context.ts";
import { createLogger, stopOnSignal } from "./foreground.ts";

export interface OperatorFlags {
  apis?: string[];
  keepCrds?: true;
  credentialOverride?: true;
  batchScheduler?: string;
  /** This is the name of the Lease. */
  leaderElect?: string;
  metricsPort?: number;
}

export async function operator({ env }: Context, flags: OperatorFlags): Promise<void> {
  exitWithSupervisor();
  const { leaderElect, metricsPort } = flags;
  const kinds = chosenKinds(flags.apis);
  const { credentialOverride = false, batchScheduler } = flags;
  const settings = settingsFrom(env, { credentialOverride, batchScheduler, version: VERSION });
  // While this variable is set, @azure/identity turns managed identity into workload identity. `settings` has its
  // value.
  delete env.AZURE_FEDERATED_TOKEN_FILE;
  const connection = await connectionFromEnvironment(env);
  const metrics = metricsPort === undefined ? undefined : new (await import("../controller/metrics.ts")).Metrics();
  const replica = new Operator({
    connection,
    kinds,
    keepCrds: flags.keepCrds ?? false,
    election: leaderElect
      ? { lease: leaderElect, identity: `${hostname()}_${randomBytes(4).toString("hex")}` }
      : undefined,
    settings,
    dispatcher: proxyDispatcher(env),
    proxyFor: (server) => proxyForApiServer(server, env),
    metrics,
    log: createLogger(env),
  });
  if (metrics && metricsPort) await serveMonitoring(metricsPort, metrics, () => replica.ready);

  const { signal } = stopOnSignal().controller;
  await replica.run(signal).catch((error: unknown) => {
    if (signal.aborted) return;
    if (error instanceof ForeignCrdError || error instanceof NotLeadingError) throw error;
    throw new Error(`The operator could not start against ${connection.server}: ${(error as Error).message}`);
  });
}
