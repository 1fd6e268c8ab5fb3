import type { Health } from "../../../arm/resource-type.ts";
import type { Result } from "../../../controller/controller.ts";
import type { ReconcileRequest } from "../../../controller/request.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf } from "../../../kube/api/object.ts";
import { type ValidatedJob, validateJob } from "../kinds/job.ts";
import { jobServices } from "../kinds/job-cluster.ts";
import { deploymentStatusOf, hasEnded, isTerminal, type JobStatus, type RayJob } from "../kinds/job-definition.ts";
import type { ObservedJob } from "../kinds/job-observed.ts";
import { jobHealth, refusedStatus, unhealthy, withConditions } from "../kinds/job-status.ts";
import { type JobStep, mayYetShow, nextStep } from "../kinds/job-step.ts";
import { hash } from "./dependencies.ts";
import { JobActions } from "./job-actions.ts";
import { type Attempt, type JobDependencies, observeAttempt } from "./job-observer.ts";

/** What is remembered of a job between reconciles. No step is repeated or lost when a restart forgets it. */
export interface JobState {
  /** This is why the last action failed. It stays in Healthy until an action succeeds or is no longer needed. */
  fault?: Health;
  serviceFault?: string;
  /** These are the first and the last time of the present unbroken run of looks at the job. */
  watched?: { since: number; last: number };
  /** A job is polled every few seconds, and its runtime env may take a second to parse. */
  validated?: { version: string; job: Omit<ValidatedJob, "object"> };
}

type Request = ReconcileRequest<RayJob, JobState>;

const FINALIZER = "ray.io/rayjob-finalizer";
/** The deletion of a RayJob waits this long for a cluster that will outlive it to stop the driver. */
const STOP_MS = { patience: 60_000, retry: 2000 };
/** A job that has not been looked at for this long, as on a machine that slept, has not been watched. */
const LONGEST_BREAK_MS = 120_000;
/** A longer wait is split up, because a timer cannot be set for more than 24 days. */
const LONGEST_WAIT_MS = 3_600_000;

export async function reconcileJob(deps: JobDependencies, request: Request): Promise<Result> {
  if (request.object.metadata.deletionTimestamp) return finalize(deps, request);
  const job = await validated(deps, request);
  if (!job) return {};
  if (!hasEnded(request.object)) await request.patch({ finalizer: FINALIZER });
  let step = await takeStep(deps, request, job);
  // What the end of a job deletes is deleted at once, because clients that see the end expect it to be gone.
  if (step.endsAttempt) step = await takeStep(deps, request, job);
  if (step.wakeAt === undefined) return {};
  return { requeueAfter: Math.min(Math.max(step.wakeAt - Date.now(), 0), LONGEST_WAIT_MS) };
}

/** Returns `undefined` for a job whose spec is invalid, after saying so in its status. */
async function validated({ features }: JobDependencies, request: Request): Promise<ValidatedJob | undefined> {
  const { object, state } = request;
  const { uid, generation, labels, annotations } = object.metadata;
  const version = hash(JSON.stringify([uid, generation, labels, annotations]));
  if (state.validated?.version === version) return { ...state.validated.job, object };
  try {
    const { object: _object, ...job } = validateJob(object, features.scheduler);
    state.validated = { version, job };
    return { ...job, object };
  } catch (error) {
    if (!(error instanceof ReconcileError)) throw error;
    const { message } = error;
    const summary = { health: unhealthy("ValidationFailed", message), ignored: [], now: Date.now() };
    if (await request.updateStatus(withConditions(object, refusedStatus(object, message), summary)))
      request.event({ type: "Warning", reason: "InvalidRayJobSpec", message });
    return undefined;
  }
}

async function takeStep(deps: JobDependencies, request: Request, job: ValidatedJob): Promise<JobStep> {
  const { state } = request;
  const attempt = await observeAttempt(deps, request, job.runtimeEnv);
  attempt.observed.watchedSince = noteLook(state, attempt.observed.now);
  const actions = new JobActions(deps, request, job, attempt);
  const store = (status: JobStatus, observed: ObservedJob): Promise<boolean> => {
    const health = state.fault ?? jobHealth({ ...request.object, status }, observed);
    return request.updateStatus(withConditions(request.object, status, { ...job, health, now: observed.now }));
  };

  const step = nextStep(request.object, attempt.observed);
  if (step.actions.length === 0) state.fault = undefined;
  const outputSecret = step.endsAttempt ? await actions.saveOutput() : undefined;
  const status = outputSecret ? { ...step.status, slipway: { ...step.status.slipway, outputSecret } } : step.status;
  await store(status, attempt.observed);
  await keepService(request, attempt);

  if (step.actions.includes("submit")) {
    const ray = await actions.submit();
    state.fault = ray?.answer === "none" ? unhealthy("DashboardUnreachable", ray.message) : undefined;
    if (!ray) return step;
    const observed = { ...attempt.observed, ray, now: Date.now() };
    const after = nextStep(request.object, observed);
    await store(after.status, observed);
    return after;
  }
  state.fault = await faultOf(async () => {
    for (const action of step.actions) await actions[action]();
  });
  if (!step.actions.includes("deleteSelf")) await store(status, attempt.observed);
  return step;
}

/** Returns since when the job has been watched. */
function noteLook(state: JobState, now: number): number {
  const since = state.watched && now - state.watched.last < LONGEST_BREAK_MS ? state.watched.since : now;
  state.watched = { since, last: now };
  return since;
}

async function faultOf(act: () => Promise<unknown>): Promise<Health | undefined> {
  try {
    await act();
    return undefined;
  } catch (error) {
    if (!(error instanceof ReconcileError)) throw error;
    return unhealthy(error.reason, error.message);
  }
}

/** The job does not need this Service to run, so a refusal of it is only reported. */
async function keepService(request: Request, { cluster }: Attempt): Promise<void> {
  const { object, state } = request;
  const isActive = ["Initializing", "Waiting", "Running"].includes(deploymentStatusOf(object));
  if (!isActive || !cluster || controllerOf(cluster.object) !== object.metadata.uid) return;
  const fault = await faultOf(() => request.applyOwned(jobServices(object, cluster)));
  if (fault && fault.message !== state.serviceFault)
    request.event({ type: "Warning", reason: fault.reason, message: fault.message });
  state.serviceFault = fault?.message;
}

/** Stops the driver. The garbage collector deletes all that the job owns. */
async function finalize(deps: JobDependencies, request: Request): Promise<Result> {
  const { metadata } = request.object;
  if (!metadata.finalizers?.includes(FINALIZER)) return {};
  const attempt = await observeAttempt(deps, request, undefined);
  const actions = new JobActions(deps, request, { ignored: [] }, attempt);
  const { ray, cluster, now } = attempt.observed;
  await actions.deleteSubmitter();
  const mayRun =
    ray?.answer === "found" ? !isTerminal(ray.status) && !(await actions.stop()) : mayYetShow(attempt.observed);
  if (mayRun && cluster && controllerOf(cluster) !== metadata.uid) {
    if (now - Date.parse(metadata.deletionTimestamp ?? "") < STOP_MS.patience) return { requeueAfter: STOP_MS.retry };
    const message = `The job could not be stopped, and may still run on RayCluster ${cluster.metadata.name}.`;
    request.event({ type: "Warning", reason: "FailedToStopJob", message });
  }
  await request.removeFinalizer(FINALIZER);
  return {};
}
