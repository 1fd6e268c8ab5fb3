import { beforeAll, describe, test } from "vitest";
import { applyUntilReady } from "../support/crossplane.ts";
import { managed, PRINCIPAL, serveInfrastructure } from "../support/crossplane-infrastructure.ts";
import { envtest } from "../support/envtest.ts";

// The external names and the resolved fields are those of provider-upjet-azure's config/externalname.go and its CRDs.

const rig = envtest({ operator: false, azure: ["--no-limits"], controllers: [] });
const { stack } = rig;
const placed = { resourceGroupNameRef: { name: "shop" }, location: "West Europe" };
const EXTERNAL_NAME = "crossplane.io/external-name";

beforeAll(async () => {
  await serveInfrastructure(rig);
  await stack.apply(managed("ResourceGroup", "shop", { location: "westeurope" }));
});

describe.concurrent("under the operator", () => {
  test("an identity and a role assignment get their ids as external names, by which others import them", async ({
    expect,
  }) => {
    const identity = managed("UserAssignedIdentity", "worker", { ...placed, name: "id-worker" });
    const role = (more = {}) =>
      managed("RoleAssignment", "read", {
        scope: stack.idOf("shop"),
        principalId: PRINCIPAL,
        roleDefinitionName: "Reader",
        ...more,
      });
    for (const object of [identity, role()]) {
      const { id, ...shown } = (await applyUntilReady(stack, expect, object)).status.atProvider;
      await expect.poll(async () => (await stack.get(object)).metadata.annotations[EXTERNAL_NAME]).toBe(id);
      const options = { metadata: { annotations: { [EXTERNAL_NAME]: id } }, managementPolicies: ["Observe"] };
      const observer = managed(object.kind, "observer", {}, options);
      await applyUntilReady(stack, expect, observer);
      expect((await stack.get(observer)).status.atProvider).toMatchObject({ id, principalId: shown.principalId });
    }

    await stack.apply(role({ roleDefinitionName: "Owner" }));
    await expect
      .poll(async () => (await stack.condition(role(), "Synced")).message)
      .toContain("cannot change roleDefinitionId in place");
  });

  test("references are resolved inside v1beta1's lists, which stay lists and stay the manifest's", async ({
    expect,
  }) => {
    const metadata = { labels: { for: "aks" } };
    const cluster = (nodeCount, more = {}) =>
      managed("KubernetesCluster", "aks", {
        ...placed,
        dnsPrefix: "aks",
        identity: [{ type: "UserAssigned", identityIdsSelector: { matchLabels: metadata.labels } }],
        defaultNodePool: [
          { name: "system", vmSize: "Standard_D2s_v5", nodeCount, vnetSubnetIdRef: { name: "nodes" }, ...more },
        ],
      });
    const inAzure = async () =>
      (
        await stack.arm(
          "GET",
          `${stack.idOf("shop")}/providers/Microsoft.ContainerService/managedClusters/aks?api-version=2025-10-01`,
        )
      ).body.properties.agentPoolProfiles[0];
    await applyUntilReady(
      stack,
      expect,
      cluster(1),
      managed("UserAssignedIdentity", "aks", { ...placed, name: "id-aks" }, { metadata }),
      managed("VirtualNetwork", "net", { ...placed, addressSpace: ["10.10.0.0/16"] }),
      managed("Subnet", "nodes", {
        resourceGroupName: "shop",
        virtualNetworkNameRef: { name: "net" },
        addressPrefixes: ["10.10.0.0/22"],
      }),
    );
    expect((await stack.get(cluster(1))).spec.forProvider).toMatchObject({
      identity: [{ identityIds: [expect.stringMatching(/id-aks$/)], identityIdsRefs: [{ name: "aks" }] }],
      defaultNodePool: [{ vnetSubnetId: (await inAzure()).vnetSubnetID }],
      skuTier: "Free",
    });
    expect(await stack.writes("managedClusters/aks")).toEqual(["PUT"]);

    await stack.apply(cluster(2, { temporaryNameForRotation: "spare" }));
    await expect.poll(async () => (await inAzure()).count).toBe(2);
    const synced = () => stack.condition(cluster(2), "Synced");
    await expect.poll(synced).toMatchObject({ status: "True", message: expect.stringContaining("does not act on") });
    expect(await stack.writes("managedClusters/aks")).toEqual(["PUT", "PUT"]);

    // The API server cannot check a block that may be a list.
    await stack.apply(cluster(2, { vmSise: "large" }));
    await expect
      .poll(synced)
      .toMatchObject({ status: "False", message: expect.stringContaining("vmSise is not a field") });
  });
});
