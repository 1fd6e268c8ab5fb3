import { at } from "../arm/json.ts";
import { nameOfObject } from "../deploy/cluster/live-objects.ts";
import { withoutOperator } from "../deploy/cluster/plan.ts";
import { mapConcurrently } from "../deploy/concurrency.ts";
import { CLUSTERCTL_LABEL, crdOf, type KindDefinition } from "../kind/crd.ts";
import { isSlipways } from "../kind/foreign-crd.ts";
import type { CustomObject } from "../kind/object.ts";
import { type Crd, resourceIn, storageVersionOf } from "../kube/api/crd.ts";
import { crds, pathOf } from "../kube/api/object.ts";
import type { KubeClient } from "../kube/client.ts";
import { until } from "../kube/until.ts";

/** Only the interim CRD has this version, so an API server that answers in it also stores objects as that CRD says. */
const INTERIM_VERSION = "v0takeover";
const ANY_OBJECT = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

export async function readCrd(kube: KubeClient, name: string): Promise<Crd> {
  const crd = await kube.get<Crd>(crds, { name });
  if (!crd) throw new Error(`The CRD ${name} has been deleted.`);
  return crd;
}

export function ownerOf(crd: Crd): "slipway" | "interim" | "upstream" {
  if (crd.spec.versions.some(({ name }) => name === INTERIM_VERSION)) return "interim";
  return isSlipways(crd) ? "slipway" : "upstream";
}

/** clusterctl's labels say which objects it moves, and one that it leaves behind is deleted with its Cluster. */
export function slipwaysCrd(definition: KindDefinition, upstream: Crd): Crd {
  const crd = crdOf(definition) as unknown as Crd;
  const kept = Object.entries(upstream.metadata.labels ?? {}).filter(
    ([label]) => label.split("/")[0] === CLUSTERCTL_LABEL,
  );
  return { ...crd, metadata: { ...crd.metadata, labels: { ...crd.metadata.labels, ...Object.fromEntries(kept) } } };
}

/** Returns what is needed to put a CRD back. An owner is left out, since the CRD would be deleted if that had gone. */
export function asSaved({ apiVersion, kind, metadata: { name, labels, annotations }, spec }: Crd): Crd {
  return { apiVersion, kind, metadata: { name, labels, annotations }, spec };
}

/**
 * Puts `target` in a CRD's place, with each object stored in `version` and in the form that `objects` has it. Meanwhile
 * the CRD is an interim one with no schema and no webhook, on which Slipway's operator refuses to start.
 */
export async function swapCrd(kube: KubeClient, target: Crd, version: string, objects: CustomObject[]): Promise<void> {
  const { name } = target.metadata;
  const present = await readCrd(kube, name);
  const names = new Set([
    INTERIM_VERSION,
    ...[present, target].flatMap(({ spec }) => spec.versions.map((it) => it.name)),
  ]);
  const versions = [...names].map((each) => ({
    name: each,
    served: true,
    storage: each === version,
    schema: { openAPIV3Schema: ANY_OBJECT },
  }));
  const interim = { ...target, spec: { ...target.spec, versions, conversion: undefined } };
  await replace(kube, interim);
  const resource = resourceIn(interim, INTERIM_VERSION);
  await until(`the interim CRD ${name}`, async () =>
    Boolean(await kube.json<object>("GET", pathOf(resource), { query: { limit: 1 } })),
  );
  await mapConcurrently(objects, (object) =>
    rewrite(kube, interim, { ...unclaimed(object), apiVersion: resource.apiVersion }),
  );
  await setStoredVersion(kube, name, version);
  await replace(kube, target);
}

/** Writes each object in its own version through upstream's conversion webhook, which then stores it in upstream's way. */
export async function convertBack(kube: KubeClient, crd: Crd, objects: CustomObject[]): Promise<void> {
  const listed = async (): Promise<boolean> => Boolean(await kube.list(resourceIn(crd, storageVersionOf(crd))));
  await until(`the conversion webhook of ${crd.metadata.name}`, listed, 600_000);
  await mapConcurrently(objects, (object) => rewrite(kube, crd, unclaimed(object)));
  await setStoredVersion(kube, crd.metadata.name, storageVersionOf(crd));
}

/** Takes out what says that an operator has the object, and what only Slipway keeps up to date. */
function unclaimed(object: CustomObject): CustomObject {
  const { slipway, ...status } = object.status ?? {};
  const conditions = object.status?.conditions?.filter(({ type }) => type !== "Healthy");
  return { ...withoutOperator(object), status: object.status && { ...status, conditions } };
}

async function rewrite(kube: KubeClient, crd: Crd, object: CustomObject): Promise<void> {
  const resource = resourceIn(crd, object.apiVersion.split("/")[1] ?? "");
  const { metadata } = (await kube.get(resource, object.metadata)) ?? {};
  if (metadata?.uid !== object.metadata.uid)
    throw new Error(`${nameOfObject(object)} was deleted while it was frozen.`);
  // The policy has kept the object as it was, so only this command can have given it a later version.
  const body = { ...object, metadata: { ...object.metadata, resourceVersion: metadata?.resourceVersion } };
  const query = { fieldManager: kube.fieldManager };
  const written = await kube.json<CustomObject>("PUT", pathOf(resource, object.metadata), { body, query });
  // A field that this command came to manage could no longer be removed by the apply that had set it.
  const { managedFields } = object.metadata;
  if (managedFields && written.metadata.managedFields?.some((entry) => at(entry, "manager") === kube.fieldManager))
    await kube.patch(resource, object.metadata, { metadata: { managedFields } });
}

async function setStoredVersion(kube: KubeClient, name: string, version: string): Promise<void> {
  const request = { body: { status: { storedVersions: [version] } }, contentType: "application/merge-patch+json" };
  await kube.json("PATCH", `${pathOf(crds, { name })}/status`, request);
}

/** This is no apply, because the old owners, labels and webhook must all go. */
async function replace(kube: KubeClient, { metadata, spec }: Crd): Promise<void> {
  const patch = [
    { op: "add", path: "/spec", value: spec },
    ...(["labels", "annotations"] as const).map((map) => ({
      op: "add",
      path: `/metadata/${map}`,
      value: metadata[map] ?? {},
    })),
    { op: "add", path: "/metadata/ownerReferences", value: [] },
  ];
  await kube.patch(crds, metadata, patch);
}
