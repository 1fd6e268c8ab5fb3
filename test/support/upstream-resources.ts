import { app, environment, group, workspace } from "./crossplane.ts";
import { armGroup, BUSYBOX, container, containerGroup, nameArguments, resourceGroup, secret } from "./manifests.ts";

/** These functions list manifests, each with its resource's id and the body that upstream's operator sends for it. */

const location = "westeurope";

export function asoResources(azure, name) {
  const groupId = azure.idOf(name);
  const owner = { name };
  const owned = (apiVersion, kind, suffix, spec) => ({
    apiVersion,
    kind,
    metadata: { name: `${name}-${suffix}` },
    spec: { owner, ...spec },
  });
  const addressSpace = { addressPrefixes: ["10.0.0.0/16"] };
  const networkId = `${groupId}/providers/Microsoft.Network/virtualNetworks/${name}-net`;
  const web = (secureValue) => [
    container("web", { ports: [{ port: 80 }], environmentVariables: [{ name: "KEY", secureValue }] }),
  ];
  const settings = { restartPolicy: "Always", ipAddress: { type: "Public", ports: [{ port: 80, protocol: "TCP" }] } };
  const operatorSpec = { configMapExpressions: [{ name, key: "id", value: "self.status.id" }] };
  return [
    { manifest: secret(name, { key: "a-secret-value" }) },
    {
      manifest: resourceGroup(name, {}, { tags: { a: "b" } }),
      id: groupId,
      body: { name, location, tags: { a: "b" } },
    },
    {
      manifest: owned("network.azure.com/v1api20201101", "VirtualNetwork", "net", { location, addressSpace }),
      id: networkId,
      version: "2020-11-01",
      body: { name: `${name}-net`, location, properties: { addressSpace } },
    },
    {
      manifest: owned("network.azure.com/v1api20201101", "VirtualNetworksSubnet", "subnet", {
        owner: { name: `${name}-net` },
        addressPrefix: "10.0.0.0/24",
      }),
      id: `${networkId}/subnets/${name}-subnet`,
      version: "2020-11-01",
      body: { name: `${name}-subnet`, properties: { addressPrefix: "10.0.0.0/24" } },
    },
    {
      manifest: containerGroup(`${name}-web`, name, {
        ...settings,
        containers: web({ name, key: "key" }),
        operatorSpec,
      }),
      id: azure.idOf(name, `${name}-web`),
      version: "2021-10-01",
      body: armGroup(web("a-secret-value"), settings, { name: `${name}-web` }),
    },
  ];
}

/** Terraform's provider, which is inside Crossplane's, spells out every empty list and default. */
export function crossplaneResources(azure, name) {
  const groupId = azure.idOf(name);
  const inGroup = { resourceGroupNameRef: { name } };
  const environmentId = `${groupId}/providers/Microsoft.App/managedEnvironments/${name}-env`;
  const blank = { identity: { type: "None", userAssignedIdentities: null }, tags: {} };
  const off = { enabled: false };
  const resources = { cpu: 0.25, ephemeralStorage: "", memory: "0.5Gi" };
  const appMore = {
    metadata: { annotations: { "crossplane.io/external-name": `${name}-named` } },
    writeConnectionSecretToRef: { namespace: "default", name: `${name}-connection` },
  };
  return [
    { manifest: group(name), id: groupId, body: { location, tags: {} } },
    {
      manifest: workspace(`${name}-logs`, { ...inGroup, sku: "PerGB2018", retentionInDays: 30 }),
      id: `${groupId}/providers/Microsoft.OperationalInsights/workspaces/${name}-logs`,
      body: {
        location,
        tags: {},
        properties: {
          features: { disableLocalAuth: false, enableLogAccessUsingOnlyResourcePermissions: true },
          publicNetworkAccessForIngestion: "Enabled",
          publicNetworkAccessForQuery: "Enabled",
          retentionInDays: 30,
          sku: { name: "PerGB2018" },
          workspaceCapping: { dailyQuotaGb: -1 },
        },
      },
    },
    {
      manifest: environment(`${name}-env`, inGroup),
      id: environmentId,
      body: {
        ...blank,
        location: "West Europe",
        properties: {
          appLogsConfiguration: { destination: "" },
          peerAuthentication: { mtls: off },
          peerTrafficConfiguration: { encryption: off },
          vnetConfiguration: {},
          zoneRedundant: false,
        },
      },
    },
    {
      manifest: app(`${name}-app`, { ...inGroup, containerAppEnvironmentIdRef: { name: `${name}-env` } }, appMore),
      id: `${groupId}/providers/Microsoft.App/containerApps/${name}-named`,
      body: {
        ...blank,
        location,
        properties: {
          configuration: { activeRevisionsMode: "Single", maxInactiveRevisions: 0 },
          managedEnvironmentId: environmentId,
          template: {
            containers: [{ name: "web", image: BUSYBOX, env: [], probes: [], volumeMounts: [], resources }],
            initContainers: [],
            volumes: [],
            scale: { cooldownPeriod: 300, maxReplicas: 10, pollingInterval: 30 },
          },
          workloadProfileName: "",
        },
      },
    },
  ];
}

export const THEN = "2025-01-01T00:00:00Z";

export function setStatus(stack, object, status) {
  return mergeInto(stack, object, { status }, "--subresource=status");
}

function mergeInto(stack, object, patch, ...flags) {
  return stack.kubectl("patch", ...nameArguments(object), "--type=merge", "-p", JSON.stringify(patch), ...flags);
}

/** Changes a stored object as Crossplane's provider leaves it. Its conditions name no generation. */
export async function leftByCrossplane(stack, { manifest, id }) {
  const annotations = {
    "crossplane.io/external-name": id.split("/").at(-1),
    "crossplane.io/external-create-pending": THEN,
    "crossplane.io/external-create-succeeded": THEN,
  };
  const finalizers = ["finalizer.managedresource.crossplane.io"];
  await mergeInto(stack, manifest, { metadata: { annotations, finalizers } });
  const reasons = { Ready: "Available", Synced: "ReconcileSuccess", LastAsyncOperation: "Success" };
  const conditions = Object.entries(reasons).map(([type, reason]) => ({
    type,
    reason,
    status: "True",
    lastTransitionTime: THEN,
  }));
  await setStatus(stack, manifest, { atProvider: { id }, conditions });
}
