import { rule } from "../../../kind/family.ts";
import { jobs, pods, secrets, volumeClaims } from "../../../kube/api/object.ts";
import { MANAGE_VERBS, type PolicyRule } from "../../../kube/api/rbac.ts";
import { AUTOSCALER_RULES } from "./autoscaler.ts";
import { OWNED_BY_CLUSTER } from "./cluster-definition.ts";
import { networkPolicies } from "./network-policy.ts";

export const CLUSTER_RULES: PolicyRule[] = [
  ...[pods, ...OWNED_BY_CLUSTER].map((resource) => rule(resource, MANAGE_VERBS)),
  rule(networkPolicies, MANAGE_VERBS),
  // These are for a cluster's token, its certificates and RocksDB's volume. Each is read by name, and never listed.
  ...[secrets, volumeClaims].map((resource) => rule(resource, ["get", "create", "patch"])),
  // This is for the Job that cleans up Redis.
  rule(jobs, ["get", "create"]),
  ...AUTOSCALER_RULES,
];
