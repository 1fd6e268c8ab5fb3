import type { KindDefinition } from "../kinds/crd.ts";
import { groupOf, SCOPES } from "../kinds/crossplane/scope.ts";
import type { Resource } from "../kube/object.ts";
import { type PolicyRule, READ_VERBS } from "../kube/rbac.ts";

export function resourceOf({ group, versions, kind, plural, namespaced }: KindDefinition): Resource {
  return { apiVersion: `${group}/${versions[0]}`, kind, plural, namespaced };
}

/** All that the operator needs to be allowed, for these kinds. */
export function operatorRules(definitions: KindDefinition[]): PolicyRule[] {
  return [
    ...definitions.map(({ group, plural }) => ({
      apiGroups: [group],
      resources: [plural, `${plural}/status`],
      verbs: [...READ_VERBS, "patch"],
    })),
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
