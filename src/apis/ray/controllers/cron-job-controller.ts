import type { Health } from "../../../arm/resource-type.ts";
import { type Controller, controller, type Result } from "../../../controller/controller.ts";
import type { ReconcileRequest } from "../../../controller/request.ts";
import { timestamp } from "../../../kind/conditions.ts";
import { resourceOf } from "../../../kind/crd.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { KubeError } from "../../../kube/client.ts";
import { MOST_MISSED, nextRun, scheduledJob, timeAfter, validateCronJob } from "../kinds/cron-job.ts";
import { type RayCronJob, rayCronJobKind } from "../kinds/cron-job-definition.ts";
import { rayJobKind } from "../kinds/job-definition.ts";
import { unhealthy, withConditions } from "../kinds/job-status.ts";
import type { RayDependencies } from "./dependencies.ts";
import { SHARED_OPTIONS } from "./shared-options.ts";

type Request = ReconcileRequest<RayCronJob>;

/** Timers stand still while a machine sleeps, so the clock is read at least this often. */
const LONGEST_WAIT_MS = 60_000;
const RETRY_MS = 10_000;

export function cronJobController(deps: RayDependencies): Controller {
  return controller<RayCronJob>({
    ...SHARED_OPTIONS,
    name: "ray-cron-jobs",
    maxConcurrentReconciles: 4,
    for: rayCronJobKind,
    async reconcile(request) {
      if (request.object.metadata.deletionTimestamp) return {};
      try {
        return await reconcileSchedule(deps, request);
      } catch (error) {
        if (!(error instanceof ReconcileError)) throw error;
        const { reason, message } = error;
        const isInvalid = reason !== "FailedToCreateRayJob";
        const changed = await report(request, unhealthy(isInvalid ? "ValidationFailed" : reason, message), []);
        if (changed && isInvalid) request.event({ type: "Warning", reason: "InvalidRayCronJobSpec", message });
        return isInvalid ? {} : { requeueAfter: RETRY_MS };
      }
    },
  });
}

async function reconcileSchedule(deps: RayDependencies, request: Request): Promise<Result> {
  const { object } = request;
  const { schedule, job } = validateCronJob(object);
  if (object.spec.suspend) {
    const message = "The schedule is suspended, so no RayJob is made.";
    if (await report(request, unhealthy("Suspended", message), job.ignored))
      request.event({ type: "Normal", reason: "SuspendedRayCronJob", message });
    return {};
  }
  const { at, skips } = nextRun(object, schedule, Date.now());
  const isDue = at <= Date.now();
  // The job is created before its time is stored, so a crash between the two leads to a refused second try and no gap.
  if (isDue) await createJob(deps, request, at);
  if (skips) {
    const message = `More than ${MOST_MISSED} times were missed, so only the latest has got a RayJob.`;
    request.event({ type: "Warning", reason: "TooManyMissedTimes", message });
  }
  const next = isDue ? timeAfter(schedule, at) : at;
  const health = { healthy: true, reason: "Scheduled", message: `The next job is for ${timestamp(new Date(next))}.` };
  await report(request, health, job.ignored, isDue ? timestamp(new Date(at)) : undefined);
  return { requeueAfter: Math.min(Math.max(next - Date.now(), 0), LONGEST_WAIT_MS) };
}

async function createJob({ kube }: RayDependencies, request: Request, time: number): Promise<void> {
  const job = scheduledJob(request.object, time);
  try {
    await kube.create(resourceOf(rayJobKind.definition), { ...job });
    request.event({ type: "Normal", reason: "CreatedRayJob", message: `Created RayJob ${job.metadata.name}.` });
  } catch (error) {
    if (error instanceof KubeError && error.status === 409) return;
    if (!(error instanceof KubeError) || error.status >= 500 || error.isTransient) throw error;
    const message = `RayJob ${job.metadata.name} was refused: ${error.message}`;
    throw new ReconcileError("retryable", "FailedToCreateRayJob", message);
  }
}

function report(request: Request, health: Health, ignored: string[], scheduled?: string): Promise<boolean> {
  const { object } = request;
  const status = { lastScheduleTime: scheduled ?? object.status?.lastScheduleTime };
  return request.updateStatus(withConditions(object, status, { health, ignored, now: Date.now() }));
}
