import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { grant } from "../../src/kube/api/rbac.ts";
import { rendered } from "../support/chart.ts";
import { OPERATOR_ACCOUNT } from "../support/environment.ts";
import { envtest, GARBAGE_COLLECTOR, SERVICE_ACCOUNTS } from "../support/envtest.ts";
import { needs, PEERS, POD_GROUP_CRDS } from "../support/prerequisites.ts";
import { clusterSpec, podOf, rayCluster, rayPods, rayService, workers } from "../support/ray.ts";

/** The schedulers' own CRDs judge the PodGroups. No scheduler and no pod runs. */
describe("with a batch scheduler", needs("podGroups"), () => {
  const { stack, operator } = envtest({
    controllers: [GARBAGE_COLLECTOR, SERVICE_ACCOUNTS],
    azure: false,
    operator: false,
  });
  const template = podOf({ resources: { requests: { cpu: "256m", memory: "256Mi" } } });
  const specOf = (replicas, more = {}) =>
    clusterSpec({ workerGroupSpecs: [workers("g", replicas, { template })], ...more }, { template });
  const count = (object) => async () => (await rayPods(stack, object)).length;
  const health = (object) => async () => (await stack.condition(object, "Healthy"))?.message;
  const GANG = { "ray.io/gang-scheduling-enabled": "true" };

  /** Gives the operator the flag and the further rights that the chart gives it for this scheduler. */
  async function chart(name) {
    const objects = await rendered({ apis: ["ray"], batchScheduler: { name } });
    const { args } = objects.find(({ kind }) => kind === "Deployment").spec.template.spec.containers[0];
    const rules = objects.flatMap((one) => one.rules ?? []).filter(({ resources }) => resources.includes("podgroups"));
    const subjects = [{ kind: "ServiceAccount", ...OPERATOR_ACCOUNT }];
    const [role, binding] = grant(name, rules);
    await stack.apply(role, { ...binding, subjects });
    await operator.start({ flags: args.filter((arg) => /^--(apis|batch)/.test(arg)) });
  }
  const install = (name) => stack.kubectl("apply", "--server-side", "-f", join(PEERS, POD_GROUP_CRDS[name]));

  describe("scheduler-plugins", () => {
    const podGroup = (name) => ({ apiVersion: "scheduling.x-k8s.io/v1alpha1", kind: "PodGroup", metadata: { name } });
    beforeAll(() => chart("scheduler-plugins"), 300_000);

    test("a missing CRD stops only the cluster that needs it, until it is installed", async () => {
      const [gang, loose] = [rayCluster("gang", specOf(2), { labels: GANG }), rayCluster("loose", specOf(1))];
      await stack.apply(gang, loose);
      await expect.poll(count(loose)).toBe(2);
      await expect
        .poll(health(gang))
        .toMatch(/does not serve PodGroup in scheduling.x-k8s.io.*Install scheduler-plugins/);
      expect(await count(gang)()).toBe(0);
      await install("scheduler-plugins");
      await expect.poll(count(gang)).toBe(3);
      expect((await stack.get(podGroup("gang"))).spec).toEqual({
        minMember: 3,
        minResources: { cpu: "768m", memory: "768Mi" },
      });
      expect(await stack.condition(gang, "FieldsIgnored")).toBeUndefined();
    });

    test("the PodGroup that KubeRay made, which has no controller, is adopted", async () => {
      const object = rayCluster("old", specOf(1));
      await stack.apply(object);
      const { uid } = (await stack.get(object)).metadata;
      const ownerReferences = [{ apiVersion: "ray.io/v1", kind: "RayCluster", name: "old", uid }];
      await stack.apply({ ...podGroup("old"), metadata: { name: "old", ownerReferences }, spec: { minMember: 9 } });
      await stack.kubectl("label", "raycluster", "old", "ray.io/gang-scheduling-enabled=true");
      await expect.poll(async () => (await stack.get(podGroup("old"))).spec.minMember).toBe(2);
      await stack.kubectl("delete", "raycluster", "--all");
    });
  });

  describe("Volcano", () => {
    const specIn = (name) => async () =>
      (await stack.get({ apiVersion: "scheduling.volcano.sh/v1beta1", kind: "PodGroup", metadata: { name } }))?.spec;
    const labels = { "volcano.sh/queue-name": "gpu", "ray.io/priority-class-name": "high" };
    beforeAll(async () => {
      await install("volcano");
      await chart("volcano");
    }, 300_000);

    test("a cluster's PodGroup follows its size, and goes while it is suspended", async () => {
      const topology = {
        "volcano.sh/network-topology-mode": "soft",
        "volcano.sh/network-topology-highest-tier-allowed": "3",
      };
      const sized = (...spec) => rayCluster("sized", specOf(...spec), { labels: { ...labels, ...topology } });
      await stack.apply(sized(2));
      await expect.poll(count(sized(2))).toBe(3);
      expect(await specIn("ray-sized-pg")()).toEqual({
        minMember: 3,
        minResources: { cpu: "768m", memory: "768Mi" },
        queue: "gpu",
        priorityClassName: "high",
        networkTopology: { mode: "soft", highestTierAllowed: 3 },
      });
      await stack.apply(sized(1));
      await expect.poll(specIn("ray-sized-pg")).toMatchObject({ minMember: 2 });
      await stack.apply(sized(1, { suspend: true }));
      await expect.poll(specIn("ray-sized-pg")).toBeUndefined();
    });

    test("a service's cluster is in the service's queue", async () => {
      const object = rayService("served", { rayClusterConfig: specOf(1) }, { labels });
      await stack.apply(object);
      await expect.poll(count(object)).toBe(2);
      const [{ metadata, spec }] = await rayPods(stack, object);
      expect(spec.schedulerName).toBe("volcano");
      expect(await specIn(metadata.annotations["scheduling.k8s.io/group-name"])()).toMatchObject({ queue: "gpu" });
      await expect.poll(health(object)).toBeDefined();
      expect(await stack.condition(object, "FieldsIgnored")).toBeUndefined();
    });

    test("a job's PodGroup keeps room for its submitter, and goes with its cluster", async () => {
      const spec = { entrypoint: "true", rayClusterSpec: specOf(2), shutdownAfterJobFinishes: true };
      const object = { apiVersion: "ray.io/v1", kind: "RayJob", metadata: { name: "batch", labels }, spec };
      await stack.apply(object);
      await expect.poll(count(object)).toBe(3);
      const minResources = { cpu: "1268m", memory: "968Mi" };
      expect(await specIn("ray-batch-pg")()).toMatchObject({ minMember: 3, minResources, queue: "gpu" });
      expect(await stack.condition(object, "FieldsIgnored")).toBeUndefined();
      await stack.apply({ ...object, spec: { ...spec, suspend: true } });
      await expect.poll(specIn("ray-batch-pg")).toBeUndefined();
    });
  });
});
