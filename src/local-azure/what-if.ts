import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { ArmError, badRequest } from "../arm/errors.ts";
import type { JsonObject } from "../arm/json.ts";
import { splitSecrets } from "../arm/secrets.ts";
import { type Comparison, resourceChanges } from "./arm/deployments/changes.ts";
import type { Deployment } from "./arm/deployments/history.ts";
import type { ArmRequest } from "./arm/request.ts";
import type { Directory } from "./arm/sign-in.ts";
import { assembleArm } from "./assemble.ts";
import { startProviders } from "./providers/context.ts";
import { PROVIDERS } from "./providers/providers.ts";
import { withoutWriteOnly } from "./providers/shared/record-table.ts";
import { Ingress } from "./runtime/ingress/ingress.ts";
import { Resources, type StoredResource } from "./store/resources.ts";
import { Store } from "./store/store.ts";

export interface WhatIfOptions {
  /** The deployment finds these resources. */
  existing: StoredResource[];
  directory: Directory;
  domain: string;
  ingressPort: number;
  strict: boolean;
  log: Logger;
}

const POLL_MS = 10;

/**
 * Returns the changes that a deployment would make, or throws its error. The deployment is really run, against a copy
 * of the records that runs no workload and is then thrown away. So every expression has its true value, even one that
 * reads a resource which does not exist yet.
 */
export async function whatIf(options: WhatIfOptions, request: ArmRequest): Promise<JsonObject[]> {
  const { existing, directory, domain, ingressPort, strict, log } = options;
  const folder = await mkdtemp(join(tmpdir(), "slipway-what-if-"));
  const [store, stop] = [new Store(folder, true), new AbortController()];
  try {
    const [resources, { signal }] = [new Resources(store), stop];
    resources.transaction(() => existing.forEach((resource) => resources.save({ ...resource, injected: undefined })));
    const refuse = (): Promise<never> => Promise.reject(badRequest("OperationNotSupported", "What-if cannot do that."));
    const ingress = new Ingress({ port: ingressPort, domain, certify: refuse, log });
    const common = { store, resources, directory, log, signal };
    const context = { ...common, domain, ingress, ingressPort, certify: refuse, onUpgrade: () => undefined };
    const handlers = await startProviders(PROVIDERS, context);
    const secrets: string[] = [];
    const onSecrets = (seen: string[]): void => void secrets.push(...seen);
    const { router, history } = assembleArm({ ...common, handlers, limits: false, strict, whatIf: refuse, onSecrets });
    await router.dispatch(request, {});
    const id = `/${request.segments.join("/")}`;
    while (history.get(id)?.state === "Running") await sleep(POLL_MS);
    const { outputResources = [] } = requireSucceeded(history.get(id));
    const comparison: Comparison = { before: existing, after: resources.list(""), deployed: outputResources, secrets };
    return resourceChanges(id, comparison, (resourceId, body) => {
      const type = router.handlerFor(resourceId)?.type;
      return type ? withoutWriteOnly(type.name, splitSecrets(type.shape, body).visible) : {};
    });
  } finally {
    stop.abort();
    await store.close();
    await rm(folder, { recursive: true });
  }
}

function requireSucceeded(deployment: Deployment | undefined): Deployment {
  if (deployment?.state === "Succeeded") return deployment;
  const { code, message } = ArmError.fromReply(400, deployment?.error);
  throw badRequest(code, message);
}
