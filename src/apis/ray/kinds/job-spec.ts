import * as z from "zod";
import { fields } from "../../../arm/shape.ts";
import { withRules } from "../../../kind/crd.ts";
import { block, flag, integer, number, rawObject, text, textMap } from "../../../kind/schema-fields.ts";
import { clusterSpec, managedBy } from "./cluster-spec.ts";

export const SUBMISSION_MODES = ["K8sJobMode", "HTTPMode", "InteractiveMode", "SidecarMode"] as const;
export type SubmissionMode = (typeof SUBMISSION_MODES)[number];

const defaulted = <T extends z.ZodType>(schema: T, value: unknown): T =>
  schema.meta({ ...schema.meta(), default: value });

const policy = z
  .enum(["DeleteCluster", "DeleteWorkers", "DeleteSelf", "DeleteNone"])
  .describe("What is deleted: the cluster, its workers, the RayJob with all that it owns, or nothing.");

const condition = withRules(
  block("When the rule applies.", {
    jobStatus: z.enum(["SUCCEEDED", "FAILED"]).describe("How the job ended in Ray."),
    jobDeploymentStatus: z.enum(["Failed"]).describe("Matches any failure, even of a job that never reached Ray."),
    ttlSeconds: defaulted(z.int().min(0).describe("How long after the end."), 0),
  }),
  {
    rule: "!(has(self.jobStatus) && has(self.jobDeploymentStatus))",
    message: "JobStatus and JobDeploymentStatus cannot be used together within the same deletion condition.",
  },
  {
    rule: "has(self.jobStatus) || has(self.jobDeploymentStatus)",
    message: "the deletion condition requires either the JobStatus or the JobDeploymentStatus field.",
  },
);

const deletionRule = z.object({ policy, condition });

const deletionStrategy = withRules(
  block("What is deleted once the job has ended. Give deletionRules, or both onSuccess and onFailure.", {
    onSuccess: block("The older form: after the job has succeeded.", { policy }),
    onFailure: block("The older form: after the job has failed in Ray.", { policy }),
    deletionRules: z
      .array(deletionRule)
      .min(1)
      .describe("Of the rules that are due, the one that deletes most applies."),
  }),
  {
    rule: "!((has(self.onSuccess) || has(self.onFailure)) && has(self.deletionRules))",
    message:
      "legacy policies (onSuccess/onFailure) and deletionRules cannot be used together within the same deletionStrategy",
  },
  {
    rule: "(has(self.onSuccess) && has(self.onFailure)) || has(self.deletionRules)",
    message:
      "deletionStrategy requires either BOTH onSuccess and onFailure, OR the deletionRules field (cannot be empty)",
  },
);

export const jobSpec = fields(
  {},
  {
    entrypoint: text("The driver's command, which is shell code."),
    runtimeEnvYAML: text("Ray's runtime environment, as YAML."),
    metadata: textMap("Stored with the job in Ray."),
    jobId: text("The job's submission id in Ray. By default one is generated for each attempt."),
    entrypointNumCpus: number("The cores that Ray reserves for the driver."),
    entrypointNumGpus: number("The GPUs that Ray reserves for the driver."),
    entrypointResources: text("The custom resources that Ray reserves for the driver, as a JSON object."),
    submissionMode: defaulted(text(`Who submits the job: ${SUBMISSION_MODES.join(", ")}.`), "K8sJobMode"),
    submitterPodTemplate: rawObject("In K8sJobMode, the submitter's pod, as a Kubernetes PodTemplateSpec."),
    submitterConfig: block("Settings for the submitter.", {
      backoffLimit: integer("How often a submitter that fails is started again. The default is 2."),
    }),
    rayClusterSpec: clusterSpec.describe("The cluster that is made for each attempt."),
    clusterSelector: textMap("Runs the job on the existing RayCluster that the key ray.io/cluster names."),
    suspend: flag("Deletes the cluster and the submitter. The job starts afresh when this is false again."),
    backoffLimit: defaulted(integer("How often a failed job is retried, each time on a new cluster."), 0),
    activeDeadlineSeconds: integer("The job fails if an attempt has not ended this long after it began."),
    preRunningDeadlineSeconds: z.int().min(1).describe("The job fails if an attempt is not Running after this long."),
    shutdownAfterJobFinishes: flag("Deletes the cluster once the job has ended."),
    ttlSecondsAfterFinished: defaulted(integer("How long after the end that happens."), 0),
    deletionStrategy,
    managedBy,
  },
);

export function modeOf({ submissionMode }: JobSpec): SubmissionMode {
  return (submissionMode || "K8sJobMode") as SubmissionMode;
}

/** Returns whether the job runs on a cluster that is not its own. */
export function selectsCluster({ clusterSelector = {} }: JobSpec): boolean {
  return Object.keys(clusterSelector).length > 0;
}

export type JobSpec = z.infer<typeof jobSpec>;
export type DeletionRule = z.infer<typeof deletionRule>;
export type DeletionPolicy = z.infer<typeof policy>;
