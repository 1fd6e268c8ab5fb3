import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Dispatcher } from "undici";
import { Sessions } from "../arm-client/sessions.ts";
import { clusterKind, machinePoolKind } from "../kinds/capz/core.ts";
import { controlPlaneKind, infrastructureKind, poolKind } from "../kinds/capz/definitions.ts";
import { azureKinds } from "../kinds/catalogue.ts";
import type { ServedKind } from "../kinds/crd.ts";
import { providerConfigKinds } from "../kinds/crossplane/provider-config.ts";
import { rayClusterKind, rayServiceKind } from "../kinds/ray/definitions.ts";
import type { KubeClient } from "../kube/client.ts";
import { Claims } from "../lifecycle/claims.ts";
import { keyedHasher } from "../lifecycle/hasher.ts";
import { AzureController } from "./azure/controller.ts";
import { clusterTokens } from "./capz/cluster-token.ts";
import { controlPlanePass } from "./capz/control-plane.ts";
import { infrastructurePass } from "./capz/infrastructure.ts";
import type { CapzParts } from "./capz/parts.ts";
import { poolPass } from "./capz/pool.ts";
import { clusterPass, machinePoolPass } from "./capz/stand-in.ts";
import { ensureHashKey } from "./hash-key.ts";
import { ObjectController, type Turn } from "./object-controller.ts";
import { ProviderConfigController } from "./provider-configs.ts";
import { RayController } from "./ray/controller.ts";
import type { OperatorSettings } from "./settings.ts";
import { Watches } from "./watches.ts";

export interface OperatorParts {
  kube: KubeClient;
  kinds: ServedKind[];
  settings: OperatorSettings;
  /** Carries the requests to ARM. */
  dispatcher: Dispatcher;
  log: Logger;
  signal: AbortSignal;
}

const CRD_RETRY_MS = 3000;

/** Resolves once every kind is being reconciled. The work goes on until `signal`. */
export async function startOperator({ kube, kinds, settings, dispatcher, log, signal }: OperatorParts): Promise<void> {
  const lifecycle = {
    sessions: new Sessions(settings, dispatcher),
    claims: new Claims(),
    hash: keyedHasher(await ensureHashKey(kube, settings.operatorNamespace)),
    settings,
    onUnexpected: (message: string) => log.error(message),
    startedAt: Date.now(),
  };
  const watches = new Watches(kube, log, signal);
  const azure = new AzureController({
    kube,
    watches,
    lifecycle,
    targetNamespaces: settings.targetNamespaces,
    log,
    signal,
  });
  const configs = new ProviderConfigController(kube, watches, log, signal);

  const ray = new RayController({ kube, watches, settings, log, signal });

  const objects = new ObjectController({ kube, watches, targetNamespaces: settings.targetNamespaces, log, signal });
  const capz = { kube, log, clusterToken: clusterTokens(lifecycle.sessions, settings) };
  const serveCapz = <T>(
    kind: ServedKind,
    pass: (parts: CapzParts, turn: Turn<T>) => Promise<number | undefined>,
  ): Promise<void> => each([kind], () => objects.serve<T>(kind, (turn) => pass(capz, turn)));

  /** Starts each of the candidates that was asked for, as soon as its CRD is there. */
  const each = async <Kind extends ServedKind>(
    candidates: Kind[],
    start: (kind: Kind) => Promise<boolean>,
  ): Promise<void> => {
    const starts = candidates
      .filter((kind) => kinds.includes(kind))
      .map(async (kind) => {
        if (await start(kind)) return;
        const name = `${kind.definition.plural}.${kind.definition.group}`;
        log.warn(`Waiting for the CRD ${name}. Install it with: slipway crds | kubectl apply --server-side -f -`);
        do await sleep(CRD_RETRY_MS, undefined, { signal });
        while (!(await start(kind)));
      });
    await Promise.all(starts);
  };
  const managed = azureKinds.filter(({ api }) => api === "crossplane");
  await Promise.all([
    each(azureKinds, (kind) => azure.serve(kind)),
    serveCapz(infrastructureKind, infrastructurePass),
    serveCapz(controlPlaneKind, controlPlanePass),
    serveCapz(poolKind, poolPass),
    serveCapz(clusterKind, clusterPass),
    serveCapz(machinePoolKind, machinePoolPass),
    each([rayClusterKind], () => ray.serveClusters()),
    each([rayServiceKind], () => ray.serveServices()),
    each(providerConfigKinds, (kind) => configs.serve(kind)),
    each(managed, (kind) => configs.count(kind)).then(() => configs.begin()),
  ]);
  const names = [...new Set(kinds.map(({ definition }) => definition.kind))];
  log.info({ endpoint: settings.cloud.endpoint, kinds: names }, "Reconciling");
}
