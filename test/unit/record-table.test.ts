import { expect, test } from "vitest";
import { recordTable } from "../../scripts/record-table/record-table.ts";
import { parseId } from "../../src/arm/id.ts";
import table from "../../src/local-azure/providers/shared/record-table.json";
import { withoutWriteOnly } from "../../src/local-azure/providers/shared/record-table.ts";
import { localAzure } from "../support/local-azure.ts";
import { recordings } from "../support/recordings.ts";

const azure = await localAzure();
const group = await azure.group("records");
const put = (path, body = {}) => azure.put(`${group}/providers/Microsoft.${path}`, { location: "westeurope", ...body });

test("the records' table is what `npm run generate` writes", () => {
  expect(table).toEqual(JSON.parse(JSON.stringify(recordTable())));
});

test("a record withholds its write-only fields, and keeps them through a PATCH", async () => {
  const osProfile = { adminUsername: "me", adminPassword: "open-sesame" };
  const machine = await put("Compute/virtualMachines/vm", { properties: { osProfile } });
  const unknown = await put("Unheard/of/it", { properties: { logins: [{ rootPassword: "open-sesame", user: "me" }] } });
  const connection = await put("Network/connections/vpn", { properties: { routingWeight: 1 } });
  const patched = (await azure.arm("PATCH", machine.id, { tags: { a: "1" } })).body;
  const listed = (await azure.arm("GET", `${group}/providers/Microsoft.Compute/virtualMachines`)).body;
  expect(JSON.stringify([machine, unknown, patched, listed])).not.toContain("sesame");
  expect([machine.properties.osProfile, unknown.properties.logins, connection.properties.routingWeight]).toEqual([
    { adminUsername: "me" },
    [{ user: "me" }],
    1,
  ]);
});

test("nothing that real Azure returned would be withheld", (context) => {
  const replies = recordings(context)
    .flatMap(({ exchanges }) => exchanges)
    .filter(({ method, body }) => method === "GET" && body?.properties && parseId(body.id ?? ""));
  const texts = (value) => (value && typeof value === "object" ? Object.values(value).flatMap(texts) : value || []);
  for (const { body } of replies)
    expect.soft(texts(withoutWriteOnly(parseId(body.id).type, body)), body.id).toEqual(texts(body));
  expect(replies.length).toBeGreaterThan(300);
});

test.for([
  ["Insights/components/it", "ConnectionString", /^InstrumentationKey=[0-9a-f-]{36};/],
  ["CognitiveServices/accounts/it", "endpoints.Content Safety", "https://it.cognitiveservices.invalid/"],
  ["DocumentDB/databaseAccounts/it", "documentEndpoint", "https://it.documents.invalid:443/"],
  ["ServiceBus/namespaces/it", "serviceBusEndpoint", "https://it.servicebus.invalid:443/"],
  ["Sql/servers/it", "fullyQualifiedDomainName", "it.database.invalid"],
  ["Insights/dataCollectionEndpoints/it", "logsIngestion.endpoint", "https://it.insights.invalid/"],
  ["Cdn/profiles/it", "frontDoorId", /^[0-9a-f-]{36}$/],
  ["App/managedEnvironments/it?api-version=2024-03-01", "daprConfiguration.version", /^\d+\./],
])("%s has the %s that templates read", async ([path, field, expected]) => {
  const { properties } = await put(path);
  expect(field.split(".").reduce((value, key) => value[key], properties)).toMatch(expected);
});

test("Cosmos DB lists connection strings for its own API, with its own keys", async () => {
  const { id } = await put("DocumentDB/databaseAccounts/mongo", { kind: "MongoDB" });
  const [{ body: keys }, { body }] = [
    await azure.arm("POST", `${id}/listKeys`),
    await azure.arm("POST", `${id}/listConnectionStrings`),
  ];
  const { protocol, password } = new URL(body.connectionStrings[0].connectionString);
  expect([protocol, decodeURIComponent(password)]).toEqual(["mongodb:", keys.primaryMasterKey]);
});
