import type { Controller } from "../../../controller/controller.ts";
import type { ControllerDependencies } from "../../family.ts";
import { type RayCluster, rayClusterKind } from "../kinds/cluster-definition.ts";
import { clusterController } from "./cluster-controller.ts";
import { cronJobController } from "./cron-job-controller.ts";
import type { RayDependencies } from "./dependencies.ts";
import { featureDependencies } from "./feature-dependencies.ts";
import { jobController } from "./job-controller.ts";
import { PodCache } from "./pod-cache.ts";
import { serviceController } from "./service-controller.ts";
import { SubmitterCache } from "./submitter-cache.ts";

export function controllers({ manager, settings, requireLeading }: ControllerDependencies): Controller[] {
  const deps: RayDependencies = {
    kube: manager.deps.kube,
    // A RayCluster owns pods too. They have a cache of their own, which also counts the pods that are still expected.
    pods: new PodCache(manager.deps, manager.enqueueOwner),
    clusters: () => manager.list<RayCluster>(rayClusterKind),
    features: featureDependencies({ manager, settings }),
    requireLeading,
    clusterDomain: settings.clusterDomain,
  };
  return [
    clusterController(deps),
    serviceController(deps),
    jobController(deps, new SubmitterCache(manager.deps, manager.enqueueOwner)),
    cronJobController(deps),
  ];
}
