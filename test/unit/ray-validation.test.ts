import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { check } from "../../src/manifests/check.ts";
import { clusterSpec, podOf, rayCluster, rayService, workers } from "../support/ray.ts";
import { ACCEPTED_BY_KUBERNETES, REFUSED_BY_KUBERNETES } from "../support/ray-faults.ts";

const sourceOf = (...objects) => [
  { file: "ray.yaml", bytes: Buffer.from(objects.map((one) => stringify(one)).join("---\n")) },
];
async function found(object, options = {}) {
  const { findings } = await check(sourceOf(...[object].flat()), options);
  return findings.map(({ severity, message }) => `${severity}: ${message}`);
}
const job = (spec, metadata = { name: "j" }) => ({
  apiVersion: "ray.io/v1",
  kind: "RayJob",
  metadata,
  spec: { entrypoint: "true", rayClusterSpec: clusterSpec(), ...spec },
});

describe("what the API server would refuse in a pod or Service", () => {
  test.for(REFUSED_BY_KUBERNETES)("is an error: %s", async ([message, spec]) => {
    expect(await found(rayCluster("c", spec))).toEqual([expect.stringContaining(`error: ${message}`)]);
  });

  test.for(ACCEPTED_BY_KUBERNETES.map((spec) => [spec]))("is not found where there is none (%#)", async ([spec]) => {
    expect(await found(rayCluster("c", spec))).toEqual([]);
  });

  test("is found in a job's submitter and in a service's serveService too", async () => {
    const submitterPodTemplate = podOf({ image: undefined });
    const serveService = { spec: { type: "Loadbalancer" } };
    expect(await found([job({ submitterPodTemplate }), rayService("s", { serveService })])).toEqual([
      expect.stringContaining("error: spec.submitterPodTemplate.spec.containers[0].image is missing"),
      expect.stringContaining('error: spec.serveService.spec.type is "Loadbalancer"'),
    ]);
  });

  test("is shown at its line, in a cluster of any kind", async () => {
    const spec = clusterSpec({}, { template: podOf({ imagePulPolicy: "Never" }) });
    const objects = [rayCluster("c", spec), rayService("s", { rayClusterConfig: spec }), job({ rayClusterSpec: spec })];
    for (const object of objects) {
      const { findings } = await check(sourceOf(object));
      const line =
        stringify(object)
          .split("\n")
          .findIndex((text) => text.includes("imagePulPolicy")) + 1;
      expect(findings).toMatchObject([{ severity: "error", line }]);
    }
  });
});

// The cases are from the tests whose names end in the word given, in KubeRay's controllers/ray/utils/validation_test.go.
describe("what KubeRay's validation refuses", () => {
  const group = (fields, spec = {}) => clusterSpec({ ...spec, workerGroupSpecs: [workers("g", 1, fields)] });
  const variable = (name, value = "x") => ({ template: podOf({ env: [{ name, value }] }) });
  const redis = { gcsFaultToleranceOptions: { redisAddress: "redis:6379" } };
  const scaled = (autoscalerOptions = {}) => ({ enableInTreeAutoscaling: true, autoscalerOptions });
  const v2 = scaled({ version: "v2" });
  const always = { template: podOf({}, { restartPolicy: "Always" }) };
  const empty = { template: { spec: { containers: [] } } };

  test.for([
    ["Names", "must fit in a label", clusterSpec(), { name: "a".repeat(64) }],
    ["Names", `The name of the head's Service is "1c-head-svc"`, clusterSpec(), { name: "1c" }],
    ["Names", `The name of the head's Service is "a.b-head-svc"`, clusterSpec(), { name: "a.b" }],
    ["EmptyContainers", "headGroupSpec.template.spec.containers", clusterSpec({}, empty)],
    ["EmptyContainers", "workerGroupSpecs[0].template.spec.containers", group(empty)],
    ["WorkerGroupReplicaValidation", "minReplicas is -1", group({ minReplicas: -1 })],
    ["WorkerGroupReplicaValidation", "maxReplicas, which is -1", group({ maxReplicas: -1 })],
    ["WorkerGroupReplicaValidation", "minReplicas is 5", group({ minReplicas: 5, maxReplicas: 3 })],
    ["GcsFaultToleranceOptions", "sets RAY_REDIS_ADDRESS", clusterSpec({}, variable("RAY_REDIS_ADDRESS"))],
    ["IdleTimeoutSeconds", "idleTimeoutSeconds must not be negative", clusterSpec(scaled({ idleTimeoutSeconds: -10 }))],
    ["the webhook", "two groups named g", clusterSpec({ workerGroupSpecs: [workers("g", 1), workers("g", 1)] })],
    ["UpgradeOptions", "upgradeStrategy.type", clusterSpec({ upgradeStrategy: { type: "InvalidStrategy" } })],
  ])("is an error if it could never work (%s: %s)", async ([, message, spec, metadata]) => {
    const findings = await found(rayCluster("c", spec, metadata));
    expect(findings).toEqual([expect.stringContaining(message)]);
    expect(findings[0]).toMatch(/^error/);
  });

  test.for([
    ["Names", "at most 53 characters", clusterSpec(), { name: "a".repeat(54) }],
    [
      "Resources",
      "num-cpus is set beside",
      clusterSpec({}, { rayStartParams: { "num-cpus": "1" }, resources: { CPU: "1" } }),
    ],
    [
      "Resources",
      "resources is set beside",
      group({ rayStartParams: { resources: '{"TPU": 1}' }, resources: { TPU: "1" } }),
    ],
    ["Labels", "rayStartParams.labels", group({ rayStartParams: { labels: "zone=a" } })],
    [
      "GcsFaultToleranceOptions",
      "annotation ray.io/ft-enabled",
      clusterSpec(redis),
      { annotations: { "ray.io/ft-enabled": "true" } },
    ],
    [
      "GcsFaultToleranceOptions",
      "external-storage-namespace",
      clusterSpec(redis),
      { annotations: { "ray.io/external-storage-namespace": "pinned" } },
    ],
    ["GcsFaultToleranceOptions", "sets RAY_REDIS_ADDRESS", clusterSpec(redis, variable("RAY_REDIS_ADDRESS"))],
    ["RedisPassword", "redis-password belongs", clusterSpec(redis, { rayStartParams: { "redis-password": "p" } })],
    ["RedisPassword", "sets REDIS_PASSWORD", clusterSpec(redis, variable("REDIS_PASSWORD"))],
    ["RedisUsername", "redis-username belongs", clusterSpec({}, { rayStartParams: { "redis-username": "u" } })],
    ["RedisUsername", "sets REDIS_USERNAME", clusterSpec({}, variable("REDIS_USERNAME"))],
    ["SuspendingWorkerGroup", "suspend is not known to the autoscaler", group({ suspend: true }, scaled())],
    ["Autoscaler", "enableInTreeAutoscaling is not true", clusterSpec({}, variable("RAY_enable_autoscaler_v2", "1"))],
    ["Autoscaler", "version is set beside", clusterSpec(v2, variable("RAY_enable_autoscaler_v2", "true"))],
    ["Autoscaler", "headGroupSpec.template.spec.restartPolicy", clusterSpec(v2, always)],
    ["Autoscaler", "workerGroupSpecs[0].template.spec.restartPolicy", group(always, v2)],
    [
      "Autoscaler",
      "replaces KUBERAY_GEN",
      clusterSpec(scaled({ env: [{ name: "KUBERAY_GEN_AUTOSCALER_START_CMD", value: "x" }] })),
    ],
    ["IdleTimeoutSeconds", "idleTimeoutSeconds is read only by version 2", group({ idleTimeoutSeconds: 60 }, scaled())],
    ["IdleTimeoutSeconds", "idleTimeoutSeconds is negative", group({ idleTimeoutSeconds: -10 }, v2)],
    ["Priority", "priority is read only by version 2", group({ priority: 1 }, { ...scaled(), rayVersion: "2.56.0" })],
    ["Priority", "2.56 or later", group({ priority: 1 }, { ...v2, rayVersion: "2.55.0" })],
    [
      "UpgradeOptions",
      "cluster of a RayJob",
      clusterSpec({ upgradeStrategy: { type: "Recreate" } }),
      { labels: { "ray.io/originated-from-crd": "RayJob" } },
    ],
  ])("is a warning if the cluster runs all the same (%s: %s)", async ([, message, spec, metadata]) => {
    const object = rayCluster("c", spec, metadata);
    const findings = await found(object);
    expect(findings).toEqual([expect.stringContaining(message)]);
    expect(findings[0]).toMatch(/^warning: .* KubeRay refuses this\.$/);
    expect(() => validateCluster(object)).not.toThrow();
  });

  test.for([
    [clusterSpec(), { name: "a".repeat(53) }],
    [group({ suspend: true })],
    [group({ idleTimeoutSeconds: 0, priority: 2 }, { ...v2, rayVersion: "2.56.0" })],
    [
      clusterSpec(
        { ...scaled(), workerGroupSpecs: [workers("g", 1, { idleTimeoutSeconds: 5 })] },
        variable("RAY_enable_autoscaler_v2", "1"),
      ),
    ],
    [clusterSpec({}, { rayStartParams: { "redis-password": "p" } })],
  ])("does not include what it accepts (%#)", async ([spec, metadata]) => {
    expect(await found(rayCluster("c", spec, metadata))).toEqual([]);
  });
});

test("a job with generateName is checked whole, and is an error only to a command that would apply it", async () => {
  const generated = (generateName) => job({}, { generateName });
  const lenient = { allowGeneratedNames: true };
  const only = (severity) => expect.stringMatching(`^${severity}: With generateName, only .kubectl create.`);
  expect(await found([generated("train-"), generated("train-")], lenient)).toEqual([only("warning"), only("warning")]);
  expect(await found(generated("train-"))).toEqual([only("error")]);
  expect(await found(generated("t".repeat(43)), lenient)).toContainEqual(expect.stringContaining("longer than 47"));
});
