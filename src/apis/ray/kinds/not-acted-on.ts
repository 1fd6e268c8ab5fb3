import { textAt } from "../../../arm/json.ts";
import type { ObjectMeta } from "../../../kube/api/object.ts";
import { type BatchScheduler, batchLabelsNotActedOn } from "./batch-scheduler.ts";
import { type ClusterSpec, historyServerOptions, storage } from "./cluster-spec.ts";
import { listAt } from "./kubernetes.ts";
import { unknownFields } from "./open-fields.ts";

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

function specFields(spec: ClusterSpec): string[] {
  const head = spec.headGroupSpec;
  const present = {
    "headGroupSpec.replicas": (head.replicas ?? 1) !== 1,
    "headGroupSpec.ingressOptions": head.ingressOptions && !head.enableIngress,
  };
  return [
    ...Object.entries(present).flatMap(([path, value]) => (value ? [path] : [])),
    ...unknownFields(storage, spec.gcsFaultToleranceOptions?.storage, "gcsFaultToleranceOptions.storage"),
    ...unknownFields(historyServerOptions, spec.historyServerOptions, "historyServerOptions"),
  ];
}

/** KubeRay 0.5 ran Ray in the container with the variable `ray=true`, but Slipway always runs it in the first. */
function legacyRayContainers({ headGroupSpec, workerGroupSpecs = [] }: ClusterSpec): string[] {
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
