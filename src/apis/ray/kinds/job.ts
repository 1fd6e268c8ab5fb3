import * as z from "zod";
import type { JsonObject } from "../../../arm/json.ts";
import type { BatchScheduler } from "./batch-scheduler.ts";
import { validateCluster } from "./cluster.ts";
import { clusterOfJob } from "./job-cluster.ts";
import type { RayJob } from "./job-definition.ts";
import { deletionFaults } from "./job-deletion.ts";
import { type JobSpec, modeOf, SUBMISSION_MODES, selectsCluster } from "./job-spec.ts";
import { invalid, type PodTemplate, parseKubernetesField, podTemplate } from "./kubernetes.ts";
import { LABELS } from "./names.ts";
import { clusterNotActedOn } from "./not-acted-on.ts";
import { readRuntimeEnv } from "./runtime-env.ts";
import { isAtLeast, isVersion } from "./version.ts";

/** A RayJob that has passed validation, with the values that its texts hold. */
export interface ValidatedJob {
  object: RayJob;
  runtimeEnv?: JsonObject;
  entrypointResources?: Record<string, number>;
  submitterTemplate?: PodTemplate;
  /** These are the paths of the settings that have no effect. */
  ignored: string[];
}

/** The name of a job's cluster is 6 characters longer, and that of the cluster's Service must fit in 63. */
export const LONGEST_JOB_NAME = 47;

/** Throws a ReconcileError that names the invalid field. `path` is where the job's spec is in its object. */
export function validateJob(object: RayJob, scheduler?: BatchScheduler, path = "spec"): ValidatedJob {
  const { metadata, spec } = object;
  requireName(metadata.name, LONGEST_JOB_NAME);
  const [fault] = [
    ...limitFaults(spec, path),
    ...deletionFaults(spec, path),
    ...clusterFaults(spec, path),
    ...modeFaults(spec, path),
  ];
  if (fault) throw invalid(fault);
  const job: ValidatedJob = {
    object,
    runtimeEnv: readRuntimeEnv(spec.runtimeEnvYAML, `${path}.runtimeEnvYAML`),
    submitterTemplate: readSubmitterTemplate(spec, `${path}.submitterPodTemplate`),
    ignored: [],
  };
  if (submitsEntrypoint(job)) job.entrypointResources = readResources(spec, `${path}.entrypointResources`);
  if (spec.rayClusterSpec) {
    const cluster = clusterOfJob(object, `${metadata.name}-xxxxx`);
    const { head } = validateCluster(cluster, `${path}.rayClusterSpec`);
    if (modeOf(spec) === "SidecarMode" && (head.template.spec.restartPolicy || "Never") !== "Never")
      throw invalid(`In SidecarMode a restart would submit the job again. Set the head's restartPolicy to Never.`);
    job.ignored = clusterNotActedOn(metadata, spec.rayClusterSpec, `${path}.rayClusterSpec`, scheduler);
  }
  job.ignored.push(...unexpandedVariables(job, path));
  return job;
}

/** Names of Services are made from the name, so it must be a DNS label that begins with a letter. */
export function requireName(name: string, longest: number): void {
  if (name.length > longest) throw invalid(`The name ${name} is longer than ${longest} characters. Shorten it.`);
  if (!/^[a-z]([-a-z0-9]*[a-z0-9])?$/.test(name))
    throw invalid(`The name ${name} must begin with a letter, and have only lower-case letters, digits and hyphens.`);
}

/** Returns whether the entrypoint and its options reach Ray. They do not if the user's own command submits the job. */
export function submitsEntrypoint({ object: { spec }, submitterTemplate }: ValidatedJob): boolean {
  return modeOf(spec) !== "InteractiveMode" && !submitterTemplate?.spec.containers[0].command?.length;
}

function* limitFaults(spec: JobSpec, path: string): Generator<string> {
  for (const field of ["activeDeadlineSeconds", "preRunningDeadlineSeconds"] as const)
    if ((spec[field] ?? 1) <= 0) yield `${path}.${field} must be positive.`;
  if ((spec.backoffLimit ?? 0) < 0) yield `${path}.backoffLimit must not be negative.`;
  if ((spec.submitterConfig?.backoffLimit ?? 0) < 0 && modeOf(spec) === "K8sJobMode")
    yield `${path}.submitterConfig.backoffLimit must not be negative.`;
  if (spec.suspend && !spec.shutdownAfterJobFinishes)
    yield `${path}.suspend needs shutdownAfterJobFinishes. Set that to true.`;
}

function* clusterFaults(spec: JobSpec, path: string): Generator<string> {
  if (spec.rayClusterSpec?.authOptions?.enableK8sTokenAuth)
    yield `${path}.rayClusterSpec.authOptions.enableK8sTokenAuth is not for a RayJob. Take it out.`;
  if (!selectsCluster(spec)) {
    if (!spec.rayClusterSpec) yield `${path} needs a cluster. Give rayClusterSpec or clusterSelector.`;
    return;
  }
  const field = `${path}.clusterSelector`;
  if (!/^[a-z0-9][-a-z0-9.]*$/.test(spec.clusterSelector?.[LABELS.cluster] ?? ""))
    yield `${field} must give a RayCluster's name under the key ${LABELS.cluster}.`;
  if (spec.suspend) yield `${field} cannot be used with suspend, which deletes the job's cluster.`;
  if (spec.backoffLimit) yield `${field} cannot be used with backoffLimit, as each retry needs a new cluster.`;
  if (modeOf(spec) === "SidecarMode") yield `${field} cannot be used in SidecarMode, which changes the head's pod.`;
}

function* modeFaults(spec: JobSpec, path: string): Generator<string> {
  const mode = modeOf(spec);
  if (!SUBMISSION_MODES.includes(mode)) yield `${path}.submissionMode must be one of ${SUBMISSION_MODES.join(", ")}.`;
  if (mode === "InteractiveMode" && spec.backoffLimit)
    yield `${path}.backoffLimit cannot be used in InteractiveMode, where only you can submit the job again.`;
  for (const field of ["submitterPodTemplate", "submitterConfig"] as const)
    if (mode === "SidecarMode" && spec[field]) yield `${path}.${field} cannot be used in SidecarMode. Take it out.`;
  if ((mode === "K8sJobMode" || mode === "SidecarMode") && !commandTakesMetadata(spec))
    yield `${path}.metadata needs Ray 2.6 or later in ${mode}. Use a later Ray, or HTTPMode.`;
}

function commandTakesMetadata({ metadata = {}, rayClusterSpec }: JobSpec): boolean {
  const version = rayClusterSpec?.rayVersion;
  return Object.keys(metadata).length === 0 || !isVersion(version) || isAtLeast(version, 2, 6);
}

function readSubmitterTemplate(spec: JobSpec, path: string): PodTemplate | undefined {
  if (modeOf(spec) !== "K8sJobMode" || !spec.submitterPodTemplate) return undefined;
  const template = parseKubernetesField(podTemplate, spec.submitterPodTemplate, path);
  if (template.spec.restartPolicy === "Always") throw invalid(`${path}.spec.restartPolicy must be Never or OnFailure.`);
  return template;
}

function readResources({ entrypointResources }: JobSpec, path: string): Record<string, number> | undefined {
  if (!entrypointResources) return undefined;
  try {
    return z.record(z.string(), z.number()).parse(JSON.parse(entrypointResources));
  } catch {
    throw invalid(`${path} must be a JSON object of numbers, such as {"TPU": 4}.`);
  }
}

/** KubeRay lets the submitter's shell expand these references. Slipway passes them to Ray as they are written. */
function unexpandedVariables(job: ValidatedJob, path: string): string[] {
  const declared = submitsEntrypoint(job) ? (job.submitterTemplate?.spec.containers[0].env ?? []) : [];
  const used = new Set([...(job.object.spec.runtimeEnvYAML ?? "").matchAll(/\$[({]?(\w+)/g)].map(([, name]) => name));
  return declared.filter(({ name }) => used.has(name)).map(({ name }) => `${path}.runtimeEnvYAML[$${name}]`);
}
