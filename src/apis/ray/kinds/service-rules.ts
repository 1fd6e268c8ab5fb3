import { resourceOf } from "../../../kind/crd.ts";
import { rule } from "../../../kind/family.ts";
import { pods, secrets, services } from "../../../kube/api/object.ts";
import { MANAGE_VERBS, type PolicyRule, READ_VERBS } from "../../../kube/api/rbac.ts";
import { rayClusterKind } from "./cluster-definition.ts";

export const SERVICE_RULES: PolicyRule[] = [
  ...[resourceOf(rayClusterKind.definition), services].map((resource) => rule(resource, MANAGE_VERBS)),
  rule(pods, [...READ_VERBS, "patch"]),
  rule(secrets, ["get"]),
];
