import { readdirSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { envtest, GARBAGE_COLLECTOR, SERVICE_ACCOUNTS } from "../support/envtest.ts";
import { clusterSpec, clustersOf, names, podOf, rayCluster, rayPods, rayService, workers } from "../support/ray.ts";
import { reference } from "../support/reference.ts";

/** No Ray runs here. The scheduler sees one Node, which has no kubelet, and a policy keeps every pod off it. */
const { stack, operator, environment } = envtest({ controllers: [GARBAGE_COLLECTOR, SERVICE_ACCOUNTS] });
const here = { namespace: "ray" };
const parked = (name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { parked: "yes" } } });
const inRay = (apiVersion, kind, name) => ({ apiVersion, kind, metadata: { name, ...here } });
const patch = ({ kind, metadata }, change) =>
  stack.kubectl("patch", kind, metadata.name, "-n", "ray", "--type=merge", "-p", JSON.stringify(change));
const count =
  (object, type = undefined) =>
  async () =>
    (await rayPods(stack, object, type)).length;

beforeAll(async () => {
  await environment().startScheduler();
  const capacity = { pods: "110", cpu: "1000", memory: "10Ti" };
  await stack.apply({ apiVersion: "v1", kind: "Node", metadata: { name: "idle" }, status: { capacity } });
  await stack.kubectl("taint", "node", "idle", "node.kubernetes.io/not-ready-");
  const common = { apiVersion: "admissionregistration.k8s.io/v1beta1", metadata: { name: "park" } };
  const matchConstraints = {
    namespaceSelector: { matchLabels: { parked: "yes" } },
    resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
  };
  const expression = '[JSONPatch{op: "add", path: "/spec/nodeSelector", value: {"parked": "yes"}}]';
  const mutations = [{ patchType: "JSONPatch", jsonPatch: { expression } }];
  await stack.apply(
    {
      ...common,
      kind: "MutatingAdmissionPolicy",
      spec: { failurePolicy: "Fail", reinvocationPolicy: "Never", matchConstraints, mutations },
    },
    { ...common, kind: "MutatingAdmissionPolicyBinding", spec: { policyName: "park" } },
    parked("ray"),
  );
  const trial = ["run", "trial", "-n", "ray", "--image=x", "--dry-run=server", "-o", "json"];
  while (!(await stack.tryKubectl(trial)).stdout.includes("parked"));
});

test("every sample of upstream's is accepted unchanged, and gets all its pods", async (context) => {
  const root = reference(context, "ray");
  const files = readdirSync(root, { recursive: true }).filter((file) => file.endsWith(".yaml"));
  expect(files.length).toBeGreaterThan(15);
  await stack.apply(...files.map((_, index) => parked(`sample-${index}`)));
  for (const [index, file] of files.entries())
    await stack.kubectl("apply", "-n", `sample-${index}`, "-f", `${root}/${file}`);
  for (const [index, file] of files.entries()) {
    const outcome = async () => {
      const [cluster] = (await stack.api(`/apis/ray.io/v1/namespaces/sample-${index}/rayclusters`)).items;
      return [
        file,
        (await stack.condition(cluster, "Healthy")).reason,
        (await rayPods(stack, cluster)).length - cluster.status.desiredWorkerReplicas,
      ];
    };
    await expect.poll(outcome).toEqual([file, "Unschedulable", 1]);
  }
});

describe.concurrent("a RayCluster", () => {
  test("is scaled with no pod made twice, says why its pods wait, and is suspended", async ({ expect }) => {
    const sized = (replicas, more = {}) =>
      rayCluster(
        "sized",
        clusterSpec({ workerGroupSpecs: [workers("g", replicas, { maxReplicas: 40 })], ...more }),
        here,
      );
    await stack.apply(sized(99));
    await expect.poll(count(sized())).toBe(41);
    await expect
      .poll(() => stack.condition(sized(), "Healthy"))
      .toMatchObject({ message: expect.stringContaining("didn't match Pod's node affinity") });
    const first = names(await rayPods(stack, sized()));
    await stack.apply(sized(2));
    await expect.poll(count(sized())).toBe(3);
    expect(first).toEqual(expect.arrayContaining(names(await rayPods(stack, sized()))));
    await stack.apply(sized(2, { suspend: true }));
    await expect.poll(async () => (await stack.get(sized())).status.state).toBe("suspended");
    expect(await count(sized())()).toBe(0);
  });

  test("under Recreate keeps the head that KubeRay made, until the next edit", async ({ expect }) => {
    const object = rayCluster("handed", clusterSpec({ upgradeStrategy: { type: "Recreate" } }), here);
    await stack.apply(object);
    await expect.poll(count(object)).toBe(1);
    const [{ metadata }] = await rayPods(stack, object);
    await stack.kubectl("annotate", "pod", metadata.name, "-n", "ray", "slipway.dev/revision-");
    await expect
      .poll(() => rayPods(stack, object))
      .toMatchObject([{ metadata: { name: metadata.name, annotations: metadata.annotations } }]);
    await patch(object, { spec: { rayVersion: "2.53.0" } });
    await expect
      .poll(async () => names(await rayPods(stack, object)))
      .toEqual([expect.not.stringContaining(metadata.name)]);
  });

  test("gives the API server's reason for a misspelt field, and names those that it does not act on", async ({
    expect,
  }) => {
    const object = rayCluster(
      "typo",
      clusterSpec(
        {
          workerGroupSpecs: [workers("g", 1, { template: podOf({ imagePulPolicy: "Never" }) })],
        },
        { replicas: 2 },
      ),
      here,
    );
    await stack.apply(object);
    await expect
      .poll(() => stack.condition(object, "ReplicaFailure"))
      .toMatchObject({
        reason: "FailedCreateWorkerPod",
        message: expect.stringContaining('unknown field "spec.containers[0].imagePulPolicy"'),
      });
    expect((await stack.condition(object, "FieldsIgnored")).message).toContain("spec.headGroupSpec.replicas");
    object.spec.workerGroupSpecs[0].template = podOf();
    await stack.apply(object);
    await expect.poll(count(object)).toBe(2);
    await expect.poll(() => stack.condition(object, "ReplicaFailure")).toBeUndefined();
  });

  test("deletes only its own pods by name, and keeps its Services, Ingress and autoscaler's rights", async ({
    expect,
  }) => {
    const object = rayCluster(
      "kept",
      clusterSpec({ enableInTreeAutoscaling: true, workerGroupSpecs: [workers("g", 2)] }, { enableIngress: true }),
      here,
    );
    const labels = { "ray.io/cluster": "kept", "ray.io/group": "g" };
    const bystander = { ...podOf(), apiVersion: "v1", kind: "Pod", metadata: { name: "bystander", ...here, labels } };
    await stack.apply(bystander, object);
    await expect.poll(count(object, "worker")).toBe(2);
    const [leaving, staying] = names(await rayPods(stack, object, "worker"));
    const steps = [
      { op: "replace", path: "/spec/workerGroupSpecs/0/replicas", value: 1 },
      {
        op: "replace",
        path: "/spec/workerGroupSpecs/0/scaleStrategy",
        value: { workersToDelete: [leaving, "bystander"] },
      },
    ];
    await stack.kubectl(
      "patch",
      "raycluster",
      "kept",
      "-n",
      "ray",
      "--as=system:serviceaccount:ray:kept",
      "--type=json",
      "-p",
      JSON.stringify(steps),
    );
    await expect.poll(async () => names(await rayPods(stack, object, "worker"))).toEqual([staying]);
    expect((await stack.get(bystander)).metadata.deletionTimestamp).toBeUndefined();

    await stack.kubectl("delete", "service", "kept-head-svc", "-n", "ray");
    await expect
      .poll(() => stack.get(inRay("v1", "Service", "kept-head-svc")))
      .toMatchObject({ spec: { clusterIP: "None" } });
    const ingress = () => stack.api("/apis/networking.k8s.io/v1/namespaces/ray/ingresses/kept-head-ingress");
    expect(await ingress()).toBeDefined();
    await patch(object, { spec: { headGroupSpec: { enableIngress: false, serviceType: "NodePort" } } });
    await expect.poll(ingress).toBeUndefined();
    await expect
      .poll(async () => (await stack.get(inRay("v1", "Service", "kept-head-svc")))?.spec.type)
      .toBe("NodePort");
  });

  test("whose tlsOptions are misspelt keeps its pods and Service as they are, gets no more, and can be suspended", async ({
    expect,
  }) => {
    const spec = clusterSpec({ upgradeStrategy: { type: "Recreate" }, workerGroupSpecs: [workers("g", 1)] });
    const object = rayCluster("guarded", spec, here);
    await stack.apply(object);
    await expect.poll(count(object)).toBe(2);
    const before = names(await rayPods(stack, object));
    const more = { workerGroupSpecs: [workers("g", 3)], headGroupSpec: { serviceType: "NodePort" } };
    await patch(object, { spec: { tlsOptions: { enable: true }, ...more } });
    await expect
      .poll(() => stack.events(object))
      .toContainEqual(expect.stringMatching(/^SecurityNotSupported: spec.tlsOptions/));
    expect(await stack.condition(object, "Healthy")).toMatchObject({ status: "False", reason: "SecurityNotSupported" });
    expect(names(await rayPods(stack, object))).toEqual(before);
    expect((await stack.get(inRay("v1", "Service", "guarded-head-svc"))).spec.type).toBe("ClusterIP");
    await patch(object, { spec: { suspend: true } });
    await expect.poll(count(object)).toBe(0);
    await patch(object, { spec: { suspend: false, tlsOptions: null } });
    await expect.poll(count(object)).toBe(4);
  });

  test("gets its token's Secret back, with a warning that the token is new", async ({ expect }) => {
    const object = rayCluster("tokened", clusterSpec({ authOptions: { mode: "token" } }), here);
    const token = async () => (await stack.get(inRay("v1", "Secret", "tokened")))?.data.auth_token;
    await stack.apply(object);
    await expect.poll(count(object)).toBe(1);
    const first = await token();
    await stack.kubectl("delete", "secret", "tokened", "-n", "ray");
    await patch(object, { spec: { workerGroupSpecs: [workers("g", 1)] } });
    await expect.poll(count(object)).toBe(2);
    expect([first, undefined]).not.toContain(await token());
    await expect.poll(() => stack.events(object)).toContainEqual(expect.stringMatching(/^TokenReplaced/));
  });

  test("leaves alone a Service that is someone else's", async ({ expect }) => {
    const theirs = { ...inRay("v1", "Service", "theirs"), spec: { selector: { app: "db" }, ports: [{ port: 1 }] } };
    const object = rayCluster("grabbing", clusterSpec({}, { headService: { metadata: { name: "theirs" } } }), here);
    await stack.apply(theirs, object);
    await expect
      .poll(async () => (await stack.condition(object, "Healthy"))?.message)
      .toContain("Service theirs already exists");
    expect((await stack.get(theirs)).spec.selector).toEqual({ app: "db" });
  });

  test("is still looked after when an edit to its Service is refused", async ({ expect }) => {
    const object = rayCluster("refused", clusterSpec(), here);
    await stack.apply(object);
    await expect.poll(count(object)).toBe(1);
    await patch(object, { spec: { suspend: true, headGroupSpec: { serviceType: "Nonsense", enableIngress: true } } });
    await expect.poll(count(object)).toBe(0);
    expect(await stack.api("/apis/networking.k8s.io/v1/namespaces/ray/ingresses/refused-head-ingress")).toBeDefined();
    await expect.poll(() => stack.condition(object, "Healthy")).toMatchObject({ reason: "FailedToUpdateService" });
  });
});

describe.concurrent("a RayService", () => {
  const sized = (name, group, more = []) =>
    rayService(name, { rayClusterConfig: clusterSpec({ workerGroupSpecs: [workers("g", 1, group), ...more] }) }, here);

  test("resizes and extends its cluster in place, replaces it for another edit, and is suspended", async ({
    expect,
  }) => {
    const object = sized("edited", {});
    await stack.apply(object);
    await expect.poll(count(object)).toBe(2);
    const first = names(await clustersOf(stack, object));
    await stack.apply(sized("edited", { minReplicas: 2 }, [workers("h", 1)]));
    await expect.poll(count(object)).toBe(4);
    expect(names(await clustersOf(stack, object))).toEqual(first);

    await stack.apply(sized("edited", { rayStartParams: { "num-cpus": "2" } }));
    await expect
      .poll(async () => names(await clustersOf(stack, object)))
      .toEqual([expect.not.stringContaining(first[0])]);
    await patch(object, { spec: { suspend: true } });
    await expect.poll(() => stack.condition(object, "Suspended")).toMatchObject({ status: "True" });
    expect(await clustersOf(stack, object)).toEqual([]);
  });

  test("whose networkPolicy is misspelt keeps the cluster that it has, and makes no other", async ({ expect }) => {
    const object = sized("isolated", {});
    await stack.apply(object);
    await expect.poll(count(object)).toBe(2);
    const before = names(await rayPods(stack, object));
    await patch(object, { spec: { rayClusterConfig: { networkPolicy: { mod: "DenyAll" } } } });
    await expect.poll(() => stack.condition(object, "Healthy")).toMatchObject({ reason: "SecurityNotSupported" });
    await expect
      .poll(() => stack.events(object))
      .toContainEqual(expect.stringContaining("rayClusterConfig.networkPolicy"));
    expect([(await clustersOf(stack, object)).length, names(await rayPods(stack, object))]).toEqual([1, before]);
  });

  test("gives up on a first start only when asked to", async ({ expect }) => {
    const object = rayService("hasty", {}, { ...here, annotations: { "ray.io/initializing-timeout": "2s" } });
    await stack.apply(object);
    await expect.poll(() => stack.condition(object, "Ready")).toMatchObject({ reason: "InitializingTimeout" });
    await expect.poll(() => clustersOf(stack, object)).toEqual([]);
  });
});

test("what KubeRay made is adopted in place, and a restart of the operator rolls nothing", async () => {
  const service = rayService(
    "legacy",
    {
      rayClusterConfig: clusterSpec(
        { workerGroupSpecs: [workers("g", 1)] },
        { headService: { metadata: { name: "legacy-fixed" } } },
      ),
    },
    here,
  );
  const ownedBy = async (owner) => {
    const {
      apiVersion,
      kind,
      metadata: { name, uid },
    } = await stack.get(owner);
    return { ...here, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
  };
  operator.signal("SIGSTOP");
  try {
    await stack.apply(service);
    const origin = { "ray.io/originated-from-cr-name": "legacy", "ray.io/originated-from-crd": "RayService" };
    const cluster = rayCluster("legacy-abcde", service.spec.rayClusterConfig, {
      ...(await ownedBy(service)),
      labels: origin,
    });
    await stack.apply(cluster);
    const child = await ownedBy(cluster);
    const pod = (type, group) => ({
      ...podOf(),
      apiVersion: "v1",
      kind: "Pod",
      metadata: {
        ...child,
        name: `legacy-abcde-${type}`,
        labels: { "ray.io/cluster": "legacy-abcde", "ray.io/node-type": type, "ray.io/group": group },
      },
    });
    const fixed = {
      apiVersion: "v1",
      kind: "Service",
      metadata: { ...child, name: "legacy-fixed" },
      spec: { ports: [{ name: "redis", port: 6379 }] },
    };
    await stack.apply(pod("head", "headgroup"), pod("worker", "g"), fixed);
    const status = { observedGeneration: 1, activeServiceStatus: { rayClusterName: "legacy-abcde" } };
    await stack.kubectl(
      "patch",
      "rayservice",
      "legacy",
      "-n",
      "ray",
      "--subresource=status",
      "--type=merge",
      "-p",
      JSON.stringify({ status }),
    );
  } finally {
    await operator.start();
  }

  const fixed = () => stack.get(inRay("v1", "Service", "legacy-fixed"));
  await expect.poll(fixed).toMatchObject({
    metadata: { ownerReferences: [{ kind: "RayService" }] },
    spec: { selector: { "ray.io/cluster": "legacy-abcde" } },
  });
  await operator.start();
  await patch(service, { spec: { excludeHeadPodFromServeSvc: true } });
  await expect.poll(() => stack.condition(service, "UpgradeInProgress")).toMatchObject({ reason: "NoPendingCluster" });
  expect(names(await rayPods(stack, service))).toEqual(["legacy-abcde-head", "legacy-abcde-worker"]);

  await patch(service, {
    spec: { upgradeStrategy: { type: "NewClusterWithIncrementalUpgrade" }, rayClusterConfig: { rayVersion: "3" } },
  });
  await expect.poll(() => stack.condition(service, "UpgradeInProgress")).toMatchObject({ reason: "UpgradeWaiting" });
  expect(names(await clustersOf(stack, service))).toEqual(["legacy-abcde"]);
});
