import { beforeAll, describe, expect, inject, test } from "vitest";
import { Stack, succeeds } from "../support/stack.ts";

const stack = new Stack(inject("home"));
const RAY = { "ray.io/cluster": "c" };
const term = { matchExpressions: [{ key: "pool", operator: "Exists" }] };
const gpus = { limits: { cpu: "2", "nvidia.com/gpu": "2", "google.com/tpu": "4" } };
const cloud = {
  containers: [{ name: "ray", image: "ray", resources: gpus }],
  initContainers: [{ name: "first", image: "ray", resources: gpus }],
  nodeSelector: { pool: "gpu" },
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } } },
  runtimeClassName: "nvidia",
};

const submitter = [{ name: "submit", image: "ray", env: [{ name: "RAY_JOB_SUBMISSION_ID", value: "j" }] }];
const PODS = {
  ray: [RAY, cloud],
  submitter: [undefined, { containers: submitter, nodeSelector: cloud.nodeSelector }],
  "not-ray": [{}, cloud],
  "opted-out": [{ ...RAY, "slipway.dev/keep-scheduling": "true" }, cloud],
  fitting: [RAY, { containers: [{ name: "ray", image: "ray" }], nodeSelector: { "kubernetes.io/os": "linux" } }],
};

describe("on this one node", () => {
  /** These are the pods as the API server would store them. */
  const admitted = {};
  beforeAll(async () => {
    const items = Object.entries(PODS).map(([name, [labels, spec]]) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name, labels },
      spec,
    }));
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    const output = await succeeds(
      stack.tryKubectl(["apply", "--dry-run=server", "--server-side", "-o", "json", "-f", "-"], input),
    );
    for (const pod of JSON.parse(output).items) admitted[pod.metadata.name] = pod;
  });

  test("a Ray pod loses what only the cloud has, and says what", () => {
    const { metadata, spec } = admitted.ray;
    expect(JSON.stringify(spec)).not.toMatch(/nvidia|tpu|pool/);
    expect(spec.containers[0].resources.limits).toEqual({ cpu: "2" });
    expect(new Set(metadata.annotations["slipway.dev/left-out"].split(" "))).toEqual(
      new Set(["nvidia.com/gpu", "google.com/tpu", "nodeSelector", "affinity.nodeAffinity", "runtimeClassName"]),
    );
  });

  test("so does a RayJob's submitter", () => {
    expect(admitted.submitter.metadata.annotations).toEqual({ "slipway.dev/left-out": "nodeSelector" });
  });

  test.for(["not-ray", "opted-out", "fitting"])("the pod %s keeps its spec", (name) => {
    expect([admitted[name].spec, admitted[name].metadata.annotations]).toMatchObject([PODS[name][1], undefined]);
  });
});
