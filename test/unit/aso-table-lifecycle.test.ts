import { describe, expect, test } from "vitest";
import { lifecycleHarness } from "../support/lifecycle-harness.ts";

const { azure, group, arm, Managed } = await lifecycleHarness();
const [owner, location] = [{ armId: group }, "westeurope"];

/** Returns an object whose `writes` lists what it sends. `answer` may give the reply to a request in Azure's place. */
function managed(kind, name, spec, answer = () => undefined) {
  const it = new Managed(kind, name, spec);
  it.writes = [];
  it.intercept = ({ method, path, body }, send, handler) => {
    if (method !== "GET") it.writes.push({ method, ...(body && JSON.parse(body)) });
    const reply = answer(path.split("?")[0]);
    if (!reply) return send();
    const controller = { pause() {}, resume() {}, abort() {} };
    handler.onRequestStart?.(controller, {});
    handler.onResponseStart(controller, 200, {});
    handler.onResponseData(controller, Buffer.from(JSON.stringify(reply)));
    handler.onResponseEnd(controller, {});
    return true;
  };
  return it;
}

test("a Secret's value is sent, is sent again when it changes, and stays out of the status", async () => {
  const password = { name: "password", key: "key" };
  const it = managed("FlexibleServer.dbforpostgresql.azure.com", "db1", {
    owner,
    location,
    administratorLoginPassword: password,
  });
  await it.until("settled");
  await it.next();
  it.password = "second";
  await it.until("settled");
  expect(it.writes.map(({ properties }) => properties.administratorLoginPassword)).toEqual(["first", "second"]);
  expect(JSON.stringify([it.object.status, it.events])).not.toMatch(/first|second/);
  expect(it.object.status).toMatchObject({ name: "db1", location, armApiVersion: expect.stringMatching(/^20/) });
});

test("a resource that Azure cannot delete is left, and its object goes", async () => {
  const server = await azure.put(`${group}/providers/Microsoft.DBforPostgreSQL/flexibleServers/db2`, { location });
  const it = managed("FlexibleServersConfiguration.dbforpostgresql.azure.com", "setting", {
    owner: { armId: server.id },
    value: "on",
  });
  await it.until("settled");
  it.delete();
  expect([await it.reconcile(), it.writes.map(({ method }) => method)]).toEqual(["released", ["PUT"]]);
  expect(it.events.at(-1)).toMatch(/^Detached: Azure cannot delete/);
});

describe("a built-in role", () => {
  const assignment = (wellKnownName, answer) => {
    const spec = {
      owner,
      principalId: "00000000-0000-0000-0000-000000000001",
      roleDefinitionReference: { wellKnownName },
    };
    return managed("RoleAssignment.authorization.azure.com", wellKnownName.toLowerCase(), spec, answer);
  };

  // The GUID is from "Azure built-in roles".
  test("is found by its name, in any case", async () => {
    const it = assignment("acrpull");
    await it.until("settled");
    expect(it.writes[0].properties.roleDefinitionId).toBe(
      "/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/7f951dda-4ed3-4680-a7ca-43fe172d538d",
    );
  });

  test("is never a custom role of that name", async () => {
    const custom = { value: [{ name: "guid", properties: { roleName: "Reader", type: "CustomRole" } }] };
    const it = assignment("Reader", (path) => path.endsWith("/roleDefinitions") && custom);
    expect([await it.reconcile(), it.writes]).toEqual(["Failed", []]);
  });
});

// The source is ASO's v2/api/keyvault/customizations/vault_extensions.go.
describe("a vault's createMode", () => {
  const idOf = (name, inGroup = group) => `${inGroup}/providers/Microsoft.KeyVault/vaults/${name}`;
  const vault = (name, createMode, vaultId) => {
    const spec = { owner, location, properties: { createMode, sku: { family: "A", name: "standard" } } };
    const deleted = (path) => vaultId && path.endsWith(`/deletedVaults/${name}`) && { properties: { vaultId } };
    return managed("Vault.keyvault.azure.com", name, spec, deleted);
  };

  test.for([
    ["fresh", "createOrRecover", undefined, "default"],
    ["buried", "createOrRecover", idOf("buried"), "recover"],
    ["unpurged", "purgeThenCreate", undefined, "default"],
  ])("of %s is %s, and Azure gets a mode of its own, once", async ([name, mode, formerId, sent]) => {
    const it = vault(name, mode, formerId);
    await it.until("settled");
    await it.next();
    expect(it.writes.map(({ properties }) => properties.createMode)).toEqual([sent]);
  });

  test.for([
    ["moved", "createOrRecover", idOf("moved", `${group}2`), "Failed"],
    ["kept", "purgeThenCreate", idOf("kept"), "SoftDeletedVaultExists"],
  ])("of %s is %s, and nothing is written or purged", async ([name, mode, formerId, reason]) => {
    const it = vault(name, mode, formerId);
    expect([await it.reconcile(), it.writes, (await arm("GET", idOf(name))).status]).toEqual([reason, [], 404]);
  });
});
