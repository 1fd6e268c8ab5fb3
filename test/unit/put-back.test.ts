import { describe, expect, test } from "vitest";
import { mergePatch } from "../../src/arm/json.ts";
import { Resources } from "../../src/local-azure/store/resources.ts";
import { Store } from "../../src/local-azure/store/store.ts";
import { everyType, SECRET } from "../support/every-type.ts";
import { localAzure, outcome } from "../support/local-azure.ts";

const { arm, put, report, tls, restart, storeFolder } = await localAzure();
const RG = "/subscriptions/s/resourceGroups/echo";
const MADE = everyType(RG, tls);
for (const [id, body] of MADE) await put(id, body);
const made = (ending) => MADE.find(([id]) => id.endsWith(ending));
const read = async (id) => (await arm("GET", id)).body;
const settled = (id) =>
  expect.poll(async () => (await read(id)).properties.provisioningState ?? "Succeeded").toBe("Succeeded");

const omitting = (names, value) =>
  JSON.parse(JSON.stringify(value, (key, member) => (names.includes(key) ? undefined : member)));
const TIMES = ["lastModifiedAt", "modifiedDate", "updatedOn", "lastModifiedTime", "updated"];
const READ_ONLY = `id systemData etag eTag provisioningState instanceView fqdn status latestRevisionName defaultDomain
  currentOrchestratorVersion nodeImageVersion resourceGuid thumbprint`.split(/\s+/);

/** No reply holds write-only values, so they are read from the store. */
async function storedBodies() {
  let bodies;
  await restart({}, async () => {
    const store = new Store(storeFolder);
    bodies = Object.fromEntries(new Resources(store).list("").map(({ id, body }) => [id, JSON.stringify(body)]));
    await store.close();
  });
  return bodies;
}
const secretsIn = (bodies) => Object.entries(bodies).map(([id, body]) => [id, body.split(SECRET).length - 1]);

/** What a client must add to a reply, because Azure never returns it and does not keep it through a PUT. */
async function withWriteOnly(id, sent, reply) {
  const { properties } = sent;
  if (/containerApps|jobs/.test(id)) {
    const secrets = (await arm("POST", `${id}/listSecrets`)).body.value;
    return mergePatch(reply, { properties: { configuration: { secrets } } });
  }
  if (/containerGroups/.test(id)) {
    const whole = structuredClone(reply);
    whole.properties.containers[0].properties.environmentVariables[0].secureValue = SECRET;
    return whole;
  }
  if (/managedEnvironments\/stage$/.test(id))
    return mergePatch(reply, { properties: { ...properties, workloadProfiles: undefined } });
  return /certificates|daprComponents|storages\/|provisionedClusters\/shop$/.test(id)
    ? mergePatch(reply, { properties })
    : reply;
}

test("these tests have a resource of every type that is served", async () => {
  const served = (await read("/subscriptions/s/providers")).value.flatMap(({ namespace, resourceTypes }) =>
    resourceTypes.map(({ resourceType }) => `${namespace}/${resourceType}`.toLowerCase()),
  );
  const covered = await Promise.all(MADE.map(async ([id]) => (await read(id)).type.toLowerCase()));
  expect(covered).toEqual(expect.arrayContaining(served));
});

describe("a reply that is PUT back", () => {
  test.for(MADE)("changes nothing in %s", async ([id, sent]) => {
    const state = async () => omitting(TIMES, [await read(id), (await report(id)).warnings.sort()]);
    const before = await state();
    const reply = await withWriteOnly(id, sent, await read(id));
    for (const body of [reply, omitting(READ_ONLY, reply)]) {
      await put(id, body);
      expect(await state()).toEqual(before);
    }
  });

  test("makes no revision, and loses no write-only value", async () => {
    expect((await read(`${made("containerApps/web")[0]}/revisions`)).value).toHaveLength(1);
    // A vault keeps a secret's values as versions, which its own tests read back.
    const inBodies = MADE.filter(([id]) => !id.includes("/secrets/"));
    const sent = Object.fromEntries(inBodies.map(([id, body]) => [id, JSON.stringify(body)]));
    expect(secretsIn(await storedBodies())).toEqual(expect.arrayContaining(secretsIn(sent)));
  });
});

describe("a PATCH", () => {
  test("of tags spares the write-only values of every type that has tags", async () => {
    const before = await storedBodies();
    for (const [id] of MADE.filter(([, body]) => body.tags)) {
      expect((await arm("PATCH", id, { tags: { patched: "yes" } })).body?.error).toBeUndefined();
      await settled(id);
      expect((await read(id)).tags, id).toEqual({ patched: "yes" });
    }
    const withoutTags = (bodies) => Object.values(bodies).map((body) => omitting(["tags"], JSON.parse(body)));
    expect(withoutTags(await storedBodies())).toEqual(withoutTags(before));
  });

  test("is merged into an environment, which keeps its DNS suffix and its write-only values", async () => {
    const [id] = made("managedEnvironments/stage");
    const before = secretsIn(await storedBodies());
    const peerTrafficConfiguration = { encryption: { enabled: true } };
    const customDomainConfiguration = { dnsSuffix: "example.com" };
    for (const properties of [{ peerTrafficConfiguration }, { customDomainConfiguration }]) {
      expect(outcome(await arm("PATCH", id, { properties }))).toBe("202");
      await settled(id);
    }
    expect((await read(id)).properties).toMatchObject({ peerTrafficConfiguration, customDomainConfiguration });
    expect(secretsIn(await storedBodies())).toEqual(before);
  });

  test("of an app's template keeps its secrets", async () => {
    const [id] = made("containerApps/web");
    await arm("PATCH", id, { properties: { template: { scale: { maxReplicas: 3 } } } });
    await settled(id);
    expect((await arm("POST", `${id}/listSecrets`)).body.value).toEqual([{ name: "token", value: SECRET }]);
  });
});

test.for(["storageAccounts/echo", "vaults/echo"])("%s shows all that was PUT", async (ending) => {
  const [id, body] = made(ending);
  expect(await put(id, body)).toMatchObject(body);
});

describe("an AKS pool", () => {
  const [cluster] = made("managedClusters/aks");
  const write = async (name, properties) => (await put(`${cluster}/agentPools/${name}`, { properties })).properties;
  const MARKS = { nodeLabels: { work: "batch" }, nodeTaints: ["work=batch:NoSchedule"], tags: { team: "blue" } };
  const marksOf = ({ nodeLabels, nodeTaints, tags }) => ({ nodeLabels, nodeTaints, tags });

  test("keeps the labels, taints and tags that a PUT leaves out, takes others whole, and clears empty ones", async () => {
    await write("marked", MARKS);
    expect(marksOf(await write("marked", { count: 2 }))).toEqual(MARKS);
    await put(cluster, { location: "westeurope", properties: { agentPoolProfiles: [{ name: "marked" }] } });
    expect(marksOf(await write("marked", { nodeLabels: { a: "b" } }))).toEqual({ ...MARKS, nodeLabels: { a: "b" } });
    expect(marksOf(await write("marked", { nodeLabels: {}, nodeTaints: [], tags: {} }))).toEqual({});
  });

  test("takes 0 for the default disk and pods, and zones in any order", async () => {
    const zeros = { osDiskSizeGB: 0, maxPods: 0 };
    const first = await write("zoned", { ...zeros, availabilityZones: ["1", "2", "3"] });
    expect(first).toMatchObject({ osDiskSizeGB: 128, maxPods: 250 });
    expect(await write("zoned", { ...zeros, availabilityZones: ["2", "3", "1"] })).toEqual(first);
    const fewer = await arm("PUT", `${cluster}/agentPools/zoned`, { properties: { availabilityZones: ["1", "2"] } });
    expect(outcome(fewer)).toBe("400 PropertyChangeNotAllowed");
  });

  test("shows a scaleSetPriority only if it was made with one, and cannot be given one later", async () => {
    expect(await write("plain", {})).not.toHaveProperty("scaleSetPriority");
    expect((await write("regular", { scaleSetPriority: "Regular" })).scaleSetPriority).toBe("Regular");
    const later = await arm("PUT", `${cluster}/agentPools/plain`, { properties: { scaleSetPriority: "Regular" } });
    expect(outcome(later)).toBe("400 PropertyChangeNotAllowed");
  });

  test("that is Spot has AKS's own label and taint, once each", async () => {
    const label = { "kubernetes.azure.com/scalesetpriority": "spot" };
    const taint = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule";
    const first = await write("thrifty", { ...MARKS, scaleSetPriority: "Spot" });
    expect(marksOf(first)).toEqual({
      ...MARKS,
      nodeLabels: { ...MARKS.nodeLabels, ...label },
      nodeTaints: [...MARKS.nodeTaints, taint],
    });
    expect(await write("thrifty", first)).toEqual(first);
    expect(marksOf(await write("thrifty", { nodeLabels: {}, nodeTaints: [], tags: {} }))).toEqual({
      nodeLabels: label,
      nodeTaints: [taint],
    });
  });
});
