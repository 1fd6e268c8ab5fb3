import { MockAgent } from "undici";
import { afterEach, expect, test, vi } from "vitest";
import { azureKinds } from "../../src/apis/families.ts";
import { parseId } from "../../src/arm/id.ts";
import { typeNamed } from "../../src/arm/types/catalogue.ts";
import { advanceClock, HOUR, ManagedObject } from "../support/managed-object.ts";
import { RECORDED_ENDPOINT, RECORDED_SUBSCRIPTION, RecordedAzure } from "../support/recorded-azure.ts";
import { recordings } from "../support/recordings.ts";

/** Every resource of ASO's recordings is managed as an ArmResource with ASO's body, under a clock that jumps. */
let azure;
const dispatcher = new MockAgent();
dispatcher.disableNetConnect();
dispatcher
  .get(RECORDED_ENDPOINT)
  .intercept({ path: () => true, method: () => true })
  .reply(({ method, path, body: sent }) => {
    const { status, headers, body } = azure.answer(method, path, sent ?? "");
    return { statusCode: status, data: body ? JSON.stringify(body) : "", responseOptions: { headers } };
  })
  .persist();
const connection = {
  endpoint: RECORDED_ENDPOINT,
  dispatcher,
  token: async () => "t",
  subscription: RECORDED_SUBSCRIPTION,
};

afterEach(() => vi.useRealTimers());

/** Has the object judge Azure's replies as the ASO kind of its type does. Returns false if there is no such kind. */
function useAsoType(it, name, apiVersion) {
  const served = azureKinds.find(({ api, type }) => api === "aso" && type.name.toLowerCase() === name.toLowerCase());
  const digits = apiVersion.replaceAll("-", "");
  const version = served?.definition.versions.find((one) => one.endsWith(digits));
  if (!version) return false;
  const applied = JSON.stringify({ apiVersion: `${served.definition.group}/${version}` });
  const metadata = { annotations: { "kubectl.kubernetes.io/last-applied-configuration": applied } };
  const { type } = served.forObject?.({ metadata, spec: {} }) ?? served;
  it.kind = { ...it.kind.forObject(it.object), type, forObject: undefined };
  return true;
}

/** Gives each recorded resource with a new object for it, and starts its recording afresh. */
function* recordedObjects(context, kind = "ArmResource") {
  for (const { name, exchanges } of recordings(context)) {
    azure = new RecordedAzure(exchanges);
    for (const resource of azure.resources) {
      const { id, apiVersion, puts } = resource;
      const { type } = parseId(id);
      const spec = {
        type: `${type}@${apiVersion}`,
        name: id.split("/").at(-1),
        parentId: id.replace(/(\/providers\/[^/]+)?\/[^/]+\/[^/]+$/i, ""),
        body: { ...puts.at(-1).requestBody, name: undefined },
      };
      azure.rewind();
      const it = new ManagedObject(connection, "ArmResource", "it", JSON.parse(JSON.stringify(spec)));
      if (kind === "ArmResource" || useAsoType(it, type, apiVersion))
        yield { title: `${name}: ${type}`, type, resource, it };
    }
  }
}

/** Reconciles until the outcome comes, or until an hour has passed. Returns the last outcome. */
async function runUntil(it, wanted) {
  const deadline = Date.now() + HOUR;
  let outcome = await it.reconcile();
  while (outcome !== wanted && Date.now() + it.delay < deadline) outcome = await it.next();
  return outcome;
}

/** Returns the outcomes of a resync and of a restart, and how many writes they sent. */
async function atRest(it) {
  const before = azure.writes.length;
  advanceClock(2 * HOUR);
  const resynced = await it.reconcile();
  it.restart();
  return { outcomes: [resynced, await it.reconcile()], writes: azure.writes.length - before };
}

const AT_REST = { outcomes: ["settled", "settled"], writes: 0 };

/** One recording ends while a fleet is updating its cluster, so that cluster never comes to rest. */
const endsBusy = ({ reads }) => reads.at(-1).body?.properties?.provisioningState === "Updating";

test.for(["ArmResource", "ASO's kind"])(
  "as %s, creates each resource through Azure's recorded refusals, and then sends no write",
  async (kind, context) => {
    let count = 0;
    for (const { title, resource, it } of recordedObjects(context, kind)) {
      const outcome = await runUntil(it, "settled");
      const sent = azure.writes.map(({ method }) => method);
      expect.soft(sent, title).toEqual(resource.puts.map(() => "PUT"));
      expect.soft(outcome, title).toBe(endsBusy(resource) ? "working" : "settled");
      if (!endsBusy(resource)) expect.soft(await atRest(it), title).toEqual(AT_REST);
      count += 1;
    }
    await context.annotate(`${count} resources`);
    expect(count).toBeGreaterThan(900);
  },
);

test("adopts each resource with one write at most, and none if it has a schema and Azure took ASO's values", async (context) => {
  const counts = { all: 0, written: 0 };
  for (const { title, type, resource, it } of recordedObjects(context)) {
    if (endsBusy(resource)) continue;
    azure.assumeExisting(resource);
    expect.soft(await runUntil(it, "settled"), title).toBe("settled");
    const mayWrite =
      typeNamed(type).apiVersions.length === 0 || /chose its own/.test(it.object.status.conditions[0].message);
    expect.soft(azure.writes.length, title).toBeLessThanOrEqual(mayWrite ? 1 : 0);
    counts.all += 1;
    counts.written += azure.writes.length;
    if (azure.writes.length > 0) expect.soft(await atRest(it), title).toEqual(AT_REST);
  }
  await context.annotate(`Adopted ${counts.all} resources, of which ${counts.written} were written once.`);
  expect(counts.written).toBeLessThan(counts.all / 7);
});

/** A write is the only way to apply these fields, or to learn that Azure does not take them. */
const WRITTEN_ON_ADOPTION = {
  "Azure does not show a field, such as a database's throughput or a workbook's content": [
    "DocumentDB/databaseAccounts/mongodbDatabases",
    "DocumentDB/databaseAccounts/mongodbDatabases/collections",
    "DocumentDB/databaseAccounts/sqlDatabases",
    "DocumentDB/databaseAccounts/sqlDatabases/containers",
    "Insights/workbooks",
    "KubernetesConfiguration/extensions",
    "MachineLearningServices/workspaces/computes",
    "MachineLearningServices/workspaces/connections",
    "NotificationHubs/namespaces",
    "NotificationHubs/namespaces/notificationHubs",
    "ServiceBus/namespaces/topics/subscriptions/rules",
    "SignalRService/signalR",
  ],
  "Azure has put a value of its own in place of the sample's": [
    "ApiManagement/service/apis",
    "DocumentDB/databaseAccounts/sqlRoleAssignments",
    "MachineLearningServices/registries",
    "MachineLearningServices/workspaces",
    "OperationalInsights/workspaces",
  ],
};

test("as ASO's kind, adopts each resource with no write, except for a field that Azure hides or overrides", async (context) => {
  const [written, counts] = [new Set(), { all: 0, written: 0 }];
  for (const { title, type, resource, it } of recordedObjects(context, "ASO's kind")) {
    if (endsBusy(resource)) continue;
    azure.assumeExisting(resource);
    expect.soft(await runUntil(it, "settled"), title).toBe("settled");
    expect.soft(["", "PUT"], title).toContain(azure.writes.map(({ method }) => method).join());
    counts.all += 1;
    counts.written += azure.writes.length;
    if (azure.writes.length === 0) continue;
    written.add(type.replace("Microsoft.", ""));
    expect.soft(await atRest(it), title).toEqual(AT_REST);
  }
  await context.annotate(`Adopted ${counts.all} resources, of which ${counts.written} were written once.`);
  expect([...written].sort()).toEqual(Object.values(WRITTEN_ON_ADOPTION).flat().sort());
});

test("follows each recorded deletion to its end, with one DELETE", async (context) => {
  let count = 0;
  for (const { title, resource, it } of recordedObjects(context)) {
    if (!resource.deletion) continue;
    azure.assumeExisting(resource);
    await runUntil(it, "settled");
    it.delete();
    expect.soft(await runUntil(it, "released"), title).toBe("released");
    expect.soft(azure.writes.filter(({ method }) => method === "DELETE").length, title).toBe(1);
    count += 1;
  }
  expect(count).toBeGreaterThan(120);
});
