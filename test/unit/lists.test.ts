import { afterEach, describe, expect, test, vi } from "vitest";
import { everyType } from "../support/every-type.ts";
import { localAzure, outcome } from "../support/local-azure.ts";
import { template } from "../support/templates.ts";

const { arm, put, group, tls, operation } = await localAzure();
const WEST = { location: "westeurope" };
const list = async (path) => (await arm("GET", path)).body.value;
const RG = "/subscriptions/s/resourceGroups/every";
const MADE = everyType(RG, tls);
for (const [id, body] of MADE) await put(id, body);

test("a group's resources are its top-level ones, without their properties", async () => {
  const deployment = { properties: { mode: "Incremental", template: template() } };
  await put(`${RG}/providers/Microsoft.Resources/deployments/empty`, deployment);
  await put(`${RG}/providers/Microsoft.Authorization/locks/hold`, { properties: { level: "CanNotDelete" } });
  await put(`${RG}/providers/Microsoft.Authorization/policyAssignments/audit`, WEST);
  const members = await list(`${RG}/resources`);
  expect(members.map(({ name }) => name).sort()).toEqual(
    "aks disk every every every every every here job lan logs mine net nightly plain plant script shop stage web".split(
      " ",
    ),
  );
  expect(members.find(({ name }) => name === "plain")).toEqual({
    ...WEST,
    id: `${RG}/providers/Microsoft.EventGrid/topics/plain`,
    name: "plain",
    type: "Microsoft.EventGrid/topics",
    managedBy: `${RG}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/mine`,
    tags: { team: "blue" },
    systemData: expect.any(Object),
  });
  const expanded = await list(`${RG}/resources?api-version=2021-04-01&$expand=createdTime,provisioningState`);
  expect(expanded[0].provisioningState).toBe("Succeeded");
});

test.for(MADE.map(([id]) => id))("%s is in the list at its parent", async (id) => {
  expect((await list(id.slice(0, id.lastIndexOf("/")))).map((member) => member.id)).toContain(id);
});

describe("a list that lags", () => {
  const lag = async (rule) => {
    vi.useFakeTimers({ toFake: ["Date"] });
    return (await arm("POST", "/slipway/faults", { fault: "list-lag", lagMs: 60_000, ...rule })).body;
  };
  const pass = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
  const tagsIn = async (path) => Object.fromEntries((await list(path)).map(({ name, tags }) => [name, tags?.v]));
  afterEach(async () => {
    vi.useRealTimers();
    await arm("DELETE", "/slipway/faults");
  });

  test("shows each change only after that time, while a GET tells the truth", async () => {
    const rg = await group("late");
    const identities = `${rg}/providers/Microsoft.ManagedIdentity/userAssignedIdentities`;
    const write = (name, v) => arm("PUT", `${identities}/${name}`, { ...WEST, tags: { v } });
    for (const name of ["changed", "deleted", "still"]) await write(name, "1");
    await lag();
    await write("changed", "2");
    await write("new", "1");
    await arm("DELETE", `${identities}/deleted`);
    pass(30);
    await write("changed", "3");

    for (const path of [identities, `${rg}/resources`])
      expect(await tagsIn(path)).toEqual({ changed: "1", deleted: "1", still: "1" });
    expect((await arm("GET", `${identities}/changed`)).body.tags.v).toBe("3");
    expect(outcome(await arm("GET", `${identities}/deleted`))).toBe("404 ResourceNotFound");
    pass(31);
    expect(await tagsIn(identities)).toEqual({ changed: "2", new: "1", still: "1" });
    pass(30);
    expect(await tagsIn(identities)).toEqual({ changed: "3", new: "1", still: "1" });
    expect((await arm("GET", "/slipway/faults")).body).toMatchObject([{ matches: 4, hits: 4 }]);
  });

  test("is only one that the rule's path matches, and ends with the rule", async () => {
    await lag({ path: "*/resourceGroups" });
    const rg = await group("unlisted");
    await put(`${rg}/providers/Microsoft.KeyVault/vaults/seen`, WEST);
    expect(await tagsIn("/subscriptions/s/resourceGroups")).not.toHaveProperty("unlisted");
    expect(await tagsIn(`${rg}/resources`)).toHaveProperty("seen");
    await arm("DELETE", "/slipway/faults");
    expect(await tagsIn("/subscriptions/s/resourceGroups")).toHaveProperty("unlisted");
  });

  test("still shows a deleted cluster with its pools", async () => {
    const clusters = `${await group("gone")}/providers/Microsoft.ContainerService/managedClusters`;
    await put(`${clusters}/aks`, { ...WEST, properties: { agentPoolProfiles: [{ name: "one", mode: "System" }] } });
    await lag();
    await put(`${clusters}/aks/agentPools/two`, {});
    expect(await list(`${clusters}/aks/agentPools`)).toMatchObject([{ name: "one" }]);
    await arm("DELETE", `${clusters}/aks`);
    await expect.poll(async () => (await arm("GET", `${clusters}/aks`)).status).toBe(404);
    expect(await list(clusters)).toMatchObject([{ properties: { agentPoolProfiles: [{ name: "one" }] } }]);
  });

  test("does not mislead a deployment in Complete mode", async () => {
    const rg = await group("complete");
    await lag();
    await put(`${rg}/providers/Microsoft.KeyVault/vaults/extra`, WEST);
    const body = { properties: { mode: "Complete", template: template() } };
    const reply = await arm("PUT", `${rg}/providers/Microsoft.Resources/deployments/main`, body);
    await expect.poll(async () => (await operation(reply)).status).toBe("Succeeded");
    expect((await arm("GET", `${rg}/providers/Microsoft.KeyVault/vaults/extra`)).status).toBe(404);
  });
});
