import type { CheckWarning } from "../../../kind/check-hooks.ts";
import { validateCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { buildPod } from "./pod.ts";

/**
 * Checks a cluster as `check` does, which has no API server to ask. Throws a ReconcileError if the cluster could never
 * work, and returns warnings otherwise. `path` is where the cluster's spec is in the object that the user wrote.
 */
export function checkCluster(object: RayCluster, path = "spec"): CheckWarning[] {
  const cluster = validateCluster(object, path);
  for (const group of [cluster.head, ...cluster.workers])
    buildPod(cluster, { name: "", group }, { clusterDomain: "", revision: "" });
  return [];
}
