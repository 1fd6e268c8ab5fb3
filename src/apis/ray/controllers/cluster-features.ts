import type { ReconcileRequest } from "../../../controller/request.ts";
import { type Condition, conditionOf } from "../../../kind/conditions.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { KubeError } from "../../../kube/client.ts";
import type { ValidatedCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { type Gang, podGroupOf } from "../kinds/gang.ts";
import { ownClaim } from "../kinds/gcs-storage.ts";
import type { RayJob } from "../kinds/job-definition.ts";
import { RAY_GROUP } from "../kinds/names.ts";
import { POLICIES_CONDITION, policiesOf } from "../kinds/network-policy.ts";
import { podsInTheClear, usesTls } from "../kinds/tls.ts";
import type { RayDependencies } from "./dependencies.ts";
import { reconcileClaim } from "./gcs-claim.ts";
import type { TlsState } from "./tls.ts";

export interface FeatureState extends TlsState {
  /** This is when, and for which spec, the Secrets and the claim were last read. */
  checked?: { at: number; generation?: number };
  /** This is whether the cluster may have NetworkPolicies, once a reconcile has found out. */
  hasPolicies?: boolean;
}

type Request = ReconcileRequest<RayCluster, FeatureState>;

/** Secrets and claims are read this often, because watching them would need the right to list them all. */
const CHECK_MS = 60_000;

/**
 * Makes what the cluster's optional features need before a pod is made, and returns the pods' gang if they have one.
 * For a cluster that uses none of the features, it sends no request.
 */
export async function reconcileFeatures(
  deps: RayDependencies,
  request: Request,
  cluster: ValidatedCluster,
): Promise<Gang | undefined> {
  await reconcilePolicies(deps, request, cluster);
  const { object, state } = request;
  const { generation } = object.metadata;
  const specChanged = state.checked?.generation !== generation;
  const recheck = specChanged || Date.now() - (state.checked?.at ?? 0) >= CHECK_MS / 2;
  if (usesTls(object)) {
    // The X.509 package is slow to load, and few clusters need it.
    const { reconcileTls } = await import("./tls.ts");
    await refusedAs("MTLSFailedToReconcile", reconcileTls(deps, request, cluster, recheck));
  }
  if (recheck) {
    await refusedAs("FailedToCreatePVC", reconcileClaim(deps.kube, request, specChanged));
    state.checked = { at: Date.now(), generation };
  }
  return reconcileGang(deps, request, cluster);
}

/** Returns when the features must be looked at again, if they must. */
export function featureCheckMs(object: RayCluster): number | undefined {
  return usesTls(object) || ownClaim(object) ? CHECK_MS : undefined;
}

export function featureConditions({ object, state }: Request): Condition[] {
  const hasPolicies = state.hasPolicies ?? conditionOf(object, POLICIES_CONDITION) !== undefined;
  return hasPolicies ? [{ type: POLICIES_CONDITION, status: "True", reason: "NetworkPolicyRequested" }] : [];
}

/** Throws if the spec asks for TLS and pods run without it, so that such a cluster is never reported as healthy. */
export function requireEncrypted({ pods }: RayDependencies, { object, serves }: ValidatedCluster): void {
  if (podsInTheClear(object, pods.of(object.metadata.uid)).length === 0) return;
  // Deleting a service's pods would stop it. `Recreate` is no cure, since the pods may have the spec's own revision.
  const cure = serves
    ? "Make an edit to the RayService that needs a new cluster."
    : "Delete all the cluster's pods at once.";
  const message = `Some pods were made before tlsOptions took effect, and do not use TLS. ${cure}`;
  throw new ReconcileError("retryable", "PodsWithoutTLS", message);
}

async function reconcilePolicies(
  { features, pods }: RayDependencies,
  request: Request,
  cluster: ValidatedCluster,
): Promise<void> {
  const { object, state } = request;
  const policies = policiesOf(cluster, pods.of(object.metadata.uid), features.operatorNamespace);
  const mayHaveSome = featureConditions(request).length > 0;
  try {
    await features.policies.apply(object, policies, { mayHaveSome });
  } catch (error) {
    state.hasPolicies = mayHaveSome || features.policies.isWatching;
    throw error;
  }
  state.hasPolicies = features.policies.isWatching ? policies.length > 0 : mayHaveSome;
}

async function reconcileGang(
  { features: { scheduler, podGroups }, pods }: RayDependencies,
  { object, reader }: Request,
  cluster: ValidatedCluster,
): Promise<Gang | undefined> {
  if (!scheduler) return undefined;
  const { namespace, uid, ownerReferences = [] } = object.metadata;
  const owner = ownerReferences.find(({ kind }) => kind === "RayJob");
  const job = owner && (await reader.object({ group: RAY_GROUP, kind: owner.kind, namespace, name: owner.name }));
  // Without the job, the pods would be put in a gang of another name.
  if (owner && !job) throw new ReconcileError("waiting", "Starting", `Waiting to see RayJob ${owner.name}.`);
  const gang = { scheduler, cluster, job: job as RayJob | undefined };
  // A suspended cluster has no PodGroup, so that its queue keeps no room for it.
  const podGroup = object.spec.suspend && pods.of(uid).length === 0 ? undefined : podGroupOf(gang);
  // Under KubeRay, the job owned the PodGroup.
  const formerOwners = owner ? [owner.uid] : [];
  const mayHaveSome = object.spec.suspend === true && podGroupOf(gang) !== undefined;
  await podGroups?.apply(object, podGroup ? [podGroup] : [], { formerOwners, mayHaveSome });
  return gang;
}

/** An admission webhook's message may quote the Secret that it refused, so anything as long as a key is left out. */
async function refusedAs(reason: string, step: Promise<void>): Promise<void> {
  await step.catch((error: unknown) => {
    if (!(error instanceof KubeError) || error.status >= 500 || error.status === 409 || error.isTransient) throw error;
    throw new ReconcileError("retryable", reason, error.message.replace(/[\w+/=]{60,}/g, "…"));
  });
}
