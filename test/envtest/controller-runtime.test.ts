import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { controller, specAndMetadata } from "../../src/controller/controller.ts";
import { Manager } from "../../src/controller/manager.ts";
import { Queues } from "../../src/controller/queues.ts";
import { conditionsField } from "../../src/kind/conditions.ts";
import { crdOf, resourceOf } from "../../src/kind/crd.ts";
import { ownedMetadata } from "../../src/kind/object.ts";
import { configMaps, crds, events } from "../../src/kube/api/object.ts";
import { KubeClient } from "../../src/kube/client.ts";
import { connectionFromKubeconfig } from "../../src/kube/connection.ts";
import { installCrds } from "../../src/operator/crds/install.ts";
import { apiProxy, failure } from "../support/api-proxy.ts";
import { envtest } from "../support/envtest.ts";

/** Small controllers of made-up kinds run in this process, each in a namespace of its own. */
const { stack, environment } = envtest({ operator: false, azure: false, controllers: [], install: false });

function kindNamed(kind) {
  const spec = z.object({ text: z.string() }).partial();
  const status = z.object({ count: z.int(), lastUpdateTime: z.string(), conditions: conditionsField });
  const names = { group: "test.slipway.dev", kind, plural: `${kind.toLowerCase()}s`, versions: ["v1"] };
  const definition = { ...names, namespaced: true, description: kind, categories: [], rules: [], columns: [] };
  return { api: "test", definition: { ...definition, spec, status } };
}

const [widgets, parts, late] = ["Widget", "Part", "Latecomer"].map(kindNamed);
beforeAll(() => installCrds(environment().admin, [widgets, parts], false));

let namespaces = 0;

async function setUp() {
  const { admin } = environment();
  const namespace = `test-${++namespaces}`;
  await admin.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  const proxy = await apiProxy(stack);
  const kube = new KubeClient(await connectionFromKubeconfig(proxy.kubeconfig));
  const [stop, log] = [new AbortController(), pino({ enabled: false })];
  const queues = new Queues(log);
  const hasCrd = async ({ definition }) => (await admin.discover(definition.group, definition.kind)) !== undefined;
  const kinds = [widgets, parts, late];
  const manager = new Manager({ kube, namespaces: [namespace], kinds, queues, hasCrd, log, signal: stop.signal });
  onTestFinished(async () => {
    await queues.drain(5000);
    stop.abort();
    proxy.close();
  });
  const at = (name) => ({ namespace, name });
  return {
    admin,
    proxy,
    manager,
    namespace,
    start: (definition) =>
      manager.start(controller({ name: "test", maxConcurrentReconciles: 2, for: widgets, ...definition })),
    apply(kind, name, spec = {}, metadata = {}) {
      const resource = resourceOf(kind.definition);
      return admin.apply({
        apiVersion: resource.apiVersion,
        kind: resource.kind,
        metadata: { ...metadata, ...at(name) },
        spec,
      });
    },
    get: (kind, name) => admin.get(kind.definition ? resourceOf(kind.definition) : kind, at(name)),
    remove: (kind, name) => admin.delete(kind.definition ? resourceOf(kind.definition) : kind, at(name)),
  };
}

test("a reconcile sees its own last write while the watch is stalled, without reading the object again", async () => {
  const { proxy, start, apply } = await setUp();
  await apply(widgets, "one");
  proxy.intercept = ({ query }) => (query.watch ? new Promise(() => {}) : undefined);
  const seen = [];
  await start({
    async reconcile(request) {
      const count = request.object.status?.count ?? 0;
      seen.push(count);
      if (count === 3) return {};
      await request.updateStatus({ count: count + 1 });
      return { requeueAfter: 1 };
    },
  });
  await expect.poll(() => seen).toEqual([0, 1, 2, 3]);
  expect(proxy.seen.filter(({ method, path }) => method === "GET" && path.endsWith("/one"))).toEqual([]);
});

test("an object whose last finalizer was removed is not reconciled again while the watch is stalled", async () => {
  const { proxy, manager, start, apply, get, remove } = await setUp();
  await apply(widgets, "one", {}, { finalizers: ["test.slipway.dev/finalizer"] });
  await remove(widgets, "one");
  proxy.intercept = ({ query }) => (query.watch ? new Promise(() => {}) : undefined);
  const keys = [];
  await start({
    async reconcile(request) {
      await request.removeFinalizer("test.slipway.dev/finalizer");
      keys.push(request.key);
      return {};
    },
  });
  await expect.poll(() => keys).toHaveLength(1);
  manager.enqueue(keys[0]);
  await sleep(500);
  expect([keys.length, await get(widgets, "one")]).toEqual([1, undefined]);
});

test("after a write whose reply was lost, the retry reads the object from the API server", async () => {
  const { admin, proxy, start, apply } = await setUp();
  const created = await apply(widgets, "one");
  proxy.intercept = async ({ method, query }) => {
    if (query.watch) return new Promise(() => {});
    if (method !== "PATCH") return undefined;
    await admin.replaceStatus(resourceOf(widgets.definition), created, { count: 1 });
    return { status: 504, body: failure(504, "Timeout", "The write landed, and its reply did not.") };
  };
  const seen = [];
  await start({
    async reconcile(request) {
      seen.push(request.object.status?.count);
      await request.updateStatus({ count: 1 });
      return {};
    },
  });
  await expect.poll(() => seen).toEqual([undefined, 1]);
});

test("under a fingerprint, the controller's own finalizer and status cause no reconcile, and an edit does", async () => {
  const { start, apply, get, remove } = await setUp();
  const seen = [];
  await start({
    fingerprint: (object) => specAndMetadata(object),
    async reconcile(request) {
      const { spec, metadata } = request.object;
      seen.push(metadata.deletionTimestamp ? "deleting" : spec.text);
      if (metadata.deletionTimestamp) return request.removeFinalizer("test.slipway.dev/held").then(() => ({}));
      await request.patch({ finalizer: "test.slipway.dev/held" });
      await request.updateStatus({ count: seen.length });
      return {};
    },
  });
  for (const [index, text] of ["first", "second"].entries()) {
    await apply(widgets, "one", { text });
    await expect.poll(async () => (await get(widgets, "one")).status?.count).toBe(index + 1);
  }
  await remove(widgets, "one");
  await expect.poll(() => get(widgets, "one")).toBeUndefined();
  expect(seen).toEqual(["first", "second", "deleting"]);
});

test("a status is not written for a time alone, and a new fault gets one Event", async () => {
  const { admin, namespace, start, apply } = await setUp();
  const written = [];
  await start({
    statusTimestamps: ["lastUpdateTime"],
    fingerprint: (object) => specAndMetadata(object),
    async reconcile(request) {
      const conditions = [{ type: "Ready", status: "False", severity: "Error", reason: "Broken", message: "Mend it." }];
      const count = written.length < 2 ? 1 : 2;
      written.push(await request.updateStatus({ count, conditions, lastUpdateTime: String(written.length) }));
      return written.length < 3 ? { requeueAfter: 20 } : {};
    },
  });
  await apply(widgets, "one");
  await expect.poll(() => written).toEqual([true, false, true]);
  await sleep(300);
  await expect
    .poll(() => admin.list(events, namespace))
    .toMatchObject([{ type: "Warning", reason: "Broken", message: "Mend it.", involvedObject: { name: "one" } }]);
});

test("a time is compared like any other field, unless the controller names it", async () => {
  const { start, apply, get } = await setUp();
  await start({
    reconcile: (request) => request.updateStatus({ lastUpdateTime: request.object.spec.text }).then(() => ({})),
  });
  for (const text of ["noon", "midnight"]) {
    await apply(widgets, "one", { text });
    await expect.poll(async () => (await get(widgets, "one")).status).toEqual({ lastUpdateTime: text });
  }
});

test("a change to an owned object, or to one that was read, reconciles the owner", async () => {
  const { admin, namespace, manager, start, apply, get, remove } = await setUp();
  await start({
    owns: [configMaps, parts],
    fingerprint: (object) => specAndMetadata(object),
    async reconcile(request) {
      const source = await request.reader.object({ group: "", kind: "ConfigMap", namespace, name: "source" });
      const data = { parts: String(manager.list(parts).length), ...source?.data };
      await request.applyOwned([{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "copy" }, data }]);
      return {};
    },
  });
  const copy = async () => (await get(configMaps, "copy"))?.data;
  const owner = await apply(widgets, "one");
  await expect.poll(copy).toEqual({ parts: "0" });
  await apply(parts, "part", {}, ownedMetadata(owner, "part"));
  await expect.poll(copy).toEqual({ parts: "1" });
  await admin.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { namespace, name: "source" }, data: { a: "b" } });
  await expect.poll(copy).toEqual({ parts: "1", a: "b" });
  await remove(configMaps, "copy");
  await expect.poll(copy).toEqual({ parts: "1", a: "b" });
});

test("a watch maps changes to objects, and one whose CRD comes later delays nothing", async () => {
  const { admin, namespace, manager, start, apply, get } = await setUp();
  const map = (before, after) => [
    { group: "test.slipway.dev", kind: "Widget", namespace, name: (after ?? before).spec.text },
  ];
  const started = start({
    watches: [{ kind: late, map }],
    async reconcile(request) {
      if (request.watchesSynced) await request.updateStatus({ count: manager.list(late).length });
      return {};
    },
  });
  await apply(widgets, "one");
  await expect.poll(async () => (await get(widgets, "one")).status).toEqual({ count: 0 });
  await installCrds(admin, [late], false);
  await started;
  await apply(late, "user", { text: "one" });
  await expect.poll(async () => (await get(widgets, "one")).status).toEqual({ count: 1 });
});

test("an object that is recreated during its reconcile gets new state, and none of the old one's writes", async () => {
  const { start, apply, get, remove } = await setUp();
  const calls = [];
  let release;
  await start({
    state: () => ({ reconciles: 0 }),
    fingerprint: (object) => specAndMetadata(object),
    onAdd: ({ spec }) => calls.push(`add ${spec.text}`),
    onDelete: ({ spec }) => calls.push(`delete ${spec.text}`),
    async reconcile(request) {
      const { text } = request.object.spec;
      calls.push(`reconcile ${text} ${++request.state.reconciles}`);
      if (text === "new") return {};
      await new Promise((resolve) => (release = resolve));
      await request.updateStatus({ count: 1 });
      return {};
    },
  });
  await apply(widgets, "one", { text: "old" });
  await expect.poll(() => release).toBeDefined();
  await remove(widgets, "one");
  await apply(widgets, "one", { text: "new" });
  await expect.poll(() => calls).toEqual(["add old", "reconcile old 1", "delete old", "add new"]);
  release();
  await expect.poll(() => calls.slice(4)).toEqual(["delete old", "add new", "reconcile new 1"]);
  expect((await get(widgets, "one")).status).toBeUndefined();
});

test.for(["Applied", "Patched"])("a CRD whose schema another operator has %s is no longer Slipway's", async (how) => {
  const [{ admin }, kind] = [environment(), kindNamed(how)];
  await installCrds(admin, [kind], false);
  const theirs = crdOf(kind.definition);
  delete theirs.spec.versions[0].schema.openAPIV3Schema.title;
  await (how === "Applied" ? admin.apply(theirs, { resource: crds }) : admin.patch(crds, theirs.metadata, theirs));
  await expect(installCrds(admin, [kind], false)).rejects.toThrow("Another operator installed these CRDs");
});
