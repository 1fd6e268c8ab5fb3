import type { Readable } from "node:stream";
import { request } from "undici";
import type { LiveState, Row } from "../kind/status-row.ts";
import type { Event } from "../kube/api/event.ts";
import { events, pathOf, pods as podResource } from "../kube/api/object.ts";
import type { Pod } from "../kube/api/pod.ts";
import type { KubeClient } from "../kube/client.ts";
import { containerLog, type LogOptions, type LogSource } from "../kube/container-log.ts";
import { followLogs } from "../kube/pod-logs.ts";

export async function probe(url: string | undefined, healthPath: string): Promise<LiveState["endpoint"]> {
  if (!url) return { answers: false };
  try {
    const { statusCode, body } = await request(url + healthPath, { signal: AbortSignal.timeout(5000), reset: true });
    await body.dump();
    return { url, answers: statusCode === 200 };
  } catch {
    return { url, answers: false };
  }
}

/** Marks the rows whose pods are pulling an image. A pod's status does not show that, so its Events are read. */
export async function markPulling(kube: KubeClient, rows: Row[], namespace?: string): Promise<Row[]> {
  if (!rows.some(({ stage, pods }) => pods && stage === "working")) return rows;
  const query = { fieldSelector: "source=kubelet" };
  // Whoever may not read Events still gets the rows.
  const { items } = await kube
    .json<{ items: Event[] }>("GET", pathOf(events, { namespace }), { query })
    .catch(() => ({ items: [] }));
  const containersWith = (...reasons: string[]): string[] =>
    items
      .filter(({ reason }) => reasons.includes(reason ?? ""))
      .map(({ involvedObject: { namespace, name, fieldPath } }) => `${namespace}/${name} ${fieldPath ?? ""}`);
  const finished = new Set(containersWith("Pulled", "Failed"));
  const pulling = containersWith("Pulling").filter((container) => !finished.has(container));
  const isPulling = ({ stage, pods, entry }: Row): boolean | undefined =>
    pods && stage === "working" && pulling.some((pod) => pod.startsWith(`${entry.namespace ?? ""}/${pods.namePrefix}`));
  return rows.map((row) => (isPulling(row) ? { ...row, stage: "pulling" } : row));
}

function mainPods(kube: KubeClient, { entry, pods }: Row): Promise<Pod[]> {
  return pods ? kube.list<Pod>(podResource, entry.namespace ?? "", pods.mainSelector) : Promise.resolve([]);
}

/** `role` names the main pod in the error for a workload that has none. */
export async function requireMainPod(kube: KubeClient, row: Row, role: string): Promise<Pod> {
  const [[pod], { kind, name, message }] = [await mainPods(kube, row), row.entry];
  if (pod) return pod;
  throw new Error(`${kind}/${name} has no ${role} at present. ${message}`);
}

/** The operator replaces the pods. Workers cannot outlive their head, so the whole cluster goes at once. */
export async function restartPods(kube: KubeClient, row: Row, role: string): Promise<void> {
  const { kind, name } = row.entry;
  if (kind.endsWith("Job")) throw new Error(`A restart would fail ${kind}/${name}. Delete it and apply it again.`);
  const { namespace } = (await requireMainPod(kube, row, role)).metadata;
  await kube.json("DELETE", pathOf(podResource, { namespace }), {
    query: { labelSelector: row.pods?.clusterSelector },
  });
}

/** Opens the log of a workload's main pod, by default that of its first container. */
export async function mainPodLog(
  source: LogSource,
  row: Row,
  role: string,
  options: Partial<LogOptions>,
): Promise<Readable> {
  const pod = await requireMainPod(source.kube, row, role);
  const container = options.container ?? pod.spec.containers[0]?.name ?? "";
  const log = await containerLog(source, pod.metadata, { ...options, container, follow: false });
  if (!options.follow || options.previous) return log;
  // That request has shown that the container exists and has started.
  log.destroy();
  return followLogs(source, () => mainPods(source.kube, row), container);
}
