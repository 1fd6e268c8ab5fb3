import { pino } from "pino";
import { LABELS } from "../../apis/ray/kinds/names.ts";
import type { Row } from "../../kind/status-row.ts";
import { pods } from "../../kube/api/object.ts";
import type { ContainerStatus, Pod } from "../../kube/api/pod.ts";
import { Informer, type WatchOptions } from "../../kube/informer.ts";
import type { PodRow } from "../api.ts";
import type { Backend } from "./backend.ts";

/** Finds a row's pods: those of Ray's clusters, and those that the local Azure runs. Each watch starts on first use. */
export class PodIndex {
  #ofRay: Informer<Pod> | undefined;
  #ofAzure: Informer<Pod> | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly signal: AbortSignal,
  ) {}

  /** Returns nothing if the row is no workload. `rows` are all the rows, among which a service has its clusters. */
  async of(row: Row, rows: Iterable<Row>): Promise<Pod[] | undefined> {
    const { sources, workloadPods } = this.backend;
    if (row.pods) {
      this.#ofRay ??= this.#watch({ namespace: sources.namespace, labelSelector: LABELS.cluster });
      const clusters = [...rows].filter((other) => other === row || other.parent === row.key);
      const selectors = clusters.map((cluster) => cluster.pods?.clusterSelector);
      return (await listed(this.#ofRay)).filter(
        ({ metadata: { namespace, labels } }) =>
          namespace === row.entry.namespace &&
          selectors.includes(`${LABELS.cluster}=${labels?.[LABELS.cluster] ?? ""}`),
      );
    }
    if (!workloadPods || !row.report?.hasLogs) return undefined;
    this.#ofAzure ??= this.#watch({ namespace: workloadPods.namespace });
    return (await listed(this.#ofAzure)).filter((pod) => workloadPods.ownerOf(pod) === row.key);
  }

  #watch(scope: Pick<WatchOptions<Pod>, "namespace" | "labelSelector">): Informer<Pod> | undefined {
    const { kube } = this.backend.sources;
    const options = { ...scope, resource: pods, onChange: () => undefined };
    return kube && new Informer<Pod>(kube, options, pino({ enabled: false }), this.signal);
  }
}

async function listed(informer: Informer<Pod> | undefined): Promise<Pod[]> {
  await informer?.listed();
  return informer?.all() ?? [];
}

export function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

const WAITING_REASONS = ["ContainerCreating", "PodInitializing"];

export function podRow(pod: Pod): PodRow {
  const { name, creationTimestamp: created } = pod.metadata;
  const restarts = containersOf(pod).reduce((sum, { restartCount }) => sum + restartCount, 0);
  return { name, created, restarts, ...stateOfPod(pod) };
}

function stateOfPod(pod: Pod): Pick<PodRow, "state" | "status"> {
  const { phase = "Pending", conditions = [] } = pod.status ?? {};
  if (pod.metadata.deletionTimestamp) return { state: "working", status: "Terminating" };
  if (phase === "Succeeded") return { state: "ready", status: "Completed" };
  const [trouble] = containersOf(pod).flatMap(({ state: { waiting, terminated } = {} }) => {
    if (terminated && terminated.exitCode !== 0) return `Exited with ${terminated.exitCode}`;
    return waiting?.reason && !WAITING_REASONS.includes(waiting.reason) ? waiting.reason : [];
  });
  if (trouble ?? phase === "Failed") return { state: "failing", status: trouble ?? phase };
  const isReady = conditions.some(({ type, status }) => type === "Ready" && status === "True");
  return isReady
    ? { state: "ready", status: phase }
    : { state: "working", status: phase === "Running" ? "Not ready" : phase };
}
