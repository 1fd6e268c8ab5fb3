import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, test } from "vitest";
import { disruptionBudgets } from "../../../src/apis/ray/kinds/disruption-budget.ts";
import { gateways, httpRoutes } from "../../../src/apis/ray/kinds/gateway.ts";
import { crds, pathOf, pods, services } from "../../../src/kube/api/object.ts";
import { envtest, GARBAGE_COLLECTOR, SERVICE_ACCOUNTS } from "../../support/envtest.ts";
import { clusterSpec, clustersOf, names, podOf, rayPods, rayService } from "../../support/ray.ts";
import { serveStandIn } from "../../support/serve-stand-in.ts";

// No pod runs here. This file reports every pod as ready at 127.0.0.1, and answers as the controller of one GatewayClass.
// The names, conditions and reasons are those that KubeRay's test/e2eincrementalupgrade and test/e2erayservice expect.
const { stack, operator, environment } = envtest({ azure: false, controllers: [GARBAGE_COLLECTOR, SERVICE_ACCOUNTS] });
const admin = () => environment().admin;
const get = (resource, name) => admin().get(resource, { namespace: "default", name });
const setStatus = (resource, object, status) => admin().replaceStatus(resource, object, status);
const holding = (types, observedGeneration) => types.map((type) => ({ type, status: "True", observedGeneration }));

async function answer() {
  for (const pod of await admin().list(pods, "default"))
    if (!pod.status.podIP)
      await setStatus(pods, pod, {
        ...pod.status,
        phase: "Running",
        podIP: "127.0.0.1",
        conditions: holding(["Ready"]),
      });
  for (const gateway of await admin().list(gateways, "default"))
    if (!gateway.status && gateway.spec.gatewayClassName === "here")
      await setStatus(gateways, gateway, { conditions: holding(["Accepted", "Programmed"]) });
  for (const route of await admin().list(httpRoutes, "default")) {
    const conditions = holding(["Accepted", "ResolvedRefs"], route.metadata.generation);
    if (route.status?.parents[0].conditions[0].observedGeneration !== route.metadata.generation)
      await setStatus(httpRoutes, route, { parents: [{ parentRef: route.spec.parentRefs[0], conditions }] });
  }
}
let answering = true;
beforeAll(() => {
  void (async () => {
    while (answering) await Promise.all([answer().catch(() => undefined), sleep(200)]);
  })();
});
afterAll(() => void (answering = false));

const installGatewayApi = () =>
  Promise.all(
    [gateways, httpRoutes].map(({ kind, plural }) => {
      const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
      return admin().apply({
        apiVersion: crds.apiVersion,
        kind: crds.kind,
        metadata: {
          name: `${plural}.gateway.networking.k8s.io`,
          annotations: { "api-approved.kubernetes.io": "unapproved, for a test" },
        },
        spec: {
          group: "gateway.networking.k8s.io",
          names: { kind, plural },
          scope: "Namespaced",
          versions: [{ name: "v1", served: true, storage: true, schema, subresources: { status: {} } }],
        },
      });
    }),
  );

/** Returns a service whose head is the stand-in `ray`. Another stand-in makes it another revision. */
function release(name, { port }, spec = {}, annotations = {}) {
  const rayStartParams = { "dashboard-port": String(port), "metrics-export-port": String(port) };
  const template = podOf({ ports: [{ name: "gcs-server", containerPort: 6379 }] });
  return rayService(
    name,
    {
      serveConfigV2: `{http_options: {port: ${port}}, applications: [{name: app}]}`,
      rayClusterConfig: clusterSpec({ enableInTreeAutoscaling: true }, { rayStartParams, template }),
      rayClusterDeletionDelaySeconds: 0,
      ...spec,
    },
    { namespace: "default", annotations: { "slipway.dev/drain-timeout": "1s", ...annotations } },
  );
}
const incremental = (options = {}) => ({
  upgradeStrategy: {
    type: "NewClusterWithIncrementalUpgrade",
    clusterUpgradeOptions: {
      gatewayClassName: "here",
      stepSizePercent: 50,
      maxSurgePercent: 50,
      intervalSeconds: 1,
      ...options,
    },
  },
});
const apply = (object) => admin().apply(object);
const statusOf = async (object) => (await stack.get(object)).status;
const activeOf = async (object) => (await statusOf(object))?.activeServiceStatus?.rayClusterName;
const reasonOf = (object, type) => async () => (await stack.condition(object, type))?.reason;
const weights = (name) => async () =>
  (await get(httpRoutes, `${name}-httproute`))?.spec.rules[0].backendRefs.map(({ weight }) => weight);
const servedBy = async (name) => (await get(services, `${name}-serve-svc`))?.spec.selector["ray.io/cluster"];

async function start({ expect, onTestFinished }, name, spec, annotations = {}) {
  const [old, next] = [await serveStandIn(onTestFinished), await serveStandIn(onTestFinished)];
  const object = release(name, old, spec, annotations);
  await apply(object);
  await expect.poll(() => servedBy(name)).toBeDefined();
  return { old, next, object, first: await activeOf(object) };
}

let apiInstalled;
const gatewayApi = new Promise((resolve) => (apiInstalled = resolve));

describe.concurrent("a RayService", () => {
  test("serves without the Gateway API or the class, says what to install, and holds its upgrade", async (context) => {
    const { expect } = context;
    const absent = incremental({ gatewayClassName: "absent" });
    const object = release("bare", await serveStandIn(context.onTestFinished), absent);
    const fault = async () => (await stack.condition(object, "Healthy"))?.message;
    try {
      await apply(object);
      await expect.poll(fault).toContain("Install its CRDs");
    } finally {
      apiInstalled(installGatewayApi());
    }
    await expect.poll(fault).toContain("Install one with the GatewayClass absent");
    const first = await activeOf(object);
    await apply(release("bare", await serveStandIn(context.onTestFinished), absent));
    await expect.poll(reasonOf(object, "UpgradeInProgress")).toBe("UpgradeWaiting");
    expect(await stack.condition(object, "Ready")).toMatchObject({ status: "True" });
    expect([await servedBy("bare"), names(await clustersOf(stack, object))]).toEqual([first, [first]]);
  });

  test("that runs goes on taking Serve configs though its strategy is invalid, and a new one gets no cluster", async (context) => {
    const { expect } = context;
    const { old, object } = await start(context, "lax", {});
    const lax = release("lax", old, { upgradeStrategy: { type: "NewClusterWithIncrementalUpgrade" } });
    lax.spec.serveConfigV2 = lax.spec.serveConfigV2.replace("name: app", "name: app, args: {word: new}");
    const fresh = { ...lax, metadata: { name: "lax-new", namespace: "default" } };
    await Promise.all([apply(lax), apply(fresh)]);
    await expect.poll(() => old.config.applications[0].args).toEqual({ word: "new" });
    await expect.poll(reasonOf(object, "Healthy")).toBe("ValidationFailed");
    expect(await stack.condition(object, "Ready")).toMatchObject({ status: "True" });
    await expect.poll(reasonOf(fresh, "Ready")).toBe("ValidationFailed");
    expect(await clustersOf(stack, fresh)).toEqual([]);
  });

  test("moves its traffic in steps, only to replicas that run, across a restart of the operator", async (context) => {
    const { expect } = context;
    await gatewayApi;
    const { old, next, object, first } = await start(context, "steps", incremental());
    next.room = 3;
    await apply(release("steps", next, incremental()));
    await expect.poll(() => next.capacity()).toBe(100);
    await operator.start();
    await expect
      .poll(async () => (await stack.condition(object, "UpgradeInProgress")).message)
      .toContain("Waiting for its replicas");
    const status = await statusOf(object);
    expect(status).toMatchObject({
      activeServiceStatus: { targetCapacity: 50, trafficRoutedPercent: 50 },
      pendingServiceStatus: {
        targetCapacity: 100,
        trafficRoutedPercent: 50,
        lastTrafficMigratedTime: expect.any(String),
      },
      numServeEndpoints: 2,
    });
    const second = status.pendingServiceStatus.rayClusterName;
    expect((await get(httpRoutes, "steps-httproute")).spec).toMatchObject({
      parentRefs: [{ name: "steps-gateway" }],
      rules: [
        {
          backendRefs: [
            { name: `${first}-serve-svc`, port: old.port, weight: 50 },
            { name: `${second}-serve-svc`, port: next.port, weight: 50 },
          ],
        },
      ],
    });
    expect([old.capacity(), await servedBy("steps"), await servedBy(second)]).toEqual([50, first, second]);

    next.room = 4;
    await expect.poll(weights("steps")).toEqual([100]);
    expect([await activeOf(object), await servedBy("steps"), old.capacity()]).toEqual([second, second, 50]);
  });

  test("rolls back in steps to the cluster that it had", async (context) => {
    const { expect } = context;
    await gatewayApi;
    const { old, next, object, first } = await start(context, "back", incremental());
    next.room = 2;
    await apply(release("back", next, incremental()));
    await expect.poll(() => old.capacity()).toBe(50);
    old.room = 3;
    await apply(object);
    await expect.poll(() => old.capacity()).toBe(100);
    await expect.poll(reasonOf(object, "RollbackInProgress")).toBe("DesiredClusterSpecChanged");
    expect(await weights("back")()).toEqual([50, 50]);
    old.room = 4;
    await expect.poll(weights("back")).toEqual([100]);
    expect([await activeOf(object), await reasonOf(object, "RollbackInProgress")()]).toEqual([first, undefined]);
  });

  test("that is suspended half way loses its clusters, Services, Gateway and route, and resumes whole", async (context) => {
    const { expect } = context;
    await gatewayApi;
    const slow = incremental({ stepSizePercent: 10, intervalSeconds: 600 });
    const { next, object } = await start(context, "pause", slow);
    await apply(release("pause", next, slow));
    await expect.poll(weights("pause")).toEqual([90, 10]);
    await apply(release("pause", next, { ...slow, suspend: true }));
    await expect.poll(() => stack.condition(object, "Suspended")).toMatchObject({ status: "True" });
    for (const type of ["Suspending", "UpgradeInProgress", "RollbackInProgress"])
      expect(await stack.condition(object, type)).toMatchObject({ status: "False", reason: "SuspendComplete" });
    const left = [get(gateways, "pause-gateway"), get(httpRoutes, "pause-httproute"), servedBy("pause")];
    expect([await Promise.all(left), await clustersOf(stack, object)]).toEqual([[undefined, undefined, undefined], []]);
    await apply(release("pause", next, slow));
    await expect.poll(weights("pause")).toEqual([100]);
    expect(next.capacity()).toBe(100);
  });

  test("can stop its old cluster first (ray-upgrade-scarce-gpu), and its budget follows (ray-no-disruption-budget)", async (context) => {
    const { expect } = context;
    const annotations = { "slipway.dev/stop-old-cluster-first": "true", "slipway.dev/min-available-workers": "0" };
    const { next, object, first } = await start(context, "scarce", {}, annotations);
    const covered = async () => (await get(disruptionBudgets, "scarce-head"))?.spec.selector.matchExpressions[0].values;
    await expect.poll(covered).toEqual([first]);
    const [{ metadata: head }] = await rayPods(stack, object, "head");
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: head.name } };
    await expect(admin().json("POST", `${pathOf(pods, head)}/eviction`, { body: eviction })).rejects.toThrow(
      "disruption budget",
    );

    await admin().patch(pods, head, { metadata: { finalizers: ["example.com/holds-the-gpu"] } });
    await apply(release("scarce", next, {}, annotations));
    await expect.poll(reasonOf(object, "UpgradeInProgress")).toBe("OldClusterStopped");
    await expect.poll(async () => (await get(pods, head.name)).metadata.deletionTimestamp).toBeDefined();
    await apply(release("scarce", next, { excludeHeadPodFromServeSvc: false }, annotations));
    await expect
      .poll(async () => (await stack.condition(object, "UpgradeInProgress"))?.message)
      .toContain("old cluster's pods");
    expect(await clustersOf(stack, object)).toEqual([]);
    await admin().patch(pods, head, { metadata: { finalizers: null } });
    await expect.poll(() => servedBy("scarce")).not.toBe(first);
    await expect.poll(covered).toEqual([await activeOf(object)]);
  });
});
