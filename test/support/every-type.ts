const WEST = { location: "westeurope", tags: { team: "blue" } };
const GUID = "11111111-2222-4333-8444-555555555555";

/** Each write-only value in `everyType` contains this text. */
export const SECRET = "open-sesame";

/** Lists a resource of every type that the local Azure serves, and a plain record, in dependency order. */
export function everyType(rg: string, tls: { cert: string; key: string }): [id: string, body: object][] {
  const at = (path) => `${rg}/providers/Microsoft.${path}`;
  const [environment, identity] = [
    at("App/managedEnvironments/stage"),
    at("ManagedIdentity/userAssignedIdentities/mine"),
  ];
  const assigned = { type: "SystemAssigned, UserAssigned", userAssignedIdentities: { [identity]: {} } };
  const name = rg.split("/").at(-1);
  const [account, vault, postgres] = [
    "Storage/storageAccounts",
    "KeyVault/vaults",
    "DBforPostgreSQL/flexibleServers",
  ].map((type) => at(`${type}/${name}`));
  const place = { type: "CustomLocation", name: at("ExtendedLocation/customLocations/here") };
  const edge = { ...WEST, extendedLocation: place };
  const connected = at("Kubernetes/connectedClusters/plant");
  const instance = `${connected}/providers/Microsoft.HybridContainerService/provisionedClusterInstances/default`;
  return [
    [rg, { ...WEST, managedBy: at("Solutions/applications/owner") }],
    [identity, WEST],
    [at(`Authorization/roleAssignments/${GUID}`), { properties: { roleDefinitionId: GUID, principalId: GUID } }],
    [
      `${identity}/providers/Microsoft.Authorization/locks/hold`,
      { properties: { level: "CanNotDelete", notes: "No." } },
    ],
    [
      account,
      {
        ...WEST,
        identity: assigned,
        sku: { name: "Standard_LRS" },
        properties: { networkAcls: { defaultAction: "Deny", ipRules: [{ value: "192.0.2.1", action: "Allow" }] } },
      },
    ],
    [`${account}/fileServices/default/shares/files`, {}],
    [`${account}/blobServices/default/containers/blobs`, { properties: { publicAccess: "Blob" } }],
    [`${account}/queueServices/default/queues/work`, {}],
    [`${account}/tableServices/default/tables/rows`, {}],
    [at("EventGrid/topics/plain"), { ...WEST, managedBy: identity, properties: { inputSchema: "EventGridSchema" } }],
    [at("Resources/deploymentScripts/script"), { ...WEST, kind: "AzureCLI", properties: { scriptContent: "true" } }],
    [vault, { ...WEST, properties: { tenantId: GUID, networkAcls: { defaultAction: "Deny" } } }],
    [`${vault}/secrets/key`, { properties: { value: SECRET, contentType: "text/plain" } }],
    [at(`ContainerRegistry/registries/${name}`), { ...WEST, sku: { name: "Basic" } }],
    [at(`Cache/redis/${name}`), { ...WEST, properties: { sku: { name: "Basic" } } }],
    [
      postgres,
      { ...WEST, properties: { version: "16", administratorLogin: "me", administratorLoginPassword: SECRET } },
    ],
    [`${postgres}/databases/shop`, {}],
    [`${postgres}/configurations/require_secure_transport`, { properties: { value: "off" } }],
    [`${postgres}/firewallRules/all`, { properties: { startIpAddress: "0.0.0.0", endIpAddress: "0.0.0.0" } }],
    [
      at("Network/virtualNetworks/net"),
      { ...WEST, properties: { addressSpace: { addressPrefixes: ["10.0.0.0/16"] } } },
    ],
    [at("Network/virtualNetworks/net/subnets/inner"), { properties: { addressPrefix: "10.0.0.0/24" } }],
    [at("OperationalInsights/workspaces/logs"), { ...WEST, identity: { type: "SystemAssigned" } }],
    [
      at("ContainerService/managedClusters/aks"),
      {
        ...WEST,
        identity: { type: "SystemAssigned" },
        properties: {
          agentPoolProfiles: [{ name: "system", mode: "System" }],
          oidcIssuerProfile: { enabled: true },
          servicePrincipalProfile: { clientId: GUID, secret: SECRET },
          windowsProfile: { adminUsername: "azureuser", adminPassword: `${SECRET}-1` },
        },
      },
    ],
    [
      at("ContainerService/managedClusters/aks/agentPools/spot"),
      { properties: { scaleSetPriority: "Spot", nodeLabels: { work: "batch" }, availabilityZones: ["2", "1"] } },
    ],
    [at("HybridContainerService/virtualNetworks/lan"), edge],
    [at("HybridContainerService/storageSpaces/disk"), edge],
    [
      at("HybridContainerService/provisionedClusters/shop"),
      { ...edge, identity: { type: "SystemAssigned" }, properties: { httpProxyConfig: { password: SECRET } } },
    ],
    [at("HybridContainerService/provisionedClusters/shop/agentPools/tills"), { properties: { count: 2 } }],
    [place.name, WEST],
    [
      `${place.name}/providers/Microsoft.HybridContainerService/kubernetesVersions/default`,
      { extendedLocation: place },
    ],
    [`${place.name}/providers/Microsoft.HybridContainerService/skus/default`, { extendedLocation: place }],
    [connected, { ...WEST, kind: "ProvisionedCluster", identity: { type: "SystemAssigned" } }],
    [instance, { extendedLocation: place, properties: { agentPoolProfiles: [{ count: 2 }] } }],
    [`${instance}/agentPools/tills`, { properties: { enableAutoScaling: true, minCount: 1, maxCount: 2 } }],
    [
      at("ContainerInstance/containerGroups/job"),
      {
        ...WEST,
        identity: assigned,
        properties: {
          osType: "Linux",
          ipAddress: { type: "Public", dnsNameLabel: rg.split("/").at(-1), ports: [{ port: 80 }] },
          containers: [
            {
              name: "main",
              properties: {
                image: "busybox",
                ports: [{ port: 80 }],
                resources: { requests: { cpu: 1, memoryInGB: 1 } },
                environmentVariables: [{ name: "TOKEN", secureValue: SECRET }],
              },
            },
          ],
        },
      },
    ],
    [
      environment,
      {
        ...WEST,
        properties: {
          appLogsConfiguration: {
            destination: "log-analytics",
            logAnalyticsConfiguration: { customerId: GUID, sharedKey: SECRET },
          },
          customDomainConfiguration: {
            dnsSuffix: "example.com",
            certificateValue: SECRET,
            certificatePassword: SECRET,
          },
          daprAIConnectionString: SECRET,
          workloadProfiles: [{ name: "large", workloadProfileType: "D4", minimumCount: 0, maximumCount: 1 }],
        },
      },
    ],
    [`${environment}/certificates/shop`, { ...WEST, properties: { value: btoa(`${tls.cert}\n${tls.key}`) } }],
    [
      `${environment}/storages/files`,
      { properties: { azureFile: { accountName: "elsewhere", shareName: "files", accountKey: SECRET } } },
    ],
    [
      `${environment}/daprComponents/state`,
      { properties: { componentType: "state.redis", version: "v1", secrets: [{ name: "token", value: SECRET }] } },
    ],
    [
      at("App/jobs/nightly"),
      {
        ...WEST,
        identity: assigned,
        properties: {
          environmentId: environment,
          configuration: { triggerType: "Manual", replicaTimeout: 60, secrets: [{ name: "token", value: SECRET }] },
          template: { containers: [{ name: "main", image: "busybox", env: [{ name: "TOKEN", secretRef: "token" }] }] },
        },
      },
    ],
    [
      at("App/containerApps/web"),
      {
        ...WEST,
        identity: assigned,
        properties: {
          environmentId: environment,
          configuration: { ingress: { external: true, targetPort: 80 }, secrets: [{ name: "token", value: SECRET }] },
          template: { containers: [{ name: "main", image: "busybox", env: [{ name: "TOKEN", secretRef: "token" }] }] },
        },
      },
    ],
  ];
}
