import { controlPlaneKind, infrastructureKind, poolKind } from "../kinds/capz/definitions.ts";
import { CAPI_GROUP, CAPZ_GROUP } from "../kinds/capz/names.ts";
import type { KindDefinition } from "../kinds/crd.ts";
import { groupOf, SCOPES } from "../kinds/crossplane/scope.ts";
import { AUTOSCALER_RULES } from "../kinds/ray/autoscaler.ts";
import { rayClusterKind } from "../kinds/ray/definitions.ts";
import { RAY_GROUP } from "../kinds/ray/names.ts";
import { SLIPWAY_GROUP } from "../kinds/slipway/spec.ts";
import {
  crds,
  ingresses,
  jobs,
  pods,
  type Resource,
  roleBindings,
  roles,
  serviceAccounts,
  services,
} from "../kube/object.ts";
import { type PolicyRule, READ_VERBS } from "../kube/rbac.ts";

export function resourceOf({ group, versions, kind, plural, namespaced }: KindDefinition): Resource {
  return { apiVersion: `${group}/${versions[0]}`, kind, plural, namespaced };
}

/** What is kept beside a Ray cluster or service, other than pods. */
export const RAY_DEPENDANTS = [services, ingresses, serviceAccounts, roles, roleBindings];

function ruleFor({ apiVersion, plural }: Resource, verbs: string[]): PolicyRule {
  return { apiGroups: [apiVersion.replace(/\/?v\d\w*$/, "")], resources: [plural], verbs };
}

function rayRules(): PolicyRule[] {
  return [
    ...[pods, resourceOf(rayClusterKind.definition), ...RAY_DEPENDANTS].map((resource) =>
      ruleFor(resource, [...READ_VERBS, "create", "patch", "delete"]),
    ),
    ruleFor(jobs, ["get", "create"]),
    ...AUTOSCALER_RULES,
  ];
}

/** The groups whose kinds CAPZ's may embed, whoever serves them. */
const EMBEDDABLE = [
  ...["resources", "containerservice", "network", "managedidentity", "operationalinsights"].map(
    (service) => `${service}.azure.com`,
  ),
  SLIPWAY_GROUP,
];

function capzRules(): PolicyRule[] {
  return [
    { apiGroups: EMBEDDABLE, resources: ["*"], verbs: [...READ_VERBS, "create", "patch", "delete"] },
    { apiGroups: [CAPI_GROUP], resources: ["clusters", "machinepools"], verbs: [...READ_VERBS, "patch", "delete"] },
    ...[infrastructureKind, controlPlaneKind, poolKind].map(({ definition }) =>
      ruleFor(resourceOf(definition), ["delete"]),
    ),
    ruleFor(crds, ["get"]),
  ];
}

/** All that the operator needs to be allowed, for these kinds. */
export function operatorRules(definitions: KindDefinition[]): PolicyRule[] {
  return [
    ...definitions.map(({ group, plural }) => ({
      apiGroups: [group],
      resources: [plural, `${plural}/status`],
      verbs: [...READ_VERBS, "patch"],
    })),
    ...(definitions.some(({ group }) => group === RAY_GROUP) ? rayRules() : []),
    ...(definitions.some(({ group }) => group === CAPZ_GROUP) ? capzRules() : []),
    { apiGroups: [""], resources: ["secrets", "configmaps"], verbs: [...READ_VERBS, "create", "patch"] },
    { apiGroups: [""], resources: ["namespaces"], verbs: READ_VERBS },
    { apiGroups: [""], resources: ["events"], verbs: ["create"] },
    // Kinds of upstream's operator that a manifest may refer to.
    {
      apiGroups: [
        ...["network", "managedidentity", "operationalinsights"].map((service) => `${service}.azure.com`),
        ...SCOPES.flatMap((scope) =>
          ["", "containerapp", "network", "operationalinsights"].map((service) => groupOf(service, scope)),
        ),
      ],
      resources: ["*"],
      verbs: READ_VERBS,
    },
  ];
}
