import { beforeAll, describe, test } from "vitest";
import { rayClusters } from "../../../src/apis/ray/controllers/dependencies.ts";
import { disruptionBudgets } from "../../../src/apis/ray/kinds/disruption-budget.ts";
import { crds, pods, services } from "../../../src/kube/api/object.ts";
import { envtest, SERVICE_ACCOUNTS } from "../../support/envtest.ts";
import { clusterSpec, clustersOf, names, podOf, rayCluster, rayPods, rayService } from "../../support/ray.ts";
import { RELEASED_SERVICES } from "../../support/ray-released.ts";

// Today's operator starts over what release 7e45a7d stored, with a role that lacks the kinds that the release never used.
const { stack, operator, environment } = envtest({ controllers: [SERVICE_ACCOUNTS], azure: false, operator: false });
const admin = () => environment().admin;
const get = (resource, name) => admin().get(resource, { namespace: "default", name });
const rayServices = { ...rayClusters, kind: "RayService", plural: "rayservices" };
const clusterRoles = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  plural: "clusterroles",
  namespaced: false,
};
const health = (object) => async () => (await stack.condition(object, "Healthy"))?.message;
const edit = (name, change) => admin().patch(rayServices, { namespace: "default", name }, change);

const FREE_FORM = ["tlsOptions", "networkPolicy", "storage", "historyServerOptions"];
const ANYTHING = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const asReleased = (versions) =>
  JSON.parse(JSON.stringify(versions, (key, value) => (FREE_FORM.includes(key) && value.type ? ANYTHING : value)));

const asked = (name, spec, annotations = {}) => ({
  name,
  revision: RELEASED_SERVICES[0].revision,
  service: rayService(name, spec, { namespace: "default", annotations }),
});
const INCREMENTAL = {
  type: "NewClusterWithIncrementalUpgrade",
  clusterUpgradeOptions: { gatewayClassName: "c", stepSizePercent: 50, intervalSeconds: 1 },
};
const stepwise = (name) =>
  asked(name, { upgradeStrategy: INCREMENTAL, rayClusterConfig: clusterSpec({ enableInTreeAutoscaling: true }) });
const OTHERS = [
  asked("budget", {}, { "slipway.dev/min-available-workers": "0" }),
  asked("scarce", {}, { "slipway.dev/stop-old-cluster-first": "true" }),
  stepwise("steps"),
  stepwise("pause"),
];

/** Stores a service with an active cluster and its head, as the release left them. */
async function store({ name, revision, service }) {
  const ownedBy = ({ apiVersion, kind, metadata }) => [
    { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true },
  ];
  const made = await admin().create(rayServices, service);
  const metadata = {
    namespace: "default",
    labels: { "ray.io/originated-from-cr-name": name },
    annotations: { "slipway.dev/revision": revision },
    ownerReferences: ownedBy(made),
  };
  const cluster = await admin().create(rayClusters, rayCluster(`${name}-first`, made.spec.rayClusterConfig, metadata));
  const labels = { "ray.io/cluster": `${name}-first`, "ray.io/node-type": "head", "ray.io/is-ray-node": "yes" };
  const head = { name: `${name}-first-head`, namespace: "default", labels, ownerReferences: ownedBy(cluster) };
  await admin().create(pods, { apiVersion: "v1", kind: "Pod", metadata: head, ...podOf() });
  await admin().replaceStatus(rayServices, made, { activeServiceStatus: { rayClusterName: `${name}-first` } });
}

beforeAll(async () => {
  const today = await Promise.all(
    ["rayservices", "rayclusters"].map((plural) => admin().get(crds, { name: `${plural}.ray.io` })),
  );
  const { service: mistyped } = RELEASED_SERVICES.find(({ name }) => name === "mistyped");
  const probes = [{ ...mistyped, metadata: { name: "probe" } }, rayCluster("probe", mistyped.spec.rayClusterConfig)];
  const accepted = async (object) =>
    (await stack.tryKubectl(["create", "--dry-run=server", "-f", "-"], JSON.stringify(object))).code === 0;
  const install = async (versionsOf, isLax) => {
    for (const { metadata, spec } of today)
      await admin().patch(crds, metadata, { spec: { versions: versionsOf(spec.versions) } });
    for (const probe of probes) while ((await accepted(probe)) !== isLax);
  };
  await install(asReleased, true);
  await Promise.all([...RELEASED_SERVICES, ...OTHERS].map(store));
  await install((versions) => versions, false);

  const later = ["poddisruptionbudgets", "networkpolicies", "gateways", "httproutes"];
  for (const { metadata, rules } of await admin().list(clusterRoles))
    if (rules?.some(({ resources }) => resources?.includes("rayservices")))
      await admin().patch(clusterRoles, metadata, {
        rules: rules.filter(({ resources = [] }) => !resources.some((one) => later.includes(one))),
      });
  await operator.start({ flags: ["--apis=ray"] });
}, 120_000);

describe.concurrent("the new operator", () => {
  test.for(RELEASED_SERVICES)(
    "keeps the spec, cluster and head of the service $name",
    async ({ name, service }, { expect }) => {
      await expect.poll(health(service)).toBeDefined();
      await expect.poll(health(rayCluster(`${name}-first`))).toBeDefined();
      const { spec, status } = await get(rayServices, name);
      expect(spec.rayClusterConfig).toMatchObject(service.spec.rayClusterConfig);
      expect([status.activeServiceStatus.rayClusterName, status.pendingServiceStatus]).toEqual([
        `${name}-first`,
        undefined,
      ]);
      expect(status.conditions).toContainEqual(expect.objectContaining({ reason: "NoPendingCluster" }));
      expect(names(await rayPods(stack, service))).toEqual([`${name}-first-head`]);
      for (const finalizers of [["example.com/held"], null]) {
        await edit(name, { metadata: { finalizers } });
        await admin().patch(rayClusters, { namespace: "default", name: `${name}-first` }, { metadata: { finalizers } });
      }
    },
  );

  test("keeps the Services of a service whose budget it may not make, and of one that asks for none", async ({
    expect,
  }) => {
    await expect.poll(health(rayService("budget"))).toContain("may not list PodDisruptionBudget");
    for (const name of ["plain", "budget"]) await expect.poll(() => get(services, `${name}-serve-svc`)).toBeDefined();
    expect(await get(disruptionBudgets, "budget-head")).toBeUndefined();
    await edit("budget", { metadata: { annotations: null } });
    await expect.poll(health(rayService("budget"))).not.toContain("PodDisruptionBudget");
  });

  test("starts a cluster once it no longer asks for policies that may not be made", async ({ expect }) => {
    const object = rayCluster("fenced", clusterSpec({ networkPolicy: {} }), { namespace: "default" });
    await admin().create(rayClusters, object);
    await expect.poll(health(object)).toContain("may not list NetworkPolicy");
    expect(await stack.condition(object, "NetworkPoliciesApplied")).toBeUndefined();
    await admin().patch(rayClusters, object.metadata, { spec: { networkPolicy: null } });
    await expect.poll(() => rayPods(stack, object)).toHaveLength(1);
  });

  test("can suspend a service whose Gateway it may not read, or upgrade it under another strategy", async ({
    expect,
  }) => {
    const [steps, pause] = [rayService("steps"), rayService("pause")];
    for (const { metadata } of [steps, pause])
      await expect.poll(async () => (await get(rayServices, metadata.name)).status.slipway?.gateway).toBe(true);
    await expect.poll(health(steps)).toContain("may not get Gateway");
    await edit("steps", { spec: { upgradeStrategy: { type: "NewCluster" } } });
    await edit("pause", { spec: { suspend: true } });
    await expect.poll(() => clustersOf(stack, steps)).toHaveLength(2);
    await expect.poll(() => clustersOf(stack, pause)).toEqual([]);
  });

  test("stops no cluster first for a spec whose pods would be refused", async ({ expect }) => {
    const template = podOf({ resources: { requests: { cpu: "2" }, limits: { cpu: "1" } } });
    await edit("scarce", { spec: { rayClusterConfig: clusterSpec({}, { template }) } });
    await expect.poll(health(rayService("scarce"))).toContain("The old cluster was not stopped");
    expect(names(await clustersOf(stack, rayService("scarce")))).toEqual(["scarce-first"]);
  });
});
