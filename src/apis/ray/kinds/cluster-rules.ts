import { rule } from "../../../kind/family.ts";
import { jobs, pods, secrets } from "../../../kube/api/object.ts";
import { MANAGE_VERBS, type PolicyRule } from "../../../kube/api/rbac.ts";
import { AUTOSCALER_RULES } from "./autoscaler.ts";
import { OWNED_BY_CLUSTER } from "./cluster-definition.ts";

export const CLUSTER_RULES: PolicyRule[] = [
  ...[pods, ...OWNED_BY_CLUSTER].map((resource) => rule(resource, MANAGE_VERBS)),
  // These are for the Secret of a cluster's token, and the Job that cleans up Redis.
  rule(secrets, ["create"]),
  rule(jobs, ["get", "create"]),
  ...AUTOSCALER_RULES,
];
