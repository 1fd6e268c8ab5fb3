import { expect, test } from "vitest";
import { localAzure } from "../support/local-azure.ts";

// The azapi provider is not run. These are the requests of its azapi_resource, as read from
// internal/services/azapi_resource.go and internal/clients/resource_client.go in Azure/terraform-provider-azapi.
const azure = await localAzure({ strict: true });
const send = (method: string, id: string, body?: object) =>
  azure.arm(method, `${id}?api-version=2022-09-01-preview`, body, { accept: "application/json" });

/** Go's poller prefers Azure-AsyncOperation to Location. */
async function untilDone({ status, headers }): Promise<void> {
  const operation = headers["azure-asyncoperation"];
  if (operation) await expect.poll(async () => (await azure.arm("GET", operation)).body.status).toBe("Succeeded");
  else if (status === 202)
    await expect.poll(async () => (await azure.arm("GET", headers.location)).status).not.toBe(202);
}

/** An update is a whole PUT too. The next plan is empty if the read has every configured value, in the same case. */
async function apply(id: string, body: object): Promise<void> {
  const reply = await send("PUT", id, body);
  expect([200, 201, 202]).toContain(reply.status);
  await untilDone(reply);
  expect(await send("GET", id)).toMatchObject({ status: 200, body: { id, ...body } });
}

async function create(id: string, body: object): Promise<void> {
  expect((await send("GET", id)).status).toBe(404);
  await apply(id, body);
}

async function destroy(id: string): Promise<void> {
  const reply = await send("DELETE", id);
  expect([200, 202, 204]).toContain(reply.status);
  await untilDone(reply);
  expect((await send("GET", id)).status).toBe(404);
}

test("azapi_resource's requests create, read back, update and destroy a hybrid pool", async () => {
  const group = await azure.group("edge");
  const cluster = `${group}/providers/Microsoft.HybridContainerService/provisionedClusters/factory`;
  const pool = `${cluster}/agentPools/cameras`;
  const envelope = {
    location: "westeurope",
    tags: { Line: "Packaging" },
    extendedLocation: {
      type: "CustomLocation",
      name: `${group}/providers/Microsoft.ExtendedLocation/customLocations/a`,
    },
  };
  const properties = {
    availabilityZones: ["rack-a"],
    count: 1,
    minCount: 1,
    maxCount: 3,
    maxPods: 30,
    mode: "User",
    nodeLabels: { line: "packaging" },
    nodeTaints: ["dedicated=cameras:NoSchedule"],
    osType: "Linux",
    vmSize: "Standard_A4_v2",
  };

  await create(cluster, { ...envelope, identity: { type: "SystemAssigned" }, properties: {} });
  await create(pool, { ...envelope, properties });
  await apply(pool, { ...envelope, properties: { ...properties, count: 2 } });
  await destroy(pool);
  await destroy(cluster);
});
