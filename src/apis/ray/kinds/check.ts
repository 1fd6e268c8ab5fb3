import type { CheckHooks } from "../../../kind/check-hooks.ts";
import { validateCluster } from "./cluster.ts";
import { type RayCluster, rayClusterKind } from "./cluster-definition.ts";
import { clusterNotActedOn } from "./not-acted-on.ts";
import { buildPod } from "./pod.ts";
import { validateService } from "./service.ts";
import { type RayService, rayServiceKind } from "./service-definition.ts";

export const rayCheck: CheckHooks = {
  isUpstreamKind: (group) => group === rayClusterKind.definition.group,
  needsCluster: true,
  validate(kind, object) {
    if (kind === rayServiceKind) return validateService(object as RayService, (text) => text).ignored;
    if (kind !== rayClusterKind) return [];
    const cluster = validateCluster(object as RayCluster);
    // Some errors in a group's template show only when its pod is built.
    for (const group of [cluster.head, ...cluster.workers])
      buildPod(cluster, { name: "", group }, { clusterDomain: "", revision: "" });
    return clusterNotActedOn(object.metadata, cluster.object.spec, "spec");
  },
};
