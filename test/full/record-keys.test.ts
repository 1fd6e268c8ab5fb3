import { expect, test } from "vitest";
import { exportablesOf } from "../../src/apis/aso/kinds/table-exports.ts";
import { KIND_ENTRIES, versionOf } from "../../src/apis/aso/table/table.ts";
import { resolve } from "../../src/kind/lookup.ts";
import { localAzure, outcome } from "../support/local-azure.ts";

const azure = await localAzure();
const { arm } = azure;
const group = await azure.group("g");

/** Creates a resource of a type, and each of its parents. */
async function create(type, name = "it") {
  const [provider, ...levels] = type.split("/");
  const body = { location: "westeurope", identity: { type: "SystemAssigned" }, properties: {} };
  let resource = { id: `${group}/providers/${provider}` };
  for (const level of levels) resource = await azure.put(`${resource.id}/${level}/${name}`, body);
  return resource;
}

test("a record's keys are its own, and last until it is deleted", async () => {
  const keysOf = async ({ id }) => (await arm("POST", `${id}/listKeys`)).body;
  const [first, second] = [await create("Microsoft.Cache/redis", "a"), await create("Microsoft.Cache/redis", "b")];
  const keys = await keysOf(first);
  expect(new Set([keys, await keysOf(second)].flatMap(Object.values)).size).toBe(4);
  expect(JSON.stringify(first)).not.toContain(keys.primaryKey);

  await arm("PATCH", first.id, { tags: { a: "1" } });
  await azure.restart();
  expect(await keysOf(first)).toEqual(keys);
  expect(outcome(await arm("POST", `${first.id}/listSecrets`))).toBe("404 NotFound");

  await arm("DELETE", first.id);
  expect(outcome(await arm("POST", `${first.id}/listKeys`))).toMatch(/^404/);
  expect(await keysOf(await create("Microsoft.Cache/redis", "a"))).not.toEqual(keys);
});

test("a plain record has each value that its kind can export, but for those listed", async () => {
  const served = /^Microsoft\.(App|ContainerService\/managedClusters|ManagedIdentity|OperationalInsights|Storage)\b/;
  const post = async ({ path }) => (await arm("POST", path)).body;
  const missing = [];
  for (const entry of KIND_ENTRIES.filter(({ type }) => !served.test(type))) {
    const version = versionOf(entry, entry.versions[0]);
    if (!version.secrets && !version.configMaps) continue;
    const [actual, { secrets, configMaps }] = [await create(entry.type), exportablesOf(entry.type, version)];
    for (const [name, { read }] of Object.entries({ ...secrets, ...configMaps })) {
      const value = async () => resolve(read({ id: actual.id, actual }), { azure: post });
      if (!(await value().catch(() => undefined))) missing.push(`${entry.kind}.${name}`);
    }
  }
  expect(missing).toEqual([
    // These come from settings or linked resources that the test's records lack.
    "FlexibleServer.administratorLogin",
    "Workspace.appInsightsInstrumentationKey",
    "Workspace.containerRegistryPassword",
    "Workspace.containerRegistryPassword2",
    "Workspace.containerRegistryUserName",
    // A record has no network interface.
    "PrivateEndpoint.primaryNicPrivateIpAddress",
  ]);
});
