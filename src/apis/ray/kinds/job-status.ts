import type { Health } from "../../../arm/resource-type.ts";
import {
  conditionOf,
  conditionStatus,
  fieldsIgnoredCondition,
  healthCondition,
  withTransitionTimes,
} from "../../../kind/conditions.ts";
import type { RayCluster } from "./cluster-definition.ts";
import type { CronJobStatus, RayCronJob } from "./cron-job-definition.ts";
import { deploymentStatusOf, type JobStatus, type RayJob } from "./job-definition.ts";
import type { ObservedJob } from "./job-observed.ts";
import { modeOf, selectsCluster } from "./job-spec.ts";

export function unhealthy(reason: string, message: string): Health {
  return { healthy: false, reason, message };
}

/**
 * Returns a status with the conditions Ready and Healthy for the object's present generation. A RayJob is ready only
 * once it is complete, so that whatever waits for it gets its outcome.
 */
export function withConditions<Status extends JobStatus | CronJobStatus>(
  job: RayJob | RayCronJob,
  status: Status,
  { health, ignored, now }: { health: Health; ignored: string[]; now: number },
): Status {
  const { generation: observedGeneration } = job.metadata;
  const isReady = health.healthy && (job.kind !== "RayJob" || deploymentStatusOf({ status }) === "Complete");
  const conditions = [
    { type: "Ready", status: conditionStatus(isReady), reason: health.reason },
    healthCondition(health),
    ...fieldsIgnoredCondition(ignored, observedGeneration),
  ].map((condition) => ({ ...condition, observedGeneration }));
  return {
    ...status,
    conditions: withTransitionTimes(conditions, job.status?.conditions ?? [], new Date(now)),
    observedGeneration,
  };
}

/** Returns the status of a job whose spec is invalid. An attempt that has begun keeps its place, and waits for an edit. */
export function refusedStatus(job: RayJob, message: string): JobStatus {
  const status = job.status ?? {};
  return status.rayClusterName
    ? status
    : { ...status, jobDeploymentStatus: "ValidationFailed", reason: "ValidationFailed", message };
}

/** Says how a job is doing, and what it waits for. */
export function jobHealth(job: RayJob, observed: ObservedJob): Health {
  const { jobStatus, reason = "", message = "" } = job.status ?? {};
  switch (deploymentStatusOf(job)) {
    case "Complete":
      return jobStatus === "STOPPED"
        ? { healthy: true, reason: "Stopped", message: "The job was stopped in Ray." }
        : { healthy: true, reason: "Succeeded", message: "The job has succeeded." };
    case "Failed":
      return unhealthy(reason || "Failed", message);
    case "ValidationFailed":
      return unhealthy("ValidationFailed", "The job had begun when its spec was refused. Create it again.");
    case "Retrying":
      return unhealthy("Retrying", `The attempt has failed, and its cluster is being replaced. ${message}`);
    case "Suspending":
      return unhealthy("Suspended", "The job is being suspended, and its cluster deleted.");
    case "Suspended":
      return unhealthy("Suspended", suspendedMessage(job));
    case "Waiting":
      return unhealthy("WaitingForJobId", "The cluster is ready. Submit the job, and put its id in spec.jobId.");
    case "Running":
      return runningHealth(job, observed);
    default:
      return startingHealth(job, observed);
  }
}

function suspendedMessage({ metadata }: RayJob): string {
  const queue = metadata.labels?.["kueue.x-k8s.io/queue-name"];
  return queue ? `The job is suspended until Kueue admits it from the queue ${queue}.` : "The job is suspended.";
}

function clusterTrouble(cluster: RayCluster | undefined): Health | undefined {
  const health = cluster && conditionOf(cluster, "Healthy");
  if (!cluster || health?.status !== "False") return undefined;
  const reason = health.reason === "Suspended" ? "RayClusterSuspended" : health.reason;
  return unhealthy(reason, `RayCluster ${cluster.metadata.name}: ${health.message ?? ""}`);
}

function startingHealth({ spec, status }: RayJob, { cluster, ray }: ObservedJob): Health {
  if (!cluster && selectsCluster(spec))
    return unhealthy(
      "RayClusterNotFound",
      `There is no RayCluster ${status?.rayClusterName ?? ""} in this namespace. Create it, or correct clusterSelector.`,
    );
  if (ray?.answer === "none") return unhealthy("DashboardUnreachable", ray.message);
  return clusterTrouble(cluster) ?? unhealthy("Starting", "The cluster is starting.");
}

function runningHealth(job: RayJob, observed: ObservedJob): Health {
  const { jobStatus, jobId = "", message = "" } = job.status ?? {};
  const { cluster, ray, submitterTrouble } = observed;
  if (ray?.answer === "none")
    return cluster ? unhealthy("DashboardUnreachable", ray.message) : startingHealth(job, observed);
  if (jobStatus === "PENDING") return pendingHealth(cluster, message);
  if (jobStatus === "FAILED") return unhealthy("NotReady", "The job has failed in Ray, and its submitter is ending.");
  if (jobStatus) return { healthy: true, reason: "Running", message: "The job is running." };
  if (ray && modeOf(job.spec) === "InteractiveMode")
    return unhealthy("JobNotFound", `Ray has no job ${jobId}. Submit one with that id.`);
  return submitterTrouble ?? unhealthy("Starting", "The job is being submitted.");
}

/** A job that Ray cannot place is often waiting for a worker that cannot start. */
function pendingHealth(cluster: RayCluster | undefined, message: string): Health {
  return clusterTrouble(cluster) ?? unhealthy("Starting", message || "Ray has not started the driver yet.");
}
