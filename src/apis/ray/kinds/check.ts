import type { CheckHooks, CheckWarning } from "../../../kind/check-hooks.ts";
import { checkCluster, checkPodTemplate, checkServeService } from "./cluster-check.ts";
import { type RayCluster, rayClusterKind } from "./cluster-definition.ts";
import { validateCronJob } from "./cron-job.ts";
import { type RayCronJob, rayCronJobKind } from "./cron-job-definition.ts";
import { submitsEntrypoint, type ValidatedJob, validateJob } from "./job.ts";
import { clusterOfJob } from "./job-cluster.ts";
import { type RayJob, rayJobKind } from "./job-definition.ts";
import { invalid } from "./kubernetes.ts";
import { clusterNotActedOn } from "./not-acted-on.ts";
import { clusterFor, validateService } from "./service.ts";
import { type RayService, rayServiceKind } from "./service-definition.ts";

type Findings = (string | CheckWarning)[];

export const rayCheck: CheckHooks = {
  isUpstreamKind: (group) => group === rayClusterKind.definition.group,
  needsCluster: true,
  validate(kind, object) {
    if (kind === rayServiceKind) return checkService(object as RayService);
    if (kind === rayJobKind) return checkJob(validateJob(object as RayJob), "spec");
    if (kind === rayCronJobKind) return checkJob(validateCronJob(object as RayCronJob).job, "spec.jobTemplate");
    const cluster = object as RayCluster;
    return [...checkCluster(cluster), ...clusterNotActedOn(cluster.metadata, cluster.spec, "spec")];
  },
};

function checkService(service: RayService): Findings {
  const { ignored } = validateService(service, (text) => text);
  const cluster = clusterFor(service, `${service.metadata.name}-xxxxx`, "");
  const warnings = checkCluster(cluster, "spec.rayClusterConfig");
  checkServeService(service, cluster);
  return [...warnings, ...ignored];
}

function checkJob(job: ValidatedJob, path: string): Findings {
  const { metadata, spec } = job.object;
  // The operator starts such a job, as KubeRay does, and it fails only when it is submitted.
  if (submitsEntrypoint(job) && !spec.entrypoint?.trim())
    throw invalid(`${path}.entrypoint is missing. Give the driver's command.`);
  if (job.submitterTemplate) checkPodTemplate(job.submitterTemplate, `${path}.submitterPodTemplate`);
  const cluster = spec.rayClusterSpec && clusterOfJob(job.object, `${metadata.name}-xxxxx`);
  return [...(cluster ? checkCluster(cluster, `${path}.rayClusterSpec`) : []), ...job.ignored];
}
