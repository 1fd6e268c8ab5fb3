import { describe, expect, test } from "vitest";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { claimDifferences, ownClaim } from "../../src/apis/ray/kinds/gcs-storage.ts";
import { policiesOf } from "../../src/apis/ray/kinds/network-policy.ts";
import { buildPod } from "../../src/apis/ray/kinds/pod.ts";
import { buildPodWithFeatures } from "../../src/apis/ray/kinds/pod-features.ts";
import { cleanupJob } from "../../src/apis/ray/kinds/redis-cleanup.ts";
import { hostsOf, podsInTheClear } from "../../src/apis/ray/kinds/tls.ts";
import { clusterSpec, podOf, rayCluster, workers } from "../support/ray.ts";

const SETTINGS = { clusterDomain: "cluster.local", revision: "r" };
const clusterWith = (spec, metadata = {}, head = {}) =>
  validateCluster(
    rayCluster("c", clusterSpec({ workerGroupSpecs: [workers("g", 1)], ...spec }, head), {
      namespace: "ns",
      uid: "12345678-abcd",
      ...metadata,
    }),
  );
const podsOf = (cluster, build = buildPodWithFeatures) =>
  [cluster.head, ...cluster.workers].map((group) => build(cluster, { name: "p", group }, SETTINGS));
const variables = ({ env }) => Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));
const ownedBy = (kind) => ({
  ownerReferences: [{ apiVersion: "ray.io/v1", kind, name: "o", uid: "u", controller: true }],
});
const seen = (type, status, labels = {}) => ({
  metadata: { name: type, labels: { "ray.io/node-type": type, ...labels } },
  spec: { containers: [{ name: "ray" }] },
  status,
});

test("a cluster that uses no optional feature gets the pods that it always got", () => {
  const cluster = clusterWith({ tlsOptions: { enabled: false } });
  expect(podsOf(cluster)).toEqual(podsOf(cluster, buildPod));
});

/** The names and paths are those that KubeRay's test/e2e/raycluster_tls_test.go expects. */
describe("tlsOptions", () => {
  const tlsOptions = { enabled: true };
  const TLS = {
    RAY_USE_TLS: "1",
    RAY_TLS_SERVER_CERT: "/etc/ray/tls/tls.crt",
    RAY_TLS_SERVER_KEY: "/etc/ray/tls/tls.key",
    RAY_TLS_CA_CERT: "/etc/ray/tls/ca.crt",
  };

  test("gives the certificate to Ray, the autoscaler and the wait for the head, and to no container of the user's", () => {
    const template = podOf({}, { initContainers: [{ name: "mine" }] });
    template.spec.containers.push({ name: "sidecar" });
    const spec = { tlsOptions, enableInTreeAutoscaling: true, workerGroupSpecs: [workers("g", 1, { template })] };
    const [head, worker] = podsOf(clusterWith(spec)).map((pod) => pod.spec);
    expect(worker.initContainers.map(({ name }) => name)).toEqual(["wait-for-tls-ip-san", "mine", "wait-gcs-ready"]);
    for (const container of [...head.containers, worker.containers[0], worker.initContainers[2]]) {
      expect(variables(container)).toMatchObject(TLS);
      expect(container.volumeMounts).toContainEqual({ name: "ray-tls", mountPath: "/etc/ray/tls", readOnly: true });
    }
    expect(JSON.stringify([worker.containers[1], worker.initContainers[1]])).not.toMatch(/tls/i);
    expect(head.volumes).toContainEqual({ name: "ray-tls", secret: { secretName: "ray-head-secret-c" } });
    expect(worker.volumes).toContainEqual({ name: "ray-tls", secret: { secretName: "ray-worker-secret-c" } });
  });

  test("names each live pod in the certificate of its own type only", () => {
    const pods = [
      seen("head", { podIP: "10.0.0.1" }),
      seen("worker", { podIP: "10.0.0.2" }),
      seen("worker", { podIP: "10.0.0.3", phase: "Failed" }),
      seen("worker", {}),
    ];
    const hosts = (type) => hostsOf(clusterWith({ tlsOptions }), type, pods, "cluster.local");
    expect(hosts("worker")).toEqual(["localhost", "127.0.0.1", "10.0.0.2"]);
    expect(hosts("head")).toEqual(expect.arrayContaining(["127.0.0.1", "c-head-svc.ns.svc.cluster.local", "10.0.0.1"]));
    expect(hosts("head")).not.toContain("10.0.0.2");
  });

  test("tells a pod that runs without TLS from one that has not started", () => {
    const containerStatuses = [{ name: "ray" }];
    const pods = [
      seen("head", { containerStatuses }),
      seen("worker", { containerStatuses, initContainerStatuses: [{ name: "wait-for-tls-ip-san" }] }),
      seen("worker", {}),
    ];
    expect(podsInTheClear(clusterWith({ tlsOptions }).object, pods)).toEqual([pods[0]]);
  });

  test("does not hold the clean-up of Redis until a certificate names it", () => {
    const cluster = clusterWith({ tlsOptions, gcsFaultToleranceOptions: { redisAddress: "redis:6379" } });
    expect(JSON.stringify(cleanupJob(cluster, SETTINGS))).not.toMatch(/ray-tls|wait-for-tls/);
  });
});

/** The expected policies are those of KubeRay's networkpolicy_controller_unit_test.go, but for the operator's rule. */
describe("networkPolicy", () => {
  const ownPods = [{ podSelector: { matchLabels: { "ray.io/cluster": "c" } } }];
  const tcp = (...ports) => ports.map((port) => ({ protocol: "TCP", port }));
  const operator = {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "ops" } },
    podSelector: { matchLabels: { "app.kubernetes.io/name": "slipway", "app.kubernetes.io/component": "operator" } },
  };
  const policies = (networkPolicy, metadata = {}, head = {}) =>
    policiesOf(clusterWith({ networkPolicy }, metadata, head), [], "ops");

  test("denies all but the cluster's own traffic by default", () => {
    const rest = { policyTypes: ["Ingress", "Egress"], ingress: [{ from: ownPods }], egress: [{ to: ownPods }] };
    const selecting = (labels) => ({ podSelector: { matchLabels: { "ray.io/cluster": "c", ...labels } }, ...rest });
    expect(policies({}).map(({ metadata, spec }) => [metadata.name, spec])).toEqual([
      ["c-head", selecting({ "ray.io/node-type": "head" })],
      ["c-workers-g", selecting({ "ray.io/node-type": "worker", "ray.io/group": "g" })],
    ]);
  });

  test.for([
    ["DenyAllIngress", { policyTypes: ["Ingress"], egress: undefined }],
    ["DenyAllEgress", { policyTypes: ["Egress"], ingress: undefined }],
  ])("with %s restricts one direction", ([mode, spec]) => {
    expect(policies({ mode })).toMatchObject([{ spec }, { spec }]);
  });

  test("gives a group its own rules in place of the workers', and the head neither", () => {
    const rules = (port) => ({ egressRules: [{ ports: tcp(port) }] });
    const networkPolicy = { head: rules(1), worker: rules(2), workerGroups: [{ groupName: "b", ...rules(3) }] };
    const cluster = clusterWith({ networkPolicy, workerGroupSpecs: [workers("a", 1), workers("b", 1)] });
    expect(policiesOf(cluster, [], "ops").map(({ spec }) => spec.egress.slice(1))).toEqual(
      [1, 2, 3].map((port) => rules(port).egressRules),
    );
  });

  test("admits a job's submitter and the operator to the dashboard alone", () => {
    const metadata = (mode) => ({ ...ownedBy("RayJob"), labels: { "ray.io/job-submission-mode": mode } });
    const [head, worker] = policies({}, metadata("K8sJobMode"), { rayStartParams: { "dashboard-port": "9265" } });
    const matchLabels = { "ray.io/originated-from-cr-name": "o", "ray.io/originated-from-crd": "RayJob" };
    expect(head.spec.ingress.slice(1)).toEqual([
      { from: [{ podSelector: { matchLabels } }], ports: tcp(9265) },
      { from: [operator], ports: tcp(9265) },
    ]);
    expect(worker.spec.ingress).toHaveLength(1);
    expect(policies({}, metadata("HTTPMode"))[0].spec.ingress.slice(1)).toEqual([
      { from: [operator], ports: tcp(8265) },
    ]);
  });

  test("admits the operator to what it calls on a service's cluster", () => {
    expect(policies({}, ownedBy("RayService")).map(({ spec }) => spec.ingress.slice(1))).toEqual([
      [{ from: [operator], ports: tcp(8265, 52365, 8000, 8080) }],
      [{ from: [operator], ports: tcp(8080) }],
    ]);
  });

  test("admits the operator where a rule admits KubeRay's", () => {
    const from = [{ podSelector: { matchLabels: { "app.kubernetes.io/component": "kuberay-operator" } } }];
    expect(policies({ head: { ingressRules: [{ from }] } })[0].spec.ingress.slice(1)).toEqual([
      { from: [operator], ports: tcp(8265) },
      { from },
    ]);
  });

  test("keeps a removed group isolated while it has pods", () => {
    const pods = [seen("worker", {}, { "ray.io/group": "old" }), seen("head", {}, { "ray.io/group": "headgroup" })];
    const names = policiesOf(clusterWith({ networkPolicy: {} }), pods, "ops").map(({ metadata }) => metadata.name);
    expect(names).toEqual(["c-head", "c-workers-g", "c-workers-old"]);
  });
});

/** The expected values are those of KubeRay's test/e2e/raycluster_embedded_gcs_ft_test.go and common/gcs_ft.go. */
describe("rocksdb", () => {
  const stored = (storage) => clusterWith({ gcsFaultToleranceOptions: { backend: "rocksdb", storage } });

  test("mounts a claim on the head, and makes workers wait for a new head", () => {
    const [head, worker] = podsOf(stored({ subPath: "a" }));
    expect(variables(head.spec.containers[0])).toMatchObject({
      RAY_gcs_storage: "rocksdb",
      RAY_gcs_storage_path: "/data/gcs",
    });
    expect(JSON.stringify(head)).not.toMatch(/redis/i);
    expect(head.metadata.annotations["ray.io/ft-enabled"]).toBe("true");
    expect(head.spec.containers[0].volumeMounts).toContainEqual({
      name: "gcs-storage",
      mountPath: "/data/gcs",
      subPath: "a",
    });
    expect(head.spec.volumes).toContainEqual({
      name: "gcs-storage",
      persistentVolumeClaim: { claimName: "c-gcs-pvc" },
    });
    expect(variables(worker.spec.containers[0]).RAY_gcs_rpc_server_reconnect_timeout_s).toBe("600");
    expect(JSON.stringify(worker)).not.toContain("gcs-storage");
  });

  test("makes no claim beside the user's own", () => {
    const cluster = stored({ claimName: "mine" });
    expect(ownClaim(cluster.object)).toBeUndefined();
    expect(podsOf(cluster)[0].spec.volumes.at(-1).persistentVolumeClaim).toEqual({ claimName: "mine" });
  });

  test("takes neither a defaulted class nor another spelling of the size for a difference", () => {
    const existing = { spec: { ...ownClaim(stored({ size: "1024Mi" }).object).spec, storageClassName: "standard" } };
    expect(claimDifferences(ownClaim(stored(undefined).object), existing)).toEqual([]);
    const edited = ownClaim(stored({ size: "2Gi", storageClassName: "fast", accessModes: ["ReadWriteMany"] }).object);
    expect(claimDifferences(edited, existing)).toEqual(["size", "storageClassName", "accessModes"]);
  });
});

const S3 = [
  { name: "STORAGE_BACKEND", value: "s3" },
  { name: "S3_REGION", valueFrom: { configMapKeyRef: { name: "m", key: "k" } } },
];
const collecting = (env = S3) => ({ historyServerOptions: { collectorOptions: { image: "collector", env } } });

/** The expected values are those of BuildCollectorContainer in KubeRay's common/pod.go. */
test("historyServerOptions puts a collector beside Ray in every pod, with Ray's files, events and token", () => {
  const labels = { "ray.io/originated-from-crd": "RayJob", "ray.io/originated-from-cr-name": "j" };
  const template = podOf({ volumeMounts: [{ name: "mine", mountPath: "/tmp/ray" }] }, { volumes: [{ name: "mine" }] });
  const cluster = clusterWith({ ...collecting(), authOptions: { mode: "token" } }, { labels }, { template });
  const [head, worker] = podsOf(cluster).map(({ spec }) => spec);
  expect(variables(head.containers[1])).toMatchObject({
    RAY_ROLE: "Head",
    RAY_CLUSTER_NAME: "c",
    RAY_CLUSTER_NAMESPACE: "ns",
    FQ_RAY_IP: "c-head-svc.ns.svc.cluster.local",
    EVENTS_PORT: "8084",
    OWNER_KIND: "RayJob",
    OWNER_NAME: "j",
    RAY_DASHBOARD_ADDRESS: "http://localhost:8265",
    STORAGE_BACKEND: "s3",
    RAY_AUTH_TOKEN: { secretKeyRef: { name: "c", key: "auth_token" } },
  });
  expect(head.containers[1].volumeMounts).toEqual([{ name: "mine", mountPath: "/tmp/ray" }]);
  const files = { name: "ray-logs", mountPath: "/tmp/ray" };
  expect(worker.containers[1]).toMatchObject({
    name: "ray-history-collector",
    image: "collector",
    volumeMounts: [files],
  });
  expect(worker.containers[0].volumeMounts).toContainEqual(files);
  expect(worker.volumes).toContainEqual({ name: "ray-logs", emptyDir: {} });
  expect(variables(worker.containers[1]).RAY_ROLE).toBe("Worker");
  expect(variables(worker.containers[0])).toMatchObject({
    RAY_enable_ray_event: "true",
    RAY_DASHBOARD_AGGREGATOR_AGENT_EVENTS_EXPORT_ADDR: "http://localhost:8084/v1/events",
    RAY_DASHBOARD_AGGREGATOR_AGENT_EXPOSABLE_EVENT_TYPES:
      "TASK_DEFINITION_EVENT,TASK_LIFECYCLE_EVENT,ACTOR_TASK_DEFINITION_EVENT,TASK_PROFILE_EVENT,DRIVER_JOB_DEFINITION_EVENT,DRIVER_JOB_LIFECYCLE_EVENT,ACTOR_DEFINITION_EVENT,ACTOR_LIFECYCLE_EVENT,NODE_DEFINITION_EVENT,NODE_LIFECYCLE_EVENT",
  });
});

const tls = { tlsOptions: { enabled: true } };
const rocks = (more = {}) => ({ gcsFaultToleranceOptions: { backend: "rocksdb", ...more } });
const withWorker = (container) => ({ workerGroupSpecs: [workers("g", 1, { template: podOf(container) })] });
const backend = (value, ...more) => collecting([{ name: "STORAGE_BACKEND", value }, ...more]);

/** KubeRay's utils/validation.go refuses each of these, except the size, which its CRD refuses. */
test.for([
  [{ ...tls, ...withWorker({ env: [{ name: "RAY_USE_TLS", value: "0" }] }) }, "containers[0].env sets RAY_USE_TLS"],
  [
    { ...tls, ...withWorker({ volumeMounts: [{ name: "a", mountPath: "/etc/ray/tls" }] }) },
    "volumeMounts uses ray-tls",
  ],
  [{ ...tls, autoscalerOptions: { env: [{ name: "RAY_TLS_CA_CERT" }] } }, "autoscalerOptions.env sets RAY_TLS_CA_CERT"],
  [{ networkPolicy: { mode: "DenyAllEgress", head: { ingressRules: [{}] } } }, "head.ingressRules would limit nothing"],
  [{ networkPolicy: { mode: "DenyAllIngress", worker: { egressRules: [{}] } } }, "worker.egressRules would limit"],
  [{ networkPolicy: { workerGroups: [{ groupName: "h" }] } }, "workerGroups[0] is for h"],
  [
    { networkPolicy: { workerGroups: [{ groupName: "g" }, { groupName: "g" }] }, workerGroupSpecs: [workers("g", 1)] },
    "workerGroups[1] repeats g",
  ],
  [{ networkPolicy: {}, workerGroupSpecs: [workers("Big", 1)] }, "groupName becomes part of a NetworkPolicy's name"],
  [rocks({ redisAddress: "redis:6379" }), "redisAddress is only for redis"],
  [rocks({ storage: { claimName: "mine", size: "1Gi" } }), "storage.claimName names a claim of your own"],
  [rocks({ storage: { size: "big" } }), "storage.size must be a quantity"],
  [{ gcsFaultToleranceOptions: { redisAddress: "redis:6379", storage: {} } }, "storage is only for rocksdb"],
  [rocks(), "sets RAY_gcs_storage_path", { template: podOf({ env: [{ name: "RAY_gcs_storage_path" }] }) }],
  [rocks(), "volumes has gcs-storage", { template: podOf({}, { volumes: [{ name: "gcs-storage" }] }) }],
  [{ historyServerOptions: {} }, "needs collectorOptions.image"],
  [collecting([]), "must give STORAGE_BACKEND a value"],
  [collecting([...S3, { name: "RAY_ROLE", value: "Head" }]), "sets RAY_ROLE"],
  [backend("GCS"), "needs GCS_BUCKET"],
  [backend("aliyunoss", { name: "OSS_BUCKET", value: "b" }), "needs OSS_ENDPOINT"],
  [backend("azureblob"), "needs AZURE_STORAGE_CONNECTION_STRING or AZURE_STORAGE_ACCOUNT_URL"],
  [backend("azureblob", { name: "AZURE_STORAGE_AUTH_MODE", value: "default" }), "needs AZURE_STORAGE_ACCOUNT_URL"],
  [{ ...collecting(), ...withWorker({ name: "ray-history-collector" }) }, "containers has ray-history-collector"],
])("a cluster with %j is refused: %s", ([spec, message, head]) => {
  expect(() => clusterWith(spec, {}, head)).toThrow(message);
});
