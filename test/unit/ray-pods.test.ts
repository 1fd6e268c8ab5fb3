import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { clusterStatus } from "../../src/apis/ray/kinds/cluster-status.ts";
import { clusterNetworking } from "../../src/apis/ray/kinds/networking.ts";
import { buildPod } from "../../src/apis/ray/kinds/pod.ts";
import { planScaling, replanAfter } from "../../src/apis/ray/kinds/scaling.ts";
import { clusterSpec, podOf, rayCluster, workers } from "../support/ray.ts";

const SETTINGS = { clusterDomain: "cluster.local", revision: "r" };
const read = (spec, metadata = {}, status = undefined) =>
  validateCluster({ ...rayCluster("c", spec, { namespace: "n", uid: "u", ...metadata }), status });
const podsOf = (cluster, settings = SETTINGS) =>
  [cluster.head, ...cluster.workers].map((group) => buildPod(cluster, { name: "p", group }, settings));

/** Expands `$(NAME)` and `$$` as the kubelet does (k8s.io/kubernetes, third_party/forked/golang/expansion). */
const expanded = (text, known) =>
  text.replace(/\$\$|\$\((\w+)\)/g, (whole, name) => (name ? (known[name] ?? whole) : "$"));

describe("ray-generated-command-quotes: KUBERAY_GEN_RAY_START_CMD", () => {
  const received = (use, head, env = []) => {
    const template = podOf({ command: ["bash", "-c"], args: [`ray() { printf '%s\\0' "$@"; }; ${use}`], env });
    const annotations = { "ray.io/overwrite-container-cmd": "true" };
    const [container] = podsOf(read(clusterSpec({}, { ...head, template }), { annotations }))[0].spec.containers;
    const known = {};
    for (const { name, value = "" } of container.env) known[name] = expanded(value, known);
    const options = { env: known, stdio: ["ignore", "pipe", "ignore"] };
    return String(execFileSync("/bin/bash", ["-c", expanded(container.args[0], known)], options)).split("\0");
  };
  const resourcesIn = (words) => JSON.parse(words.find((word) => word.startsWith("--resources=")).slice(12));
  const USES = [
    "$KUBERAY_GEN_RAY_START_CMD",
    "echo $KUBERAY_GEN_RAY_START_CMD >&2 && ${KUBERAY_GEN_RAY_START_CMD}",
    "eval $KUBERAY_GEN_RAY_START_CMD",
    'eval "$KUBERAY_GEN_RAY_START_CMD"',
    "$(KUBERAY_GEN_RAY_START_CMD)",
    'export -f ray; /bin/bash -c "$KUBERAY_GEN_RAY_START_CMD"',
  ];

  test.for(USES)("gives Ray one argument for each value when it is run as %s", (use) => {
    const rayStartParams = {
      resources: '"{\\"lathe\\": 2, \\"big kiln\\": 1}"',
      "node-ip-address": "$POD_IP",
      "redis-password": "pa$word$$(POD_IP)",
    };
    const words = received(use, { rayStartParams }, [{ name: "POD_IP", value: "10.0.0.1" }]);
    expect(resourcesIn(words)).toEqual({ lathe: 2, "big kiln": 1 });
    expect(words).toEqual(expect.arrayContaining(["--node-ip-address=10.0.0.1", "--redis-password=pa$word$10.0.0.1"]));
    expect(received(use, { resources: { lathe: "2" } })).toContain('--resources={"lathe":2}');
  });

  test("is refused where the shell would split a value, with the cure", () => {
    const head = { rayStartParams: { "temp-dir": "/my files" } };
    expect(() => received(USES[0], head)).toThrow(/temp-dir of headgroup has a space.*eval "\$KUBERAY/);
    expect(received(USES[3], head)).toContain("--temp-dir=/my files");
  });
});

describe("ray-init-container-limits: the wait for the head", () => {
  const waits = (template) =>
    podsOf(read(clusterSpec({ workerGroupSpecs: [workers("g", 1, { template })] })))[1].spec.initContainers;

  test("has the CPU and memory of Ray's container, and none of its GPUs", () => {
    const resources = { limits: { cpu: "4", memory: "8Gi", "nvidia.com/gpu": 1 }, requests: { cpu: "2" } };
    expect(waits(podOf({ resources }))[0].resources).toEqual({
      limits: { cpu: "4", memory: "8Gi" },
      requests: { cpu: "2" },
    });
  });

  test("is the user's, if the template has an init container of that name", () => {
    const own = { name: "wait-gcs-ready", image: "mine" };
    expect(waits(podOf({}, { initContainers: [own] }))).toMatchObject([own]);
  });
});

test("ray-head-label-edit, ray-head-group-label: the head's Service selects the head, whatever its labels are or were", () => {
  const labelled = (name) => ({ "app.kubernetes.io/name": name, "ray.io/node-type": name, "ray.io/identifier": name });
  const clusters = [
    {},
    { labels: labelled("orchard") },
    { template: { ...podOf(), metadata: { labels: labelled("meadow") } } },
  ].map((head) => read(clusterSpec({}, head)));
  for (const before of clusters)
    for (const after of clusters)
      expect(podsOf(before)[0].metadata.labels).toMatchObject(clusterNetworking(after)[0].spec.selector);
  expect(podsOf(clusters[1])[0].metadata.labels["app.kubernetes.io/name"]).toBe("orchard");
});

// The source is TestRayClusterUpgradeStrategy in KubeRay's test/e2e/raycluster_test.go.
test("the head has KubeRay's annotation for the hash of its spec", () => {
  const hashOf = (revision) =>
    podsOf(read(clusterSpec()), { ...SETTINGS, revision })[0].metadata.annotations[
      "ray.io/upgrade-strategy-recreate-hash"
    ];
  expect(["one", "two"].map(hashOf)).toEqual(["one", "two"]);
});

// The source is mergeAutoscalerOverrides in KubeRay's common/pod.go.
test("the autoscaler's own variables may refer to the usual ones, and empty lists leave its command", () => {
  const autoscalerOptions = { args: [], env: [{ name: "TAG", value: "$(RAY_CLUSTER_NAME)" }] };
  const [, { env, args }] = podsOf(read(clusterSpec({ enableInTreeAutoscaling: true, autoscalerOptions })))[0].spec
    .containers;
  expect([env[0].name, env.at(-1).name]).toEqual(["RAY_CLUSTER_NAME", "TAG"]);
  expect(args[0]).toMatch(/^ray kuberay-autoscaler/);
});

describe("replacing a pod", () => {
  const NOW = 1e9;
  let counter = 0;
  const plan = (cluster, pods, now = NOW) =>
    planScaling(cluster, { pods, stopping: false, revision: "r", batch: 16, now, suffix: () => String(++counter) });
  const started = (cluster) => plan(cluster, []).create.map((pod) => buildPod(cluster, pod, SETTINGS));
  const terminating = (pod) => ({
    ...pod,
    metadata: { ...pod.metadata, deletionTimestamp: new Date(NOW).toISOString() },
  });
  const indexes = ({ create }) => create.map(({ labels }) => labels["ray.io/worker-group-replica-index"]);
  const sized = (replicas, more = {}) => read(clusterSpec({ workerGroupSpecs: [workers("g", replicas, more)] }));

  // The source of the next two is KubeRay's test/e2e/raycluster_multi_host_test.go, which counts terminating pods too.
  test("waits until the worker has gone, or is stuck, and gives the next its index", () => {
    const cluster = sized(3);
    const [head, first, second, third] = started(cluster);
    const pods = [head, first, terminating(second), third];
    expect(plan(cluster, pods)).toEqual({ create: [], remove: [] });
    expect(indexes(plan(sized(4), pods))).toEqual(["3"]);
    expect(indexes(plan(cluster, [head, first, third]))).toEqual(["1"]);
    expect(indexes(plan(cluster, pods, NOW + 30_000))).toEqual(["1"]);
    expect([replanAfter(pods, NOW), replanAfter(pods, NOW + 30_000)]).toEqual([5000, undefined]);
  });

  test("deletes the rest of a replica of several hosts, and makes it anew once all have gone", () => {
    const cluster = sized(2, { numOfHosts: 2 });
    const [head, lost, mate, ...other] = started(cluster);
    expect(plan(cluster, [head, terminating(lost), mate, ...other])).toEqual({ create: [], remove: [mate] });
    expect(plan(cluster, [head, terminating(mate), ...other])).toEqual({ create: [], remove: [] });
    expect(indexes(plan(cluster, [head, ...other]))).toEqual(["0", "0"]);
  });

  test("deletes a whole replica for one name in workersToDelete", () => {
    const [head, first, second, ...other] = started(sized(2, { numOfHosts: 2 }));
    const smaller = sized(1, { numOfHosts: 2, scaleStrategy: { workersToDelete: [second.metadata.name] } });
    const { create, remove } = plan(smaller, [head, first, second, ...other]);
    expect([create, new Set(remove)]).toEqual([[], new Set([first, second])]);
  });

  // The source is shouldSkipHeadPodRestart in KubeRay's raycluster_controller.go.
  test("makes no second head under ray.io/disable-provisioned-head-restart, and says so", () => {
    const annotations = { "ray.io/disable-provisioned-head-restart": "true" };
    const [fresh, provisioned] = ["False", "True"].map((status) =>
      read(clusterSpec(), { annotations }, { conditions: [{ type: "RayClusterProvisioned", status }] }),
    );
    expect([plan(fresh, []).create.length, plan(provisioned, []).create.length]).toEqual([1, 0]);
    const { conditions } = clusterStatus(provisioned.object, { cluster: provisioned, pods: [], now: new Date() });
    expect(conditions.find(({ type }) => type === "Healthy").message).toMatch(/forbids another/);
  });
});
