import { describe, expect, test } from "vitest";
import { allKinds } from "../../src/apis/families.ts";
import { SentFields } from "../../src/arm/fields.ts";
import { mergePatch } from "../../src/arm/json.ts";
import { threeWayMerge } from "../../src/arm/merge.ts";
import { resolve, resolveJson } from "../../src/kind/lookup.ts";
import { check } from "../../src/manifests/check.ts";
import { ACR_PULL, infrastructure, managed, PRINCIPAL } from "../support/crossplane-infrastructure.ts";
import { directTo } from "../support/direct.ts";
import { localAzure } from "../support/local-azure.ts";
import { recordings } from "../support/recordings.ts";

// The fields are those of provider-upjet-azure's CRDs. test/long/crossplane-terraform.test.ts compares the bodies.

const azure = await localAzure();
const { arm } = azure;
const direct = directTo(azure);

const kindOf = (group, name) =>
  allKinds.find(({ definition }) => definition.group === group && definition.kind === name);
const kindFor = ({ apiVersion, kind }) => kindOf(apiVersion.split("/")[0], kind);
const findingsOf = async (...objects) => {
  const bytes = Buffer.from(objects.map((object) => JSON.stringify(object)).join("\n"));
  return (await check([{ file: "objects.yaml", bytes }])).findings.map(
    ({ severity, message }) => `${severity}: ${message}`,
  );
};

/** Gives a test a group of its own. */
function scene(name) {
  const id = `/subscriptions/s/resourceGroups/${name}`;
  const at = (path) => `${id}/providers/Microsoft.${path}`;
  return {
    id,
    at,
    group: managed("ResourceGroup", name, { location: "westeurope" }),
    placed: { resourceGroupNameRef: { name }, location: "West Europe" },
    read: async (path) => (await arm("GET", at(path))).body,
  };
}

async function deployAndSettle(objects) {
  await direct.deploy(objects);
  const unsettled = Object.values(await direct.plan(objects)).filter(({ action }) => action !== "none");
  expect(unsettled).toEqual([]);
}

const SYSTEM = { name: "system", vmSize: "Standard_D2s_v5", nodeCount: 1 };
const cluster = (placed, more = {}, options = {}) =>
  managed(
    "KubernetesCluster",
    "aks",
    { ...placed, dnsPrefix: "aks", identity: { type: "SystemAssigned" }, defaultNodePool: SYSTEM, ...more },
    options,
  );

describe.concurrent("against the local Azure", () => {
  test("every parameter is read back as it was given, an import is valid, and all is destroyed", async () => {
    const { id, group } = scene("everything");
    const objects = infrastructure(id).map((row) => managed(...row));
    await deployAndSettle([group, ...objects]);

    const { steps } = await direct.deploy([group, ...objects]);
    for (const { kind, object, id } of steps.filter(({ object }) => object.kind !== "ResourceGroup")) {
      const { body: actual } = await arm("GET", `${id}?api-version=${kind.apiVersion}`);
      // A resource's own reply does not show its children, and Azure chooses a delegation's actions.
      const { georeplications, maintenanceWindow, maintenanceWindowAutoUpgrade, maintenanceWindowNodeOs, ...given } =
        object.spec.forProvider;
      const expected = { ...given, ...(given.location && { location: "westeurope" }) };
      expect(kind.status(actual, object).atProvider).toMatchObject(expected);

      const { resourceGroupName, virtualNetworkName, userAssignedIdentityId, kubernetesClusterId, scope, name } = given;
      const place = { resourceGroupName, virtualNetworkName, userAssignedIdentityId, kubernetesClusterId, scope, name };
      const bare = JSON.parse(JSON.stringify({ ...object, spec: { forProvider: place } }));
      const spec = mergePatch(bare.spec, kind.lateInitialise(bare, actual) ?? {});
      const imported = managed(object.kind, object.metadata.name, {
        roleDefinitionId: given.roleDefinitionId,
        ...spec.forProvider,
      });
      expect(await findingsOf(imported)).toEqual([]);
    }

    expect(await direct.destroy([group, ...objects])).toEqual({});
    expect((await arm("GET", id)).status).toBe(404);
  });

  test("a network's update keeps its subnets, and a subnet's keeps what others have attached", async () => {
    const { at, group, placed, read } = scene("network");
    const network = (more) => managed("VirtualNetwork", "net", { ...placed, addressSpace: ["10.0.0.0/16"], ...more });
    const where = { resourceGroupName: "network", virtualNetworkNameRef: { name: "net" } };
    const subnet = (more) => managed("Subnet", "apps", { ...where, addressPrefixes: ["10.0.0.0/23"], ...more });
    const delegation = [{ name: "apps", serviceDelegation: [{ name: "Microsoft.App/environments" }] }];
    const environment = {
      apiVersion: "containerapp.azure.upbound.io/v1beta1",
      kind: "Environment",
      metadata: { name: "stage" },
      spec: {
        forProvider: {
          ...placed,
          infrastructureSubnetIdRef: { name: "apps" },
          workloadProfile: [{ name: "Consumption", workloadProfileType: "Consumption" }],
        },
      },
    };
    await deployAndSettle([
      group,
      network({ encryption: [{ enforcement: "AllowUnencrypted" }] }),
      subnet({ delegation, serviceEndpoints: ["Microsoft.Sql"] }),
      environment,
    ]);
    const path = "Network/virtualNetworks/net/subnets/apps";
    expect((await read("App/managedEnvironments/stage")).properties.vnetConfiguration.infrastructureSubnetId).toBe(
      at(path),
    );

    const routeTable = { id: (await azure.put(at("Network/routeTables/routes"), { location: "westeurope" })).id };
    await azure.put(at(path), mergePatch(await read(path), { properties: { routeTable } }));
    await deployAndSettle([group, network({ tags: { a: "b" } }), subnet({ delegation }), environment]);
    const { tags, properties } = await read("Network/virtualNetworks/net");
    expect([tags, properties.encryption]).toEqual([{ a: "b" }, { enabled: false }]);
    expect(properties.subnets).toMatchObject([{ name: "apps", properties: { routeTable } }]);
    expect(properties.subnets[0].properties.serviceEndpoints ?? []).toEqual([]);
  });

  test("a registry's replicas are made, changed and deleted, except one of someone else's", async () => {
    const { at, group, placed, read } = scene("replicas");
    const files = (...georeplications) => [
      group,
      managed("Registry", "images", { ...placed, sku: "Premium", georeplications }),
    ];
    const path = "ContainerRegistry/registries/images/replications";
    const replicas = async () =>
      Object.fromEntries(
        (await read(path)).value.map(({ name, properties }) => [name, properties.regionEndpointEnabled]),
      );
    await deployAndSettle(files({ location: "East US" }, { location: "northeurope" }));
    expect(await replicas()).toEqual({ eastus: false, northeurope: false });

    await azure.put(at(`${path}/japaneast`), { location: "japaneast", properties: { regionEndpointEnabled: true } });
    const edited = files({ location: "East US", regionalEndpointEnabled: true });
    const { images } = await direct.plan(edited);
    expect([images.action, ...images.changes.map(({ path }) => path)]).toEqual([
      "update",
      "replications/northeurope",
      "georeplications[eastus]",
    ]);
    await deployAndSettle(edited);
    expect(await replicas()).toEqual({ eastus: true, japaneast: true });

    await azure.put(at(`${path}/northeurope`), {
      location: "northeurope",
      properties: { regionEndpointEnabled: true },
    });
    await deployAndSettle(files());
    expect(await replicas()).toEqual({ japaneast: true, northeurope: true });
  });

  test("a registry takes every identity that its Selector finds, and the client id of the one that reads its key", async () => {
    const { at, group, placed, read } = scene("identities");
    const metadata = { labels: { for: "images" } };
    const identities = ["one", "two"].map((name) =>
      managed("UserAssignedIdentity", name, { ...placed, name: `id-${name}` }, { metadata }),
    );
    const registry = managed("Registry", "sealed", {
      ...placed,
      sku: "Premium",
      identity: [{ type: "UserAssigned", identityIdsSelector: { matchLabels: metadata.labels } }],
      encryption: [{ keyVaultKeyId: "https://keys.vault.invalid/keys/images", identityClientIdRef: { name: "two" } }],
    });
    await deployAndSettle([registry, ...identities, group]);
    const { identity, properties } = await read("ContainerRegistry/registries/sealed");
    const paths = ["one", "two"].map((name) => `ManagedIdentity/userAssignedIdentities/id-${name}`);
    expect(Object.keys(identity.userAssignedIdentities)).toEqual(paths.map(at));
    expect(properties.encryption.keyVaultProperties.identity).toBe((await read(paths[1])).properties.clientId);
  });

  test("a role is found by its name, an assignment's own name stays the same, and its principal cannot change in place", async () => {
    const { id, group, read } = scene("roles");
    const assignment = (more) =>
      managed("RoleAssignment", "pull", { scope: id, principalId: PRINCIPAL, roleDefinitionName: "AcrPull", ...more });
    await deployAndSettle([group, assignment()]);
    await deployAndSettle([group, assignment({ description: "Pulls." })]);
    const { value } = await read("Authorization/roleAssignments");
    const roleDefinitionId = `/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/${ACR_PULL}`;
    expect(value).toMatchObject([{ properties: { roleDefinitionId, principalId: PRINCIPAL, description: "Pulls." } }]);

    await deployAndSettle([group, assignment({ description: "Pulls.", roleDefinitionId })]);
    const other = assignment({ roleDefinitionName: "Owner", roleDefinitionId });
    await expect(direct.plan([group, other])).rejects.toThrow("name different roles");

    const [{ name }] = value;
    const byId = {
      name,
      description: "Pulls.",
      roleDefinitionName: undefined,
      roleDefinitionId: roleDefinitionId.replace("/subscriptions/s", ""),
    };
    expect(await direct.plan([group, assignment(byId)])).toMatchObject({ pull: { action: "none" } });
    // A second assignment would leave the first one in force.
    for (const edit of [{ principalId: ACR_PULL }, { roleDefinitionName: "Reader" }])
      expect(await direct.plan([group, assignment(edit)])).toMatchObject({ pull: { action: "replace" } });
    await expect(direct.plan([group, assignment({ roleDefinitionName: "Nobody" })])).rejects.toThrow(
      'no role named "Nobody"',
    );
  });

  test("a cluster's settings are turned off when they are taken out, and its other pools stay", async () => {
    const { group, placed, read } = scene("aks");
    const pool = managed("KubernetesClusterNodePool", "user", {
      kubernetesClusterIdRef: { name: "aks" },
      vmSize: "Standard_D2s_v5",
      autoScalingEnabled: true,
      minCount: 1,
      maxCount: 5,
    });
    const more = {
      skuTier: "Standard",
      automaticUpgradeChannel: "patch",
      azurePolicyEnabled: true,
      keyVaultSecretsProvider: { secretRotationEnabled: true },
      workloadAutoscalerProfile: { kedaEnabled: true },
      apiServerAccessProfile: { authorizedIpRanges: ["203.0.113.0/24"] },
      defaultNodePool: {
        ...SYSTEM,
        onlyCriticalAddonsEnabled: true,
        autoScalingEnabled: true,
        minCount: 1,
        maxCount: 2,
      },
      maintenanceWindowNodeOs: {
        frequency: "Weekly",
        interval: 1,
        dayOfWeek: "Sunday",
        duration: 4,
        startTime: "01:00",
      },
    };
    const path = "ContainerService/managedClusters/aks";
    await deployAndSettle([group, cluster(placed, more), pool]);
    expect((await read(`${path}/maintenanceConfigurations`)).value).toMatchObject([
      {
        name: "aksManagedNodeOSUpgradeSchedule",
        properties: { maintenanceWindow: { schedule: { weekly: { intervalWeeks: 1, dayOfWeek: "Sunday" } } } },
      },
    ]);

    // The autoscaler's count is no drift.
    const scaled = await read(`${path}/agentPools/user`);
    await azure.put(scaled.id, mergePatch(scaled, { properties: { count: 4 } }));
    await deployAndSettle([group, cluster(placed), pool]);
    const { sku, properties } = await read(path);
    expect(sku.tier).toBe("Free");
    expect(properties).toMatchObject({
      autoUpgradeProfile: { upgradeChannel: "none" },
      addonProfiles: { azurepolicy: { enabled: false }, azureKeyvaultSecretsProvider: { enabled: false } },
      workloadAutoScalerProfile: { keda: { enabled: false } },
      agentPoolProfiles: [
        { name: "system", enableAutoScaling: false },
        { name: "user", count: 4 },
      ],
    });
    expect([
      properties.apiServerAccessProfile?.authorizedIPRanges ?? [],
      properties.agentPoolProfiles[0].nodeTaints ?? [],
    ]).toEqual([[], []]);
    expect((await read(`${path}/maintenanceConfigurations`)).value).toEqual([]);
    expect(await direct.plan([group, cluster(placed, { dnsPrefix: "other" })])).toMatchObject({
      aks: { action: "replace" },
    });
  });

  test("a cluster's service principal has its secret from a Secret, which no plan shows", async () => {
    const { group, placed } = scene("principal");
    const secret = (key) => ({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "keys", namespace: "default" },
      stringData: { key },
    });
    const servicePrincipal = {
      clientId: PRINCIPAL,
      clientSecretSecretRef: { namespace: "default", name: "keys", key: "key" },
    };
    const files = (key) => [secret(key), group, cluster(placed, { identity: undefined, servicePrincipal })];
    const { steps } = await direct.deploy(files("open-sesame"));
    expect(steps.at(-1).request.properties.servicePrincipalProfile).toEqual({
      clientId: PRINCIPAL,
      secret: "open-sesame",
    });
    const plan = await direct.plan(files("another-word"));
    expect(plan.aks.action).toBe("update");
    expect(JSON.stringify(plan)).not.toMatch(/open-sesame|another-word/);
  });
});

let replies;

// These are the replies that real Azure gave ASO. Upstream's provider late-initialises a spec from such a reply too.
test.for([
  ["Registry", /registries\/\w+$/i],
  ["UserAssignedIdentity", /userAssignedIdentities\/[^/]+$/i],
  ["FederatedIdentityCredential", /federatedIdentityCredentials\/[^/]+$/i],
  ["VirtualNetwork", /Network\/virtualNetworks\/[^/]+$/i],
  ["Subnet", /\/subnets\/[^/]+$/i],
  ["KubernetesCluster", /managedClusters\/[^/]+$/i],
  ["KubernetesClusterNodePool", /managedClusters\/[^/]+\/agentPools\/[^/]+$/i],
])(
  "a recorded %s fits the status, and is no drift from the spec that is copied from it",
  async ([name, pattern], context) => {
    const bare = managed(name, "recorded", {});
    const kind = kindFor(bare);
    replies ??= recordings(context).flatMap(({ exchanges }) =>
      exchanges.filter(({ method }) => method === "GET").map(({ body }) => body),
    );
    const matching = replies.filter((reply) => pattern.test(reply?.id ?? ""));
    const last = [...new Map(matching.map((reply) => [reply.id, reply])).values()];
    expect(last).not.toEqual([]);
    for (const actual of last) {
      expect(
        kind.definition.status.shape.atProvider.safeParse(kind.status(actual, bare).atProvider).error,
      ).toBeUndefined();
      const object = { ...bare, spec: JSON.parse(JSON.stringify(kind.lateInitialise(bare, actual))) };
      const wanted = await resolveJson(kind.body(object, { id: actual.id, actual }), undefined);
      expect(threeWayMerge(kind.type, { wanted, actual, sent: new SentFields() }).changes).toEqual([]);
    }
  },
);

// The keys are those of upstream's config/cluster/containerservice/config.go and its connection details mapping.
test.for([
  ["local accounts", {}, []],
  ["Entra and local accounts", { aadProfile: { managed: true } }, ["attribute.kube_admin_config_raw"]],
  ["Entra alone", { aadProfile: { managed: true }, disableLocalAccounts: true }, []],
])("the connection secret of a cluster with %s has its kubeconfig", async ([, properties, adminKeys]) => {
  const kubeconfig = (name) =>
    JSON.stringify({
      clusters: [{ cluster: { server: "https://aks.invalid", "certificate-authority-data": btoa("authority") } }],
      users: [
        {
          name,
          user: { "client-certificate-data": btoa("certificate"), "client-key-data": btoa("key"), token: "token" },
        },
      ],
    });
  const azure = async ({ path }) => ({ kubeconfigs: [{ value: btoa(kubeconfig(path.split("/").at(-1))) }] });
  const object = cluster({}, {}, { writeConnectionSecretToRef: { namespace: "default", name: "aks" } });
  const [{ data }] = await resolve(kindFor(object).outputs(object, { id: "/aks", actual: { properties } }, {}), {
    azure,
  });
  expect(data).toMatchObject({
    kubeconfig: kubeconfig("listClusterUserCredential"),
    "kubeconfig.clustercacertificate": "authority",
    "kubeconfig.clientcertificate": "certificate",
    "kubeconfig.clientkey": "key",
    "attribute.kube_config_raw": kubeconfig("listClusterUserCredential"),
    "attribute.kube_config.0.client_key": btoa("key"),
    "attribute.kube_config.0.password": "token",
  });
  expect(Object.keys(data).filter((key) => data[key] === kubeconfig("listClusterAdminCredential"))).toEqual(adminKeys);
});

describe("check", () => {
  const { id, group, placed } = scene("checked");
  const role = { scope: id, principalId: PRINCIPAL };
  const named = (name) => ({ metadata: { annotations: { "crossplane.io/external-name": name } } });
  test.for([
    ["defaultNodePool is a required parameter", cluster(placed, { defaultNodePool: undefined })],
    ["defaultNodePool[0].vmSise is not a field", cluster(placed, { defaultNodePool: [{ name: "a", vmSise: "b" }] })],
    ["nodeCount must be a number", cluster(placed, { defaultNodePool: [{ ...SYSTEM, nodeCount: "1" }] })],
    ["must be a block, or a list of one", cluster(placed, { defaultNodePool: [SYSTEM, SYSTEM] })],
    ["frequency must be one of", cluster(placed, { maintenanceWindowNodeOs: { frequency: "Hourly" } })],
    [
      "Set both",
      cluster(placed, {
        defaultNodePool: { ...SYSTEM, linuxOsConfig: { sysctlConfig: { netIpv4IpLocalPortRangeMin: 2000 } } },
      }),
    ],
    ["kubernetesClusterId must be the ARM id", managed("KubernetesClusterNodePool", "a", { kubernetesClusterId: id })],
    ["5 to 50 letters and digits", managed("Registry", "my-images", { ...placed, sku: "Basic" })],
    [
      "georeplications needs a location",
      managed("Registry", "images", { ...placed, sku: "Premium", georeplications: [{ location: "../x" }] }),
    ],
    ["virtualNetworkName is missing", managed("Subnet", "a", { resourceGroupName: "a" })],
    [
      "cannot be a name in Azure",
      managed("Subnet", "a", { resourceGroupName: "a", virtualNetworkName: "a/subnets/b" }),
    ],
    ["needs roleDefinitionName or roleDefinitionId", managed("RoleAssignment", "a", role)],
    [
      "must be the ARM id of a Microsoft.ManagedIdentity",
      managed("UserAssignedIdentity", "a", { ...placed, name: "abc" }, named("abc")),
    ],
  ])("refuses a manifest with: %s", async ([message, object]) => {
    expect(await findingsOf(group, object)).toEqual([expect.stringContaining(message)]);
  });

  test("reports a parameter that has no effect", async () => {
    expect(
      await findingsOf(group, cluster(placed, { defaultNodePool: [{ ...SYSTEM, temporaryNameForRotation: "spare" }] })),
    ).toEqual(["warning: Slipway does not act on spec.forProvider.defaultNodePool.temporaryNameForRotation."]);
  });
});
