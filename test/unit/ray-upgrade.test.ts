import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hash } from "../../src/apis/ray/controllers/dependencies.ts";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { budgetsFor } from "../../src/apis/ray/kinds/disruption-budget.ts";
import { faultOfGateway, faultOfRoute } from "../../src/apis/ray/kinds/gateway.ts";
import { isRollback, migrate } from "../../src/apis/ray/kinds/migration.ts";
import { clusterNetworking, stableServices } from "../../src/apis/ray/kinds/networking.ts";
import { buildPod } from "../../src/apis/ray/kinds/pod.ts";
import { revisionText } from "../../src/apis/ray/kinds/revision.ts";
import { beginDrain, isDrained, nextStep } from "../../src/apis/ray/kinds/rollout.ts";
import { atCapacity, serveConfigOf, startupOptions } from "../../src/apis/ray/kinds/serve-config.ts";
import { clusterFor, validateService } from "../../src/apis/ray/kinds/service.ts";
import { clusterSpec, podOf, rayCluster, rayService, workers } from "../support/ray.ts";
import { RELEASED_SERVICES } from "../support/ray-released.ts";

const endpoint = {
  metadata: { labels: { "ray.io/serve": "true" } },
  status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
};
const observed = (share, { healthy = true, up = true, current = true } = {}) => ({
  share,
  current,
  serve: { healthy },
  state: { applications: {} },
  pods: up ? [endpoint] : [],
});
const share = (trafficRoutedPercent, targetCapacity) => ({ trafficRoutedPercent, targetCapacity });
const shown = (...shares) => shares.map((each) => `${each.trafficRoutedPercent}/${each.targetCapacity}`).join(" ");

describe("an incremental upgrade", () => {
  const pace = { maxSurgePercent: 50, stepSizePercent: 25, intervalSeconds: 10 };

  /** Returns each state, as traffic/capacity of the active and the pending cluster, when nothing keeps a step waiting. */
  function walk(active, pending, rollback) {
    const states = [];
    for (let now = 0; ; now += 10_000) {
      const step = migrate({ active: observed(active), pending: observed(pending), rollback, routed: true }, pace, now);
      if (step.action !== "set") return [...states, step.action];
      ({ active, pending } = step);
      states.push(shown(active, pending));
    }
  }

  // The order is that of generateUpgradeSteps, in KubeRay's test/e2eincrementalupgrade/support.go.
  test("takes KubeRay's steps, forwards and back", () => {
    expect(walk(share(100, 100), share(0, 50), false)).toEqual([
      "75/100 25/50",
      "50/100 50/50",
      "50/50 50/50",
      "50/50 50/100",
      "25/50 75/100",
      "0/50 100/100",
      "finish",
    ]);
    expect(walk(share(25, 50), share(75, 100), true)).toEqual([
      "50/50 50/100",
      "50/50 50/50",
      "50/100 50/50",
      "75/100 25/50",
      "100/100 0/50",
      "finish",
    ]);
  });

  test("never routes more than runs, keeps to its surge and interval, and ends, however its spec and waits change", () => {
    const paces = fc
      .tuple(fc.integer({ min: 1, max: 100 }), fc.integer({ min: 1, max: 100 }))
      .map((pair) => ({ stepSizePercent: Math.min(...pair), maxSurgePercent: Math.max(...pair), intervalSeconds: 3 }));
    const turn = fc.record({ rollback: fc.boolean(), routed: fc.boolean(), healthy: fc.boolean(), length: fc.nat(20) });
    const property = fc.property(paces, fc.array(turn), fc.boolean(), (pace, turns, rollback) => {
      let shares = { active: share(100, 100), pending: share(0, pace.maxSurgePercent) };
      const polls = [...turns, { rollback, routed: true, healthy: true, length: 1000 }].flatMap((each) =>
        Array(each.length).fill(each),
      );
      const ended = polls.some((poll, second) => {
        const pair = { active: observed(shares.active, poll), pending: observed(shares.pending, poll) };
        const step = migrate({ ...pair, ...poll }, pace, second * 1000);
        if (step.action !== "set") return step.action === "finish";
        const { active, pending } = step;
        const moved = Math.abs(pending.trafficRoutedPercent - shares.pending.trafficRoutedPercent);
        const since = second * 1000 - Date.parse(shares.pending.lastTrafficMigratedTime ?? "1960");
        const broken = {
          unrouted: !poll.routed,
          sum: active.trafficRoutedPercent + pending.trafficRoutedPercent !== 100,
          overloaded: [active, pending].some((each) => each.trafficRoutedPercent > each.targetCapacity),
          surge: active.targetCapacity + pending.targetCapacity > 100 + pace.maxSurgePercent,
          hasty: moved > 0 && (!poll.healthy || moved > pace.stepSizePercent || since < 3000),
        };
        if (Object.values(broken).includes(true)) throw new Error(JSON.stringify(broken));
        shares = { active, pending };
        return false;
      });
      expect(ended).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test.for([
    ["pending", "100/100 0/50"],
    ["active", "0/50 100/100"],
  ])(
    "takes all traffic from the %s cluster at once when it has no endpoint, and leaves it the surge",
    ([down, expected]) => {
      const pair = {
        active: observed(share(50, 50), { up: down !== "active" }),
        pending: observed(share(50, 100), { up: down !== "pending" }),
      };
      for (const rollback of [false, true]) {
        const { active, pending } = migrate({ ...pair, rollback, routed: false }, pace, 0);
        expect(shown(active, pending)).toBe(expected);
      }
    },
  );

  test("ends a rollback from a cluster with no endpoint, though the gateway refuses a route that names it", () => {
    const pending = observed({ ...share(0, 50), lastTrafficMigratedTime: "2026-01-01T00:00:00Z" }, { up: false });
    const state = { active: observed(share(100, 100)), pending, rollback: true, routed: false };
    expect(migrate(state, pace, 0).action).toBe("finish");
    expect(migrate({ ...state, pending: observed(pending.share) }, pace, 0)).toEqual({ action: "wait", on: "gateway" });
  });

  test("that has moved all its traffic is finished for a third spec, since the old cluster may be lost for good", () => {
    const active = observed(share(0, 50), { up: false, current: false });
    const rolledBack = (traffic, from = active) =>
      isRollback({ spec: {} }, { active: from, pending: observed(share(traffic, 100), { current: false }) }, false);
    expect([rolledBack(100), rolledBack(75), rolledBack(100, observed(share(0, 50)))]).toEqual([false, true, true]);
  });

  test("keeps a pending cluster that has traffic if the active one is deleted, whatever its revision", () => {
    expect(nextStep({ spec: {} }, { pending: observed(share(25, 50), { current: false }) }, false)).toBe("promote");
  });

  test("scales a target_capacity of the user's own", () => {
    expect(atCapacity({ applications: [], target_capacity: 80 }, 25).target_capacity).toBe(20);
  });

  // The conditions and their observedGeneration are those of the Gateway API's specification, v1.4.
  test("believes a gateway only about the route as it now is", () => {
    const service = rayService("s");
    const route = (observedGeneration, resolved = "True") => {
      const conditions = [
        { type: "Accepted", status: "True", observedGeneration },
        { type: "ResolvedRefs", status: resolved, message: "no such Service", observedGeneration },
      ];
      const status = { parents: [{ parentRef: { name: "s-gateway" }, conditions }] };
      return { metadata: { name: "s-httproute", generation: 2 }, spec: {}, status };
    };
    expect(faultOfRoute(service, route(2))).toBeUndefined();
    expect(faultOfRoute(service, route(1))).toMatchObject({ starting: true });
    expect(faultOfRoute(service, route(2, "False")).message).toContain("no such Service");
    const conditions = [
      { type: "Accepted", status: "True" },
      { type: "Programmed", status: "False", message: "no address" },
    ];
    const gateway = { metadata: { name: "s-gateway" }, spec: { gatewayClassName: "c" }, status: { conditions } };
    expect(faultOfGateway(gateway).message).toBe("Gateway s-gateway is not Programmed: no address");
  });
});

describe("a service that could never work", () => {
  const stepwise = (options, enableInTreeAutoscaling = true) => ({
    rayClusterConfig: clusterSpec({ enableInTreeAutoscaling }),
    upgradeStrategy: {
      type: "NewClusterWithIncrementalUpgrade",
      clusterUpgradeOptions: options && { gatewayClassName: "c", stepSizePercent: 10, intervalSeconds: 1, ...options },
    },
  });
  const annotated = (annotations, spec = {}) => rayService("s", spec, { annotations });
  const headOnly = { serveConfigV2: "{proxy_location: HeadOnly, applications: []}", excludeHeadPodFromServeSvc: true };

  // The first ten are refused by KubeRay's ValidateRayServiceMetadata and ValidateClusterUpgradeOptions too.
  test.for([
    ["enableInTreeAutoscaling", rayService("s", stepwise({}, false))],
    ["Set spec.upgradeStrategy.clusterUpgradeOptions.", rayService("s", stepwise(undefined))],
    ["maxSurgePercent to", rayService("s", stepwise({ maxSurgePercent: 101 }))],
    ["stepSizePercent", rayService("s", stepwise({ stepSizePercent: undefined }))],
    ["maxSurgePercent (5)", rayService("s", stepwise({ maxSurgePercent: 5 }))],
    ["intervalSeconds", rayService("s", stepwise({ intervalSeconds: 0 }))],
    ["gatewayClassName", rayService("s", stepwise({ gatewayClassName: "" }))],
    ["have no dot", rayService("a.b")],
    ["begin with a letter", rayService("1st")],
    ["ray.io/initializing-timeout", annotated({ "ray.io/initializing-timeout": "0" })],
    ["needs both clusters", annotated({ "slipway.dev/stop-old-cluster-first": "true" }, stepwise({}))],
    ['"true" or "false"', annotated({ "slipway.dev/stop-old-cluster-first": "yes" })],
    ["a number of pods", annotated({ "slipway.dev/min-available-workers": "50%" })],
    ["excludeHeadPodFromServeSvc", rayService("s", headOnly)],
  ])("is refused with %s", ([message, service]) => {
    expect(() => validateService(service, hash)).toThrow(message);
  });

  test("is not one that KubeRay accepts with a step of 0, or that has a name of 57 characters", () => {
    for (const service of [rayService("s", stepwise({ stepSizePercent: 0 })), rayService("a".repeat(57))])
      expect(validateService(service, hash).ignored).toEqual([]);
  });
});

describe("a service that release 7e45a7d stored", () => {
  test.for(RELEASED_SERVICES)("keeps its revision ($name)", ({ revision, service: { spec } }) => {
    expect(hash(revisionText(spec.rayClusterConfig, startupOptions(serveConfigOf(spec))))).toBe(revision);
  });

  test("has an unknown member of storage reported, and one of the wrong type refused", () => {
    const validated = (rayClusterConfig) => validateService(rayService("s", { rayClusterConfig }), hash);
    const rocksdb = (storage) => clusterSpec({ gcsFaultToleranceOptions: { backend: "rocksdb", storage } });
    expect(validated(rocksdb({ tier: "fast" })).ignored).toEqual([
      "spec.rayClusterConfig.gcsFaultToleranceOptions.storage.tier",
    ]);
    expect(() => validated(rocksdb({ accessModes: "ReadWriteOnce" }))).toThrow("storage.accessModes");
    const collectorOptions = { image: "collector", env: {} };
    expect(() => validated(clusterSpec({ historyServerOptions: { collectorOptions } }))).toThrow(
      "collectorOptions.env: ",
    );
  });
});

const clusterOf = (service) => validateCluster(clusterFor(service, "s-abcde", ""));
const podIn = (cluster, group) => buildPod(cluster, { name: "p", group }, { clusterDomain: "d", revision: "" });

describe("Serve's proxies", () => {
  const served = (options, rayVersion = "2.55.0") => {
    const rayClusterConfig = clusterSpec({ rayVersion, workerGroupSpecs: [workers("small", 1)] });
    const service = rayService("s", {
      serveConfigV2: JSON.stringify({ ...options, applications: [] }),
      rayClusterConfig,
    });
    const cluster = clusterOf(service);
    const { metadata, spec } = podIn(cluster, cluster.workers[0]);
    const { ports } = stableServices(service, cluster, undefined).at(-1).spec;
    return { label: metadata.labels["ray.io/serve"], probe: spec.containers[0].readinessProbe, ports };
  };

  test("are not looked for on a worker under HeadOnly (ray-head-only-proxy)", () => {
    expect(served({ proxy_location: "HeadOnly" })).toMatchObject({
      label: "false",
      probe: { httpGet: { path: "/api/healthz" } },
    });
  });

  test("are reached at the port in the Serve config (ray-serve-port)", () => {
    expect(served({ http_options: { port: 9100 } })).toMatchObject({
      probe: { httpGet: { port: 9100 } },
      ports: [{ name: "serve", port: 9100 }],
    });
  });

  test("are probed without wget from Ray 2.53, and always with time to answer (ray-worker-probe-needs-wget)", () => {
    const { label, probe } = served({});
    expect([label, probe.httpGet, probe.exec]).toEqual(["true", { path: "/-/healthz", port: 8000 }, undefined]);
    const { exec, timeoutSeconds } = served({}, "2.52.1").probe;
    const waits = [...exec.command.at(-1).matchAll(/-T (\d+)/g)].map(([, seconds]) => Number(seconds));
    expect(timeoutSeconds).toBeGreaterThan(waits.reduce((a, b) => a + b));
  });
});

describe("a cluster's Services", () => {
  const named = (value) => ({ "app.kubernetes.io/name": value });
  const cluster = (head) => validateCluster(rayCluster("c", clusterSpec({}, head)));
  const templated = (value) => cluster({ template: { ...podOf(), metadata: { labels: named(value) } } });

  test.for([
    ["ray-head-label-edit", templated("orchard"), templated("meadow")],
    ["ray-head-group-label", cluster({ labels: named("orchard") }), cluster({ labels: named("orchard") })],
  ])("lead to the running head whatever its labels (%s)", ([, before, after]) => {
    expect(podIn(before, before.head).metadata.labels).toMatchObject(clusterNetworking(after)[0].spec.selector);
  });

  // These are from KubeRay's controllers/ray/common/service.go.
  test("have KubeRay's names, ports and selectors", () => {
    const spec = clusterSpec({ workerGroupSpecs: [workers("g", 1, { numOfHosts: 2 })] });
    const object = rayCluster("c", spec, { annotations: { "ray.io/enable-serve-service": "true" } });
    const summary = clusterNetworking(validateCluster(object)).map(
      ({ metadata, spec: { ports = [], selector, clusterIP } }) => [
        metadata.name,
        Object.fromEntries(ports.map(({ name, port }) => [name, port])),
        selector,
        clusterIP,
      ],
    );
    const own = { "ray.io/cluster": "c" };
    expect(summary).toEqual([
      [
        "c-head-svc",
        { client: 10001, "gcs-server": 6379, dashboard: 8265, metrics: 8080, serve: 8000 },
        { ...own, "ray.io/node-type": "head", "ray.io/identifier": "c-head" },
        "None",
      ],
      ["c-headless", {}, { ...own, "ray.io/node-type": "worker" }, "None"],
      ["c-serve-svc", { serve: 8000 }, own, undefined],
    ]);
  });
});

test("a budget lets the head go only if workers can serve without it", () => {
  const budgets = (minimum, more = {}) => {
    const rayClusterConfig = clusterSpec({ workerGroupSpecs: [workers("g", 3)], ...more });
    const service = rayService(
      "s",
      { rayClusterConfig },
      { annotations: { "slipway.dev/min-available-workers": minimum } },
    );
    return budgetsFor(service, [clusterOf(service)]).map(
      ({ metadata, spec }) => `${metadata.name} ${spec.minAvailable}`,
    );
  };
  const redis = { gcsFaultToleranceOptions: { redisAddress: "redis:6379" } };
  expect([budgets("2"), budgets("2", redis), budgets("0", redis), budgets(undefined)]).toEqual([
    ["s-head 1", "s-worker 2"],
    ["s-worker 2"],
    ["s-head 1"],
    [],
  ]);
});

test("the old cluster is stopped first even while a new one waits, but never under None", () => {
  const [active, pending] = [observed(undefined, { current: false }), observed(undefined, { up: false })];
  expect(nextStep({ spec: {} }, { active, pending }, false, true)).toBe("stop");
  expect(nextStep({ spec: { upgradeStrategy: { type: "None" } } }, { active }, false, true)).toBe("hold");
});

// KubeRay's rayservice_ha_test.go sets a delay of 10 seconds, and expects the deletion within 5 more.
test("a cluster that was idle before the switch goes after its delay, but not before Ray has reported once more", () => {
  const drained = (rayClusterDeletionDelaySeconds, seconds) =>
    isDrained(beginDrain({ spec: { rayClusterDeletionDelaySeconds } }, "old", 300_000, 0), -60_000, seconds * 1000);
  expect([drained(10, 9), drained(10, 10), drained(0, 9)]).toEqual([false, true, false]);
});
