import { expect, onTestFinished, test, vi } from "vitest";
import { defaultKinds, selectKinds } from "../../src/apis/families.ts";
import { resourceOf } from "../../src/kind/crd.ts";
import { KubeClient } from "../../src/kube/client.ts";
import { connectionFromKubeconfig } from "../../src/kube/connection.ts";
import { StatusModel } from "../../src/status/model.ts";
import { group } from "../support/crossplane.ts";
import { envtest } from "../support/envtest.ts";
import { containerGroup, resourceGroup } from "../support/manifests.ts";
import { rayService } from "../support/ray.ts";

/** No operator runs, so these tests write the statuses themselves. */
const { stack } = envtest({ operator: false, azure: false, controllers: [] });

const GROUP_ID = "/subscriptions/s/resourceGroups/rg";
const holds = (type, reason) => ({ type, status: "True", reason, observedGeneration: 1 });
const report = (id, more = {}) => ({
  id,
  provisioningState: "Succeeded",
  urls: [],
  warnings: [],
  current: true,
  ...more,
});
const brief = (rows) => rows.map(({ entry, stage }) => `${entry.kind}/${entry.name} ${stage} ${entry.reason}`);
const connect = async () => new KubeClient(await connectionFromKubeconfig(stack.kubeconfig));

function stopAtEnd() {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  return stop;
}

/** Applies an object until the test ends, and returns functions that set its status and delete it. */
async function create(kube, object) {
  const { definition } = defaultKinds.find(
    (kind) => kind.definition.kind === object.kind && object.apiVersion.startsWith(`${kind.definition.group}/`),
  );
  const resource = resourceOf(definition);
  const namespace = resource.namespaced ? "default" : undefined;
  const created = await kube.apply({ ...object, metadata: { namespace, ...object.metadata } });
  const remove = () => kube.delete(resource, created.metadata);
  onTestFinished(remove);
  return { remove, setStatus: (status) => kube.replaceStatus(resource, created, status) };
}

test("a watched model yields a snapshot for each change, in the order of a list, and lists nothing again", async () => {
  const kube = await connect();
  const stop = stopAtEnd();
  const model = new StatusModel({ kube, kinds: defaultKinds });
  await model.watch(stop.signal);
  const changes = model.changes(stop.signal);
  const next = async () => brief((await changes.next()).value);
  expect(await next()).toEqual([]);
  const list = vi.spyOn(kube, "list");

  const last = await create(kube, resourceGroup("z"));
  expect(await next()).toEqual(["ResourceGroup/z working Pending"]);
  await create(kube, resourceGroup("a"));
  expect(await next()).toEqual(["ResourceGroup/a working Pending", "ResourceGroup/z working Pending"]);
  await last.setStatus({ conditions: [holds("Ready", "Succeeded")] });
  expect(await next()).toEqual(["ResourceGroup/a working Pending", "ResourceGroup/z done Succeeded"]);
  await last.remove();
  expect(await next()).toEqual(["ResourceGroup/a working Pending"]);
  expect(list).not.toHaveBeenCalled();

  // A watch drops each object's managedFields, which a list keeps.
  const shown = async (from) => (await from.rows()).map((row) => ({ ...row, source: row.source.object.spec }));
  expect(await shown(model)).toEqual(await shown(new StatusModel({ kube, kinds: defaultKinds })));
  stop.abort();
  expect(await changes.next()).toMatchObject({ done: true });
});

test("a stored Healthy is trusted with no local Azure, and otherwise follows the reports", async () => {
  const kube = await connect();
  const id = `${GROUP_ID}/providers/Microsoft.ContainerInstance/containerGroups/web`;
  const web = await create(kube, containerGroup("web", "rg"));
  await web.setStatus({ id, slipway: { id }, conditions: [holds("Ready", "Succeeded"), holds("Healthy", "Running")] });
  expect(brief(await new StatusModel({ kube, kinds: defaultKinds }).rows())).toEqual([
    "ContainerGroup/web done Running",
  ]);

  let reports = [report(id)];
  const { signal } = stopAtEnd();
  const model = new StatusModel({ kube, kinds: defaultKinds, reports: async () => reports });
  await model.watch(signal);
  const changes = model.changes(signal);
  expect(brief((await changes.next()).value)).toEqual(["ContainerGroup/web working Starting"]);
  reports = [
    report(id, { health: { healthy: true, reason: "Running", message: "" }, urls: ["http://web.localhost/"] }),
  ];
  expect((await changes.next()).value).toMatchObject([{ stage: "done", entry: { urls: ["http://web.localhost/"] } }]);
});

test("each family builds its own rows, in its own place, and only for the kinds that are served", async () => {
  const kube = await connect();
  const service = await create(kube, rayService("serve"));
  await service.setStatus({ conditions: [holds("Healthy", "Serving")] });
  const managed = await create(kube, group("managed"));
  const failing = { ...holds("Synced", "ReconcileError"), status: "False", message: "QuotaExceeded: No more." };
  await managed.setStatus({ conditions: [failing] });
  const cluster = { apiVersion: "cluster.x-k8s.io/v1beta1", kind: "Cluster", metadata: { name: "aks" } };
  await create(kube, { ...cluster, spec: { paused: true } });
  const sources = { kube, kinds: defaultKinds, reports: async () => [report(GROUP_ID)] };

  expect(brief(await new StatusModel(sources).rows())).toEqual([
    "Cluster/aks done Paused",
    "ResourceGroup/managed stuck QuotaExceeded",
    "Microsoft.Resources/resourceGroups/rg done Succeeded",
    "RayService/serve done Serving",
  ]);
  const unreachable = new StatusModel({
    kube,
    kinds: selectKinds(["ray"]),
    workloads: async () => () => ({ warnings: [] }),
  });
  expect(brief(await unreachable.rows())).toEqual(["RayService/serve working NotReady"]);
});

test("a watched model fails, and does not wait, if a kind cannot be listed", async () => {
  const [kind] = defaultKinds;
  const model = new StatusModel({
    kube: await connect(),
    kinds: [{ ...kind, definition: { ...kind.definition, plural: "absent" } }],
  });
  await model.watch(stopAtEnd().signal);
  await expect(model.rows()).rejects.toMatchObject({ status: 404 });
});
