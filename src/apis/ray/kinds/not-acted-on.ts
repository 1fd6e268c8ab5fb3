import { at, textAt } from "../../../arm/json.ts";
import type { ObjectMeta } from "../../../kube/api/object.ts";
import { type BatchScheduler, batchLabelsNotActedOn } from "./batch-scheduler.ts";
import type { ClusterSpec } from "./cluster-spec.ts";

/**
 * Returns the path of each setting that has no effect. `prefix` is where the cluster's spec is in its object, and
 * `scheduler` is the operator's batch scheduler.
 */
export function clusterNotActedOn(
  metadata: ObjectMeta,
  spec: ClusterSpec,
  prefix: string,
  scheduler?: BatchScheduler,
): string[] {
  return [
    ...batchLabelsNotActedOn(metadata, scheduler),
    ...[...specFields(spec), ...legacyRayContainers(spec)].map((path) => `${prefix}.${path}`),
  ];
}

function specFields({ headGroupSpec: head }: ClusterSpec): string[] {
  const present = {
    "headGroupSpec.replicas": (head.replicas ?? 1) !== 1,
    "headGroupSpec.ingressOptions": head.ingressOptions && !head.enableIngress,
  };
  return Object.entries(present).flatMap(([path, value]) => (value ? [path] : []));
}

/** KubeRay 0.5 ran Ray in the container with the variable `ray=true`, but Slipway always runs it in the first. */
function legacyRayContainers({ headGroupSpec, workerGroupSpecs = [] }: ClusterSpec): string[] {
  const listAt = (value: unknown, ...path: string[]): unknown[] => [at(value, ...path) ?? []].flat();
  const isMark = (variable: unknown): boolean =>
    textAt(variable, "name")?.toLowerCase() === "ray" && textAt(variable, "value")?.toLowerCase() === "true";
  const groups = [
    ["headGroupSpec", headGroupSpec] as const,
    ...workerGroupSpecs.map((group, index) => [`workerGroupSpecs[${index}]`, group] as const),
  ];
  return groups.flatMap(([path, { template }]) =>
    listAt(template, "spec", "containers").flatMap((container, index) =>
      index > 0 && listAt(container, "env").some(isMark) ? [`${path}.template.spec.containers[${index}].env[ray]`] : [],
    ),
  );
}
