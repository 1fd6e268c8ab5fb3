import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { bodyFindings } from "../../src/apis/slipway/kinds/body-findings.ts";
import { checkObjects } from "../support/aso-samples.ts";
import { lifecycleHarness } from "../support/lifecycle-harness.ts";
import { readReference, reference } from "../support/reference.ts";

const { group, Managed } = await lifecycleHarness();

// The fields are those of Azure's reference for each type and api-version.
const SERVER = "Microsoft.DBforPostgreSQL/flexibleServers@2024-08-01";
const LATER_SERVER = "Microsoft.DBforPostgreSQL/flexibleServers@2031-01-01";
const NETWORK = "microsoft.network/virtualnetworks@2024-03-01";
const RULE = "Microsoft.Cdn/profiles/ruleSets/rules@2023-05-01";
const configMapKeyRef = (key) => ({ configMapKeyRef: { name: "settings", key } });

const resource = (type, body) => ({
  apiVersion: "azure.slipway.dev/v1alpha1",
  kind: "ArmResource",
  metadata: { name: "orders" },
  spec: { type, parentId: "/subscriptions/s/resourceGroups/g", location: "westeurope", body },
});
const lines = (findings) => findings.map(({ severity, message }) => `${severity}: ${message}`);

test.for([
  [SERVER, { properties: { storage: { storageSizeGB: "big" } } }, /^error: .*storageSizeGB must be a whole number\.$/],
  [SERVER, { sku: "Standard_B1ms" }, /^error: spec.body.sku must be names and values/],
  // The rule for every type finds this one too, and it is reported once.
  [SERVER, { identity: { userAssignedIdentities: ["/id"] } }, /^error: .*identity.userAssignedIdentities/],
  [SERVER, { sku: { tier: "Burstible" } }, /^warning: spec.body.sku.tier is none of .*Did you mean Burstable\?/],
  [SERVER, { properties: { storge: {} } }, /^warning: spec.body.properties has no field "storge".*mean storage\?/],
  [SERVER, { version: "16" }, /^warning: spec.body has no field "version" that Slipway knows\.$/],
  [LATER_SERVER, { properties: { storge: {} } }, /^warning: .*Did you mean storage\?/],
  [LATER_SERVER, { sku: "Standard_B1ms" }, /^warning: .*in the api-versions that Slipway knows/],
  [NETWORK, { properties: { addressSpace: { addressPrefixes: "10.0.0.0/8" } } }, /^error: /],
])("check reports in a %s %j", async ([type, body, finding]) => {
  expect(lines((await checkObjects([resource(type, body)])).findings)).toEqual([expect.stringMatching(finding)]);
});

test.for([
  ["names and enums in another case", SERVER, { SKU: { Tier: "burstable" } }],
  ["numbers as text, and text as a number", SERVER, { properties: { version: 16, storage: { storageSizeGB: "32" } } }],
  ["read-only fields and nulls", SERVER, { name: "n", sku: null, properties: { fullyQualifiedDomainName: "x" } }],
  ["references", SERVER, { sku: configMapKeyRef("sku"), properties: { version: { secretKeyRef: {} } } }],
  ["what a later api-version may add", LATER_SERVER, { sku: { tier: "Quantum" }, properties: { hyperdrive: true } }],
  ["children that ASO leaves out", NETWORK, { properties: { subnets: [{ name: "a" }] } }],
  ["a whole embedded resource", NETWORK, { properties: { ddosProtectionPlan: { id: "/id", location: "x" } } }],
  [
    "one of several forms",
    RULE,
    { properties: { actions: [{ name: "UrlRewrite", parameters: { destination: "/" } }] } },
  ],
  ["a type that the table lacks", "Example.Things/things@2024-01-01", { sku: 1 }],
])("nothing is found in %s", ([, type, body]) => {
  expect(bodyFindings(resource(type, body))).toEqual([]);
});

test("a finding quotes no value", () => {
  const body = { sku: { tier: "hunter2" }, properties: { storage: { storageSizeGB: "hunter2" } } };
  expect(lines(bodyFindings(resource(SERVER, body)))).toEqual(Array(2).fill(expect.not.stringContaining("hunter2")));
});

test("no error is found in the bodies that Terraform sends", (context) => {
  const types = {
    aci: "Microsoft.ContainerInstance/containerGroups@2021-10-01",
    aks: "Microsoft.ContainerService/managedClusters@2025-08-01",
    app: "Microsoft.App/containerApps@2025-01-01",
    env: "Microsoft.App/managedEnvironments@2025-01-01",
  };
  const files = readdirSync(reference(context, "terraform")).filter((name) =>
    /^(aci|aks|app|env)-.*put.json$/.test(name),
  );
  expect(files.length).toBeGreaterThan(8);
  for (const file of files) {
    const body = JSON.parse(readReference(context, `terraform/${file}`));
    const found = lines(bodyFindings(resource(types[file.slice(0, 3)], body)));
    expect(
      found.filter((line) => line.startsWith("error")),
      file,
    ).toEqual([]);
  }
});

test("a value from a ConfigMap is sent as the type that its field has", async () => {
  const data = { size: "32", version: "16", flag: "true", other: "7" };
  const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data };
  const [size, version, flag, other] = Object.keys(data).map(configMapKeyRef);
  const { resources } = await checkObjects([
    settings,
    resource(SERVER, { properties: { version, other, storage: { storageSizeGB: size } } }),
    { ...resource(NETWORK, { properties: { enableDdosProtection: flag } }), metadata: { name: "network" } },
  ]);
  expect(resources.map(({ body }) => body.properties)).toEqual([
    { version: "16", other: "7", storage: { storageSizeGB: 32 } },
    { enableDdosProtection: true },
  ]);
});

test("a ConfigMap that the files lack is only a warning", async () => {
  const { findings } = await checkObjects([
    resource(SERVER, { properties: { storage: { storageSizeGB: configMapKeyRef("size") } } }),
    {
      ...resource("Microsoft.OperationalInsights/workspaces@2021-06-01", {
        properties: { retentionInDays: configMapKeyRef("days") },
      }),
      metadata: { name: "logs" },
    },
  ]);
  expect(lines(findings)).toEqual(Array(2).fill(expect.stringMatching(/^warning: ConfigMap .* is not defined/)));
});

test("the operator reports a mismatch once and still sends the body, and follows a ConfigMap", async () => {
  const properties = { storage: { storageSizeGB: configMapKeyRef("size") } };
  const it = new Managed("ArmResource", "orders", {
    ...resource(SERVER, { sku: { name: "Standard_B1ms", teir: "Burstable" }, properties }).spec,
    parentId: group,
  });
  await it.until("ConfigMapNotFound");
  it.neighbours.settings = { data: { size: "32" } };
  await it.until("settled");
  expect(it.conditions).toEqual(["Ready True Succeeded", "SchemaMismatch True UnexpectedFields"]);
  expect(it.events.filter((event) => event.includes("teir"))).toEqual([
    'UnexpectedFields: spec.body.sku has no field "teir" that Slipway knows. Did you mean tier?',
  ]);

  it.neighbours.settings = { data: { size: "64" } };
  it.edit({ body: { sku: { name: "Standard_B1ms", tier: "Burstable" }, properties } });
  await it.until("settled");
  expect(it.conditions).toEqual(["Ready True Succeeded"]);
  expect(it.object.status.output.properties.storage.storageSizeGB).toBe(64);
});
