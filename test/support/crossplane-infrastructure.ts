import { AS_UNDER_UP, type envtest } from "./envtest.ts";

// These are Crossplane's kinds for networks, identities, registries and AKS.

const SERVICES = {
  ResourceGroup: "",
  Registry: "containerregistry.",
  UserAssignedIdentity: "managedidentity.",
  FederatedIdentityCredential: "managedidentity.",
  RoleAssignment: "authorization.",
  VirtualNetwork: "network.",
  Subnet: "network.",
  KubernetesCluster: "containerservice.",
  KubernetesClusterNodePool: "containerservice.",
};

export function managed(kind, name, forProvider, { metadata = {}, version = "v1beta1", ...spec } = {}) {
  const apiVersion = `${SERVICES[kind]}azure.upbound.io/${version}`;
  return { apiVersion, kind, metadata: { name, ...metadata }, spec: { forProvider, ...spec } };
}

export const PRINCIPAL = "33333333-3333-3333-3333-333333333333";
export const ACR_PULL = "7f951dda-4ed3-4680-a7ca-43fe172d538d";
const SSH_KEY = `ssh-rsa ${"A".repeat(372)}`;

const kubeletConfig = {
  allowedUnsafeSysctls: ["kernel.msg*"],
  containerLogMaxFiles: 4,
  containerLogMaxSizeMb: 20,
  cpuCfsQuotaPeriod: "200ms",
  cpuManagerPolicy: "static",
  imageGcHighThreshold: 90,
  imageGcLowThreshold: 70,
  podMaxPid: 1000,
  topologyManagerPolicy: "best-effort",
};

const sysctlConfig = {
  fsAioMaxNr: 65_536,
  fsFileMax: 100_000,
  fsInotifyMaxUserWatches: 1_000_000,
  fsNrOpen: 1_048_576,
  kernelThreadsMax: 55_601,
  netCoreNetdevMaxBacklog: 1800,
  netCoreOptmemMax: 30_000,
  netCoreRmemDefault: 300_000,
  netCoreRmemMax: 300_001,
  netCoreSomaxconn: 5000,
  netCoreWmemDefault: 300_002,
  netCoreWmemMax: 300_003,
  netIpv4IpLocalPortRangeMin: 32_768,
  netIpv4IpLocalPortRangeMax: 60_000,
  netIpv4NeighDefaultGcThresh1: 128,
  netIpv4NeighDefaultGcThresh2: 512,
  netIpv4NeighDefaultGcThresh3: 1024,
  netIpv4TcpFinTimeout: 60,
  netIpv4TcpKeepaliveIntvl: 75,
  netIpv4TcpKeepaliveProbes: 9,
  netIpv4TcpKeepaliveTime: 6000,
  netIpv4TcpMaxSynBacklog: 16_384,
  netIpv4TcpMaxTwBuckets: 200_000,
  netIpv4TcpTwReuse: true,
  netNetfilterNfConntrackBuckets: 65_537,
  netNetfilterNfConntrackMax: 200_001,
  vmMaxMapCount: 65_538,
  vmSwappiness: 45,
  vmVfsCachePressure: 80,
};

const linuxOsConfig = {
  swapFileSizeMb: 300,
  transparentHugePage: "always",
  transparentHugePageDefrag: "defer",
  sysctlConfig,
};

/** Returns rows of a kind, a name and its parameters, each after those that it needs. `group` is a resource group's id. */
export function infrastructure(group: string): [string, string, Record<string, unknown>][] {
  const idOf = (path) => `${group}/providers/Microsoft.${path}`;
  const resourceGroupName = group.split("/").at(-1);
  const placed = { resourceGroupName, location: "West Europe" };
  const tags = { team: "shop" };
  const identityId = idOf("ManagedIdentity/userAssignedIdentities/worker");
  const identity = { type: "UserAssigned", identityIds: [identityId] };
  const inNetwork = { resourceGroupName, virtualNetworkName: "net" };
  const vnetSubnetId = idOf("Network/virtualNetworks/net/subnets/nodes");
  const logAnalyticsWorkspaceId = idOf("OperationalInsights/workspaces/logs");
  const notAllowed = [{ start: "2099-12-20T00:00:00Z", end: "2099-12-31T00:00:00Z" }];
  const schedule = { duration: 4, startTime: "01:00", utcOffset: "+01:00" };
  const pool = {
    vmSize: "Standard_D4s_v5",
    autoScalingEnabled: true,
    minCount: 1,
    maxCount: 3,
    maxPods: 50,
    zones: ["1"],
    nodeLabels: { tier: "web" },
    tags,
    vnetSubnetId,
    nodePublicIpEnabled: true,
    osSku: "AzureLinux",
    osDiskSizeGb: 64,
    kubeletDiskType: "OS",
    hostEncryptionEnabled: true,
    fipsEnabled: true,
    ultraSsdEnabled: true,
    workloadRuntime: "OCIContainer",
    kubeletConfig,
    linuxOsConfig,
    nodeNetworkProfile: {
      allowedHostPorts: [{ portStart: 8000, portEnd: 8010, protocol: "TCP" }],
      nodePublicIpTags: { RoutingPreference: "Internet" },
    },
  };
  const upgradeSettings = {
    maxSurge: "33%",
    drainTimeoutInMinutes: 20,
    nodeSoakDurationInMinutes: 1,
    undrainableNodeBehavior: "Cordon",
  };
  const cluster = {
    ...placed,
    tags,
    identity,
    dnsPrefix: "rich",
    skuTier: "Standard",
    nodeResourceGroup: `${resourceGroupName}-nodes`,
    defaultNodePool: { ...pool, name: "system", onlyCriticalAddonsEnabled: true, upgradeSettings },
    automaticUpgradeChannel: "patch",
    nodeOsUpgradeChannel: "SecurityPatch",
    upgradeOverride: { forceUpgradeEnabled: true, effectiveUntil: "2099-01-01T00:00:00Z" },
    azureActiveDirectoryRoleBasedAccessControl: { adminGroupObjectIds: [PRINCIPAL], azureRbacEnabled: true },
    localAccountDisabled: true,
    oidcIssuerEnabled: true,
    workloadIdentityEnabled: true,
    runCommandEnabled: false,
    imageCleanerEnabled: true,
    imageCleanerIntervalHours: 48,
    azurePolicyEnabled: true,
    costAnalysisEnabled: true,
    aiToolchainOperatorEnabled: true,
    linuxProfile: { adminUsername: "operator", sshKey: { keyData: SSH_KEY } },
    apiServerAccessProfile: { authorizedIpRanges: ["203.0.113.0/24"] },
    httpProxyConfig: {
      httpProxy: "http://proxy.invalid:3128/",
      httpsProxy: "http://proxy.invalid:3129/",
      noProxy: ["a.invalid"],
    },
    nodeProvisioningProfile: { mode: "Manual" },
    bootstrapProfile: { artifactSource: "Direct" },
    autoScalerProfile: {
      balanceSimilarNodeGroups: true,
      emptyBulkDeleteMax: "5",
      expander: "least-waste",
      maxGracefulTerminationSec: "300",
      maxUnreadyNodes: 2,
      maxUnreadyPercentage: 30.5,
      newPodScaleUpDelay: "11s",
      scaleDownDelayAfterAdd: "12m",
      scaleDownDelayAfterDelete: "13s",
      scaleDownDelayAfterFailure: "4m",
      scaleDownUnneeded: "14m",
      scaleDownUnready: "21m",
      scaleDownUtilizationThreshold: "0.6",
      scanInterval: "15s",
    },
    networkProfile: {
      networkPlugin: "azure",
      networkPluginMode: "overlay",
      networkPolicy: "cilium",
      networkDataPlane: "cilium",
      ipVersions: ["IPv4"],
      podCidr: "10.244.0.0/16",
      serviceCidr: "10.2.0.0/16",
      dnsServiceIp: "10.2.0.10",
      loadBalancerProfile: { managedOutboundIpCount: 2, idleTimeoutInMinutes: 10 },
      advancedNetworking: { observabilityEnabled: true },
    },
    confidentialComputing: { sgxQuoteHelperEnabled: true },
    keyVaultSecretsProvider: { secretRotationEnabled: true },
    omsAgent: { logAnalyticsWorkspaceId, msiAuthForMonitoringEnabled: true },
    microsoftDefender: { logAnalyticsWorkspaceId },
    monitorMetrics: { annotationsAllowed: "pods=[a]", labelsAllowed: "pods=[b]" },
    webAppRouting: { dnsZoneIds: [idOf("Network/dnsZones/shop.invalid")], defaultNginxController: "Internal" },
    serviceMeshProfile: { mode: "Istio", revisions: ["asm-1-26"], internalIngressGatewayEnabled: true },
    storageProfile: { blobDriverEnabled: true },
    workloadAutoscalerProfile: { kedaEnabled: true, verticalPodAutoscalerEnabled: true },
    maintenanceWindow: { allowed: [{ day: "Sunday", hours: [1] }], notAllowed },
    maintenanceWindowAutoUpgrade: {
      ...schedule,
      frequency: "RelativeMonthly",
      interval: 1,
      dayOfWeek: "Monday",
      weekIndex: "First",
      notAllowed,
    },
    maintenanceWindowNodeOs: { ...schedule, frequency: "Daily", interval: 2, startDate: "2099-01-01T00:00:00Z" },
  };
  const kubernetesClusterId = idOf("ContainerService/managedClusters/rich");
  const delegation = {
    name: "apps",
    serviceDelegation: {
      name: "Microsoft.App/environments",
      actions: ["Microsoft.Network/virtualNetworks/subnets/join/action"],
    },
  };
  return [
    ["UserAssignedIdentity", "worker", { ...placed, name: "worker", tags }],
    [
      "FederatedIdentityCredential",
      "pods",
      {
        userAssignedIdentityId: identityId,
        issuer: "https://issuer.invalid/",
        subject: "s",
        audience: ["api://AzureADTokenExchange"],
      },
    ],
    [
      "RoleAssignment",
      "pull",
      {
        name: "44444444-4444-4444-4444-444444444444",
        scope: group,
        principalId: PRINCIPAL,
        roleDefinitionId: `/providers/Microsoft.Authorization/roleDefinitions/${ACR_PULL}`,
        description: "Pulls images.",
        condition: "true",
        skipServicePrincipalAadCheck: true,
      },
    ],
    [
      "VirtualNetwork",
      "net",
      {
        ...placed,
        tags,
        addressSpace: ["10.0.0.0/16"],
        flowTimeoutInMinutes: 5,
        bgpCommunity: "12076:20000",
        encryption: { enforcement: "AllowUnencrypted" },
      },
    ],
    ["Subnet", "nodes", { ...inNetwork, addressPrefixes: ["10.0.0.0/22"] }],
    [
      "Subnet",
      "apps",
      {
        ...inNetwork,
        addressPrefixes: ["10.0.8.0/24", "10.0.9.0/24"],
        delegation: [delegation],
        serviceEndpoints: ["Microsoft.Storage"],
        defaultOutboundAccessEnabled: false,
        privateEndpointNetworkPolicies: "Enabled",
        privateLinkServiceNetworkPoliciesEnabled: false,
      },
    ],
    ["Registry", "basicimages", { ...placed, sku: "Basic" }],
    [
      "Registry",
      "richimages",
      {
        ...placed,
        tags,
        identity,
        sku: "Premium",
        adminEnabled: true,
        anonymousPullEnabled: true,
        dataEndpointEnabled: true,
        zoneRedundancyEnabled: true,
        quarantinePolicyEnabled: true,
        trustPolicyEnabled: true,
        retentionPolicyInDays: 7,
        networkRuleBypassOption: "None",
        networkRuleSet: { defaultAction: "Deny", ipRule: [{ action: "Allow", ipRange: "203.0.113.0/24" }] },
        georeplications: [{ location: "East US", zoneRedundancyEnabled: true, tags }],
      },
    ],
    ["KubernetesCluster", "rich", cluster],
    [
      "KubernetesClusterNodePool",
      "user",
      { ...pool, kubernetesClusterId, nodeTaints: ["a=b:NoSchedule"], upgradeSettings },
    ],
    [
      "KubernetesClusterNodePool",
      "spot",
      {
        kubernetesClusterId,
        vnetSubnetId,
        vmSize: "Standard_D2s_v5",
        nodeCount: 1,
        priority: "Spot",
        evictionPolicy: "Delete",
      },
    ],
  ];
}

/** Installs these kinds, which are served only on request, and starts an operator for them. */
export async function serveInfrastructure({ operator, environment }: ReturnType<typeof envtest>): Promise<void> {
  const onRequest = Object.entries(SERVICES).filter(([, service]) => service !== "");
  const apis = [
    "crossplane",
    ...onRequest.flatMap(([kind, service]) => ["", "m."].map((m) => `${kind}.${service}azure.${m}upbound.io`)),
  ];
  await environment().install(apis);
  await operator.start({ ...AS_UNDER_UP, flags: [...AS_UNDER_UP.flags, `--apis=${apis.join()}`] });
}
