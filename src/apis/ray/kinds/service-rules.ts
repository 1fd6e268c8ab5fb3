import { resourceOf } from "../../../kind/crd.ts";
import { rule } from "../../../kind/family.ts";
import { pods, secrets, services } from "../../../kube/api/object.ts";
import { MANAGE_VERBS, type PolicyRule, READ_VERBS } from "../../../kube/api/rbac.ts";
import { rayClusterKind } from "./cluster-definition.ts";
import { disruptionBudgets } from "./disruption-budget.ts";
import { gateways, httpRoutes } from "./gateway.ts";

export const SERVICE_RULES: PolicyRule[] = [
  ...[resourceOf(rayClusterKind.definition), services, disruptionBudgets].map((resource) =>
    rule(resource, MANAGE_VERBS),
  ),
  ...[gateways, httpRoutes].map((resource) => rule(resource, ["get", "create", "patch", "delete"])),
  rule(pods, [...READ_VERBS, "patch"]),
  rule(secrets, ["get"]),
];
