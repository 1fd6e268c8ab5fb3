import { ownedMetadata } from "../../../kind/object.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import type { NodeGroup, ValidatedCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { STORAGE_MOUNT, STORAGE_VARIABLES } from "./feature-names.ts";
import { ANNOTATIONS, LABELS } from "./names.ts";
import type { PodManifest } from "./pod.ts";
import { withMount, withRayContainer, withVolume } from "./pod-additions.ts";
import { parseQuantity } from "./quantity.ts";
import { envVars, withVariables } from "./variables.ts";

export interface Claim extends Manifest {
  spec: { accessModes?: string[]; storageClassName?: string; resources?: { requests?: { storage?: string | number } } };
}

export function usesRocksDb({ spec }: RayCluster): boolean {
  return spec.gcsFaultToleranceOptions?.backend === "rocksdb";
}

export function usualClaimName({ metadata }: RayCluster): string {
  return `${metadata.name}-gcs-pvc`;
}

function claimName(object: RayCluster): string {
  return object.spec.gcsFaultToleranceOptions?.storage?.claimName || usualClaimName(object);
}

export function withRocksDb(pod: PodManifest, { object }: ValidatedCluster, { type }: NodeGroup): PodManifest {
  if (!usesRocksDb(object)) return pod;
  // Workers wait for a new head to take the old one's place.
  if (type === "worker")
    return withRayContainer(pod, (ray) =>
      withVariables(ray, envVars({ RAY_gcs_rpc_server_reconnect_timeout_s: "600" })),
    );
  const mount = { ...STORAGE_MOUNT, subPath: object.spec.gcsFaultToleranceOptions?.storage?.subPath };
  const metadata = {
    ...pod.metadata,
    annotations: { ...pod.metadata.annotations, [ANNOTATIONS.faultTolerant]: "true" },
  };
  return withVolume(
    withRayContainer({ ...pod, metadata }, (ray) => withMount(withVariables(ray, envVars(STORAGE_VARIABLES)), mount)),
    { name: STORAGE_MOUNT.name, persistentVolumeClaim: { claimName: claimName(object) } },
  );
}

/** Returns the claim for RocksDB, if the operator is the one to create it. A claim that is retained has no owner. */
export function ownClaim(object: RayCluster): Claim | undefined {
  const { storage = {} } = object.spec.gcsFaultToleranceOptions ?? {};
  if (!usesRocksDb(object) || storage.claimName) return undefined;
  const { size = "1Gi", accessModes = [], storageClassName, deletionPolicy } = storage;
  const metadata = ownedMetadata(object, claimName(object), { labels: { [LABELS.cluster]: object.metadata.name } });
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: deletionPolicy === "Retain" ? { ...metadata, ownerReferences: [] } : metadata,
    spec: {
      accessModes: accessModes.length > 0 ? accessModes : ["ReadWriteOnce"],
      storageClassName,
      resources: { requests: { storage: size } },
    },
  };
}

/** Returns the settings in which an existing claim is not what the spec asks for. */
export function claimDifferences({ spec: wanted }: Claim, { spec: existing }: Claim): string[] {
  const size = (spec: Claim["spec"]): number | undefined => parseQuantity(spec.resources?.requests?.storage);
  const modes = (spec: Claim["spec"]): string | undefined => spec.accessModes?.toSorted().join();
  const differs = {
    size: size(wanted) !== size(existing),
    storageClassName: (wanted.storageClassName ?? existing.storageClassName) !== existing.storageClassName,
    accessModes: modes(wanted) !== modes(existing),
  };
  return Object.entries(differs).flatMap(([name, holds]) => (holds ? [name] : []));
}
