import { type Controller, controller } from "../../../controller/controller.ts";
import { services } from "../../../kube/api/object.ts";
import { rayClusterKind } from "../kinds/cluster-definition.ts";
import { type RayService, rayServiceKind } from "../kinds/service-definition.ts";
import type { RayDependencies } from "./dependencies.ts";
import { ServiceReconciler } from "./ray-service.ts";
import { ServiceGateway } from "./service-gateway.ts";
import type { ServiceState } from "./service-traffic.ts";
import { SHARED_OPTIONS, whenReconcilable } from "./shared-options.ts";

export function serviceController(deps: RayDependencies): Controller {
  return controller<RayService, ServiceState>({
    ...SHARED_OPTIONS,
    name: "ray-services",
    // A service's reconcile waits for Ray to answer, so many run at once.
    maxConcurrentReconciles: 32,
    for: rayServiceKind,
    // Another operator may run the clusters, in which case they are only watched.
    owns: [rayClusterKind, services],
    // A cached copy could create or promote a cluster for a service that has just been edited or deleted.
    uncached: true,
    state: () => ({ serve: new Map(), traffic: new Map(), gateway: new ServiceGateway(deps.kube) }),
    onDelete: ({ metadata }) => deps.features.budgets.forget(metadata.uid),
    reconcile: whenReconcilable(deps, (request) => new ServiceReconciler(deps, request).reconcile()),
  });
}
