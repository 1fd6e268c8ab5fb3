import { resourceOf } from "../../../kind/crd.ts";
import { rule } from "../../../kind/family.ts";
import { jobs, pods, secrets, services } from "../../../kube/api/object.ts";
import { MANAGE_VERBS, type PolicyRule, READ_VERBS } from "../../../kube/api/rbac.ts";
import { rayClusterKind } from "./cluster-definition.ts";
import { rayJobKind } from "./job-definition.ts";

const rayJobs = resourceOf(rayJobKind.definition);

export const JOB_RULES: PolicyRule[] = [
  ...[resourceOf(rayClusterKind.definition), jobs, services].map((resource) => rule(resource, MANAGE_VERBS)),
  // The policy DeleteSelf deletes the RayJob.
  rule(rayJobs, ["delete"]),
  rule(pods, READ_VERBS),
  // These are for reading a cluster's token, and for keeping the driver's output.
  rule(secrets, ["get", "create"]),
];

export const CRON_JOB_RULES: PolicyRule[] = [rule(rayJobs, ["get", "create"])];
