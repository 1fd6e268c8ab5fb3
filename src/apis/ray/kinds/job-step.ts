import { conditionOf, timestamp } from "../../../kind/conditions.ts";
import { controllerOf } from "../../../kube/api/object.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { deploymentStatusOf, isTerminal, type JobStatus, type RayJob } from "./job-definition.ts";
import { dueDeletion } from "./job-deletion.ts";
import { deadlinesOf, endOfAttempt, HEAD_LOST, type JobEnd, missedDeadline, SILENCE_MS } from "./job-end.ts";
import type { ObservedJob, RayReport } from "./job-observed.ts";
import { modeOf, selectsCluster } from "./job-spec.ts";
import { LABELS } from "./names.ts";

export type JobAction =
  | "createCluster"
  | "createSubmitter"
  | "submit"
  | "stop"
  | "deleteSubmitter"
  | "deleteWorkers"
  | "deleteCluster"
  | "deleteSelf";

/** The status must be stored before the actions are taken. Each action may be repeated, or lost to a crash. */
export interface JobStep {
  status: JobStatus;
  actions: JobAction[];
  /** This is true if the attempt ends here, which is the last chance to save the driver's output. */
  endsAttempt?: boolean;
  /** The job must be looked at again by this time, even if nothing changes. */
  wakeAt?: number;
}

const POLL_MS = 2000;
const NEVER_RETRIED = ["DeadlineExceeded", "JobStatusCheckTimeoutExceeded"];

/** Returns whether the next step depends on what the dashboard says. */
export function asksRay(job: RayJob, { cluster, submitter }: Pick<ObservedJob, "cluster" | "submitter">): boolean {
  const phase = deploymentStatusOf(job);
  if (phase !== "Initializing") return phase === "Running" || job.status?.slipway?.stopping === true;
  // The job may have been submitted before Running was stored, and must then be stopped when it is deleted.
  if (job.metadata.deletionTimestamp) return job.status?.slipway?.session !== undefined;
  return modeOf(job.spec) === "K8sJobMode" && isReady(cluster) && !submitter;
}

/** Decides the next step of a job whose spec is valid. */
export function nextStep(job: RayJob, observed: ObservedJob): JobStep {
  switch (deploymentStatusOf(job)) {
    case "New":
    case "Suspended":
      return begin(job, observed);
    case "ValidationFailed":
      // KubeRay gives this status to jobs that have run too, and those must not run again.
      return job.status?.rayClusterName ? { status: job.status, actions: [] } : begin(job, observed);
    case "Initializing":
    case "Waiting":
      return prepare(job, observed);
    case "Running":
      return follow(job, observed);
    case "Suspending":
    case "Retrying":
      return release(job, observed);
    case "Complete":
    case "Failed":
      return tidy(job, observed);
    default:
      return { status: job.status ?? {}, actions: [] };
  }
}

function isReady(cluster: RayCluster | undefined): boolean {
  return cluster?.status?.state === "ready" && !cluster.metadata.deletionTimestamp;
}

function ownCluster({ metadata }: RayJob, { cluster }: ObservedJob): RayCluster | undefined {
  return cluster && controllerOf(cluster) === metadata.uid ? cluster : undefined;
}

/** Returns the parts of a status that outlive an attempt. */
function betweenAttempts({ failed = 0, succeeded = 0, slipway }: JobStatus = {}): JobStatus {
  return { failed, succeeded, slipway: slipway?.outputSecret ? { outputSecret: slipway.outputSecret } : undefined };
}

/** Chooses the names of an attempt. Nothing is done with them until they are stored. */
function begin({ metadata, spec, status }: RayJob, { now, suffix }: ObservedJob): JobStep {
  if (spec.suspend) return { status: { ...betweenAttempts(status), jobDeploymentStatus: "Suspended" }, actions: [] };
  const generated = `${metadata.name}-${suffix}`;
  const attempt = {
    jobDeploymentStatus: "Initializing",
    jobId: modeOf(spec) === "InteractiveMode" ? undefined : spec.jobId || generated,
    rayClusterName: spec.clusterSelector?.[LABELS.cluster] ?? generated,
    startTime: timestamp(new Date(now)),
  };
  return { status: { ...betweenAttempts(status), ...attempt }, actions: [], wakeAt: now };
}

function moveTo(jobDeploymentStatus: string, status: JobStatus, now: number): JobStep {
  return { status: { ...status, jobDeploymentStatus }, actions: [], wakeAt: now };
}

function pollAt(job: RayJob, now: number): number {
  return Math.min(now + POLL_MS, ...deadlinesOf(job).flatMap(({ at }) => (at > now ? [at] : [])));
}

function prepare(job: RayJob, observed: ObservedJob): JobStep {
  const { now, cluster } = observed;
  const status = { ...job.status, rayClusterStatus: cluster?.status };
  // A submitter that exists may have run the whole job while the operator was down, so Ray decides from here on.
  if (submitterHasBegun(job, observed))
    return moveTo("Running", { ...status, dashboardURL: observed.dashboardAddress }, now);
  const isWaiting = deploymentStatusOf(job) === "Waiting";
  // So may the user, whatever deadline has passed since.
  if (isWaiting && cluster && job.spec.jobId) return moveTo("Running", { ...status, jobId: job.spec.jobId }, now);
  if (job.spec.suspend) return moveTo("Suspending", status, now);
  const end = missedDeadline(job, now) ?? lostSidecar(job, observed);
  if (end) return finish(job, status, end, now);
  const waiting: JobStep = { status, actions: [], wakeAt: pollAt(job, now) };
  if (!cluster) return withoutCluster(job, waiting, observed);
  if (isWaiting || !isReady(cluster)) return waiting;
  return start(job, { ...waiting, status: { ...status, dashboardURL: observed.dashboardAddress } }, observed);
}

/** Nothing has been submitted yet, so the job may still follow an edit that names another cluster. */
function withoutCluster(job: RayJob, waiting: JobStep, observed: ObservedJob): JobStep {
  const { metadata, spec, status } = job;
  const name = status?.rayClusterName ?? "";
  if (selectsCluster(spec)) return name === spec.clusterSelector?.[LABELS.cluster] ? waiting : begin(job, observed);
  return name.startsWith(`${metadata.name}-`) ? { ...waiting, actions: ["createCluster"] } : begin(job, observed);
}

/** A sidecar submits the job before the cluster is ready, so a second head or cluster could run it again. */
function lostSidecar({ spec, status }: RayJob, { cluster }: ObservedJob): JobEnd | undefined {
  if (modeOf(spec) !== "SidecarMode") return undefined;
  const isLost = cluster
    ? conditionOf(cluster, "Healthy")?.reason === "HeadPodNotFound"
    : Boolean(status?.rayClusterStatus?.head?.podName);
  return isLost ? HEAD_LOST : undefined;
}

/** A head whose sidecar has ended is never ready, so in SidecarMode that end counts in place of readiness. */
function submitterHasBegun({ spec }: RayJob, { submitter }: ObservedJob): boolean {
  return modeOf(spec) === "K8sJobMode" ? submitter !== undefined : submitter?.finishedAt !== undefined;
}

/** Takes the first step on a cluster that is ready. */
function start(job: RayJob, waiting: JobStep, { ray, now, watchedSince }: ObservedJob): JobStep {
  const mode = modeOf(job.spec);
  if (mode !== "K8sJobMode") return moveTo(mode === "InteractiveMode" ? "Waiting" : "Running", waiting.status, now);
  if (ray?.answer === "found") return { ...waiting, actions: ["createSubmitter"] };
  const status = withSilence(waiting.status, ray, now);
  if (ray?.answer === "absent") {
    const slipway = { ...status.slipway, session: ray.session };
    return { ...waiting, status: { ...status, slipway }, actions: ["createSubmitter"] };
  }
  const end = endOfAttempt({ ...job, status }, { now, ray, watchedSince, submitter: {} });
  return end ? finish(job, status, end, now) : { ...waiting, status };
}

function withSilence(status: JobStatus, ray: RayReport | undefined, now: number): JobStatus {
  const since = status.jobStatusCheckFailureStartTime ?? timestamp(new Date(now));
  return { ...status, jobStatusCheckFailureStartTime: ray?.answer === "none" ? since : undefined };
}

function withReport(status: JobStatus, ray: RayReport | undefined): JobStatus {
  if (ray?.answer !== "found") return status;
  const [startTime, endTime] = [ray.startTime, ray.endTime].map((time) =>
    time ? timestamp(new Date(time)) : undefined,
  );
  return { ...status, jobStatus: ray.status, message: ray.message, rayJobInfo: { startTime, endTime } };
}

function follow(job: RayJob, observed: ObservedJob): JobStep {
  const { now, cluster, ray } = observed;
  const submits = modeOf(job.spec) === "HTTPMode" && ray?.answer === "absent";
  const reported = { ...withReport(job.status ?? {}, ray), rayClusterStatus: cluster?.status };
  // A dashboard that answers reads and fails every submission counts as one that does not answer.
  const status = submits ? reported : withSilence(reported, ray, now);
  // A job that has ended in Ray is left to finish, because it would run again once it was resumed.
  if (job.spec.suspend && !isTerminal(status.jobStatus)) return moveTo("Suspending", status, now);
  const clusterLost = !selectsCluster(job.spec) && (!cluster || cluster.metadata.deletionTimestamp !== undefined);
  const end = endOfAttempt({ ...job, status }, { ...observed, clusterLost });
  if (end) return finish(job, status, end, now);
  const wakeAt = pollAt(job, now);
  if (!submits) return { status, actions: [], wakeAt };
  // Within one session Ray refuses an id that it has, so this may be repeated until the job shows.
  return { status: { ...status, slipway: { ...status.slipway, session: ray.session } }, actions: ["submit"], wakeAt };
}

function finish({ spec }: RayJob, before: JobStatus, end: JobEnd, now: number): JobStep {
  const hasFailed = end.jobDeploymentStatus === "Failed";
  const status = {
    ...before,
    ...end,
    failed: (before.failed ?? 0) + Number(hasFailed),
    succeeded: (before.succeeded ?? 0) + Number(!hasFailed && before.jobStatus === "SUCCEEDED"),
  };
  if (hasFailed && status.failed <= (spec.backoffLimit ?? 0) && !NEVER_RETRIED.includes(end.reason ?? ""))
    return { ...moveTo("Retrying", status, now), endsAttempt: true };
  const slipway = isTerminal(before.jobStatus) ? status.slipway : { ...status.slipway, stopping: true };
  const endTime = timestamp(new Date(now));
  return { status: { ...status, endTime, slipway }, actions: [], endsAttempt: true, wakeAt: now };
}

/** A suspension that has begun is finished even if it is revoked, so that no attempt finds half of another's parts. */
function release(job: RayJob, observed: ObservedJob): JobStep {
  const cluster = ownCluster(job, observed);
  const hasJob = modeOf(job.spec) !== "SidecarMode" && observed.submitter !== undefined;
  if (cluster || hasJob) {
    const actions: JobAction[] = hasJob ? ["deleteSubmitter"] : [];
    if (cluster && !cluster.metadata.deletionTimestamp) actions.push("deleteCluster");
    return { status: job.status ?? {}, actions, wakeAt: observed.now + POLL_MS };
  }
  if (deploymentStatusOf(job) === "Retrying") return begin(job, observed);
  return moveTo("Suspended", betweenAttempts(job.status), observed.now);
}

function tidy(job: RayJob, observed: ObservedJob): JobStep {
  const { policy, nextAt } = dueDeletion(job, observed.now);
  const cluster = ownCluster(job, observed);
  const deletions: JobAction[] = policy === "DeleteSelf" ? ["deleteSelf"] : [];
  if (cluster && !cluster.metadata.deletionTimestamp) {
    if (policy === "DeleteCluster") deletions.push("deleteCluster");
    if (policy === "DeleteWorkers" && cluster.spec.workerGroupSpecs?.some(({ suspend }) => !suspend))
      deletions.push("deleteWorkers");
  }
  const status = job.status ?? {};
  if (!status.slipway?.stopping) return { status, actions: deletions, wakeAt: nextAt };
  const stops = stopsOf(job, observed);
  if (!stops)
    return {
      status: { ...status, slipway: { ...status.slipway, stopping: undefined } },
      actions: deletions,
      wakeAt: nextAt,
    };
  return { status, actions: [...stops, ...deletions], wakeAt: observed.now + POLL_MS };
}

/** Returns what keeps a failed job from running on, or `undefined` if there is nothing left to wait for. */
function stopsOf({ spec, status }: RayJob, observed: ObservedJob): JobAction[] | undefined {
  const { now, cluster, submitter, ray } = observed;
  if (now - Date.parse(status?.endTime ?? "") >= SILENCE_MS) return undefined;
  const actions: JobAction[] = [];
  const maySubmit = submitter !== undefined && submitter.finishedAt === undefined;
  if (modeOf(spec) === "K8sJobMode" && maySubmit) actions.push("deleteSubmitter");
  if (ray?.answer === "found" && !isTerminal(ray.status)) actions.push("stop");
  // A sidecar cannot be deleted, and may still submit the job once its head has started.
  return actions.length > 0 || maySubmit || (cluster && mayYetShow(observed)) ? actions : undefined;
}

/** Returns whether a job that Ray has not shown may run all the same. A deleted submitter's pod lasts its grace period. */
export function mayYetShow({ ray, submitterHasPod = false }: ObservedJob): boolean {
  return ray?.answer === "none" || (ray?.answer === "absent" && submitterHasPod);
}
