import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { SentFields } from "../../src/arm/fields.ts";
import { threeWayMerge } from "../../src/arm/merge.ts";
import { readBody } from "../../src/arm/read-body.ts";
import { typeNamed } from "../../src/arm/types/catalogue.ts";
import { PROVIDERS } from "../../src/local-azure/providers/providers.ts";
import { appConfigurationProvider } from "../fixtures/contributing/app-configuration/provider.ts";
import { localAzure, outcome } from "../support/local-azure.ts";

// Strict, so that no generic record can answer in the new provider's place.
const azure = await localAzure({ strict: true, providers: [...PROVIDERS, appConfigurationProvider] });
const { arm } = azure;

/** Returns everything that the files in a folder export, at any depth, if their paths match. */
async function exportsOf(folder, pattern) {
  const root = new URL(`../../src/${folder}/`, import.meta.url);
  const files = readdirSync(root, { recursive: true }).filter((file) => pattern.test(file));
  return (await Promise.all(files.map((file) => import(new URL(file, root).href)))).flatMap(Object.values);
}

describe("the service that CONTRIBUTING.md adds", () => {
  const TYPE = "Microsoft.AppConfiguration/configurationStores";
  const store = { location: "westeurope", sku: { name: "free" } };
  const storeIn = async (group) => `${await azure.group(group)}/providers/${TYPE}/settings`;

  test("is created, listed and reported, and deleted with its group", async () => {
    const id = await storeIn("whole-life");
    expect(outcome(await arm("PUT", id, { ...store, extra: true }))).toBe("201");
    const properties = { endpoint: "https://settings.azconfig.localhost", provisioningState: "Succeeded" };
    const shown = { ...store, id, name: "settings", type: TYPE, properties };
    expect((await arm("GET", id)).body).toEqual(shown);
    expect((await arm("GET", id.replace("/settings", ""))).body.value).toEqual([shown]);
    expect((await azure.report(id)).warnings).toEqual([
      expect.stringContaining("only a record"),
      expect.stringContaining("extra is not acted on"),
    ]);

    await arm("DELETE", "/subscriptions/s/resourceGroups/whole-life");
    await expect.poll(async () => outcome(await arm("GET", id))).toBe("404 ResourceGroupNotFound");
  });

  test("gives its key only to listKeys, and keeps it through an update and a restart", async () => {
    const id = await storeIn("keys");
    await azure.put(id, store);
    const keys = (await arm("POST", `${id}/listKeys`)).body;
    expect(keys.value).toEqual([{ name: "Primary", value: expect.stringMatching(/^.{44}$/), readOnly: false }]);
    expect(JSON.stringify(await azure.put(id, { ...store, tags: { a: "b" } }))).not.toContain(keys.value[0].value);
    await azure.restart();
    expect((await arm("POST", `${id}/listKeys`)).body).toEqual(keys);
    expect(outcome(await arm("POST", `${id}/purge`))).toBe("404 NotFound");
  });

  test("refuses what its type does not allow", async () => {
    const id = await storeIn("refusals");
    expect(outcome(await arm("PUT", `${id}_`, store))).toBe("400 InvalidName");
    expect(outcome(await arm("PUT", id, { ...store, sku: { name: "gold" } }))).toBe("400 InvalidRequestContent");
    await azure.put(id, store);
    expect(outcome(await arm("PUT", id, { ...store, location: "eastus" }))).toBe("409 InvalidResourceLocation");
  });
});

test("every provider's folder is in the list of providers", async () => {
  const names = (providers) => providers.map(({ name }) => name).sort();
  expect(names(PROVIDERS)).toEqual(names(await exportsOf("local-azure/providers", /^[^/\\]+[/\\]provider\.ts$/)));
});

describe("the catalogue of types", () => {
  test("lists every type that is defined in src/arm/types", async () => {
    const types = (await exportsOf("arm/types", /\.ts$/)).filter((value) => value.filledByAzure);
    expect(types.length).toBeGreaterThan(0);
    expect(types.filter((type) => typeNamed(type.name) !== type).map(({ name }) => name)).toEqual([]);
  });

  const merge = (name, wanted, actual) => threeWayMerge(typeNamed(name), { wanted, actual, sent: new SentFields() });

  test("leaves storage accounts generic, so a new sku drops the old tier, and none is demanded", () => {
    const name = "Microsoft.Storage/storageAccounts";
    const { body } = merge(name, { sku: { name: "Premium_LRS" } }, { sku: { name: "Standard_LRS", tier: "Standard" } });
    expect(body).toEqual({ sku: { name: "Premium_LRS" } });
    expect(readBody(typeNamed(name), { tags: { a: "b" } }).body).toEqual({ tags: { a: "b" } });
  });

  // The first two values of each row are from ASO's recordings.
  test.each([
    ["ApiManagement/service/policies", "value", "<a><b /></a>", "<a>\r\n\t<b />\r\n</a>", "<a><c /></a>"],
    ["ApiManagement/service/apis", "path", "/account-api", "account-api", "account/api"],
    [
      "ApiManagement/service/subscriptions",
      "scope",
      "/apis",
      "/subscriptions/0/providers/M/service/s/apis",
      "/apis/one",
    ],
    [
      "DBforMySQL/flexibleServers/databases",
      "collation",
      "utf8_unicode_ci",
      "utf8mb3_unicode_ci",
      "utf8mb4_unicode_ci",
    ],
    ["DocumentDB/databaseAccounts/mongodbRoleDefinitions", "type", "CustomRole", 1, 0],
    ["AppConfiguration/configurationStores", "createMode", "Default", undefined, "Recover"],
  ])("in %s, takes Azure's spelling of %s for the same value, and no other", (name, field, wanted, same, other) => {
    const changesFrom = (actual) =>
      merge(`Microsoft.${name}`, { properties: { [field]: wanted } }, { properties: { [field]: actual } }).changes;
    expect(changesFrom(same)).toEqual([]);
    expect(changesFrom(other)).toMatchObject([{ path: field }]);
  });

  test("leaves role assignments generic, so no change calls for a replacement", () => {
    const [wanted, actual] = ["new", "old"].map((principalId) => ({ properties: { principalId } }));
    const { changes } = merge("Microsoft.Authorization/roleAssignments", wanted, actual);
    expect(changes).toEqual([{ path: "principalId", from: "old", to: "new", immutable: false }]);
  });
});
