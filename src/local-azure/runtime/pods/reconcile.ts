import type { Logger } from "pino";
import { scrub } from "../../../arm/secrets.ts";
import { describeError } from "../../../kube/log-error.ts";
import { WorkQueue } from "../../../kube/work-queue.ts";
import type { Resources, StoredResource } from "../../store/resources.ts";
import type { PodRuntime } from "../pod-runtime.ts";

export const PROVISIONING_TIMEOUT_SECONDS = 1800;

/** Makes a queue of ARM id keys. An error may quote the resource, so its secrets are removed before it is logged. */
export function reconcileQueue(
  { log, signal }: { log: Logger; signal: AbortSignal },
  reconcile: (key: string) => Promise<number | undefined>,
  secretsOf: (key: string) => Iterable<string> | undefined,
): WorkQueue {
  const onError = (key: string, error: unknown): void => {
    const { message, stack } = describeError(error);
    log.error({ key, stack }, `Will try again: ${scrub(message, secretsOf(key) ?? [])}`);
  };
  return new WorkQueue({ concurrency: 8, handle: reconcile, onError, signal });
}

/** A role or a secret that is deployed beside a workload has this long to arrive, as it would have in Azure. */
const ACCESS_GRACE_MS = 5000;

/** Says whether the resource's operation is too young to fail for lack of access to a registry or a vault. */
export function awaitsAccess(resources: Resources, { operation }: Pick<StoredResource, "operation">): boolean {
  return Date.now() - Date.parse((operation && resources.operation(operation)?.startTime) ?? "") < ACCESS_GRACE_MS;
}

/** Has the next pods pull their images again. Slipway's own images come from no registry, which spares the call. */
export async function expirePulledImages({ host }: PodRuntime, images: string[]): Promise<void> {
  const others = images.filter((image) => !image.startsWith("slipway.local/"));
  if (others.length > 0) await host?.images.expirePulledImages(others);
}

/** Returns how long the resource's operation, if it has one, may still take. A cluster restart resets the clock. */
export function provisioningMsLeft(
  { resources, runtime }: { resources: Resources; runtime: PodRuntime },
  resource: Pick<StoredResource, "operation">,
): number | undefined {
  const operation = resource.operation && resources.operation(resource.operation);
  if (!operation) return undefined;
  return Math.max(Date.parse(operation.startTime), runtime.bootedAt) + PROVISIONING_TIMEOUT_SECONDS * 1000 - Date.now();
}
