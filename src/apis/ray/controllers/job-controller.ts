import { type Controller, controller } from "../../../controller/controller.ts";
import { services } from "../../../kube/api/object.ts";
import { rayClusterKind } from "../kinds/cluster-definition.ts";
import { type RayJob, rayJobKind } from "../kinds/job-definition.ts";
import type { RayDependencies } from "./dependencies.ts";
import { type JobState, reconcileJob } from "./ray-job.ts";
import { SHARED_OPTIONS, whenOurs } from "./shared-options.ts";
import type { SubmitterCache } from "./submitter-cache.ts";

export function jobController(deps: RayDependencies, submitters: SubmitterCache): Controller {
  return controller<RayJob, JobState>({
    ...SHARED_OPTIONS,
    name: "ray-jobs",
    // A job's reconcile waits for Ray to answer, so many run at once.
    maxConcurrentReconciles: 32,
    for: rayJobKind,
    owns: [rayClusterKind, services],
    state: () => ({}),
    reconcile: whenOurs(deps, (request) => reconcileJob({ ...deps, submitters }, request)),
  });
}
