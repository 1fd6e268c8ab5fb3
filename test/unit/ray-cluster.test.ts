import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { rayClusterKind } from "../../src/apis/ray/kinds/cluster-definition.ts";
import { clusterStatus } from "../../src/apis/ray/kinds/cluster-status.ts";
import { clusterNetworking, stableServices } from "../../src/apis/ray/kinds/networking.ts";
import { buildPod } from "../../src/apis/ray/kinds/pod.ts";
import { parseQuantity } from "../../src/apis/ray/kinds/quantity.ts";
import { planScaling } from "../../src/apis/ray/kinds/scaling.ts";
import { clusterFor } from "../../src/apis/ray/kinds/service.ts";
import { rayServiceKind } from "../../src/apis/ray/kinds/service-definition.ts";
import { quote, shellWord } from "../../src/apis/ray/kinds/shell.ts";
import { storageNamespace } from "../../src/apis/ray/kinds/variables.ts";
import { clusterSpec, podOf, rayCluster, rayService, workers } from "../support/ray.ts";
import { reference } from "../support/reference.ts";
import { schemaOf } from "../support/schemas.ts";

const SETTINGS = { clusterDomain: "cluster.local", revision: "r" };
const read = (spec, metadata = {}) => validateCluster(rayCluster("c", spec, { namespace: "n", uid: "u", ...metadata }));
const podsOf = (cluster) =>
  [cluster.head, ...cluster.workers].map((group) => buildPod(cluster, { name: "p", group }, SETTINGS));
const variables = ({ env }) => Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));

/** The arguments that `ray` gets when real bash runs a container's script. */
function rayArguments({ args, env }) {
  const script = `ray() { printf '%s\\0' "$@"; }; ${args[0]}`;
  const options = {
    env: Object.fromEntries(env.map(({ name, value = "" }) => [name, value])),
    stdio: ["ignore", "pipe", "ignore"],
  };
  return String(execFileSync("/bin/bash", ["-c", script], options))
    .split("\0")
    .slice(0, -1);
}

test.for([
  ["v0.5.0", "rayservices", rayServiceKind],
  ["v0.5.0", "rayclusters", rayClusterKind],
  ["head", "rayservices", rayServiceKind],
  ["head", "rayclusters", rayClusterKind],
])("every field of KubeRay %s's %s is in ours", ([release, plural, kind], context) => {
  const text = String(gunzipSync(readFileSync(reference(context, `ray/crds/${release}-ray.io_${plural}.yaml.gz`))));
  const { spec } = parseAllDocuments(text)
    .map((document) => document.toJS())
    .find(Boolean);
  const inner = (schema) => schema.items ?? schema.additionalProperties ?? schema;
  const missing = (theirs, ours, path) => {
    if (!ours) return [path];
    if (inner(ours)["x-kubernetes-preserve-unknown-fields"]) return [];
    return Object.entries(inner(theirs).properties ?? {}).flatMap(([name, member]) =>
      missing(member, inner(ours).properties?.[name], `${path}.${name}`),
    );
  };
  for (const { name, schema } of spec.versions) {
    expect(kind.definition.versions).toContain(name);
    expect(missing(schema.openAPIV3Schema, schemaOf(kind), "")).toEqual([]);
  }
});

describe("the start command", () => {
  test("has what the limits imply, under what the group says", () => {
    const limits = { cpu: "1500m", memory: "2Gi", "nvidia.com/gpu": 2, "google.com/tpu": "4" };
    const rayStartParams = {
      resources: '"{\\"disk\\": 1}"',
      "log-color": "false",
      verbose: "false",
      "no-redirect-output": "True",
    };
    const group = workers("g", 1, {
      template: podOf({ resources: { limits } }),
      resources: { GPU: "1" },
      labels: { zone: "a" },
    });
    const [head, worker] = podsOf(
      read(clusterSpec({ workerGroupSpecs: [group] }, { rayStartParams, template: podOf({ resources: { limits } }) })),
    );
    expect(rayArguments(head.spec.containers[0]).join(" ")).toBe(
      "start --head --block --dashboard-agent-listen-port=52365 --dashboard-host=0.0.0.0 --log-color=false --memory=2147483648 " +
        '--metrics-export-port=8080 --no-redirect-output --num-cpus=2 --num-gpus=2 --resources={"disk":1,"TPU":4}',
    );
    expect(rayArguments(worker.spec.containers[0])).toEqual(
      expect.arrayContaining(["--address=c-head-svc.n.svc.cluster.local:6379", "--num-gpus=1", "--labels=zone=a"]),
    );
  });

  test.for([
    ["$POD_IP", "10.0.0.1; x"],
    ["${POD_IP}:80", "10.0.0.1; x:80"],
    ["$(POD_IP)", "10.0.0.1; x"],
    ["'$POD_IP'", "$POD_IP"],
    ["pa$word $HOME", "pa$word $HOME"],
    ["$(echo hi); `echo hi` && echo hi", "$(echo hi); `echo hi` && echo hi"],
    ["'{\"a\": 1}'", '{"a": 1}'],
    ['{"a": 1}', '{"a": 1}'],
    ["", ""],
  ])("gives Ray %j as one value", ([value, expected]) => {
    const template = podOf({ env: [{ name: "POD_IP", value: "10.0.0.1; x" }] });
    const [head] = podsOf(read(clusterSpec({}, { rayStartParams: { x: value }, template })));
    expect(rayArguments(head.spec.containers[0]).at(-1)).toBe(`--x=${expected}`);
  });

  test("passes any text through the kubelet and bash unchanged", () => {
    const texts = fc.sample(fc.string({ unit: fc.constantFrom(..."$(){}'\"\\` ;&|*~#!\nA1é") }), {
      seed: 4,
      numRuns: 500,
    });
    const script = `printf '%s\\0' ${texts.map(quote).join(" ")}`;
    expect(script).not.toMatch(/\$[$(]/);
    expect(
      String(execFileSync("/bin/bash", ["-c", script]))
        .split("\0")
        .slice(0, -1),
    ).toEqual(texts);
    const unwrapped = texts.filter((text) => !/^["']/.test(text));
    expect(unwrapped.map((text) => shellWord(text, () => false))).toEqual(unwrapped.map(quote));
  });

  test("follows the user's own command, unless that starts Ray or is to stand alone", () => {
    const container = (given, annotations = {}) =>
      podsOf(read(clusterSpec({}, { template: podOf(given) }), { annotations }))[0].spec.containers[0];
    expect(container({ command: ["echo", "first"] }).args[0]).toMatch(/^echo first && ulimit .*; ray start --head/);
    expect(container({ args: ["ray start --head"] })).toMatchObject({ args: ["ray start --head"] });
    const alone = container({ args: ["$KUBERAY_GEN_RAY_START_CMD"] }, { "ray.io/overwrite-container-cmd": "true" });
    expect(rayArguments(alone)).toContain("--dashboard-host=0.0.0.0");
  });
});

describe("a pod", () => {
  test("keeps the whole template, and gets KubeRay's labels, shared memory and wait for the head", () => {
    const template = podOf(
      { resources: { requests: { memory: "1Gi" } }, env: [{ name: "RAY_PORT", value: "1" }] },
      { hostname: "h" },
    );
    const group = workers("g", 1, {
      template: { ...template, metadata: { labels: { mine: "x", "ray.io/cluster": "other" }, annotations: null } },
    });
    const { metadata, spec } = podsOf(read(clusterSpec({ workerGroupSpecs: [group] })))[1];
    expect(metadata.labels).toEqual({
      mine: "x",
      "app.kubernetes.io/created-by": "kuberay-operator",
      "app.kubernetes.io/name": "kuberay",
      "ray.io/cluster": "c",
      "ray.io/group": "g",
      "ray.io/identifier": "c-worker",
      "ray.io/is-ray-node": "yes",
      "ray.io/node-type": "worker",
    });
    expect(spec).toMatchObject({
      hostname: "h",
      volumes: [{ name: "shared-mem", emptyDir: { medium: "Memory", sizeLimit: "1Gi" } }],
      initContainers: [{ name: "wait-gcs-ready" }],
    });
    expect(variables(spec.containers[0])).toMatchObject({ RAY_PORT: "1", RAY_IP: "c-head-svc" });
  });

  test("of a service's clusters has a part of Redis to itself, even if the manifest pins one", () => {
    const gcsFaultToleranceOptions = {
      redisAddress: "redis:6379",
      externalStorageNamespace: "pinned",
      redisPassword: { value: "a b" },
    };
    const service = rayService("s", { rayClusterConfig: clusterSpec({ gcsFaultToleranceOptions }) });
    const heads = ["s-1", "s-2"].map(
      (name) => podsOf(validateCluster(clusterFor(service, name, "r")))[0].spec.containers[0],
    );
    expect(heads.map((head) => variables(head).RAY_external_storage_namespace)).toEqual(["pinned-s-1", "pinned-s-2"]);
    expect(rayArguments(heads[0])).toContain("--redis-password=a b");
  });

  test.for([
    [{ value: "pinned" }, "pinned-s-1"],
    [{ valueFrom: { configMapKeyRef: { name: "m", key: "k" } } }, "$(SLIPWAY_PINNED_STORAGE)-s-1"],
  ])("has that part to itself when the head's own variable pins it (%#)", ([source, expected]) => {
    const template = podOf({ env: [{ name: "RAY_external_storage_namespace", ...source }] });
    const rayClusterConfig = clusterSpec({ gcsFaultToleranceOptions: { redisAddress: "redis:6379" } }, { template });
    const service = rayService("s", { rayClusterConfig });
    clusterFor(service, "s-0", "r");
    const object = clusterFor(service, "s-1", "r");
    const [head] = podsOf(validateCluster(object))[0].spec.containers;
    expect([variables(head).RAY_external_storage_namespace, storageNamespace(object)]).toEqual([expected, expected]);
  });

  test.for([
    [clusterSpec({}, { template: { spec: { containers: [] } } }), "spec.headGroupSpec.template.spec.containers"],
    [clusterSpec({ workerGroupSpecs: [workers("a", 1), workers("a", 1)] }), "two groups named a"],
    [
      clusterSpec({ workerGroupSpecs: [workers("a", 1, { minReplicas: 3, maxReplicas: 2 })] }),
      "workerGroupSpecs[0].minReplicas is 3",
    ],
    [clusterSpec({ gcsFaultToleranceOptions: {} }), "needs Redis' address"],
    [clusterSpec({}, { resources: { CPU: "many" } }), 'resources.CPU of headgroup is "many"'],
  ])("is not made from a spec that cannot work (%#)", ([spec, message]) => {
    expect(() => podsOf(read(spec))).toThrow(message);
  });
});

test("a head Service with a fixed name is the service's, and its workers use their own cluster's", () => {
  const headService = {
    metadata: { name: "fixed" },
    spec: { type: "NodePort", ports: [{ name: "dashboard", port: 80, targetPort: 8265 }] },
  };
  const service = rayService(
    "s",
    { rayClusterConfig: clusterSpec({ workerGroupSpecs: [workers("g", 1)] }, { headService }) },
    { uid: "s" },
  );
  const cluster = validateCluster(clusterFor(service, "s-1", "r"));
  expect(clusterNetworking(cluster).map(({ metadata }) => metadata.name)).toEqual(["s-1-head-svc"]);
  expect(variables(podsOf(cluster)[1].spec.containers[0]).RAY_IP).toBe("s-1-head-svc");
  const stable = stableServices(service, cluster, cluster.headService);
  expect(stable.map(({ metadata }) => metadata.name)).toEqual(["s-head-svc", "fixed", "s-serve-svc"]);
  expect(stable[1].spec).toMatchObject({ type: "NodePort", selector: { "ray.io/cluster": "s-1" } });
  expect(stable[1].spec.ports.filter(({ name }) => name === "dashboard")).toEqual(headService.spec.ports);
});

describe("scaling", () => {
  let counter = 0;
  const facts = (pods, more = {}) => ({
    pods,
    stopping: false,
    revision: "r",
    batch: 5,
    now: 1e6,
    suffix: () => String(++counter),
    ...more,
  });
  const made = (cluster, pod) => {
    const built = buildPod(cluster, pod, SETTINGS);
    return { ...built, metadata: { ...built.metadata, creationTimestamp: new Date(0).toISOString() } };
  };
  const settle = (cluster, from = []) => {
    let pods = from;
    for (let passes = 0; passes < 50; passes++) {
      const { create, remove } = planScaling(cluster, facts(pods));
      if (create.length + remove.length === 0) return pods;
      pods = [...pods.filter((pod) => !remove.includes(pod)), ...create.map((pod) => made(cluster, pod))];
    }
    throw new Error("It never settles.");
  };

  test("ends at one head and whole replicas, from any earlier size and after any losses", () => {
    const group = fc.record({
      replicas: fc.nat(6),
      minReplicas: fc.nat(2),
      maxReplicas: fc.integer({ min: 2, max: 5 }),
      suspend: fc.boolean(),
    });
    fc.assert(
      fc.property(
        group,
        group,
        fc.integer({ min: 1, max: 3 }),
        fc.infiniteStream(fc.nat(4)),
        (before, after, numOfHosts, fates) => {
          const [first, second] = [before, after].map((sizes) =>
            read(clusterSpec({ workerGroupSpecs: [workers("g", 0, { ...sizes, numOfHosts })] })),
          );
          const survivors = settle(first).flatMap(
            (pod) => [[], [{ ...pod, status: { phase: "Failed" } }]][fates.next().value] ?? [pod],
          );
          const pods = settle(second, survivors);
          const wanted = after.suspend ? 0 : Math.max(after.minReplicas, Math.min(after.replicas, after.maxReplicas));
          const places = pods.map(
            ({ metadata: { labels } }) =>
              `${labels["ray.io/worker-group-replica-index"]}/${labels["ray.io/replica-host-index"]}`,
          );
          expect([pods.length, new Set(places).size]).toEqual([1 + wanted * numOfHosts, pods.length]);
          expect(pods.filter(({ status }) => status)).toEqual([]);
        },
      ),
      { seed: 4, numRuns: 150 },
    );
  });

  test("makes up a replica of several hosts whose pods do not name it", () => {
    const sized = (numOfHosts) => read(clusterSpec({ workerGroupSpecs: [workers("g", 3, { numOfHosts })] }));
    const before = settle(sized(1));
    const after = settle(sized(2), before);
    expect(after).toHaveLength(7);
    expect(after).toEqual(expect.arrayContaining(before));
  });

  test("under the autoscaler removes only the workers that it names", () => {
    const sized = (replicas, workersToDelete = []) =>
      read(
        clusterSpec({
          enableInTreeAutoscaling: true,
          workerGroupSpecs: [workers("g", replicas, { scaleStrategy: { workersToDelete } })],
        }),
      );
    const pods = settle(sized(3));
    expect(planScaling(sized(1), facts(pods)).remove).toEqual([]);
    expect(planScaling(sized(2, [pods[0].metadata.name, pods[2].metadata.name]), facts(pods))).toEqual({
      create: [],
      remove: [pods[2]],
    });
  });

  test("plans a batch at a time, however many are wanted", () => {
    expect(planScaling(read(clusterSpec({ workerGroupSpecs: [workers("g", 2e9)] })), facts([])).create).toHaveLength(6);
  });

  test("replaces every pod for an edit only under Recreate", () => {
    const pods = settle(read(clusterSpec()));
    const removed = (spec) => planScaling(read(clusterSpec(spec)), facts(pods, { revision: "next" })).remove;
    expect([removed({}), removed({ upgradeStrategy: { type: "Recreate" } })]).toEqual([[], pods]);
  });
});

test("quantities are read as Kubernetes reads them", () => {
  expect(["300m", "1.5Gi", "2G", "1e3", "1E", 4, "1 G", "Gi"].map(parseQuantity)).toEqual([
    0.3,
    1.5 * 2 ** 30,
    2e9,
    1000,
    1e18,
    4,
    undefined,
    undefined,
  ]);
});

test("FieldsIgnored names batch schedulers' labels, and a Ray container that is not the first", () => {
  const ignored = (spec, labels) =>
    clusterStatus(rayCluster("c", spec, { labels }), { pods: [], now: new Date() }).conditions.find(
      ({ type }) => type === "FieldsIgnored",
    )?.message;
  const env = [{ name: "ray", value: "true" }];
  const second = { spec: { containers: [{ name: "proxy" }, { name: "ray", env }] } };
  expect(ignored(clusterSpec({}, { template: podOf({ env }) }), { team: "search" })).toBeUndefined();
  expect(ignored(clusterSpec(), { "ray.io/scheduler-name": "volcano", "volcano.sh/queue-name": "gpu" })).toBe(
    "Slipway does not act on metadata.labels[ray.io/scheduler-name] (it needs the operator's --batch-scheduler volcano), metadata.labels[volcano.sh/queue-name] (it needs the operator's --batch-scheduler volcano).",
  );
  expect(ignored(clusterSpec({ workerGroupSpecs: [workers("a", 1), workers("b", 1, { template: second })] }))).toBe(
    "Slipway does not act on spec.workerGroupSpecs[1].template.spec.containers[1].env[ray].",
  );
});

// The rule is `_get_custom_resources` in Ray 2.61's ray/autoscaler/_private/kuberay/autoscaling_config.py.
describe("rayStartParams.resources under the autoscaler", () => {
  const declaring = (resources, more = {}, enableInTreeAutoscaling = true) =>
    read(
      clusterSpec({
        enableInTreeAutoscaling,
        workerGroupSpecs: [workers("g", 0, { rayStartParams: { resources }, ...more })],
      }),
    );

  test("is refused as bare JSON, with the form that the autoscaler reads", () => {
    expect(() => declaring('{"disk": 4}')).toThrow(
      /workerGroupSpecs\[0\].rayStartParams.resources.* write '"\{\\"disk\\": 4\}"'/,
    );
  });

  test.for([`'{"disk": 0.5}'`, `'{"disk": 4.0}'`, `'{"disk": "4"}'`, "'[4]'", ""])("is refused as %s", (text) => {
    expect(() => declaring(text)).toThrow("Ray's autoscaler cannot read");
  });

  test.for([
    ["in double quotes", String.raw`"{\"v4.e\": 4}"`],
    ["in single quotes", `'{"v4.e": 4}'`],
    ["bare with no autoscaler", '{"v4.e": 4}', {}, false],
    ["bare beside the group's own resources", '{"v4.e": 4}', { resources: { CPU: "1" } }],
  ])("reaches Ray %s", ([, ...given]) => {
    expect(rayArguments(podsOf(declaring(...given))[1].spec.containers[0])).toContain('--resources={"v4.e": 4}');
  });
});
