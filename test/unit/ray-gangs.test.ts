import { describe, expect, test } from "vitest";
import { batchLabelsNotActedOn, batchSchedulerNamed } from "../../src/apis/ray/kinds/batch-scheduler.ts";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { podGroupOf, scheduledSubmitter } from "../../src/apis/ray/kinds/gang.ts";
import { buildPodWithFeatures } from "../../src/apis/ray/kinds/pod-features.ts";
import { clusterSpec, podOf, rayCluster, workers } from "../support/ray.ts";

// The clusters and the expected values are those of the tests in KubeRay's controllers/ray/batchscheduler.

const GANG = { "ray.io/gang-scheduling-enabled": "true" };
const sized = (limits = {}) =>
  podOf({
    resources: { limits: { cpu: "500m", memory: "512Mi", ...limits }, requests: { cpu: "256m", memory: "256Mi" } },
  });

function gangOf(scheduler, { labels = {}, annotations = {}, group = {}, spec = {}, job = undefined } = {}) {
  const template = sized({ "nvidia.com/gpu": "1" });
  const workerGroupSpecs = [workers("g", 2, { template, minReplicas: 1, maxReplicas: 4, ...group })];
  const object = rayCluster("c", clusterSpec({ workerGroupSpecs, ...spec }, { template: sized() }), {
    labels,
    annotations,
  });
  return { scheduler, cluster: validateCluster(object), job: job && { metadata: { name: "j" }, spec: {}, ...job } };
}

const workerOf = (gang) =>
  buildPodWithFeatures(
    gang.cluster,
    { name: "p", group: gang.cluster.workers[0] },
    { clusterDomain: "", revision: "", gang },
  );

describe.for(["volcano", "scheduler-plugins"])("the PodGroup for %s", (scheduler) => {
  test.for([
    [{}, 3, { cpu: "768m", memory: "768Mi", "nvidia.com/gpu": "2" }],
    [{ group: { numOfHosts: 2 } }, 5, { cpu: "1280m", memory: "1280Mi", "nvidia.com/gpu": "4" }],
    [{ spec: { enableInTreeAutoscaling: true } }, 2, { cpu: "512m", memory: "512Mi", "nvidia.com/gpu": "1" }],
    [{ group: { suspend: true } }, 1, { cpu: "256m", memory: "256Mi" }],
  ])("with %j has %i members", ([options, minMember, minResources]) => {
    expect(podGroupOf(gangOf(scheduler, { labels: GANG, ...options })).spec).toEqual({ minMember, minResources });
  });
});

describe("Volcano", () => {
  const labels = { "volcano.sh/queue-name": "test-queue", "ray.io/priority-class-name": "test-priority" };

  test("gets the queue, the priority and the topology from labels", () => {
    const topology = (tier) => ({
      "volcano.sh/network-topology-mode": "soft",
      "volcano.sh/network-topology-highest-tier-allowed": tier,
    });
    expect(podGroupOf(gangOf("volcano", { labels: { ...labels, ...topology("3") } }))).toMatchObject({
      apiVersion: "scheduling.volcano.sh/v1beta1",
      metadata: { name: "ray-c-pg" },
      spec: {
        queue: "test-queue",
        priorityClassName: "test-priority",
        networkTopology: { mode: "soft", highestTierAllowed: 3 },
      },
    });
    expect(() => podGroupOf(gangOf("volcano", { labels: topology("not-an-int") }))).toThrow("must be a whole number");
  });

  test.for([
    [{ spec: { submissionMode: "HTTPMode" } }, "768m", "768Mi"],
    [{ spec: { submissionMode: "K8sJobMode" } }, "1268m", "968Mi"],
    [{ spec: { submissionMode: "SidecarMode" } }, "1268m", "968Mi"],
    [{ spec: { submitterPodTemplate: sized() } }, "1024m", "1Gi"],
    [{ status: { jobDeploymentStatus: "Complete" } }, "768m", "768Mi"],
  ])("keeps room for the submitter of a job with %j, and does not wait for it", ([job, cpu, memory]) => {
    expect(podGroupOf(gangOf("volcano", { job }))).toMatchObject({
      metadata: { name: "ray-j-pg" },
      spec: { minMember: 3, minResources: { cpu, memory } },
    });
  });

  test("puts a job's workers and its submitter in one PodGroup", () => {
    const gang = gangOf("volcano", { labels, job: {} });
    const marked = (task) => ({
      metadata: { labels, annotations: { "scheduling.k8s.io/group-name": "ray-j-pg", "volcano.sh/task-spec": task } },
      spec: { schedulerName: "volcano" },
    });
    expect([workerOf(gang), scheduledSubmitter(podOf(), gang)]).toMatchObject([marked("g"), marked("submittergroup")]);
  });
});

describe("YuniKorn", () => {
  const labels = { "yunikorn.apache.org/app-id": "job-1-01234", "yunikorn.apache.org/queue": "root.default" };
  const groupsOf = ({ metadata }) => JSON.parse(metadata.annotations["yunikorn.apache.org/task-groups"]);

  test("gets the application and the queue, and task groups only for a gang", () => {
    const pod = workerOf(gangOf("yunikorn", { labels }));
    expect(pod).toMatchObject({
      metadata: { labels: { applicationId: "job-1-01234", queue: "root.default" } },
      spec: { schedulerName: "yunikorn" },
    });
    expect(Object.keys(pod.metadata.annotations).join()).not.toContain("yunikorn");
  });

  test("gets a task group for each group at its minimum, and the same from a job's submitter", () => {
    const requests = { cpu: "2", memory: "10Gi", "nvidia.com/gpu": "1" };
    const template = podOf({ resources: { requests } }, { nodeSelector: { pool: "gpu" } });
    const gang = gangOf("yunikorn", { labels: GANG, group: { template, minReplicas: 2, numOfHosts: 3 }, job: {} });
    const pods = [workerOf(gang), scheduledSubmitter(podOf(), gang)];
    const groups = [
      { name: "headgroup", minMember: 1, minResource: { cpu: "256m", memory: "256Mi" } },
      { name: "g", minMember: 6, minResource: requests, nodeSelector: { pool: "gpu" } },
      { name: "submittergroup", minMember: 1, minResource: { cpu: "500m", memory: "200Mi" } },
    ];
    expect(pods.map(groupsOf)).toEqual([groups, groups]);
    const names = pods.map(({ metadata }) => metadata.annotations["yunikorn.apache.org/task-group-name"]);
    expect(names).toEqual(["g", "submittergroup"]);
  });

  test("gets the user's own task groups unchanged", () => {
    const annotations = { "yunikorn.apache.org/task-groups": '[{"name":"mine"}]' };
    expect(groupsOf(workerOf(gangOf("yunikorn", { labels: GANG, annotations })))).toEqual([{ name: "mine" }]);
  });
});

test("KAI gets the queue unless it is empty, no PodGroup, and no submitter", () => {
  const [gang, empty] = ["a", ""].map((queue) =>
    gangOf("kai-scheduler", { labels: { "kai.scheduler/queue": queue }, job: {} }),
  );
  expect(workerOf(gang)).toMatchObject({
    metadata: { labels: { "kai.scheduler/queue": "a" } },
    spec: { schedulerName: "kai-scheduler" },
  });
  expect(workerOf(empty).metadata.labels).not.toHaveProperty(["kai.scheduler/queue"]);
  expect([podGroupOf(gang), scheduledSubmitter(podOf(), gang)]).toEqual([undefined, podOf()]);
});

test("scheduler-plugins gets every pod, and a PodGroup only for a gang", () => {
  const outcome = (gang) => [
    workerOf(gang).spec.schedulerName,
    workerOf(gang).metadata.labels["scheduling.x-k8s.io/pod-group"],
    podGroupOf(gang)?.metadata.name,
  ];
  expect([GANG, {}].map((labels) => outcome(gangOf("scheduler-plugins", { labels })))).toEqual([
    ["scheduler-plugins-scheduler", "c", "c"],
    ["scheduler-plugins-scheduler", undefined, undefined],
  ]);
});

test("a label is reported unless the chosen scheduler reads it", () => {
  const labels = { ...GANG, "ray.io/scheduler-name": "volcano", "kai.scheduler/queue": "a" };
  expect(batchLabelsNotActedOn({ labels }, undefined)).toHaveLength(3);
  expect(batchLabelsNotActedOn({ labels }, "volcano")).toEqual([
    "metadata.labels[kai.scheduler/queue] (it needs the operator's --batch-scheduler kai-scheduler)",
  ]);
  expect(() => batchSchedulerNamed("kai")).toThrow(
    "must be one of volcano, yunikorn, kai-scheduler, scheduler-plugins",
  );
});
