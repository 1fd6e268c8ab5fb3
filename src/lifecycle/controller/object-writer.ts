import { canonical } from "../../arm/json.ts";
import { changedIn, patchFor } from "../../controller/patch.ts";
import type { ReconcileRequest } from "../../controller/request.ts";
import type { ExportedObject } from "../../kind/azure-kind.ts";
import { type CustomObject, ownerReferenceTo } from "../../kind/object.ts";
import { ReconcileError } from "../../kind/reconcile-error.ts";
import { configMaps, type OwnerReference, secrets } from "../../kube/api/object.ts";
import { ignoreNotFound, type KubeClient, KubeError } from "../../kube/client.ts";
import { keysManagedBy } from "../../kube/managed-fields.ts";
import { type ObjectWriter, StaleObjectError } from "../interfaces.ts";

const RESOURCES = { Secret: secrets, ConfigMap: configMaps };

/** Carries out the lifecycle's writes through a reconcile request, which holds the same object as the lifecycle. */
export function objectWriter(kube: KubeClient, request: ReconcileRequest<CustomObject>): ObjectWriter {
  return {
    async patch(_object, { owner, annotations, labels, spec }, finalizer) {
      const ownerReferences = owner && withOwner(request.object.metadata.ownerReferences ?? [], owner);
      const locked = { finalizer, ownerReferences, spec };
      // Lists are replaced whole and the spec is the user's, so those are written only over the version that was read.
      const write = patchFor(request.object, locked)
        ? request.patch({ ...locked, annotations, labels })
        : request.annotate({ annotations, labels });
      await write.catch(asStale);
      return request.object;
    },
    updateStatus: (_object, status) => request.replaceStatus(status).catch(asStale),
    removeFinalizer: (_object, finalizer) => request.removeFinalizer(finalizer).catch(asStale),
    applyExport: (_object, exported) => applyExport(kube, request, exported).catch(asInvalidExport),
    recordEvent: (_object, event) => request.event(event),
  };
}

async function applyExport(
  kube: KubeClient,
  { object, reader }: ReconcileRequest<CustomObject>,
  exported: ExportedObject,
): Promise<void> {
  const { kind, name, data } = exported;
  // A namespaced object exports only to its own namespace, although another operator's CRD may let it name any.
  const namespace = object.metadata.namespace ?? exported.namespace;
  const existing = await reader.object({ group: "", kind, namespace, name });
  if (!existing) return createExport(kube, object, { ...exported, namespace });
  if (!existing.metadata.ownerReferences?.some(({ uid }) => uid === object.metadata.uid)) throw notOurs(kind, name);

  // What an earlier export set and this one does not is removed. What others have added stays.
  const [labels, annotations] = (["labels", "annotations"] as const).map((map) => {
    const earlier = keysManagedBy(kube.fieldManager, existing.metadata, map).map((key) => [key, null] as const);
    return changedIn(existing.metadata[map], { ...Object.fromEntries(earlier), ...exported[map] });
  });
  const ownerReferences = withOwner(existing.metadata.ownerReferences, ownerReferenceTo(object));
  if (canonical(existing.data ?? {}) === canonical(data) && !labels && !annotations && !ownerReferences) return;
  const removed = Object.keys({ ...existing.data, ...existing.binaryData }).map((key) => [key, null] as const);
  const metadata = { labels, annotations, ownerReferences, uid: existing.metadata.uid };
  const patch = { metadata, data: { ...Object.fromEntries(removed), ...encodedData(exported) } };
  await ignoreNotFound(kube.patch(RESOURCES[kind], { namespace, name }, patch));
}

async function createExport(kube: KubeClient, owner: CustomObject, exported: ExportedObject): Promise<void> {
  const { kind, name, namespace, type, labels, annotations, controlled: controller } = exported;
  const { name: ownerName, uid = "" } = owner.metadata;
  const ownerReferences = [{ apiVersion: owner.apiVersion, kind: owner.kind, name: ownerName, uid, controller }];
  const metadata = { namespace, name, labels, annotations, ownerReferences };
  try {
    await kube.create(RESOURCES[kind], { apiVersion: "v1", kind, metadata, type, data: encodedData(exported) });
  } catch (error) {
    const message = `${kind} ${name} cannot be written, as there is no namespace ${namespace ?? ""}. Create it.`;
    if (error instanceof KubeError && error.status === 404) throw new ReconcileError("retryable", "Failed", message);
    if (!(error instanceof KubeError && error.status === 409)) throw error;
    // The cache is behind, and will cause another reconcile when it catches up.
    const found = await kube.get(RESOURCES[kind], metadata);
    if (!found?.metadata.ownerReferences?.some((reference) => reference.uid === uid)) throw notOurs(kind, name);
  }
}

function withOwner(references: OwnerReference[], owner: OwnerReference): OwnerReference[] | undefined {
  const { uid, kind, apiVersion } = owner;
  const present = references.find((known) => known.uid === uid);
  if (!present) return [...references.filter((known) => known.kind !== kind || known.apiVersion !== apiVersion), owner];
  // ASO names its owner in a `storage` version, which the garbage collector cannot follow once that is not served.
  if (!present.apiVersion.endsWith("storage")) return undefined;
  return references.map((known) => (known === present ? { ...known, apiVersion } : known));
}

function asStale(error: unknown): never {
  throw error instanceof KubeError && [404, 409].includes(error.status) ? new StaleObjectError(error.message) : error;
}

function asInvalidExport(error: unknown): never {
  if (!(error instanceof KubeError && error.status === 422)) throw error;
  const message = `Kubernetes refuses an export. Correct it in the spec. ${error.message}`;
  throw new ReconcileError("lasting", "FailedWritingAdditionalKubernetesObjects", message);
}

function encodedData({ kind, data }: ExportedObject): Record<string, string> {
  if (kind === "ConfigMap") return data;
  return Object.fromEntries(Object.entries(data).map(([key, text]) => [key, Buffer.from(text).toString("base64")]));
}

function notOurs(kind: string, name: string): ReconcileError {
  const message = `${kind} ${name} already exists and is not this object's, so it was left alone. Delete it, or export to another name.`;
  return new ReconcileError("fatal", "FailedWritingAdditionalKubernetesObjects", message);
}
