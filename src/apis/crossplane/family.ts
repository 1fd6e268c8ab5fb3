import type { ServedKind } from "../../kind/crd.ts";
import { type Rbac, rule } from "../../kind/family.ts";
import { azureRows } from "../../kind/status-row.ts";
import { namespaces, secrets } from "../../kube/api/object.ts";
import { APPLY_VERBS, type PolicyRule, READ_VERBS } from "../../kube/api/rbac.ts";
import type { ApiFamily } from "../family.ts";
import { crossplaneCheck } from "./kinds/check.ts";
import { causeOf } from "./kinds/conditions.ts";
import { crossplaneContainerApps } from "./kinds/container-app/kind.ts";
import { crossplaneContainerJobs } from "./kinds/container-job/kind.ts";
import { crossplaneCustomDomains } from "./kinds/custom-domain.ts";
import type { ManagedResourceKind } from "./kinds/define.ts";
import { crossplaneEnvironments } from "./kinds/environment.ts";
import { crossplaneEnvironmentCertificates } from "./kinds/environment-certificate.ts";
import { crossplaneEnvironmentCustomDomains } from "./kinds/environment-custom-domain.ts";
import { crossplaneDaprComponents } from "./kinds/environment-dapr-component.ts";
import { crossplaneEnvironmentStorages } from "./kinds/environment-storage.ts";
import { crossplaneKubernetesClusters } from "./kinds/kubernetes-cluster/kind.ts";
import { crossplaneNodePools } from "./kinds/kubernetes-cluster/node-pool.ts";
import { crossplaneFederatedCredentials, crossplaneIdentities } from "./kinds/managed-identity.ts";
import { crossplaneDnsZones, crossplaneTxtRecords } from "./kinds/network/dns.ts";
import { crossplaneSubnets } from "./kinds/network/subnet.ts";
import { crossplaneVirtualNetworks } from "./kinds/network/virtual-network.ts";
import { providerConfigKinds } from "./kinds/provider-config.ts";
import { crossplaneRegistries } from "./kinds/registry.ts";
import { crossplaneResourceGroups } from "./kinds/resource-group.ts";
import { crossplaneRoleAssignments } from "./kinds/role-assignment.ts";
import { groupOf } from "./kinds/scope.ts";
import { crossplaneStorageAccounts } from "./kinds/storage/account.ts";
import { crossplaneShares } from "./kinds/storage/share.ts";
import { crossplaneWorkspaces } from "./kinds/workspace.ts";

export const crossplane: ApiFamily = {
  kinds: [
    ...crossplaneResourceGroups,
    ...crossplaneWorkspaces,
    ...crossplaneEnvironments,
    ...crossplaneEnvironmentCertificates,
    ...crossplaneEnvironmentCustomDomains,
    ...crossplaneDaprComponents,
    ...crossplaneEnvironmentStorages,
    ...crossplaneContainerApps,
    ...crossplaneCustomDomains,
    ...crossplaneContainerJobs,
    ...crossplaneRegistries,
    ...crossplaneIdentities,
    ...crossplaneFederatedCredentials,
    ...crossplaneRoleAssignments,
    ...crossplaneVirtualNetworks,
    ...crossplaneSubnets,
    ...crossplaneKubernetesClusters,
    ...crossplaneNodePools,
    ...crossplaneDnsZones,
    ...crossplaneTxtRecords,
    ...crossplaneStorageAccounts,
    ...crossplaneShares,
    ...providerConfigKinds,
  ],
  rbac: (kind) => (isManagedResource(kind) ? managedResourceRules(kind) : {}),
  loadControllers: () => import("./controllers/provider-config.ts"),
  status: { rows: (kind) => azureRows(kind, causeOf) },
  check: crossplaneCheck,
};

function isManagedResource(kind: ServedKind): kind is ManagedResourceKind {
  return "targets" in kind;
}

/** A managed resource reads the kinds that it may refer to, whichever operator serves them. */
function managedResourceRules({ definition: { namespaced }, targets }: ManagedResourceKind): Partial<Rbac> {
  const read = (service: string, ...resources: string[]): PolicyRule => ({
    apiGroups: [groupOf(service, namespaced ? "namespaced" : "cluster")],
    resources,
    verbs: READ_VERBS,
  });
  const named = targets.map(({ service, kind, plural = `${kind.toLowerCase()}s` }) => read(service, plural));
  const references = [read("", "providerconfigs"), ...new Map(named.map((one) => [JSON.stringify(one), one])).values()];
  // A namespace is read to learn whether a credential's Secret has been deleted along with it.
  return namespaced
    ? {
        cluster: [read("", "clusterproviderconfigs"), rule(namespaces, READ_VERBS)],
        watchedNamespaces: [rule(secrets, APPLY_VERBS), ...references],
      }
    : { cluster: references, watchedNamespaces: [rule(secrets, APPLY_VERBS)] };
}
