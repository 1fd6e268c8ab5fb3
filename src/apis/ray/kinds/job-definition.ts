import type * as z from "zod";
import { conditionsField } from "../../../kind/conditions.ts";
import type { ServedKind } from "../../../kind/crd.ts";
import type { TypedObject } from "../../../kind/object.ts";
import { block, flag, integer, text } from "../../../kind/schema-fields.ts";
import { clusterStatusSchema } from "./cluster-definition.ts";
import { type JobSpec, jobSpec } from "./job-spec.ts";
import { COMMON, column, LAST_COLUMNS, observedGeneration } from "./shared-definition.ts";

const storedState = block("The operator's own notes on the present attempt.", {
  submittedTo: text("The session of Ray to which the job may have been sent."),
  accepted: flag("Whether Ray is known to have had the job."),
  outputSaved: flag("Whether the driver's output has been saved, or is known to be out of reach."),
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

export const rayJobKind: ServedKind<JobSpec> = {
  api: "ray",
  definition: {
    ...COMMON,
    kind: "RayJob",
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
