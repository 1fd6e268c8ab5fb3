import type { AzureKind } from "../../kind/azure-kind.ts";
import type { ServedKind } from "../../kind/crd.ts";
import { type FamilyRbac, rule } from "../../kind/family.ts";
import { configMaps, namespaces, secrets } from "../../kube/api/object.ts";
import { APPLY_VERBS, READ_VERBS } from "../../kube/api/rbac.ts";
import type { ApiFamily } from "../family.ts";
import { SLIPWAY_GROUP } from "../slipway/kinds/spec.ts";
import { asoCheck } from "./kinds/check.ts";
import { asoContainerGroup } from "./kinds/container-group.ts";
import { asoAgentPool, asoManagedCluster } from "./kinds/container-service.ts";
import { asoIdentity } from "./kinds/identity.ts";
import { WRITTEN_ANNOTATIONS } from "./kinds/names.ts";
import { asoSubnet, asoVirtualNetwork } from "./kinds/network.ts";
import { asoResourceGroup } from "./kinds/resource-group.ts";
import { tableKind } from "./kinds/table-kinds.ts";
import { asoWorkspace } from "./kinds/workspace.ts";
import { KIND_ENTRIES } from "./table/table.ts";

const byHand: AzureKind[] = [
  asoResourceGroup,
  asoContainerGroup,
  asoManagedCluster,
  asoAgentPool,
  asoVirtualNetwork,
  asoSubnet,
  asoIdentity,
  asoWorkspace,
];

/** ASO's kinds may refer to any kind in these groups, and CAPZ's may embed any, whichever operator serves it. */
export const AZURE_GROUPS = [...new Set(byHand.map(({ definition }) => definition.group)), SLIPWAY_GROUP];

const fromTable = KIND_ENTRIES.filter(
  ({ group, kind }) => !byHand.some(({ definition }) => definition.group === group && definition.kind === kind),
).map(tableKind);

const ALL_GROUPS = [...new Set([...KIND_ENTRIES.map(({ group }) => group), SLIPWAY_GROUP])];

function rbac({ onRequest }: ServedKind): FamilyRbac {
  return {
    // CAPZ's own rules cover the groups of the kinds that are on by default.
    embeddable: onRequest,
    // A namespace's annotation may set the reconcile policy.
    cluster: [rule(namespaces, READ_VERBS)],
    watchedNamespaces: [
      rule(secrets, APPLY_VERBS),
      rule(configMaps, APPLY_VERBS),
      { apiGroups: onRequest ? ALL_GROUPS : AZURE_GROUPS, resources: ["*"], verbs: READ_VERBS },
    ],
  };
}

export const aso: ApiFamily = {
  kinds: [...byHand, ...fromTable],
  rbac,
  check: asoCheck,
  operatorAnnotation: WRITTEN_ANNOTATIONS.operatorNamespace,
};
