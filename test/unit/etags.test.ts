import { describe, expect, test } from "vitest";
import { everyType } from "../support/every-type.ts";
import { localAzure, outcome } from "../support/local-azure.ts";

const { arm, put, tls, restart } = await localAzure();
const RG = "/subscriptions/s/resourceGroups/tagged";
const MADE = everyType(RG, tls);
for (const [id, body] of MADE) await put(id, body);
const made = (ending) => MADE.find(([id]) => id.endsWith(ending));
const read = async (id) => (await arm("GET", id)).body;
const settled = (id) => expect.poll(async () => (await read(id)).properties.provisioningState).toBe("Succeeded");

describe.for([
  ["virtualNetworks/net", (shown) => shown.etag, { tags: { a: "b" } }],
  ["subnets/inner", (shown) => shown.etag, { properties: { addressPrefix: "10.0.1.0/24" } }],
  ["workspaces/logs", (shown) => shown.etag, { properties: { retentionInDays: 60 } }],
  ["managedClusters/aks", (shown) => shown.eTag, { tags: { a: "b" } }],
  ["agentPools/spot", (shown) => shown.properties.eTag, { properties: { count: 2 } }],
])("the etag of %s", ([ending, etagOf, change]) => {
  const [id, body] = made(ending);

  test("is in its list, and outlasts a PUT that changes nothing", async () => {
    const etag = etagOf(await read(id));
    expect(etag).toEqual(expect.any(String));
    expect((await read(id.slice(0, id.lastIndexOf("/")))).value.map(etagOf)).toContain(etag);
    expect(etagOf(await put(id, body))).toBe(etag);
  });

  test("lets one write through, and then no other", async () => {
    const headers = { "if-match": etagOf(await read(id)) };
    expect(outcome(await arm("PUT", id, { ...body, ...change }, headers))).toBe("200");
    await settled(id);
    const changed = await read(id);
    for (const method of ["PUT", "PATCH", "DELETE"])
      expect(outcome(await arm(method, id, body, headers))).toBe("412 PreconditionFailed");
    expect(await read(id)).toEqual(changed);
  });

  test("matches nothing that is absent, which only a PUT minds", async () => {
    const absent = async (method) => (await arm(method, `${id}x`, body, { "if-match": "*" })).status;
    expect([await absent("PUT"), await absent("PATCH"), await absent("DELETE")]).toEqual([412, 404, 204]);
  });
});

test("an etag changes with a PATCH of tags, a child and a stop, and not with a restart", async () => {
  const [[network], [cluster]] = [made("virtualNetworks/net"), made("managedClusters/aks")];
  const etags = async () => [(await read(network)).etag, (await read(cluster)).eTag];
  const seen = await etags();
  await restart();
  expect(await etags()).toEqual(seen);
  for (const id of [network, cluster]) await arm("PATCH", id, { tags: { patched: "yes" } });
  seen.push(...(await etags()));
  await put(`${network}/subnets/other`, { properties: { addressPrefix: "10.0.9.0/24" } });
  await put(`${cluster}/agentPools/other`, {});
  seen.push(...(await etags()));
  await arm("POST", `${cluster}/stop`);
  await settled(cluster);
  seen.push((await read(cluster)).eTag);
  expect(new Set(seen).size).toBe(7);
  await arm("POST", `${cluster}/start`);
  await settled(cluster);
});

test.for(["managedClusters/aks", "agentPools/spot"])("If-None-Match on %s is as AKS documents it", async (ending) => {
  const [id, body] = made(ending);
  expect(outcome(await arm("PUT", id, body, { "if-none-match": "*" }))).toBe("412 PreconditionFailed");
  expect(outcome(await arm("PUT", id, body, { "if-none-match": "abc" }))).toBe("400 BadRequest");
  expect(outcome(await arm("PUT", id, body, { "if-none-match": "*", "if-match": "*" }))).toBe("400 BadRequest");
  expect(outcome(await arm("PUT", `${id}2`, body, { "if-none-match": "*" }))).toBe("201");
  await settled(`${id}2`);
});

test("AKS has no etags before 2024-09-01, and a type without them ignores the header", async () => {
  const [cluster, body] = made("managedClusters/aks");
  const old = "?api-version=2024-07-01";
  for (const path of [cluster, `${cluster}/agentPools`, `${cluster}/agentPools/spot`])
    expect(JSON.stringify(await read(path + old))).not.toContain("eTag");
  expect(outcome(await arm("PUT", cluster + old, body, { "if-match": "stale" }))).toBe("200");
  expect(outcome(await arm("PUT", ...made("containerApps/web"), { "if-match": "stale" }))).toBe("201");
});
