import { type FieldSupport, notActedOn, unsupportedFieldWarnings } from "../../arm/warnings.ts";
import { versionWarnings } from "../shared/managed-clusters/reports.ts";
import type { ClusterStore } from "../shared/managed-clusters/store.ts";
import { CLUSTER_DEFAULTS, POOL_DEFAULTS } from "./defaults.ts";
import type { Cluster, Pool } from "./present.ts";

const ONE_NETWORK = "every local cluster has the same kind of network, with addresses of its own";
const NO_UPGRADES = "nodes are never upgraded";

const CLUSTER: FieldSupport = {
  actedOn: `kubernetesVersion dnsPrefix fqdnSubdomain nodeResourceGroup disableLocalAccounts
    autoScalerProfile.scale-down-unneeded-time`.split(/\s+/),
  defaults: {
    ...CLUSTER_DEFAULTS,
    autoUpgradeProfile: { ...CLUSTER_DEFAULTS.autoUpgradeProfile, upgradeChannel: "none" },
  },
  reasons: {
    aadProfile: "there is no Entra ID, so every credential is an administrator's",
    addonProfiles: "no add-on is installed",
    apiServerAccessProfile: "the API server is on this machine's loopback",
    autoUpgradeProfile: NO_UPGRADES,
    "autoUpgradeProfile.upgradeChannel": "no version is ever released here, so use slipway azure upgrade",
    enableRBAC: "RBAC is always on",
    identityProfile: "it has ids, but kubelets get no tokens",
    linuxProfile: "nodes have no SSH",
    networkProfile: ONE_NETWORK,
    oidcIssuerProfile: "the issuer has a URL, and nothing answers there",
    windowsProfile: "there are no Windows nodes",
  },
};

const POOL: FieldSupport = {
  actedOn: `count enableAutoScaling minCount maxCount mode nodeLabels nodeTaints availabilityZones maxPods vmSize osType
    orchestratorVersion powerState tags`.split(/\s+/),
  defaults: POOL_DEFAULTS,
  reasons: { vnetSubnetID: ONE_NETWORK, podSubnetID: ONE_NETWORK, upgradeSettings: NO_UPGRADES },
};

export function clusterWarnings(store: ClusterStore, { body }: Cluster): string[] {
  const { location, tags, identity, sku, kind, properties, ...rest } = body;
  const envelope = { ...rest, sku, kind };
  return [
    ...versionWarnings(store, "kubernetesVersion", properties?.kubernetesVersion),
    ...unsupportedFieldWarnings(envelope, {
      actedOn: [],
      defaults: { sku: { name: "Base", tier: "Free" }, kind: "Base" },
      reasons: {},
    }),
    ...unsupportedFieldWarnings(properties, CLUSTER),
  ];
}

export function poolWarnings(store: ClusterStore, { body: { properties, ...rest } }: Pool): string[] {
  return [
    ...versionWarnings(store, "orchestratorVersion", properties?.orchestratorVersion),
    ...notActedOn([
      ["mode", properties?.mode === "Gateway", "the nodes run, and route no traffic"],
      ["mode", properties?.mode === "Machines" || properties?.mode === "ManagedSystem", "it runs as a User pool"],
    ]),
    ...unsupportedFieldWarnings({ ...rest, ...properties }, POOL),
  ];
}
