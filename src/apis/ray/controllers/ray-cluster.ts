import { type Result, requeueAfterSoonest } from "../../../controller/controller.ts";
import type { ReconcileRequest } from "../../../controller/request.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import type { Service } from "../../../kube/api/service.ts";
import { KubeError } from "../../../kube/client.ts";
import { autoscalerAccess } from "../kinds/autoscaler.ts";
import { refusalOfPods, type ValidatedCluster, validateExistingCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { clusterStatus, hasAll, isStopping, type ObservedClusterState } from "../kinds/cluster-status.ts";
import type { Gang } from "../kinds/gang.ts";
import { FINALIZERS } from "../kinds/names.ts";
import { clusterNetworking } from "../kinds/networking.ts";
import type { NewPod, PodSettings } from "../kinds/pod.ts";
import { buildPodWithFeatures } from "../kinds/pod-features.ts";
import { isHead } from "../kinds/pod-state.ts";
import { revisionText } from "../kinds/revision.ts";
import { planScaling, replanAfter } from "../kinds/scaling.ts";
import { markAdoptedHead } from "./adopted-head.ts";
import {
  type FeatureState,
  featureCheckMs,
  featureConditions,
  reconcileFeatures,
  requireEncrypted,
} from "./cluster-features.ts";
import { hash, type RayDependencies, randomSuffix } from "./dependencies.ts";
import { cleanUpRedis } from "./redis-cleanup.ts";
import { ensureToken, ownTokenSecret, TOKEN_CHECK_MS } from "./token.ts";

/** What is remembered of a cluster between reconciles. A restart forgets it, at the cost of a few requests. */
export interface ClusterState extends FeatureState {
  /** This is when the Secret of its token was last known to exist. */
  tokenCheckedAt?: number;
  isStatusDeferred?: boolean;
  backoff?: { error: ReconcileError; failures: number; generation?: number; retryAt: number };
}

type Request = ReconcileRequest<RayCluster, ClusterState>;

/** One reconcile creates or deletes about this many pods, so that a large cluster delays no other. */
const BATCH = 16;
const FIRST_STATUS_MS = 3000;
const BACKOFF_MS = { first: 500, longest: 30_000 };

export async function reconcileCluster(deps: RayDependencies, request: Request): Promise<Result> {
  const { object, state } = request;
  const { uid, generation, deletionTimestamp } = object.metadata;
  const settings = { clusterDomain: deps.clusterDomain, revision: hash(revisionText(object.spec)) };
  if (deletionTimestamp) return cleanUpRedis(deps, request, settings);

  const delays = [await deps.pods.expireExpectations(uid)];
  const observed: Omit<ObservedClusterState, "pods" | "now"> = { scheduler: deps.features.scheduler };
  const { backoff } = state;
  // Every change to a pod causes a reconcile, and each must not ask again for a pod that was just refused.
  const backingOff = backoff?.generation === generation && Date.now() < (backoff?.retryAt ?? 0);
  try {
    const cluster = (observed.cluster = validateExistingCluster(object));
    await markAdoptedHead(deps, cluster, settings.revision);
    const gang = await requirePodsAllowed(deps, request, cluster, settings);
    const scale = (): Promise<boolean> =>
      reconcilePods(deps, request, cluster, { ...settings, gang, batch: backingOff ? 0 : BATCH });
    observed.headService = await reconcilePrerequisites(deps, request, cluster).catch(async (error: unknown) => {
      // A refused Service keeps a cluster from starting, but one that already runs is still healed, scaled and suspended.
      if (error instanceof ReconcileError && deps.pods.of(uid).length > 0) await scale();
      throw error;
    });
    if (await scale()) delays.push(0);
    requireEncrypted(deps, cluster);
    if (!backingOff) state.backoff = undefined;
  } catch (error) {
    if (!(error instanceof ReconcileError)) throw error;
    const failures = (backoff?.failures ?? 0) + Number(!backingOff);
    const retryAt = Date.now() + Math.min(BACKOFF_MS.first * 2 ** failures, BACKOFF_MS.longest);
    state.backoff = { error, failures, generation, retryAt };
  }
  if (defersStatus(deps, request, observed.cluster)) return { requeueAfter: FIRST_STATUS_MS };
  return updateStatus(request, { ...observed, pods: deps.pods.of(uid), now: new Date() }, delays);
}

/**
 * A new cluster's first status says only that it is starting. While other clusters' pods are being created, it is put
 * off once, and the scheduler's first report on a pod usually brings it.
 */
function defersStatus({ pods }: RayDependencies, { object, state }: Request, cluster?: ValidatedCluster): boolean {
  if (!cluster || object.status || state.backoff || state.isStatusDeferred || !pods.isCreating) return false;
  return (state.isStatusDeferred = hasAll(cluster, pods.of(object.metadata.uid)));
}

async function updateStatus(
  request: Request,
  observed: ObservedClusterState,
  delays: (number | undefined)[],
): Promise<Result> {
  const { object } = request;
  const { backoff } = request.state;
  await request.updateStatus(
    clusterStatus(object, { ...observed, error: backoff?.error, conditions: featureConditions(request) }),
  );
  return requeueAfterSoonest([
    ...delays,
    backoff && Math.max(backoff.retryAt - Date.now(), 0) + 5,
    ownTokenSecret(object) ? TOKEN_CHECK_MS : undefined,
    featureCheckMs(object),
    replanAfter(observed.pods, Date.now()),
  ]);
}

/**
 * A cluster whose pods are refused, as for protection that they would not get, can only be suspended. Its Services
 * stay as they are too, because the same edit may have opened them to more callers.
 */
async function requirePodsAllowed(
  deps: RayDependencies,
  request: Request,
  cluster: ValidatedCluster,
  settings: PodSettings,
): Promise<Gang | undefined> {
  const { object } = request;
  try {
    const refusal = refusalOfPods(object.spec);
    if (refusal) throw refusal;
    return await reconcileFeatures(deps, request, cluster);
  } catch (error) {
    if (isStopping(object, deps.pods.of(object.metadata.uid)))
      await reconcilePods(deps, request, cluster, { ...settings, batch: 0 });
    throw error;
  }
}

/** Creates everything that the pods need before they start, and returns the head's Service. */
async function reconcilePrerequisites(
  deps: RayDependencies,
  request: Request,
  cluster: ValidatedCluster,
): Promise<Service> {
  if (cluster.usesRedis) await request.patch({ finalizer: FINALIZERS.redis });
  if (Date.now() - (request.state.tokenCheckedAt ?? 0) >= TOKEN_CHECK_MS / 2) {
    await ensureToken(deps, request);
    request.state.tokenCheckedAt = Date.now();
  }
  const manifests = [...clusterNetworking(cluster), ...(cluster.autoscales ? autoscalerAccess(cluster) : [])];
  const [headService] = await request.applyOwned(manifests);
  return headService as Service;
}

/** Deletes unwanted pods and creates about `batch` at most. Returns whether there may be more to do at once. */
async function reconcilePods(
  deps: RayDependencies,
  request: Request,
  cluster: ValidatedCluster,
  settings: PodSettings & { batch: number; gang?: Gang },
): Promise<boolean> {
  const { revision, batch } = settings;
  const pods = deps.pods.of(cluster.object.metadata.uid);
  const stopping = isStopping(cluster.object, pods);
  const plan = planScaling(cluster, { pods, stopping, revision, batch, now: Date.now(), suffix: randomSuffix });
  const [toCreate, toDelete] = [batch > 0 ? plan.create : [], plan.remove.slice(0, BATCH)];
  if (toCreate.length > 0) await ensureToken(deps, request);
  const create = (pod: NewPod): Promise<void> => deps.pods.create(buildPodWithFeatures(cluster, pod, settings));
  const outcomes = await Promise.allSettled([
    ...toDelete.map((pod) => refusedAs(`FailedDelete${isHead(pod) ? "Head" : "Worker"}Pod`, deps.pods.delete(pod))),
    ...toCreate.map((pod) =>
      refusedAs(`FailedCreate${pod.group.type === "head" ? "Head" : "Worker"}Pod`, create(pod), pod),
    ),
  ]);
  const failed = outcomes.find((outcome) => outcome.status === "rejected");
  if (failed) throw failed.reason;
  return outcomes.length > 0;
}

async function refusedAs(reason: string, request: Promise<void>, pod?: NewPod): Promise<void> {
  await request.catch((error: unknown) => {
    if (!(error instanceof KubeError) || error.status >= 500 || error.isTransient) throw error;
    // The random suffix is masked, because a new name in each message would rewrite the status at every attempt.
    const message = pod
      ? `A pod of ${pod.group.groupName} was refused: ${error.message.replaceAll(pod.name, `${pod.name.slice(0, -5)}*`)}`
      : error.message;
    throw new ReconcileError("retryable", reason, message);
  });
}
