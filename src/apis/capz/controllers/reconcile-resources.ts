import type { Result } from "../../../controller/controller.ts";
import { type Condition, conditionOf, currentCondition, withTransitionTimes } from "../../../kind/conditions.ts";
import type { ServedKind } from "../../../kind/crd.ts";
import type { AnyObject } from "../../../kind/object.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import type { KubeClient } from "../../../kube/client.ts";
import { withV1Beta2 } from "../kinds/contract.ts";
import type { Cluster } from "../kinds/core.ts";
import type { Embedder } from "../kinds/definitions.ts";
import {
  blockedBy,
  distinctKinds,
  type Embedded,
  embeddedIn,
  inProgress,
  invalidSpec,
  kindNameOf,
  kindsAnnotation,
  READY,
  type Readiness,
  resourceStatus,
  worstReadiness,
} from "../kinds/embedded.ts";
import type { FindExisting } from "../kinds/injections.ts";
import { ANNOTATIONS, KINDS } from "../kinds/names.ts";
import { EmbeddedObjects, type EmbedderRequest } from "./embedded-objects.ts";
import { hasMoved, isPaused } from "./owners.ts";
import { withoutOperator } from "./unserved.ts";

export interface EmbedderDependencies {
  kube: KubeClient;
  /** These are the kinds that this operator serves. */
  kinds: ServedKind[];
}

/** What is particular to one of CAPZ's three kinds. */
export interface Steps<T extends Embedder> {
  finalizer: string;
  /** The Cluster is absent until Cluster API has become the object's owner. */
  cluster: Cluster | undefined;
  /** This names the missing owner in a message. */
  ownerDescription: string;
  /** If this is set, deleting the Cluster deletes the embedded objects' resources, so they need not be deleted first. */
  deletedWithCluster?: boolean;
  expand(findExisting: FindExisting, cluster: Cluster): Promise<{ resources: Embedded[]; main?: Embedded }>;
  /** Does the work that remains once every embedded object is Ready. */
  whenReady(main: AnyObject | undefined, cluster: Cluster): Promise<Outcome<T>>;
}

export interface Outcome<T extends Embedder> extends Result {
  status?: Partial<T["status"]>;
  notReady?: Readiness;
  embedded?: AnyObject[];
  main?: AnyObject;
}

const RETRY_MS = 5000;

/** The reconcile that CAPZ's three kinds share. It pauses, deletes or applies `spec.resources`, and writes the status. */
export async function reconcileResources<T extends Embedder>(
  deps: EmbedderDependencies,
  request: EmbedderRequest<T>,
  steps: Steps<T>,
): Promise<Result> {
  if (hasMoved(request.object)) return {};
  const outcome = await act(deps, request, steps).catch((error: unknown): Outcome<T> => {
    if (!(error instanceof ReconcileError)) throw error;
    return { notReady: blockedBy(error), requeueAfter: error.classification === "fatal" ? undefined : RETRY_MS };
  });
  if (!outcome) return {};

  const { object } = request;
  const { notReady, embedded, main, requeueAfter } = outcome;
  const healthy = (main && currentCondition(main, "Healthy")) ?? conditionOf(object, "Healthy");
  const { conditions = [], ...status } = withV1Beta2(object, {
    ...object.status,
    ...outcome.status,
    // A pause leaves `ready` as it was, because `clusterctl move` copies the paused cluster as it is.
    ready: notReady?.reason === "Paused" ? object.status?.ready : !notReady,
    resources: embedded?.map(resourceStatus) ?? object.status?.resources,
    conditions: [{ type: "Ready", ...(notReady ?? READY) }, ...(healthy ? [healthy] : [])],
  });
  await request.updateStatus({ ...status, conditions: stamped(conditions, object) });
  return { requeueAfter };
}

function stamped(conditions: Condition[], { metadata, status }: Embedder): Condition[] {
  const current = conditions.map((condition) => ({ ...condition, observedGeneration: metadata.generation }));
  return withTransitionTimes(current, status?.conditions ?? [], new Date());
}

/** Returns `undefined` once the finalizer has been removed. */
async function act<T extends Embedder>(
  { kube, kinds: served }: EmbedderDependencies,
  request: EmbedderRequest<T>,
  steps: Steps<T>,
): Promise<Outcome<T> | undefined> {
  const { cluster } = steps;
  if (isPaused(request.object, cluster)) {
    await (await EmbeddedObjects.read(kube, request, [])).pause();
    await request.patch({ annotations: { [ANNOTATIONS.blockMove]: null } });
    return { notReady: inProgress("Paused", "The cluster is paused.") };
  }
  // Deletion does not need the owner, which may have been deleted first.
  if (request.object.metadata.deletionTimestamp) return finalize(kube, request, steps);
  if (!cluster)
    throw new ReconcileError(
      "waiting",
      "WaitingForOwner",
      `No ${steps.ownerDescription} names this object yet. Create one.`,
    );
  requireOurKinds(cluster);

  const kinds = embeddedIn(request.object).map(kindNameOf);
  const objects = await EmbeddedObjects.read(kube, request, kinds);
  // The kinds are recorded before any object of theirs is created, so that every such object can be found again.
  const owned = kindsAnnotation(distinctKinds([...kinds, ...objects.controlled().map(kindNameOf)]));
  const annotations = { [ANNOTATIONS.blockMove]: "true", [ANNOTATIONS.ownedKinds]: owned || null };
  await request.patch({ finalizer: steps.finalizer, annotations });
  await objects.resume();
  const expansion = await steps.expand(objects.find, cluster);
  const embedded = await objects.apply(expansion.resources);
  const main = expansion.main && embedded[expansion.resources.indexOf(expansion.main)];
  const unserved = withoutOperator(embedded, served);
  const notReady = unserved ? blockedBy(unserved) : worstReadiness(embedded);
  return { embedded, main, ...(notReady ? { notReady } : await steps.whenReady(main, cluster)) };
}

async function finalize<T extends Embedder>(
  kube: KubeClient,
  request: EmbedderRequest<T>,
  { cluster, deletedWithCluster, finalizer }: Steps<T>,
): Promise<Outcome<T> | undefined> {
  const objects = await EmbeddedObjects.read(kube, request, []);
  // Under `skip`, a deleted object would leave its resource in Azure. That is right only if the Cluster was deleted
  // while paused, which happens when it is moved without this object.
  if (cluster) await objects.resume();
  const embedded = deletedWithCluster && cluster?.metadata.deletionTimestamp ? [] : await objects.apply([]);
  if (embedded.length > 0) return { embedded, notReady: worstReadiness(embedded) };
  await request.removeFinalizer(finalizer);
  return undefined;
}

function requireOurKinds({ metadata, spec }: Cluster): void {
  if (spec.controlPlaneRef?.kind === KINDS.controlPlane && spec.infrastructureRef?.kind === KINDS.infrastructure)
    return;
  throw invalidSpec(
    `Cluster ${metadata.name} must have an ${KINDS.controlPlane} as its controlPlaneRef, and an ${KINDS.infrastructure} as its infrastructureRef.`,
  );
}
