import type { Health } from "../../../arm/resource-type.ts";
import {
  type Condition,
  conditionOf,
  conditionStatus,
  fieldsIgnoredCondition,
  healthCondition,
  timestamp,
  withTransitionTimes,
} from "../../../kind/conditions.ts";
import type { ReconcileError } from "../../../kind/reconcile-error.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import type { Service } from "../../../kube/api/service.ts";
import type { BatchScheduler } from "./batch-scheduler.ts";
import { type ValidatedCluster, type Workers } from "./cluster.ts";
import type { ClusterStatus, RayCluster } from "./cluster-definition.ts";
import { NO_MAXIMUM } from "./cluster-spec.ts";
import { ANNOTATIONS } from "./names.ts";
import { clusterNotActedOn } from "./not-acted-on.ts";
import { isHead, isReady, isRunning, isTerminating, podFailure } from "./pod-state.ts";
import { formatBytes, formatCount, parseQuantity } from "./quantity.ts";
import { carriesSubmitter, hasOnlyOneHead } from "./scaling.ts";
import { isGpu } from "./start-command.ts";

export interface ObservedClusterState {
  /** The cluster is absent if its spec is invalid. */
  cluster?: ValidatedCluster;
  pods: Pod[];
  headService?: Service;
  /** This is the error that stopped the reconcile, if one did. */
  error?: ReconcileError;
  scheduler?: BatchScheduler;
  /** The status gets these conditions besides its own. */
  conditions?: Condition[];
  now: Date;
}

/** A suspension that has begun is finished even if it is revoked, so that no worker outlives its head. */
export function isStopping(object: RayCluster, pods: Pod[]): boolean {
  return (
    object.spec.suspend === true || (conditionOf(object, "RayClusterSuspending")?.status === "True" && pods.length > 0)
  );
}

export function clusterStatus(object: RayCluster, observed: ObservedClusterState): ClusterStatus {
  const { cluster, pods, error, now } = observed;
  const before = object.status ?? {};
  const workers = pods.filter((pod) => !isHead(pod));
  const stopping = isStopping(object, pods);
  const health = healthOf(observed, stopping);
  const isUp = !stopping && cluster !== undefined && hasAll(cluster, pods.filter(isReady));
  const state = stateOf({ suspended: stopping && pods.length === 0, ready: isUp, failed: error !== undefined });
  const { generation } = object.metadata;
  const conditions = [
    ...progressConditions(object, observed, isUp),
    { type: "Ready", status: conditionStatus(isUp), reason: isUp ? "AllPodsReady" : "PodsNotReady" },
    healthCondition(health),
    ...fieldsIgnoredCondition(clusterNotActedOn(object.metadata, object.spec, "spec", observed.scheduler), generation),
    ...(observed.conditions ?? []),
  ];
  return {
    state,
    reason: error?.message,
    stateTransitionTimes:
      state && state !== before.state
        ? { ...before.stateTransitionTimes, [state]: timestamp(now) }
        : before.stateTransitionTimes,
    availableWorkerReplicas: workers.filter(isRunning).length,
    readyWorkerReplicas: workers.filter(isReady).length,
    ...(cluster && { ...wanted(cluster), ...headAndEndpoints(cluster, observed) }),
    conditions: withTransitionTimes(
      conditions.map((condition) => ({ ...condition, observedGeneration: generation })),
      before.conditions ?? [],
      now,
    ),
    observedGeneration: generation,
    lastUpdateTime: timestamp(now),
  };
}

function stateOf(candidates: Record<string, boolean>): string | undefined {
  return Object.keys(candidates).find((state) => candidates[state]);
}

function podCount(groups: Workers[], replicas: (group: Workers) => number): number {
  return Math.min(
    groups.reduce((sum, group) => sum + (group.suspended ? 0 : replicas(group) * group.hosts), 0),
    NO_MAXIMUM,
  );
}

export function hasAll({ workers }: ValidatedCluster, pods: Pod[]): boolean {
  return pods.some(isHead) && pods.length - 1 >= podCount(workers, (group) => group.wanted);
}

function healthOf({ cluster, pods, error }: ObservedClusterState, stopping: boolean): Health {
  if (error) return { healthy: false, reason: error.reason, message: error.message };
  if (stopping || !cluster) return { healthy: false, reason: "Suspended", message: "The cluster is suspended." };
  if (!pods.some(isHead) && hasOnlyOneHead(cluster.object)) {
    const message = `The head has gone, and the annotation ${ANNOTATIONS.noHeadRestart} forbids another.`;
    return { healthy: false, reason: "HeadPodNotFound", message };
  }
  const staying = pods.filter((pod) => !isTerminating(pod));
  const trouble = [...staying.filter(isHead), ...staying].map(podFailure).find(Boolean);
  if (trouble) return trouble;
  // A service's worker is ready only while it hosts a Serve replica, so it counts as soon as it runs.
  const working = staying.filter((pod) => (cluster.serves && !isHead(pod) ? isRunning(pod) : isReady(pod)));
  if (hasAll(cluster, working))
    return { healthy: true, reason: "Running", message: "The head and the workers are running." };
  const wantedPods = podCount(cluster.workers, (group) => group.wanted) + 1;
  return {
    healthy: false,
    reason: "Starting",
    message: `${working.length} of ${wantedPods} pods are up.`,
    starting: true,
  };
}

function progressConditions(object: RayCluster, { pods, error }: ObservedClusterState, isUp: boolean): Condition[] {
  const stopping = isStopping(object, pods);
  const provisioned = !stopping && (isUp || conditionOf(object, "RayClusterProvisioned")?.status === "True");
  const suspension = {
    RayClusterSuspending: stopping && pods.length > 0,
    RayClusterSuspended: stopping && pods.length === 0,
  };
  return [
    headCondition(pods.find(isHead)),
    {
      type: "RayClusterProvisioned",
      status: conditionStatus(provisioned),
      reason: provisioned ? "AllPodRunningAndReadyFirstTime" : "RayClusterPodsProvisioning",
    },
    ...Object.entries(suspension).map(([type, holds]) => ({ type, status: conditionStatus(holds), reason: type })),
    ...(error?.reason.endsWith("Pod")
      ? [{ type: "ReplicaFailure", status: conditionStatus(true), reason: error.reason, message: error.message }]
      : []),
  ];
}

function headCondition(head: Pod | undefined): Condition {
  const type = "HeadPodReady";
  if (!head) return { type, status: "False", reason: "HeadPodNotFound" };
  if (isReady(head)) return { type, status: "True", reason: "HeadPodRunningAndReady" };
  const { reason = "ContainersNotReady", message } = podFailure(head) ?? {};
  return { type, status: "False", reason, message };
}

function wanted({ head, workers }: ValidatedCluster): ClusterStatus {
  const groups = [{ ...head, wanted: 1, hosts: 1 }, ...workers];
  const sum = (counts: (resource: string) => boolean): number =>
    groups
      .flatMap(({ template, wanted: replicas, hosts }) =>
        template.spec.containers
          .flatMap(({ resources }) => Object.entries({ ...resources?.limits, ...resources?.requests }))
          .map(([name, quantity]) => (counts(name) ? (parseQuantity(quantity) ?? 0) * replicas * hosts : 0)),
      )
      .reduce((a, b) => a + b, 0);
  return {
    desiredWorkerReplicas: podCount(workers, (group) => group.wanted),
    minWorkerReplicas: podCount(workers, ({ min }) => min),
    maxWorkerReplicas: podCount(workers, ({ max }) => max),
    desiredCPU: formatCount(sum((name) => name === "cpu")),
    desiredMemory: formatBytes(sum((name) => name === "memory")),
    desiredGPU: formatCount(sum(isGpu)),
    desiredTPU: formatCount(sum((name) => name === "google.com/tpu")),
  };
}

/** A submitter's head stays in the status as the record that there has been one. A pod that is only expected has no uid. */
function headName(object: RayCluster, head: Pod | undefined): string | undefined {
  if (!carriesSubmitter(object)) return head?.metadata.name;
  return head?.metadata.uid ? head.metadata.name : object.status?.head?.podName;
}

/** If the reconcile did not get as far as the head's Service, the status keeps what it said of that Service. */
function headAndEndpoints(
  { object, headServiceName }: ValidatedCluster,
  { pods, headService }: ObservedClusterState,
): ClusterStatus {
  const head = pods.find(isHead);
  const { clusterIP = object.status?.head?.serviceIP, ports } = headService?.spec ?? {};
  const podIP = head?.status?.podIP;
  return {
    head: {
      podName: headName(object, head),
      podIP,
      serviceName: headServiceName,
      serviceIP: clusterIP === "None" ? podIP : clusterIP,
    },
    endpoints: ports
      ? Object.fromEntries(
          ports.map(({ name = "", port, targetPort, nodePort }) => [name, String(nodePort ?? targetPort ?? port)]),
        )
      : object.status?.endpoints,
  };
}
