import { canonical } from "../../../arm/json.ts";
import { type Controller, controller } from "../../../controller/controller.ts";
import { OWNED_BY_CLUSTER, type RayCluster, rayClusterKind } from "../kinds/cluster-definition.ts";
import type { RayDependencies } from "./dependencies.ts";
import { type ClusterState, reconcileCluster } from "./ray-cluster.ts";
import { SHARED_OPTIONS, whenReconcilable } from "./shared-options.ts";

export function clusterController(deps: RayDependencies): Controller {
  return controller<RayCluster, ClusterState>({
    ...SHARED_OPTIONS,
    name: "ray-clusters",
    maxConcurrentReconciles: 8,
    for: rayClusterKind,
    owns: OWNED_BY_CLUSTER,
    state: () => ({}),
    // A batch scheduler's queue and a job's submission mode are labels.
    fingerprint: (object) => SHARED_OPTIONS.fingerprint(object) + canonical(object.metadata.labels ?? {}),
    onDelete: ({ metadata: { uid } }) => {
      for (const cache of [deps.pods, deps.features.policies, deps.features.podGroups]) cache?.forget(uid);
    },
    reconcile: whenReconcilable(deps, (request) => reconcileCluster(deps, request)),
  });
}
