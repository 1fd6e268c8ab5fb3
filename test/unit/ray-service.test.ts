import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { hash } from "../../src/apis/ray/controllers/dependencies.ts";
import { ServeReconciler } from "../../src/apis/ray/controllers/serve.ts";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { beginDrain, isDrained, nextStep, unhealthyThresholdMs } from "../../src/apis/ray/kinds/rollout.ts";
import { serveConfigOf, withRebuilds } from "../../src/apis/ray/kinds/serve-config.ts";
import {
  hasApplicationsOf,
  refusalIn,
  serveHealth,
  serveState,
  singleApplicationState,
} from "../../src/apis/ray/kinds/serve-state.ts";
import { resizing, validateService } from "../../src/apis/ray/kinds/service.ts";
import { serviceSpec } from "../../src/apis/ray/kinds/service-spec.ts";
import { readTraffic } from "../../src/apis/ray/kinds/traffic.ts";
import { KUBERNETES_YAML } from "../../src/kind/yaml.ts";
import { clusterSpec, podOf, rayCluster, rayService, workers } from "../support/ray.ts";
import { readReference, reference } from "../support/reference.ts";

const recording = (context, name) => JSON.parse(readReference(context, `ray/recorded/${name}.json`));
const old = (...deployments) => ({ serveConfig: { importPath: "a.b", deployments }, rayClusterConfig: {} });
const translated = (deployment, version = undefined) =>
  serveConfigOf(old({ name: "D", ...deployment }), version).applications[0];

describe("serveConfig", () => {
  test("becomes the body that real Ray ran", (context) => {
    const serveConfig = {
      importPath: "tiny.app",
      runtimeEnv: 'env_vars: {A: "1"}',
      deployments: [
        {
          name: "Greeter",
          numReplicas: 1,
          routePrefix: "/v",
          maxConcurrentQueries: 37,
          userConfig: "word: v050",
          gracefulShutdownWaitLoopS: 1,
          gracefulShutdownTimeoutS: 5,
          healthCheckPeriodS: 3,
          healthCheckTimeoutS: 9,
          rayActorOptions: {
            numCpus: 0.1,
            numGpus: 0,
            memory: 1000000,
            objectStoreMemory: 5,
            runtimeEnv: 'env_vars: {B: "2"}',
          },
        },
      ],
    };
    expect(serveConfigOf({ serveConfig })).toEqual(recording(context, "get-running-translated").afterPut);
  });

  test("sends nothing for what is empty, and only one way of counting replicas", () => {
    expect(
      translated({ rayActorOptions: { runtimeEnv: "" }, userConfig: "", autoscalingConfig: " " }).deployments,
    ).toEqual([{ name: "D" }]);
    const scaled = {
      numReplicas: 2,
      autoscalingConfig: "target_num_ongoing_requests_per_replica: 9",
      rayActorOptions: { objectStoreMemory: 1 },
    };
    expect(translated(scaled).deployments).toEqual([{ name: "D", autoscaling_config: { target_ongoing_requests: 9 } }]);
    const { ignored } = validateService(
      rayService("s", { serveConfig: old({ name: "D", ...scaled }).serveConfig }),
      hash,
    );
    expect(ignored).toEqual(
      ["numReplicas", "rayActorOptions.objectStoreMemory"].map((field) => `spec.serveConfig.deployments[0].${field}`),
    );
  });

  test("has the port that KubeRay added after 0.5.0", () => {
    const { spec } = rayService("s", { serveConfig: { importPath: "a.b", port: 9000 } });
    expect(serveConfigOf(serviceSpec.parse(spec)).http_options).toEqual({ port: 9000 });
  });

  test("keeps the old names for a Ray that knows only those", () => {
    const given = { routePrefix: "/r", maxConcurrentQueries: 3 };
    expect(translated(given, "2.9.0")).toMatchObject({
      route_prefix: "/r",
      deployments: [{ max_concurrent_queries: 3 }],
    });
    expect(translated(given, "2.3.0")).toEqual({
      name: "default",
      import_path: "a.b",
      deployments: [{ name: "D", route_prefix: "/r", max_concurrent_queries: 3 }],
    });
    const state = singleApplicationState.parse({
      app_status: { status: "RUNNING" },
      deployment_statuses: [{ name: "D", status: "HEALTHY" }],
    });
    expect(serveHealth(state, ["default"]).healthy).toBe(true);
  });

  test.for([
    [old({ name: "A", routePrefix: "/a" }, { name: "B", routePrefix: "/b" }), "route prefixes /a and /b"],
    [
      old({ name: "A", userConfig: "token: [hunter2" }),
      /^spec.serveConfig.deployments\[0\].userConfig, at its line 1: This is not YAML[^\n]*$/,
    ],
    [{ ...old(), serveConfigV2: "applications: []" }, "both serveConfig and serveConfigV2"],
    [{ serveConfigV2: "import_path: a.b" }, "spec.serveConfigV2, at applications"],
    [{ serveConfigV2: "applications: [{}, {name: default}]" }, "two applications named default"],
    [{ serveConfigV2: "applications: &a [*a]" }, "is not YAML"],
    [{ serveConfigV2: `x: ${"y".repeat(300_000)}` }, "over 200 KiB"],
  ])("that cannot be sent is refused, by name (%#)", ([spec, message]) => {
    expect(() => serveConfigOf(spec)).toThrow(message);
  });

  test("is read as Go reads YAML", () => {
    const read = parse("[yes, 0644, 0o644, 1_000, 1e3, 1.5, 12:30, 2024-03-01, ., e1]", KUBERNETES_YAML);
    expect(read).toEqual([true, 420, 420, 1000, 1000, 1.5, "12:30", "2024-03-01", ".", "e1"]);
  });

  test("has the application built again once, when an override is taken out", () => {
    const [two, none] = [{ numReplicas: 2 }, {}].map((options) => serveConfigOf(old({ name: "D", ...options })));
    expect(withRebuilds(two, none)).toEqual(two);
    const sent = withRebuilds(none, two);
    expect(sent.applications[0].runtime_env).toEqual({ env_vars: { SLIPWAY_REBUILDS: "1" } });
    expect(withRebuilds(none, sent)).toEqual(sent);
  });
});

describe("the replies of real Ray", () => {
  const STATES = {
    "get-deleting": ["Deploying", "DELETING"],
    "get-deploying": ["Deploying", "DEPLOYING"],
    "get-deploying-building": ["Deploying", "DEPLOYING"],
    "get-deploying-unschedulable": ["Deploying", "to be scheduled"],
    "get-empty": ["Deploying", "not deployed yet"],
    "get-failed-constructor": ["DeployFailed", "failed to start 3 times"],
    "get-failed-import": ["DeployFailed", "ModuleNotFoundError"],
    "get-failed-import-over-running": ["DeployFailed", "ModuleNotFoundError"],
    "get-failed-unknown-deployment": ["DeployFailed", "does not exist"],
    "get-legacy-field-ignored": ["Running", "running"],
    "get-running": ["Running", "running"],
    "get-running-translated": ["Running", "running"],
    "get-target-capacity-0": ["NoCapacity", "target_capacity is 0"],
    "get-target-capacity-50": ["Running", "running"],
    "get-unhealthy": ["Unhealthy", "health check failed"],
  };

  test("to a GET are each read for what they say", (context) => {
    const files = readdirSync(reference(context, "ray/recorded")).filter((file) => file.startsWith("get-"));
    expect(files.sort()).toEqual(
      Object.keys(STATES)
        .map((name) => `${name}.json`)
        .sort(),
    );
    for (const [name, [reason, detail]] of Object.entries(STATES)) {
      const { response, afterPut } = recording(context, name);
      const state = serveState.parse(response.body);
      const health = serveHealth(state, ["default"]);
      expect(health, name).toMatchObject({
        healthy: reason === "Running",
        reason,
        message: expect.stringContaining(detail),
      });
      expect(health.message).not.toContain('File "');
      if (afterPut?.applications.length)
        expect(hasApplicationsOf(state, serveConfigOf({ serveConfigV2: JSON.stringify(afterPut) })), name).toBe(true);
    }
  });

  test("do not count as serving while a declared application is absent", (context) => {
    const state = serveState.parse(recording(context, "get-running").response.body);
    expect(serveHealth(state, ["default", "second"])).toMatchObject({
      healthy: false,
      message: expect.stringContaining("second"),
    });
  });

  test.for([
    ["duplicate-app", "applications: Found multiple configs"],
    ["local-working-dir", "applications.0.runtime_env: runtime_envs in the Serve config support only remote URIs"],
    ["negative-replicas", "applications.0.deployments.0: `num_replicas` must be"],
    ["replicas-and-autoscaling", "applications.0.deployments.0: Manually setting num_replicas"],
    ["single-app-body", "applications: field required"],
  ])("that refuse %s give their reason", ([name, reason], context) => {
    expect(refusalIn(recording(context, `put-rejected-${name}`).response.body).slice(0, reason.length)).toBe(reason);
  });
});

async function standInHead(context, answer, template = podOf()) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  context.onTestFinished(() => void server.close());
  await once(server, "listening");
  const rayStartParams = { "dashboard-port": String(server.address().port) };
  const status = { phase: "Running", podIP: "127.0.0.1", conditions: [{ type: "Ready", status: "True" }] };
  return {
    cluster: validateCluster(rayCluster("c", clusterSpec({}, { rayStartParams, template }))),
    head: { metadata: {}, status },
  };
}

test("Serve's messages have no value of the pods' Secrets, which are read only if there is a message", async (context) => {
  let app = { status: "RUNNING" };
  const answer = (_request, response) => response.end(JSON.stringify({ ray_version: "2.52.1", applications: { app } }));
  const { cluster, head } = await standInHead(context, answer, podOf({ envFrom: [{ secretRef: { name: "hub" } }] }));
  const get = vi.fn(async () => ({ data: { TOKEN: Buffer.from("open-sesame").toString("base64") } }));
  const driver = new ServeReconciler({ get }, () => undefined);
  expect((await driver.reconcile(cluster, head)).serve.healthy).toBe(true);
  expect(get).not.toHaveBeenCalled();

  const failure = { status: "DEPLOY_FAILED", message: "ValueError: open-sesame at redis://me:hunter2@db" };
  const deployments = Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`d${index}`, failure]));
  app = { ...failure, deployments };
  const observed = await driver.reconcile(cluster, head);
  expect(observed.serve.message).toBe("Application app failed to deploy: ValueError: [hidden] at redis://[hidden]@db");
  expect(JSON.stringify(observed)).not.toMatch(/open-sesame|hunter2/);
  expect(observed.state.applications.app.deployments.d599.message).toContain("too many");
});

test("a Serve config that is taken back is sent again, if Ray may have taken the one in between", async (context) => {
  const received = [];
  const { cluster, head } = await standInHead(context, async (request, response) => {
    if (request.method === "GET") {
      const applications = { app: { status: "RUNNING" } };
      return response.end(JSON.stringify({ ray_version: "2.52.1", applications }));
    }
    const { word } = (await json(request)).applications[0].args;
    received.push(word);
    return word === "unanswered" ? response.destroy() : response.end();
  });
  const driver = new ServeReconciler({ patch: async () => undefined }, () => undefined);
  for (const word of ["first", "unanswered", "first", "first"]) {
    const serveConfigV2 = `applications: [{name: app, args: {word: ${word}}}]`;
    await driver.reconcile(cluster, head, { serveConfigV2 });
  }
  expect(received).toEqual(["first", "unanswered", "first"]);
});

describe("a revision", () => {
  const revision = (group = {}, container = {}, more = {}) => {
    const rayClusterConfig = clusterSpec({
      workerGroupSpecs: [workers("g", 1, { template: podOf(container), ...group })],
    });
    return validateService(rayService("s", { rayClusterConfig, ...more }), hash).revision();
  };

  // Were this to change, upgrading the operator would replace every cluster.
  test("is what it was in every release", () => expect(revision()).toBe("d59434d864b5d000"));

  test("ignores sizes, defaults and spelling, and nothing that takes new pods", () => {
    expect(
      revision(
        { replicas: 5, minReplicas: 2, maxReplicas: 9, numOfHosts: 1, scaleStrategy: {}, rayStartParams: {} },
        { resources: {} },
      ),
    ).toBe(revision());
    expect(revision({}, { resources: { limits: { cpu: "1000m" } } })).toBe(
      revision({}, { resources: { limits: { cpu: 1 } } }),
    );
    const others = [
      revision({}, { image: "other" }),
      revision({ numOfHosts: 2 }),
      revision({}, {}, { serveConfigV2: "{applications: [], http_options: {port: 9000}}" }),
    ];
    expect(new Set([revision(), ...others]).size).toBe(4);
  });

  test("takes sizes in place, but for the autoscaler's count", () => {
    const sized = (enableInTreeAutoscaling, replicas) => ({
      enableInTreeAutoscaling,
      workerGroupSpecs: [workers("g", replicas, { maxReplicas: replicas })],
    });
    const paths = (autoscaled) =>
      resizing(sized(autoscaled, 3), sized(autoscaled, 1)).map(({ path }) => path.split("/").at(-1));
    expect([paths(false), paths(true)]).toEqual([["replicas", "maxReplicas"], ["maxReplicas"]]);
  });

  test("does not shrink the serving cluster to sizes that are meant for the next", () => {
    const sized = (replicas, more = {}) => ({ workerGroupSpecs: [workers("g", replicas)], ...more });
    expect(resizing(sized(1), sized(8), true)).toEqual([]);
    expect(resizing(sized(0, { enableInTreeAutoscaling: true }), sized(8))).toEqual([]);
  });
});

describe("a rollout", () => {
  const endpoint = {
    metadata: { labels: { "ray.io/serve": "true" } },
    status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
  };
  const slot = (current, healthy = true, pods = [endpoint]) => ({ current, serve: { healthy }, pods });

  test.for([
    ["prepare", {}],
    ["keep", { active: slot(true, false) }],
    ["prepare", { active: slot(false) }],
    ["keep", { active: slot(false), pending: slot(true, false) }],
    ["keep", { active: slot(false), pending: slot(true, true, []) }],
    ["promote", { active: slot(false), pending: slot(true) }],
    ["abandon", { active: slot(false), pending: slot(false) }],
    ["abandon", { active: slot(true), pending: slot(true) }],
    ["hold", { active: slot(false) }, "None"],
    ["prepare", { active: slot(false) }, "NewClusterWithIncrementalUpgrade"],
    ["prepare", {}, "NewClusterWithIncrementalUpgrade"],
  ])("goes on with %s (%#)", ([step, slots, type]) => {
    expect(nextStep({ spec: { upgradeStrategy: { type } } }, slots, false)).toBe(step);
  });

  test("replaces a broken cluster only beside serveConfig, and never a slow one", () => {
    const thresholds = { serviceUnhealthySecondThreshold: 1, deploymentUnhealthySecondThreshold: 2 };
    const tolerances = (spec) =>
      [
        ["Unhealthy", {}],
        ["Starting", undefined],
        ["Deploying", {}],
      ].map(([reason, state]) => unhealthyThresholdMs({ spec }, { state, serve: { reason }, object: { spec: {} } }));
    expect(tolerances({ ...thresholds, serveConfig: {} })).toEqual([1000, 2000, undefined]);
    expect(tolerances(thresholds)).toEqual([undefined, undefined, undefined]);
  });

  test("keeps the old cluster for its delay, then until it is quiet, and no longer than the deadline", () => {
    const drain = beginDrain({ spec: {} }, "old", 300_000, 0);
    const drained = ([busyAt, now]) => isDrained(drain, busyAt * 1000, now * 1000);
    expect(
      [
        [0, 59],
        [0, 60],
        [50, 60],
        [299, 299],
        [300, 300],
      ].map(drained),
    ).toEqual([false, true, false, false, true]);
  });

  test("counts a request as running until Ray says that it has ended, and health checks not at all", () => {
    const pages = [
      'ray_serve_num_http_requests_total{route="/"} 7.0',
      "ray_serve_num_ongoing_http_requests{} 1.0",
      "",
      'ray_serve_num_ongoing_http_requests{} 0.0\nray_serve_num_http_requests_total{route="/"} 8.0',
      'ray_serve_num_http_requests_total{route="/"} 8.0\nray_serve_num_http_requests_total{route="/-/healthz"} 3.0',
    ];
    let last;
    expect(pages.map((page) => (last = readTraffic(page, last?.readings)).busy)).toEqual([
      false,
      true,
      true,
      true,
      false,
    ]);
  });
});
