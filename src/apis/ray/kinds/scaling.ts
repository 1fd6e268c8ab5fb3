import { conditionOf } from "../../../kind/conditions.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import type { ValidatedCluster, Workers } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { ANNOTATIONS, isTrue, LABELS, podName, truncateName } from "./names.ts";
import type { NewPod } from "./pod.ts";
import { isDead, isHead, isReady, isTerminating } from "./pod-state.ts";

export interface ScalingPlan {
  create: NewPod[];
  remove: Pod[];
}

export interface ScalingInput {
  /** The cluster's pods include those that are still being created or deleted. */
  pods: Pod[];
  /** If this is true, every pod is deleted. */
  stopping: boolean;
  revision: string;
  /** About this many pods are planned at most. It may be more, because a replica's pods are never split. */
  batch: number;
  now: number;
  /** Returns five random characters. */
  suffix(): string;
}

/** A pod that dies at once is kept this long, so that its failure can be reported and is not repeated in a tight loop. */
export const DEAD_POD_GRACE_MS = 10_000;

/** A worker that outlasts its grace period by this long, as on a node that is down, is replaced before it has gone. */
const STUCK_POD_MS = 30_000;

/** Returns how soon the plan may change although no pod does, or `undefined` if it cannot. */
export function replanAfter(pods: Pod[], now: number): number | undefined {
  return pods.some((pod) => isDead(pod) || isLeaving(pod, now)) ? DEAD_POD_GRACE_MS / 2 : undefined;
}

function isLeaving({ metadata: { deletionTimestamp } }: Pod, now: number): boolean {
  return deletionTimestamp !== undefined && now < Date.parse(deletionTimestamp) + STUCK_POD_MS;
}

/** Returns whether the head has a job's submitter, which submits the job without waiting for the workers. */
export function carriesSubmitter({ metadata }: RayCluster): boolean {
  return metadata.labels?.["ray.io/job-submission-mode"] === "SidecarMode";
}

/** A head that carries a job's submitter must not come back, because it would submit the job again. */
export function hasOnlyOneHead(object: RayCluster): boolean {
  const hasHadHead =
    conditionOf(object, "RayClusterProvisioned")?.status === "True" ||
    (carriesSubmitter(object) && Boolean(object.status?.head?.podName));
  return hasHadHead && isTrue(object.metadata.annotations, ANNOTATIONS.noHeadRestart);
}

/** Returns the next pods to create and to delete. */
export function planScaling(cluster: ValidatedCluster, input: ScalingInput): ScalingPlan {
  const staying = input.pods.filter((pod) => !isTerminating(pod));
  if (input.stopping || mustRecreate(cluster, input)) return { create: [], remove: staying };

  const plan = planHead(cluster, input);
  const workers = input.pods.filter((pod) => !isHead(pod));
  const groupOf = ({ metadata }: Pod): string | undefined => metadata.labels?.[LABELS.group];
  const hasGroup = (pod: Pod): boolean => cluster.workers.some(({ groupName }) => groupName === groupOf(pod));
  plan.remove.push(...workers.filter((pod) => !isTerminating(pod) && !hasGroup(pod)));
  // Each group gets a share of the batch, so that a large or refused group does not starve the next.
  const batch = Math.ceil(input.batch / Math.max(cluster.workers.length, 1));
  for (const group of cluster.workers) {
    const pods = workers.filter((pod) => groupOf(pod) === group.groupName);
    const { create, remove } = planGroup(cluster, group, { ...input, pods, batch });
    plan.create.push(...create);
    plan.remove.push(...remove);
  }
  return plan;
}

function recreatesOnEdit({ object, origin }: ValidatedCluster): boolean {
  return origin === "RayCluster" && object.spec.upgradeStrategy?.type === "Recreate";
}

/** Returns a head that KubeRay created, if it needs a revision so that the next edit recreates the cluster. */
export function headWithoutRevision(cluster: ValidatedCluster, pods: Pod[]): Pod | undefined {
  if (!recreatesOnEdit(cluster)) return undefined;
  return pods.find((pod) => isHead(pod) && !isTerminating(pod) && !pod.metadata.annotations?.[ANNOTATIONS.revision]);
}

/** A pod that KubeRay created has no revision, and is taken to be up to date. */
function mustRecreate(cluster: ValidatedCluster, { pods, revision }: ScalingInput): boolean {
  if (!recreatesOnEdit(cluster)) return false;
  return pods.some(({ metadata }) => (metadata.annotations?.[ANNOTATIONS.revision] ?? revision) !== revision);
}

function isToBeReplaced(pod: Pod, now: number): boolean {
  return isDead(pod) && now - Date.parse(pod.metadata.creationTimestamp ?? "") >= DEAD_POD_GRACE_MS;
}

function planHead({ object, head }: ValidatedCluster, input: ScalingInput): ScalingPlan {
  const heads = input.pods.filter(isHead);
  if (heads.length === 0 && hasOnlyOneHead(object)) return { create: [], remove: [] };
  // A terminating head still counts, because two heads would share one address and perhaps one Redis.
  if (heads.length === 0)
    return { create: [{ name: podName(object.metadata.name, "head", input.suffix()), group: head }], remove: [] };
  const [kept, ...extra] = heads.filter((pod) => !isTerminating(pod)).sort(byKeepOrder);
  return { create: [], remove: kept && isToBeReplaced(kept, input.now) ? [kept, ...extra] : extra };
}

function planGroup({ object, autoscales }: ValidatedCluster, group: Workers, input: ScalingInput): ScalingPlan {
  const isUnwanted = (pod: Pod): boolean =>
    group.toDelete.includes(pod.metadata.name) || isToBeReplaced(pod, input.now);
  const isComplete = (replica: Pod[]): boolean =>
    !replica.some(isUnwanted) && (replica.length === group.hosts || !replica[0]?.metadata.labels?.[LABELS.replicaName]);
  const replicas = replicasOf(
    input.pods.filter((pod) => !isTerminating(pod)),
    group.hosts,
  );
  const sound = replicas.filter(isComplete);
  // Only the autoscaler knows which workers are idle, so under it only the workers that it names are deleted.
  const kept = autoscales && !group.suspended ? sound : sound.slice(0, group.wanted);
  const keptSet = new Set(kept);
  const remove = replicas.filter((replica) => !keptSet.has(replica)).flat();

  // As in KubeRay, a replica keeps its place until its pods have gone, so that no two hosts have the same indexes.
  const holdsPlace = (pod: Pod): boolean => group.hosts > 1 || !group.toDelete.includes(pod.metadata.name);
  const leaving = [...input.pods.filter((pod) => isLeaving(pod, input.now)), ...remove].filter(holdsPlace);
  const present = [...kept, ...replicasOf(leaving, group.hosts)];
  const taken = new Set(present.map(([pod]) => pod?.metadata.labels?.[LABELS.replicaIndex]));
  const missing = Math.min(group.wanted - present.length, Math.ceil(input.batch / group.hosts));
  const newName = (): string => podName(`${object.metadata.name}-${group.groupName}`, "worker", input.suffix());
  const create: NewPod[] = [];
  for (let index = 0; create.length < missing * group.hosts; index++) {
    if (taken.has(String(index))) continue;
    const replicaName = truncateName(`${group.groupName}-${input.suffix()}`);
    for (let host = 0; host < group.hosts; host++) {
      const place = group.hosts > 1 && { [LABELS.replicaName]: replicaName, [LABELS.hostIndex]: String(host) };
      create.push({ name: newName(), group, labels: { [LABELS.replicaIndex]: String(index), ...place } });
    }
  }
  // Older KubeRay created pods with no replica name. They cannot be replaced together, so only the missing are created.
  const short = kept.length * group.hosts - kept.flat().length;
  create.push(...Array.from({ length: short }, () => ({ name: newName(), group })));
  return { create, remove };
}

/** Groups the pods into replicas, with those most worth keeping first. Pods with no replica name are grouped in order. */
function replicasOf(pods: Pod[], hosts: number): Pod[][] {
  const replicas = new Map<string | number, Pod[]>();
  let unnamed = 0;
  for (const pod of pods.toSorted(byKeepOrder)) {
    const key = pod.metadata.labels?.[LABELS.replicaName] ?? Math.floor(unnamed++ / hosts);
    replicas.set(key, [...(replicas.get(key) ?? []), pod]);
  }
  return [...replicas.values()];
}

/** Sorts ready pods before the others, and then old pods before new ones. */
function byKeepOrder(a: Pod, b: Pod): number {
  const age = ({ metadata }: Pod): string => `${metadata.creationTimestamp ?? "9"}${metadata.name}`;
  return Number(isReady(b)) - Number(isReady(a)) || (age(a) < age(b) ? -1 : 1);
}
