import type { ReconcileRequest } from "../../../controller/request.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf, volumeClaims } from "../../../kube/api/object.ts";
import type { KubeClient } from "../../../kube/client.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { type Claim, claimDifferences, ownClaim, usualClaimName } from "../kinds/gcs-storage.ts";
import { LABELS } from "../kinds/names.ts";

/**
 * Creates the claim for RocksDB, or gives the one that exists the owner that `deletionPolicy` asks for. A claim that an
 * earlier cluster retained is adopted. One that no operator made is only mounted, because its owner's deletion deletes it.
 */
export async function reconcileClaim(
  kube: KubeClient,
  request: ReconcileRequest<RayCluster>,
  specChanged: boolean,
): Promise<void> {
  const wanted = ownClaim(request.object);
  if (!wanted) return specChanged ? releaseNamedClaim(kube, request.object) : undefined;
  const { name, ownerReferences: own } = wanted.metadata;
  const existing = await kube.get<Claim>(volumeClaims, wanted.metadata);
  if (!existing) {
    await kube.create(volumeClaims, wanted);
    request.event({ type: "Normal", reason: "CreatedPVC", message: `Created PersistentVolumeClaim ${name}.` });
    return;
  }
  const { uid, name: cluster } = request.object.metadata;
  const { labels, deletionTimestamp } = existing.metadata;
  if (deletionTimestamp) throw unusable(`${name} is being deleted. It is made again once no pod uses it.`);
  if ((controllerOf(existing) ?? uid) !== uid)
    throw unusable(`${name} is another object's, so it was left alone. Delete it, or set storage.claimName.`);
  const isOurs = controllerOf(existing) === uid || labels?.[LABELS.cluster] === cluster;
  if (isOurs && controllerOf(existing) !== controllerOf(wanted)) await setOwner(kube, existing, uid, own);
  const differences = claimDifferences(wanted, existing).join(", ");
  if (!differences || !specChanged) return;
  const message = `PersistentVolumeClaim ${name} keeps its own ${differences}. Edit the claim, or delete it and lose its state.`;
  request.event({ type: "Warning", reason: "FailedToCreatePVC", message });
}

/** A claim that the operator made becomes the user's once `claimName` names it, and must then outlive the cluster. */
async function releaseNamedClaim(kube: KubeClient, object: RayCluster): Promise<void> {
  const [{ namespace, uid }, name] = [object.metadata, usualClaimName(object)];
  if (object.spec.gcsFaultToleranceOptions?.storage?.claimName !== name) return;
  const existing = await kube.get<Claim>(volumeClaims, { namespace, name });
  if (existing && controllerOf(existing) === uid) await setOwner(kube, existing, uid, []);
}

/** Replaces the claim's references to the cluster that has `uid` with `own`. */
async function setOwner(
  kube: KubeClient,
  { metadata }: Claim,
  uid: string | undefined,
  own: Claim["metadata"]["ownerReferences"] = [],
): Promise<void> {
  const { resourceVersion, ownerReferences = [] } = metadata;
  const others = ownerReferences.filter((owner) => owner.uid !== uid);
  await kube.patch(volumeClaims, metadata, { metadata: { resourceVersion, ownerReferences: [...others, ...own] } });
}

function unusable(cause: string): ReconcileError {
  return new ReconcileError("retryable", "FailedToCreatePVC", `PersistentVolumeClaim ${cause}`);
}
