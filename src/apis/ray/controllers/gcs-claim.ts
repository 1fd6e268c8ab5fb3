import type { ReconcileRequest } from "../../../controller/request.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf, volumeClaims } from "../../../kube/api/object.ts";
import type { KubeClient } from "../../../kube/client.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { type Claim, claimDifferences, ownClaim } from "../kinds/gcs-storage.ts";

/**
 * Creates the claim for RocksDB, or gives the one that exists the owner that `deletionPolicy` asks for. A claim with no
 * controller is adopted, because that is how a cluster recovers what an earlier one retained.
 */
export async function reconcileClaim(
  kube: KubeClient,
  request: ReconcileRequest<RayCluster>,
  specChanged: boolean,
): Promise<void> {
  const wanted = ownClaim(request.object);
  if (!wanted) return;
  const { name, ownerReferences: own = [] } = wanted.metadata;
  const existing = await kube.get<Claim>(volumeClaims, wanted.metadata);
  if (!existing) {
    await kube.create(volumeClaims, wanted);
    request.event({ type: "Normal", reason: "CreatedPVC", message: `Created PersistentVolumeClaim ${name}.` });
    return;
  }
  const { uid } = request.object.metadata;
  const { ownerReferences = [], resourceVersion, deletionTimestamp } = existing.metadata;
  if (deletionTimestamp) throw unusable(`${name} is being deleted. It is made again once no pod uses it.`);
  if ((controllerOf(existing) ?? uid) !== uid)
    throw unusable(`${name} is another object's, so it was left alone. Delete it, or set storage.claimName.`);
  if (controllerOf(existing) !== controllerOf(wanted)) {
    const others = ownerReferences.filter((owner) => owner.uid !== uid);
    const metadata = { resourceVersion, ownerReferences: [...others, ...own] };
    await kube.patch(volumeClaims, wanted.metadata, { metadata });
  }
  const differences = claimDifferences(wanted, existing).join(", ");
  if (!differences || !specChanged) return;
  const message = `PersistentVolumeClaim ${name} keeps its own ${differences}. Edit the claim, or delete it and lose its state.`;
  request.event({ type: "Warning", reason: "FailedToCreatePVC", message });
}

function unusable(cause: string): ReconcileError {
  return new ReconcileError("retryable", "FailedToCreatePVC", `PersistentVolumeClaim ${cause}`);
}
