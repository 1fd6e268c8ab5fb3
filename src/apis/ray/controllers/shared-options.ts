import { type Result, specAndMetadata } from "../../../controller/controller.ts";
import type { ReconcileRequest } from "../../../controller/request.ts";
import type { KubeObject } from "../../../kube/api/object.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import type { RayJob } from "../kinds/job-definition.ts";
import { isManagedElsewhere } from "../kinds/names.ts";
import type { RayService } from "../kinds/service-definition.ts";
import type { RayDependencies } from "./dependencies.ts";
import { missingField, reportMissing } from "./missing-spec.ts";

export const SHARED_OPTIONS = {
  fingerprint: (object: KubeObject) => specAndMetadata(object),
  statusTimestamps: ["lastUpdateTime", "healthLastUpdateTime"],
};

type Reconcile<T extends KubeObject, State> = (request: ReconcileRequest<T, State>) => Promise<Result>;

/** Calls `reconcile` only for an object that is ours, and only once the pods have been listed. */
export function whenOurs<T extends RayCluster | RayService | RayJob, State>(
  { pods }: RayDependencies,
  reconcile: Reconcile<T, State>,
): Reconcile<T, State> {
  return async (request) => {
    if (isManagedElsewhere(request.object)) return {};
    // The object may be edited while the pods are first listed, so it is read again afterwards.
    if (!pods.synced) return pods.sync().then(() => ({ requeueAfter: 0 }));
    return reconcile(request);
  };
}

/** Does what `whenOurs` does, and reports a missing spec in place of calling `reconcile`. */
export function whenReconcilable<T extends RayCluster | RayService, State>(
  deps: RayDependencies,
  reconcile: Reconcile<T, State>,
): Reconcile<T, State> {
  return whenOurs(deps, async (request) => {
    const missing = missingField(request.object);
    return missing ? reportMissing(request, missing) : reconcile(request);
  });
}
