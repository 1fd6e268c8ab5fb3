import type * as z from "zod";
import { conditionsField } from "../../../kind/conditions.ts";
import type { ServedKind } from "../../../kind/crd.ts";
import type { TypedObject } from "../../../kind/object.ts";
import { block, flag, integer, text } from "../../../kind/schema-fields.ts";
import { clusterStatusSchema } from "./cluster-definition.ts";
import { type JobSpec, jobSpec } from "./job-spec.ts";
import { COMMON, column, LAST_COLUMNS, observedGeneration } from "./shared-definition.ts";

const storedState = block("The operator's own notes.", {
  session: text("The one session of Ray to which the present attempt may be submitted."),
  stopping: flag("Whether the job has failed and its driver may still have to be stopped."),
  outputSecret: text("The Secret that holds the end of the last driver's output."),
});

const jobStatus = block("How the job is doing.", {
  jobDeploymentStatus: text(
    "Initializing, Waiting, Running, Complete, Failed, Retrying, Suspending, Suspended or ValidationFailed.",
  ),
  jobStatus: text("Ray's word: PENDING, RUNNING, STOPPED, SUCCEEDED or FAILED."),
  reason: text("Why it has failed."),
  message: text("Ray's message, or why the job has failed."),
  jobId: text("The submission id of the present attempt."),
  rayClusterName: text("The RayCluster of the present attempt."),
  dashboardURL: text("The host and port of that cluster's dashboard."),
  startTime: text("When the present attempt began."),
  endTime: text("When the job became Complete or Failed."),
  succeeded: integer("The attempts that have succeeded."),
  failed: integer("The attempts that have failed."),
  rayJobInfo: block("What Ray reports.", {
    startTime: text("When Ray got the job."),
    endTime: text("When the driver ended."),
  }),
  rayClusterStatus: clusterStatusSchema,
  jobStatusCheckFailureStartTime: text("Since when the dashboard has not answered."),
  conditions: conditionsField,
  observedGeneration,
  slipway: storedState,
});

export type JobStatus = z.infer<typeof jobStatus>;
export type RayJob = TypedObject<JobSpec, JobStatus>;

/** These are KubeRay's values of `jobDeploymentStatus`. A job that has none is new. */
export type DeploymentStatus =
  | "Initializing"
  | "Waiting"
  | "Running"
  | "Complete"
  | "Failed"
  | "Retrying"
  | "Suspending"
  | "Suspended"
  | "ValidationFailed";

export function deploymentStatusOf({ status }: Pick<RayJob, "status">): DeploymentStatus | "New" {
  return (status?.jobDeploymentStatus || "New") as DeploymentStatus | "New";
}

export function hasEnded(job: Pick<RayJob, "status">): boolean {
  return ["Complete", "Failed"].includes(deploymentStatusOf(job));
}

/** Returns whether Ray's word for a job's state is one that never changes again. */
export function isTerminal(jobStatus: string | undefined): boolean {
  return ["STOPPED", "SUCCEEDED", "FAILED"].includes(jobStatus ?? "");
}

export const rayJobKind: ServedKind<JobSpec> = {
  api: "ray",
  definition: {
    ...COMMON,
    kind: "RayJob",
    yieldsToUpstream: true,
    plural: "rayjobs",
    versions: ["v1", "v1alpha1"],
    description: "A Ray job, which runs once on a cluster of its own or on one that exists.",
    spec: jobSpec.describe("The job that is wanted."),
    status: jobStatus,
    columns: [
      column("job status", "jobStatus"),
      column("deployment status", "jobDeploymentStatus"),
      column("ray cluster name", "rayClusterName"),
      column("start time", "startTime"),
      column("end time", "endTime"),
      ...LAST_COLUMNS,
    ],
  },
};
