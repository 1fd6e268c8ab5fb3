import { expect, test } from "vitest";
import { localAzure, outcome } from "../support/local-azure.ts";
import { readReference } from "../support/reference.ts";

const { arm, put, group, report, operation } = await localAzure();
const RG = await group("edge");
const HYBRID = `${RG}/providers/Microsoft.HybridContainerService`;
const CLUSTER = `${HYBRID}/provisionedClusters/shop`;
const place = (name) => ({
  type: "CustomLocation",
  name: `${RG}/providers/Microsoft.ExtendedLocation/customLocations/${name}`,
});
await arm("PUT", CLUSTER, { location: "westus", extendedLocation: place("here") });

test("the published examples get replies of the published shape", async (context) => {
  const example = (name) => JSON.parse(readReference(context, `arm/hybrid-examples/${name}.json`));
  const published = (name, status) => example(name).responses[status].body;
  const pool = published("GetAgentPool", 200).id;
  const cluster = published("GetProvisionedCluster", 200).id;
  await arm("PUT", cluster.split("/providers/")[0], { location: "westus" });
  const answers = async (reply, name, status) => {
    expect(reply).toMatchObject({ status, body: published(name, status) });
    if (reply.headers["azure-asyncoperation"])
      await expect.poll(async () => (await operation(reply)).status).toBe("Succeeded");
  };

  const request = example("PutProvisionedCluster").parameters.provisionedClusters;
  expect(await arm("PUT", cluster, request)).toMatchObject({ status: 201, body: request });
  await answers(await arm("GET", cluster), "GetProvisionedCluster", 200);
  await arm("DELETE", `${cluster}/agentPools/default-nodepool-1`);
  await answers(await arm("PUT", pool, example("PutAgentPool").parameters.agentPool), "PutAgentPool", 201);
  await answers(await arm("PUT", pool, example("PutAgentPool").parameters.agentPool), "PutAgentPool", 200);
  await answers(await arm("GET", pool), "GetAgentPool", 200);
  await answers(await arm("GET", `${cluster}/agentPools`), "ListAgentPoolByProvisionedCluster", 200);
  await answers(await arm("PATCH", pool, example("UpdateAgentPool").parameters.agentPool), "UpdateAgentPool", 202);
  for (const id of [pool, cluster]) {
    expect(await arm("DELETE", id)).toMatchObject({ status: 200, body: undefined });
    expect((await arm("DELETE", id)).status).toBe(204);
  }
});

test("an empty pool takes the defaults and its cluster's place, and claims no nodes", async () => {
  expect(await put(`${CLUSTER}/agentPools/plain`, {})).toMatchObject({
    location: "westus",
    extendedLocation: place("here"),
    properties: { count: 1, mode: "User", osType: "Linux", status: { replicas: 0, readyReplicas: 0 } },
  });
});

test("a status that is sent is reported, and not believed", async () => {
  const id = `${CLUSTER}/agentPools/boastful`;
  expect((await put(id, { properties: { status: { readyReplicas: 9 } } })).properties.status.readyReplicas).toBe(0);
  expect((await report(id)).warnings).toContainEqual(expect.stringMatching(/^status.readyReplicas is not acted on/));
});

test.each([
  ["pool", { properties: { count: 0 } }, "count: It is 0, and must be from 1 to 100"],
  ["pool", { properties: { count: 101 } }, "count: It is 101, and must be from 1 to 100"],
  ["ab", {}, "has 2 characters, and needs 3 to 64"],
  ["a".repeat(65), {}, "needs 3 to 64"],
  ["pool", { properties: { mode: "Nope" } }, "properties.mode"],
  ["pool", { properties: { minCount: 3, maxCount: 2 } }, "maxCount"],
  ["pool", { properties: { minCount: 1 } }, "needs a maxCount"],
  ["pool", { properties: { count: 5, maxCount: 2 } }, "from 1 to 2"],
  ["pool", { properties: { nodeLabels: { "a b": "c" } } }, "not a label's key"],
  ["pool", { properties: { availabilityZones: ["rack 1"] } }, "name of a zone"],
  [
    "pool",
    { properties: { cloudProviderProfile: { infraStorageProfile: { storageSpaceIds: [RG] } } } },
    "storageSpaces",
  ],
  ["pool", { extendedLocation: { type: "EdgeZone", name: "x" } }, "CustomLocation"],
  ["pool", { extendedLocation: place("elsewhere") }, "must be its cluster's"],
  ["pool", { location: "eastus" }, "must be its cluster's"],
])("a bad pool is refused in plain words: %#", async (name, body, words) => {
  const reply = await arm("PUT", `${CLUSTER}/agentPools/${name}`, body);
  expect([reply.status, reply.body.error.message]).toEqual([400, expect.stringContaining(words)]);
});

test("a pool needs its cluster, a listed one a usable name, and there is no credential route", async () => {
  expect(outcome(await arm("PUT", `${CLUSTER}-absent/agentPools/pool`, {}))).toBe("404 ParentResourceNotFound");
  const slashed = { location: "westus", properties: { agentPoolProfiles: [{ name: "a/b/c" }] } };
  expect(outcome(await arm("PUT", `${CLUSTER}2`, slashed))).toBe("400 InvalidParameter");
  expect(outcome(await arm("POST", `${CLUSTER}/listClusterAdminCredential`))).toBe("404 NotFound");
});

test("a network that a pool names is reported while it is missing, and kept while it is used", async () => {
  const [network, pool] = [`${HYBRID}/virtualNetworks/lan`, `${CLUSTER}/agentPools/wired`];
  await put(pool, { properties: { cloudProviderProfile: { infraNetworkProfile: { vnetSubnetIds: [network] } } } });
  expect((await report(pool)).warnings.join()).toContain("lan does not exist");
  await put(network, { location: "westus" });
  expect((await report(pool)).warnings.join()).not.toContain("lan");
  expect(outcome(await arm("DELETE", network))).toBe("400 ResourceInUse");
  await arm("DELETE", pool);
  expect(outcome(await arm("DELETE", network))).toBe("200");
});
