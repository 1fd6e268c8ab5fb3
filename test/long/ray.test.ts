import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { ensureCondaImage } from "../../src/local-cluster/conda-image.ts";
import { Home } from "../../src/supervisor/home.ts";
import { secret } from "../support/manifests.ts";
import { clustersOf, names, rayPods } from "../support/ray.ts";
import { curl, Stack, succeeds } from "../support/stack.ts";

/** Real Ray, which asks the clouds' metadata services whatever it is told, and so only ever runs offline. */
const stack = new Stack();
const SLOW = { timeout: 300_000, interval: 1000 };
const [code, example] = parseAllDocuments(readFileSync("examples/ray/greeter.yaml", "utf8")).map((document) =>
  document.toJS(),
);

/** The example under another name, with `edit` made to its spec. */
function variant(name, edit = (spec) => spec) {
  const { spec } = JSON.parse(JSON.stringify(example));
  edit(spec);
  return { ...example, apiVersion: spec.serveConfig ? "ray.io/v1alpha1" : "ray.io/v1", metadata: { name }, spec };
}
const up = (object) => succeeds(stack.up([object], "--timeout", "6m"));
const urlOf = async ({ metadata }) => (await stack.status(metadata.name)).urls[0];
const activeOf = async (object) => (await stack.get(object)).status.activeServiceStatus.rayClusterName;
const inHead = async (object, ...command) =>
  stack.kubectl("exec", names(await rayPods(stack, object, "head"))[0], "-c", "ray", "--", ...command);
const remove = ({ metadata }) => stack.kubectl("delete", "rayservice", metadata.name);

beforeAll(async () => {
  await stack.slipway("up", "--offline");
  await stack.slipway("image", "ray");
  await stack.apply(code);
}, 900_000);

afterAll(() => stack.destroy());

describe("a v1alpha1 service", () => {
  const oldStyle = (deployment, importPath = "greeter.app") =>
    variant("old-style", (spec) => {
      spec.serveConfigV2 = undefined;
      spec.serveConfig = { importPath, deployments: [{ name: "Greeter", routePrefix: "/hi", ...deployment }] };
      spec.serviceUnhealthySecondThreshold = 5;
    });
  const object = oldStyle({ userConfig: "greeting: Hello", maxConcurrentQueries: 37 });
  const settings = async () =>
    JSON.parse(await inHead(object, "wget", "-qO-", "localhost:8265/api/serve/applications/")).applications.default
      .deployments.Greeter.deployment_config;
  afterAll(() => remove(object));

  test("answers from its worker, and takes a new userConfig with no pod replaced", async () => {
    await up(object);
    const url = `${await urlOf(object)}hi`;
    expect(await curl(url)).toMatch(/^Hello from old-style-/);
    expect((await stack.get(object)).status).toMatchObject({
      serviceStatus: "Running",
      activeServiceStatus: {
        appStatus: { status: "RUNNING" },
        dashboardStatus: { isHealthy: true },
        serveDeploymentStatuses: [{ name: "Greeter", status: "HEALTHY" }],
      },
    });
    const pods = names(await rayPods(stack, object));
    await stack.apply(oldStyle({ userConfig: "greeting: Ahoy", maxConcurrentQueries: 37 }));
    await expect.poll(() => curl(url), SLOW).toMatch(/^Ahoy/);
    expect(names(await rayPods(stack, object))).toEqual(pods);
    expect(await stack.slipway("logs", "rayservice/old-style")).toContain("Ray runtime started");
  });

  test("goes back to the code's own setting when an override is taken out", async () => {
    expect((await settings()).max_ongoing_requests).toBe(37);
    await up(oldStyle({ userConfig: "greeting: Ahoy" }));
    expect((await settings()).max_ongoing_requests).toBe(100);
  });

  test("gets a deleted worker back", async () => {
    const [worker] = names(await rayPods(stack, object, "worker"));
    await stack.kubectl("delete", "pod", worker, "--grace-period=1");
    const url = `${await urlOf(object)}hi`;
    await expect
      .poll(async () => names(await rayPods(stack, object, "worker")))
      .toEqual([expect.not.stringContaining(worker)]);
    await expect.poll(() => curl(url), SLOW).toMatch(/^Ahoy/);
  });

  test("has its cluster replaced once it has failed for longer than its threshold", async () => {
    await stack.apply(oldStyle({}, "absent.app"));
    await expect.poll(async () => (await clustersOf(stack, object)).length, SLOW).toBe(2);
  });
});

describe("an upgrade", () => {
  const release = (version, importPath = "greeter:app") =>
    variant("shop", (spec) => {
      spec.rayClusterDeletionDelaySeconds = 0;
      spec.serveConfigV2 = spec.serveConfigV2.replace("greeter:app", importPath).replace("Hello", `Release ${version}`);
      spec.rayClusterConfig.headGroupSpec.headService = { metadata: { name: "shop-fixed" } };
      spec.rayClusterConfig.headGroupSpec.template.metadata = { labels: { version } };
    });
  afterAll(() => remove(release("1")));

  test("drops no request, though some are long and the operator is killed at each stage", {
    timeout: 900_000,
  }, async () => {
    await up(release("1"));
    const [url, old] = [await urlOf(release("1")), await activeOf(release("1"))];
    const answers = [];
    const ask = async (seconds) => {
      const text = await fetch(`${url}?sleep=${seconds}`).then(
        async (reply) => `${reply.status} ${await reply.text()}`,
        String,
      );
      answers.push(`${seconds} s: ${text.trim()}`);
    };
    let running = true;
    // The longest outlasts the quiet time that any old cluster is given, so only a real drain lets it finish.
    const load = [
      [0, 50],
      [0, 50],
      [20, 4000],
      [45, 4000],
    ].map(async ([seconds, pause]) => {
      const asked = [];
      while (running) {
        asked.push(ask(seconds));
        await (seconds ? sleep(pause) : asked.at(-1).then(() => sleep(pause)));
      }
      await Promise.all(asked);
    });

    await stack.apply(release("2"));
    await expect.poll(async () => (await clustersOf(stack, release("2"))).length).toBe(2);
    await stack.kill("operator");
    await expect.poll(() => activeOf(release("2")), { ...SLOW, interval: 50 }).not.toBe(old);
    await stack.kill("operator");
    const fresh = await activeOf(release("2"));
    await expect.poll(async () => names(await clustersOf(stack, release("2"))), SLOW).toEqual([fresh]);
    running = false;
    await Promise.all(load);

    const expected = [0, 20, 45].flatMap((seconds) => [
      `${seconds} s: 200 Release 1 from ${old}`,
      `${seconds} s: 200 Release 2 from ${fresh}`,
    ]);
    expect([...new Set(answers)].sort()).toEqual(expected.sort());
    expect((await stack.events(release("2"))).join()).toContain("once its last request had finished");
    expect((await stack.api("/api/v1/namespaces/default/services/shop-fixed")).spec.selector["ray.io/cluster"]).toBe(
      fresh,
    );
    await expect.poll(async () => (await rayPods(stack, release("2"))).length).toBe(2);
  });

  test("with a bad import path leaves the old cluster serving, says why, and can be taken back", async () => {
    const [url, active] = [await urlOf(release("2")), await activeOf(release("2"))];
    await stack.apply(release("3", "absent:app"));
    await expect
      .poll(() => stack.condition(release("3"), "Healthy"), SLOW)
      .toMatchObject({ reason: "DeployFailed", message: expect.stringContaining("No module named 'absent'") });
    expect(await stack.condition(release("3"), "Ready")).toMatchObject({ status: "True" });
    expect(await curl(url)).toBe(`Release 2 from ${active}\n`);
    await up(release("2"));
    expect(names(await clustersOf(stack, release("2")))).toEqual([active]);
  });
});

test("an application's exception reaches the status and the Events without the secret that it quotes", async () => {
  const data = { "greeter.py": 'import os\nraise ValueError("Cannot sign in with " + os.environ["TOKEN"])' };
  const object = variant("careless", ({ rayClusterConfig: config }) => {
    const { spec } = config.headGroupSpec.template;
    spec.containers[0].envFrom = [{ secretRef: { name: "hub" } }];
    spec.volumes[0].configMap.name = "careless";
    config.workerGroupSpecs = [];
  });
  await stack.apply(secret("hub", { TOKEN: "open-sesame" }), { ...code, metadata: { name: "careless" }, data }, object);
  await expect
    .poll(() => stack.condition(object, "Healthy"), SLOW)
    .toMatchObject({ reason: "DeployFailed", message: expect.stringContaining("Cannot sign in with [hidden]") });
  expect(JSON.stringify([await stack.get(object), await stack.events(object)])).not.toContain("open-sesame");
  await remove(object);
});

test("Ray's autoscaler adds a worker and removes it again, in a cluster that wants a token", {
  timeout: 900_000,
}, async () => {
  const scaled = (replicas) =>
    variant("elastic", (spec) => {
      spec.serveConfigV2 = JSON.stringify({
        applications: [
          {
            name: "app",
            import_path: "greeter:app",
            deployments: [{ name: "Greeter", num_replicas: replicas, ray_actor_options: { num_cpus: 1 } }],
          },
        ],
      });
      Object.assign(spec.rayClusterConfig, {
        enableInTreeAutoscaling: true,
        autoscalerOptions: { idleTimeoutSeconds: 5 },
        authOptions: { mode: "token" },
      });
      spec.rayClusterConfig.headGroupSpec.rayStartParams["num-cpus"] = "1";
      Object.assign(spec.rayClusterConfig.workerGroupSpecs[0], { replicas: 0, maxReplicas: 2 });
    });
  const workerCount = async () => (await rayPods(stack, scaled(), "worker")).length;
  await up(scaled(1));
  expect(await workerCount()).toBe(0);
  await expect(inHead(scaled(), "wget", "-O-", "localhost:8265/api/serve/applications/")).rejects.toThrow("401");
  await up(scaled(2));
  expect(await workerCount()).toBe(1);
  await stack.apply(scaled(1));
  await expect.poll(workerCount, SLOW).toBe(0);
  expect(await clustersOf(stack, scaled())).toHaveLength(1);
  await remove(scaled());
});

test("with Redis, the worker serves on while the head is replaced, and the keys go with the cluster", {
  timeout: 900_000,
}, async () => {
  const image = { name: "slipway.local/redis:latest", what: "Redis", packages: ["redis-server=8.8.0"] };
  const { path } = (await stack.supervisor()).node;
  await stack.slipway(
    "image",
    "load",
    await ensureCondaImage(new Home(process.env).cache, image, { env: { ...process.env, PATH: path }, report() {} }),
  );
  const password = "pass word's";
  await stack.kubectl(
    "run",
    "redis",
    `--image=${image.name}`,
    "--port=6379",
    "--expose",
    "--command",
    "--",
    "redis-server",
    "--requirepass",
    password,
    "--save",
    "",
  );
  const keys = async () =>
    Number(await stack.kubectl("exec", "redis", "--", "redis-cli", "--no-auth-warning", "-a", password, "dbsize"));

  const object = variant("durable", (spec) => {
    spec.excludeHeadPodFromServeSvc = true;
    spec.rayClusterConfig.gcsFaultToleranceOptions = { redisAddress: "redis:6379", redisPassword: { value: password } };
  });
  await up(object);
  expect(await keys()).toBeGreaterThan(0);
  const [url, [head], workers] = [
    await urlOf(object),
    names(await rayPods(stack, object, "head")),
    names(await rayPods(stack, object, "worker")),
  ];
  await stack.kubectl("delete", "pod", head, "--grace-period=1");
  expect(await curl(url)).toMatch(/^Hello/);
  await expect
    .poll(async () => (await stack.get(object)).status.activeServiceStatus, SLOW)
    .toMatchObject({
      rayClusterStatus: { state: "ready", head: { podName: expect.not.stringContaining(head) } },
      applicationStatuses: { greeter: { status: "RUNNING" } },
    });
  expect(names(await rayPods(stack, object, "worker"))).toEqual(workers);

  await remove(object);
  await expect.poll(() => clustersOf(stack, object), SLOW).toEqual([]);
  expect(await keys()).toBe(0);
});
