import type { Readable } from "node:stream";
import { ArmError } from "../../../arm/errors.ts";
import { KubeError } from "../../../kube/client.ts";
import { containerLog, type LogOptions, type LogSource } from "../../../kube/container-log.ts";
import { WORKLOAD_NAMESPACE as namespace } from "../pod-runtime.ts";

export function requireContainer(owner: "app" | "group" | "job", containers: { name: string }[], wanted: string): void {
  const names = containers.map(({ name }) => name);
  if (names.includes(wanted)) return;
  throw new ArmError(
    404,
    "ContainerNotFound",
    `The ${owner} has no container "${wanted}". It has ${names.join(", ")}.`,
  );
}

/** Opens a container's log. It returns nothing if the container has not started, or its pod has gone. */
export function logIfStarted(source: LogSource, pod: string, options: LogOptions): Promise<Readable | undefined> {
  return containerLog(source, { namespace, name: pod }, options).catch((error: unknown) => {
    if (error instanceof KubeError && error.status < 500) return undefined;
    throw error;
  });
}
