import { timestamp } from "../../../kind/conditions.ts";
import { deploymentStatusOf, isTerminal, type JobStatus, type RayJob } from "./job-definition.ts";
import type { ObservedJob } from "./job-observed.ts";
import { modeOf } from "./job-spec.ts";

// The reasons, the messages and the times in this file are KubeRay's, because programs and alerts match on them.

/** These members of the status say how an attempt has ended. */
export interface JobEnd extends Pick<JobStatus, "reason" | "message" | "jobStatus"> {
  jobDeploymentStatus: "Complete" | "Failed";
}

type Evidence = Pick<ObservedJob, "now" | "ray" | "submitter" | "watchedSince"> & { clusterLost?: boolean };

/** A job fails if its dashboard has not answered for this long. */
export const SILENCE_MS = 300_000;
/** After the job has ended in Ray, the submitter gets this long to print the rest of its output. */
const SUBMITTER_GRACE_MS = 300_000;
/** After the submitter has ended, the job gets this long to end in Ray. */
const JOB_GRACE_MS = 30_000;
/** An operator that has been away asks a silent dashboard for this long before it goes by the clock. */
const RETURN_GRACE_MS = 30_000;
const GRACE_EXCEEDED = "JobDeploymentStatusTransitionGracePeriodExceeded";

function failure(reason: string, message: string | undefined): JobEnd {
  return { jobDeploymentStatus: "Failed", reason, message };
}

/** This is the end of an attempt in SidecarMode whose head has gone, and the submitter with it. */
export const HEAD_LOST = failure("AppFailed", "Ray head pod not found.");

/** Returns the deadlines that apply to the job as it is now, each with the failure that missing it causes. */
export function deadlinesOf(job: RayJob): { at: number; end: JobEnd }[] {
  const { activeDeadlineSeconds, preRunningDeadlineSeconds } = job.spec;
  const startTime = job.status?.startTime ?? "";
  const deadline = (reason: string, name: string, seconds: number): { at: number; end: JobEnd } => ({
    at: Date.parse(startTime) + seconds * 1000,
    end: failure(
      reason,
      `The RayJob has passed the ${name}. StartTime: ${startTime}. ${name.charAt(0).toUpperCase()}${name.slice(1)}: ${seconds}`,
    ),
  });
  return [
    ...(activeDeadlineSeconds ? [deadline("DeadlineExceeded", "activeDeadlineSeconds", activeDeadlineSeconds)] : []),
    ...(preRunningDeadlineSeconds && deploymentStatusOf(job) !== "Running"
      ? [deadline("PreRunningDeadlineExceeded", "preRunningDeadlineSeconds", preRunningDeadlineSeconds)]
      : []),
  ].filter(({ at }) => Number.isFinite(at));
}

export function missedDeadline(job: RayJob, time: number): JobEnd | undefined {
  return deadlinesOf(job).find(({ at }) => at <= time)?.end;
}

/** Returns how a running job's attempt ends, if it does now. The job's status must include what Ray has just said. */
export function endOfAttempt(job: RayJob, evidence: Evidence): JobEnd | undefined {
  const { now, ray, watchedSince = 0 } = evidence;
  const status = job.status ?? {};
  if (!isTerminal(status.jobStatus)) {
    // The job may have succeeded while nothing looked, so one call that fails does not decide against it.
    if (ray?.answer === "none" && now - watchedSince < RETURN_GRACE_MS) return loss(job, evidence);
    return missedDeadline(job, now) ?? loss(job, evidence) ?? submitterEnd(job, evidence) ?? silence(status, evidence);
  }
  // The job is judged by when it ended, and not by when an operator that had been down saw that.
  const endedAt = Date.parse(status.rayJobInfo?.endTime ?? "") || now;
  return missedDeadline(job, endedAt) ?? endInRay(job, evidence, endedAt);
}

function endInRay(job: RayJob, { now, submitter, clusterLost }: Evidence, endedAt: number): JobEnd | undefined {
  const { jobStatus, message } = job.status ?? {};
  const end: JobEnd = jobStatus === "FAILED" ? failure("AppFailed", message) : { jobDeploymentStatus: "Complete" };
  if (!submitter || submitter.finishedAt !== undefined || clusterLost || missedDeadline(job, now)) return end;
  if (now - endedAt < SUBMITTER_GRACE_MS) return undefined;
  return {
    ...end,
    reason: GRACE_EXCEEDED,
    message:
      "JobDeploymentStatus does not transition to Complete or Failed within the grace period after JobStatus reaches a terminal state.",
  };
}

/** Returns a failure if the job may have run in a Ray that is no more, since submitting it again could run it twice. */
function loss({ spec, status = {} }: RayJob, { ray, submitter, clusterLost }: Evidence): JobEnd | undefined {
  if (clusterLost) return failure("AppFailed", `The RayCluster ${status.rayClusterName ?? ""} has been deleted.`);
  if (modeOf(spec) === "SidecarMode" && !submitter) return HEAD_LOST;
  if (ray?.answer !== "absent") return undefined;
  const cure = "It is not submitted twice. Set backoffLimit to retry such a job on a new cluster.";
  if (status.jobStatus)
    return failure("AppFailed", `Ray no longer has the job, as after a restart of the head. ${cure}`);
  return (status.slipway?.session ?? ray.session) === ray.session
    ? undefined
    : failure("SubmissionFailed", `The head has restarted, and may have run the job before that. ${cure}`);
}

function submitterEnd({ spec, status = {} }: RayJob, { now, ray, submitter }: Evidence): JobEnd | undefined {
  if (ray?.answer === "refused") return failure("SubmissionFailed", `Ray has refused the job: ${ray.message}`);
  const isAbsent = ray?.answer === "absent";
  if (!submitter)
    return isAbsent && modeOf(spec) === "K8sJobMode"
      ? failure("SubmissionFailed", "The submitter's Job was deleted before it had submitted the job.")
      : undefined;
  const { finishedAt } = submitter;
  // A dashboard that has only just stopped answering may yet say that the job has succeeded.
  const silentFor = now - Date.parse(status.jobStatusCheckFailureStartTime ?? "");
  if (finishedAt === undefined || silentFor < JOB_GRACE_MS) return undefined;
  if (submitter.failure) return failure("SubmissionFailed", submitter.failure);
  if (isAbsent) return failure("AppFailed", "Submitter completed but Ray job not found in RayCluster.");
  if (now - finishedAt < JOB_GRACE_MS) return undefined;
  const message = `The RayJob submitter finished at ${timestamp(new Date(finishedAt))} but the ray job did not reach terminal state within 30s`;
  return { ...failure(GRACE_EXCEEDED, message), jobStatus: "FAILED" };
}

function silence({ jobStatusCheckFailureStartTime: since }: JobStatus, { ray, now }: Evidence): JobEnd | undefined {
  if (ray?.answer !== "none" || !since || now - Date.parse(since) < SILENCE_MS) return undefined;
  const message = `Job status checks have been failing since ${since}; exceeded timeout of ${SILENCE_MS / 1000}s`;
  return failure("JobStatusCheckTimeoutExceeded", message);
}
