import { at, isObject, type JsonObject, mergePatch, objectOrEmpty, textAt } from "../../../../arm/json.ts";
import { profileNamed, profilesOf } from "../../../../arm/types/managed-cluster/profiles.ts";
import { managedClusterType } from "../../../../arm/types/managed-cluster/type.ts";
import { UNKNOWN } from "../../../../arm/validation-context.ts";
import type { ObservedResource, PendingWrite } from "../../../../kind/azure-kind.ts";
import { all, andThen, fromAzure, type Resolvable, type ResolvableJson } from "../../../../kind/lookup.ts";
import { fatalError, ReconcileError } from "../../../../kind/reconcile-error.ts";
import type { ConnectionDetails } from "../connection.ts";
import { defaultsOf, defineMappedKinds } from "../define-mapped.ts";
import { fromArm, toArm } from "../mapping.ts";
import { IDENTITY, SUBNET } from "../references.ts";
import { readSecretKey, type SecretKey } from "../scope.ts";
import type { Managed } from "../spec.ts";
import { kubeconfigDetails } from "./kubeconfig.ts";
import { maintenanceConfigurations } from "./maintenance.ts";
import { clusterMapping, defaultPool } from "./parameters.ts";
import { AKS_API_VERSION, withoutUnusedCounts } from "./pool-settings.ts";

export const crossplaneKubernetesClusters = defineMappedKinds({
  service: "containerservice",
  kind: "KubernetesCluster",
  plural: "kubernetesclusters",
  versions: ["v1beta2", "v1beta1"],
  listsInV1beta1: true,
  description: "An AKS cluster, with its first pool of nodes.",
  type: managedClusterType,
  apiVersion: AKS_API_VERSION,
  mapping: clusterMapping,
  required: ["defaultNodePool", "location"],
  references: {
    privateDnsZoneId: { service: "network", kind: "PrivateDNSZone", value: "id" },
    "aciConnectorLinux.subnetName": { ...SUBNET, value: "name" },
    "apiServerAccessProfile.subnetId": SUBNET,
    "defaultNodePool.podSubnetId": SUBNET,
    "defaultNodePool.vnetSubnetId": SUBNET,
    "identity.identityIds": { ...IDENTITY, list: true },
    "ingressApplicationGateway.subnetId": SUBNET,
  },
  notActedOn: ["defaultNodePool.temporaryNameForRotation"],
  separateChildren: maintenanceConfigurations,
  // AKS makes the kubelet's identity and a Windows account by itself, and neither could be sent for a new cluster.
  neverLateInitialised: ["kubeletIdentity", "microsoftDefender", "omsAgent", "servicePrincipal", "windowsProfile"],
  observe,
  body,
  additions,
  connectionDetails: (params, object, { id, actual }) =>
    andThen(secretsOf(params, object), (secrets) =>
      andThen(
        kubeconfigDetails(id, actual),
        (kubeconfigs): ConnectionDetails => ({
          ...kubeconfigs,
          ...Object.fromEntries(secrets.map(({ key, value }) => [key, value])),
        }),
      ),
    ),
});

function observe(resource: JsonObject, params: JsonObject): JsonObject {
  const named = profileNamed(resource, textAt(params, "defaultNodePool", "name"));
  const pool = named ?? profilesOf(resource).find((profile) => textAt(profile, "mode") === "System");
  const [subscription, group] = [
    textAt(resource, "id")?.split("/")[2],
    textAt(resource, "properties", "nodeResourceGroup"),
  ];
  return {
    ...fromArm(clusterMapping, resource),
    defaultNodePool: pool && fromArm(defaultPool, pool),
    nodeResourceGroupId: group && `/subscriptions/${subscription}/resourceGroups/${group}`,
  };
}

/** Each row has the parameter's block and name, the secret's place in ARM's properties, and its connection key. */
const SECRETS = [
  [
    "servicePrincipal",
    "clientSecretSecretRef",
    "servicePrincipalProfile",
    "secret",
    "service_principal.0.client_secret",
  ],
  ["windowsProfile", "adminPasswordSecretRef", "windowsProfile", "adminPassword", "windows_profile.0.admin_password"],
  ["httpProxyConfig", "trustedCaSecretRef", "httpProxyConfig", "trustedCa", "http_proxy_config.0.trusted_ca"],
] as const;

interface ResolvedSecret {
  key: string;
  value: string;
  patch: JsonObject;
}

function secretsOf(params: JsonObject, object: Managed): Resolvable<ResolvedSecret[]> {
  return all(
    SECRETS.flatMap(([block, name, profile, member, key]) => {
      // The cast is safe, because the parameters have been checked against the schema.
      const reference = at(params, block, name) as SecretKey | undefined;
      const inArm = (value: string): ResolvedSecret => ({ key, value, patch: { [profile]: { [member]: value } } });
      return reference ? [andThen(readSecretKey(object, reference), inArm)] : [];
    }),
  );
}

function body(params: JsonObject, object: Managed, { id, actual }: ObservedResource): ResolvableJson {
  if (!actual && !textAt(params, "defaultNodePool", "name"))
    throw fatalError("spec.forProvider.defaultNodePool is a required parameter, and needs a name.");
  const { properties, ...envelope } = toArm(clusterMapping, params);
  const pool = poolOf(params);
  const settings = {
    ...objectOrEmpty(properties),
    agentPoolProfiles: pool.name ? [{ ...toArm(defaultPool, pool), mode: "System" }] : undefined,
  };
  const patches = andThen(secretsOf(params, object), (secrets) =>
    andThen(privateVaultOf(params, id), (vault) => [...secrets.map(({ patch }) => patch), vault]),
  );
  return { ...envelope, properties: andThen(patches, (known) => known.reduce(mergePatch, settings)) };
}

function poolOf({ defaultNodePool }: JsonObject): JsonObject {
  return withoutUnusedCounts(objectOrEmpty(defaultNodePool));
}

/** AKS needs the ARM id of a vault that it reaches privately, and the spec has only the key's URL. */
function privateVaultOf({ keyManagementService: kms }: JsonObject, id: string): Resolvable<JsonObject> {
  if (textAt(kms, "keyVaultNetworkAccess")?.toLowerCase() !== "private") return {};
  const name = /^https:\/\/([^./]+)/.exec(textAt(kms, "keyVaultKeyId") ?? "")?.[1]?.toLowerCase() ?? "";
  const path = `/subscriptions/${id.split("/")[2]}/providers/Microsoft.KeyVault/vaults`;
  return fromAzure({ verb: "list", path, apiVersion: "2023-07-01" }, (reply) => {
    const vault = [reply?.value].flat().find((each) => textAt(each, "name")?.toLowerCase() === name);
    if (isObject(vault)) return { securityProfile: { azureKeyVaultKms: { keyVaultResourceId: vault.id } } };
    if (id.includes(UNKNOWN)) return {};
    throw new ReconcileError(
      "retryable",
      "VaultNotFound",
      `The subscription has no vault "${name}". Correct keyVaultKeyId.`,
    );
  });
}

function additions(params: JsonObject, write: PendingWrite): JsonObject {
  const { id, actual, body } = write;
  const servicePrincipalProfile = params.identity && !params.servicePrincipal ? { clientId: "msi" } : undefined;
  const addonProfiles = { azurepolicy: { config: { version: "v2" } } };
  const initial = { sku: { name: "Base" }, properties: { addonProfiles, servicePrincipalProfile } };
  const profiles = profilesOf(body).map((profile) => {
    const shown = profileNamed(actual, textAt(profile, "name"));
    const defaults = defaultsOf(defaultPool, poolOf(params), { id, actual: shown, body: profile });
    const first = { osType: "Linux", count: profile.minCount ?? 1 };
    return mergePatch(shown ? profile : { ...first, ...profile }, defaults);
  });
  const pools = { properties: { agentPoolProfiles: profiles.length > 0 ? profiles : undefined } };
  return [actual ? {} : initial, defaultsOf(clusterMapping, params, write), pools].reduce<JsonObject>(mergePatch, {});
}
