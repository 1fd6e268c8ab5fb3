import { type JsonObject, textAt } from "../../arm/json.ts";
import type { KindDefinition } from "../../kind/crd.ts";
import type { LookupSources } from "../../kind/lookup.ts";
import type { AnyObject, CustomObject, ObjectRef } from "../../kind/object.ts";
import { type Crd, resourceIn, servedVersionsOf, storageVersionOf } from "../../kube/api/crd.ts";
import { crds, type KubeObject, pathOf, type Resource } from "../../kube/api/object.ts";
import { type KubeClient, METADATA_ONLY, type ObjectList } from "../../kube/client.ts";
import { coreObject } from "../../manifests/core-objects.ts";
import type { Manifest } from "../../manifests/manifest.ts";

/** Only the names are read, because upstream's CRDs are megabytes each. */
export async function installedCrdNames(kube: KubeClient): Promise<string[]> {
  const { items } = await kube.json<ObjectList<KubeObject>>("GET", pathOf(crds), { accept: METADATA_ONLY.list });
  return (items ?? []).map(({ metadata }) => metadata.name);
}

/**
 * Lists a CRD's objects, each in the version that its manifest named if ASO has recorded that, since any other may lack
 * some of its fields. The rest are in a version that `known` has too, if there is one.
 */
export async function liveObjects(kube: KubeClient, crd: Crd, known?: KindDefinition): Promise<CustomObject[]> {
  const [served, storage] = [servedVersionsOf(crd), storageVersionOf(crd)];
  const usual = known?.versions.find((version) => served.includes(version)) ?? served[0];
  if (usual === undefined) return [];
  const list = (version: string): Promise<CustomObject[]> => kube.list<CustomObject>(resourceIn(crd, version));
  if (!recordsOriginalVersion(crd)) return list(usual);
  const versions = new Map(
    (await list(storage)).map(({ metadata, spec }) => [metadata.uid, textAt(spec, "originalVersion") ?? ""]),
  );
  const versionOf = (uid: string | undefined): string => served.find((name) => name === versions.get(uid)) ?? usual;
  const lists = [...new Set([...versions.keys()].map(versionOf))].map(async (version) =>
    (await list(version)).filter(({ metadata }) => versionOf(metadata.uid) === version),
  );
  return (await Promise.all(lists)).flat();
}

/** ASO stores each object in a version of its own, with a note of the version in which it was written. */
export function recordsOriginalVersion(crd: Crd): boolean {
  return storageVersionOf(crd).endsWith("storage");
}

export function nameOfObject({ kind, metadata: { name, namespace } }: KubeObject): string {
  return `${kind}/${name}${namespace ? ` in ${namespace}` : ""}`;
}

/** Presents a stored object as the manifest that would make it. */
export function asManifest({ status, metadata, ...object }: AnyObject): Manifest {
  const { name, namespace, labels, annotations } = metadata;
  const position = { file: nameOfObject({ ...object, metadata }), line: 0, column: 0 };
  const written = JSON.parse(
    JSON.stringify({ ...object, metadata: { name, namespace, labels, annotations } }),
  ) as JsonObject;
  return { object: written, locate: () => position };
}

/** Returns a function that reads any object of the cluster, once, as the lifecycle expects it. */
export function objectReader(kube: KubeClient): LookupSources["object"] {
  const resources = new Map<string, Promise<Resource | undefined>>();
  const objects = new Map<string, Promise<AnyObject | undefined>>();
  const read = async (ref: ObjectRef): Promise<AnyObject | undefined> => {
    const resource = await once(resources, `${ref.kind}.${ref.group}`, () => kube.discover(ref.group, ref.kind));
    const found = resource && (await kube.get<AnyObject>(resource, ref));
    return found && ref.group === "" ? coreObject(asManifest(found)) : found;
  };
  return (ref) => once(objects, [ref.group, ref.kind, ref.namespace, ref.name].join("/"), () => read(ref));
}

function once<T>(known: Map<string, T>, key: string, make: () => T): T {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}
