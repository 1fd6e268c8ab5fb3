import { chmod, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { type KubeObject, keyOf, type Manifest, persistentVolumes, volumeClaims } from "../../kube/api/object.ts";
import { KubeError } from "../../kube/client.ts";
import { Informer } from "../../kube/informer.ts";
import { logError } from "../../kube/log-error.ts";
import { WorkQueue } from "../../kube/work-queue.ts";
import { NODE_VOLUMES } from "../../local-cluster/layout.ts";
import type { AddOnContext } from "./add-on.ts";

interface Claim extends KubeObject {
  spec: {
    storageClassName?: string;
    volumeName?: string;
    volumeMode?: string;
    dataSource?: object;
    accessModes: string[];
    resources: { requests: { storage: string } };
  };
}

interface Volume extends KubeObject {
  spec: { persistentVolumeReclaimPolicy?: string };
  status?: { phase?: string };
}

const PROVISIONER = "slipway.dev/folder";
const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
/** AKS has these classes. The first is the default. */
const CLASSES = [
  "default",
  "managed",
  "managed-premium",
  "managed-csi",
  "managed-csi-premium",
  "azurefile",
  "azurefile-premium",
  "azurefile-csi",
  "azurefile-csi-premium",
];
const VOLUME_NAME = /^pvc-[0-9a-f-]{36}$/;

/** Backs each claim with a folder that all of the guest's nodes share, so that a volume follows its pod. */
export async function provisionVolumes(context: AddOnContext): Promise<void> {
  const { kube, log, signal } = context;
  await createClasses(context);
  const queueOf = (handle: (key: string) => Promise<void>): WorkQueue =>
    new WorkQueue({
      concurrency: 1,
      handle: (key) => handle(key).then(() => undefined),
      onError: (key, error) => logError(log, { key }, error),
      signal,
    });
  const toProvision = queueOf((key) =>
    provision(
      context,
      claims.all().find(({ metadata }) => keyOf(metadata) === key),
    ),
  );
  const toReclaim = queueOf((name) => reclaim(context, volumes.get({ name })));
  const claims: Informer<Claim> = new Informer<Claim>(
    kube,
    { resource: volumeClaims, onChange: (name) => toProvision.add(keyOf(name)) },
    log,
    signal,
  );
  const volumes: Informer<Volume> = new Informer<Volume>(
    kube,
    { resource: persistentVolumes, onChange: ({ name }) => toReclaim.add(name) },
    log,
    signal,
  );
}

/** A class that exists is left alone, since the user may have replaced it or made another the default. */
async function createClasses({ kube }: AddOnContext): Promise<void> {
  const resource = {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    plural: "storageclasses",
    namespaced: false,
  };
  const existing = await kube.list(resource);
  const mark = "storageclass.kubernetes.io/is-default-class";
  const hasDefault = existing.some(({ metadata }) => metadata.annotations?.[mark] === "true");
  for (const name of CLASSES.filter((name) => !existing.some(({ metadata }) => metadata.name === name))) {
    const annotations = name === CLASSES[0] && !hasDefault ? { [mark]: "true" } : undefined;
    const { apiVersion, kind } = resource;
    await kube.create(resource, { apiVersion, kind, metadata: { name, annotations }, provisioner: PROVISIONER });
  }
}

function folderOf(volume: string): string {
  return `claims/local/${volume}`;
}

async function provision({ kube, volumesFolder, warn }: AddOnContext, claim: Claim | undefined): Promise<void> {
  const asked = claim?.metadata.annotations?.["volume.kubernetes.io/storage-provisioner"] === PROVISIONER;
  if (!claim || !asked || claim.spec.volumeName || claim.metadata.deletionTimestamp) return;
  const { metadata, spec } = claim;
  if (spec.volumeMode === "Block" || spec.dataSource)
    return warn(
      claim,
      "ProvisioningFailed",
      "A local volume is an empty folder. Leave out volumeMode: Block and dataSource.",
    );
  const name = `pvc-${metadata.uid}`;
  await mkdir(join(volumesFolder, folderOf(name)), { recursive: true });
  // The kubelet applies no fsGroup to a hostPath, so any user may write to it.
  await chmod(join(volumesFolder, folderOf(name)), 0o777);
  const volume: Manifest = {
    apiVersion: "v1",
    kind: persistentVolumes.kind,
    metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      storageClassName: spec.storageClassName,
      accessModes: spec.accessModes,
      capacity: spec.resources.requests,
      persistentVolumeReclaimPolicy: "Delete",
      claimRef: { kind: volumeClaims.kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      hostPath: { path: `${NODE_VOLUMES}/${folderOf(name)}`, type: "Directory" },
    },
  };
  await kube.create(persistentVolumes, volume).catch((error: unknown) => {
    if (!(error instanceof KubeError && error.status === 409)) throw error;
  });
}

async function reclaim({ kube, volumesFolder, removeFolder }: AddOnContext, volume: Volume | undefined): Promise<void> {
  if (volume?.status?.phase !== "Released" || volume.spec.persistentVolumeReclaimPolicy !== "Delete") return;
  const { name, annotations } = volume.metadata;
  if (annotations?.[PROVISIONED_BY] !== PROVISIONER || !VOLUME_NAME.test(name)) return;
  await removeFolder(join(volumesFolder, folderOf(name)));
  await kube.delete(persistentVolumes, { name });
}
