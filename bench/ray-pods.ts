import { deepEqual } from "node:assert/strict";
import { rayClusters } from "../src/apis/ray/controllers/dependencies.ts";
import { LABELS } from "../src/apis/ray/kinds/names.ts";
import { controllerOf, type KubeObject, type Manifest, pods, type Resource } from "../src/kube/api/object.ts";
import { Environment } from "../test/support/environment.ts";
import { installKuberay } from "../test/support/peer-processes.ts";
import { has } from "../test/support/prerequisites.ts";
import { clusterSpec, podOf, rayCluster, workers } from "../test/support/ray.ts";
import { countWrites } from "./support/api-writes.ts";
import { type Benchmark, numbered, repeat, type Session } from "./support/benchmark.ts";
import { createAll, startEnvironment, startOperator } from "./support/environment.ts";
import type { Figure } from "./support/figures.ts";
import { secondsUntil } from "./support/watch-timer.ts";

type Pod = KubeObject & { spec: object };

interface Outcome {
  seconds: number;
  /** These are the controller's writes to the API server, up to when it has gone quiet. */
  writes: number;
  made: Pod[];
}

interface Run {
  ours: Outcome;
  replicaSetSeconds: number;
  kuberay?: { defaults: Outcome; tuned: Outcome };
}

/** With these flags, KubeRay reconciles many clusters at once and does not limit its own requests. */
const KUBERAY_TUNED = ["--reconcile-concurrency=8", "--qps=100000", "--burst=100000", "--zap-log-level=error"];

const [OWNERS, PODS_EACH] = [100, 4];
const replicaSets: Resource = { apiVersion: "apps/v1", kind: "ReplicaSet", plural: "replicasets", namespaced: true };

/** This cluster has the size and the fields of those in KubeRay's own test of 100 RayClusters. */
function cluster(name: string, namespace: string): Manifest {
  const container = {
    resources: { limits: { cpu: "1" }, requests: { cpu: "100m" } },
    volumeMounts: [{ name: "logs", mountPath: "/tmp/ray" }],
  };
  const pod = { volumes: [{ name: "logs", emptyDir: {} }] };
  const ports = Object.entries({ gcs: 6379, dashboard: 8265, client: 10001 }).map(([port, containerPort]) => ({
    name: port,
    containerPort,
  }));
  const group = workers("workers", PODS_EACH - 1, { minReplicas: 1, maxReplicas: 10, template: podOf(container, pod) });
  const head = { template: podOf({ ...container, ports }, pod) };
  const spec = clusterSpec({ rayVersion: "2.52.0", workerGroupSpecs: [group] }, head);
  return rayCluster(name, spec, { namespace });
}

/** Measures the time until every pod exists. An untimed first owner lets the controller start its watches. */
async function makePods(
  environment: Environment,
  resource: Resource,
  owner: (name: string, namespace: string) => Manifest,
): Promise<Outcome> {
  const make = async (namespace: string, count: number): Promise<Omit<Outcome, "made">> => {
    await environment.admin.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
    await environment.admin.apply({
      apiVersion: "v1",
      kind: "ServiceAccount",
      metadata: { name: "default", namespace },
    });
    const owners = numbered("ray", count).map((name) => owner(name, namespace));
    const goal = { resource: pods, namespace, count: count * PODS_EACH, namesOnly: true };
    const before = await countWrites(environment.admin);
    const seconds = await secondsUntil(environment.admin, goal, () => createAll(environment, resource, owners));
    return { seconds, writes: (await countWrites(environment.admin)) - before - count };
  };
  await make("first", 1);
  const measured = await make("timed", OWNERS);
  const made = await environment.admin.list<Pod>(pods, "timed");
  const sizes = [...new Set(made.map(controllerOf))].map(
    (uid) => made.filter((pod) => controllerOf(pod) === uid).length,
  );
  deepEqual(sizes, Array(OWNERS).fill(PODS_EACH));
  return { ...measured, made };
}

async function withOperator(session: Session): Promise<Outcome> {
  const environment = await startEnvironment(session);
  await startOperator(environment);
  return makePods(environment, rayClusters, cluster);
}

async function withKuberay({ teardown, progress }: Session, flags: string[]): Promise<Outcome> {
  const environment = await Environment.start({ teardown, progress, network: "private", install: false });
  await (await installKuberay(environment))(flags);
  return makePods(environment, rayClusters, cluster);
}

async function withReplicaSets(session: Session, { metadata, spec }: Pod): Promise<number> {
  const environment = await startEnvironment(session);
  const flags = `--controllers=replicaset --kube-api-qps=100000 --kube-api-burst=100000 --leader-elect=false --secure-port=0`;
  const kubeconfig = `--kubeconfig=${environment.pki.file("controller-manager.kubeconfig")}`;
  await environment.run("controller-manager", ["kube-controller-manager", kubeconfig, ...flags.split(" ")], "Starting");
  const { seconds } = await makePods(environment, replicaSets, (name, namespace) => {
    const labels = { ...metadata.labels, [LABELS.cluster]: name };
    const template = { metadata: { labels, annotations: metadata.annotations }, spec };
    const { apiVersion, kind } = replicaSets;
    return {
      apiVersion,
      kind,
      metadata: { name, namespace },
      spec: { replicas: PODS_EACH, selector: { matchLabels: labels }, template },
    };
  });
  return seconds;
}

async function run(session: Session): Promise<Run> {
  const { teardown } = session;
  const ours = await teardown.after(() => withOperator(session));
  const worker = ours.made.find(({ metadata }) => metadata.labels?.[LABELS.nodeType] === "worker");
  if (!worker) throw new Error("The operator made no worker.");
  const replicaSetSeconds = await teardown.after(() => withReplicaSets(session, worker));
  if (!has("kuberayManager")) return { ours, replicaSetSeconds };
  const defaults = await teardown.after(() => withKuberay(session, []));
  return { ours, replicaSetSeconds, kuberay: { defaults, tuned: await withKuberay(session, KUBERAY_TUNED) } };
}

function besideKuberay(runs: Run[]): Figure[] {
  const figure = (measure: "seconds" | "writes", settings: "defaults" | "tuned", aim?: number): Figure => ({
    ...(measure === "seconds" ? { label: "Time", unit: "s" } : { label: "API writes", unit: "" }),
    samples: runs.map(({ ours }) => ours[measure]),
    peer: {
      name: settings === "tuned" ? "KubeRay, tuned" : "KubeRay",
      samples: runs.map(({ kuberay }) => kuberay?.[settings][measure] ?? NaN),
    },
    aim: aim === undefined ? undefined : { ratio: aim },
  });
  return [figure("seconds", "defaults", 0.5), figure("seconds", "tuned"), figure("writes", "defaults", 0.99)];
}

export const rayPods: Benchmark = {
  name: "ray-pods",
  title: "Make the pods of 100 RayClusters of 4, beside KubeRay and Kubernetes' ReplicaSet controller",
  async measure(session) {
    if (!has("kuberayManager"))
      console.log("  KubeRay is skipped, because SLIPWAY_PEERS names no folder that holds it.");
    const runs = await repeat(session, () => run(session));
    const peer = { name: "ReplicaSets", samples: runs.map(({ replicaSetSeconds }) => replicaSetSeconds) };
    return [
      ...(has("kuberayManager") ? besideKuberay(runs) : []),
      { label: "Time", unit: "s", samples: runs.map(({ ours }) => ours.seconds), peer, aim: { ratio: 1.5 } },
    ];
  },
};
