import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Dispatcher } from "undici";
import { Sessions } from "../arm-client/sessions.ts";
import type { AzureKind } from "../kinds/azure-kind.ts";
import type { KubeClient } from "../kube/client.ts";
import { Claims } from "../lifecycle/claims.ts";
import { keyedHasher } from "../lifecycle/hasher.ts";
import { AzureController } from "./azure/controller.ts";
import { ensureHashKey } from "./hash-key.ts";
import type { OperatorSettings } from "./settings.ts";

export interface OperatorParts {
  kube: KubeClient;
  kinds: AzureKind[];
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
  const controller = new AzureController({ kube, lifecycle, targetNamespaces: settings.targetNamespaces, log, signal });
  await Promise.all(
    kinds.map(async (kind) => {
      const name = `${kind.definition.plural}.${kind.definition.group}`;
      if (await controller.serve(kind)) return;
      log.warn(`Waiting for the CRD ${name}. Install it with: slipway crds | kubectl apply --server-side -f -`);
      do await sleep(CRD_RETRY_MS, undefined, { signal });
      while (!(await controller.serve(kind)));
    }),
  );
  log.info({ endpoint: settings.cloud.endpoint, kinds: kinds.map(({ definition }) => definition.kind) }, "Reconciling");
}
