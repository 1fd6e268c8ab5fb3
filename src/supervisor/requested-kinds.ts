import { allKinds, defaultKinds } from "../apis/families.ts";
import { crdName, type ServedKind } from "../kind/crd.ts";
import { type InstalledCrd, isSlipways } from "../kind/foreign-crd.ts";
import { crds, type KubeObject, pathOf } from "../kube/api/object.ts";
import type { KubeClient, ObjectList } from "../kube/client.ts";
import type { StackOptions } from "./options.ts";

/**
 * Returns the `--apis` of the stack's operator. Unless the user chose, it serves each kind that is served on request
 * for as long as the cluster has Slipway's CRD for it.
 */
export async function apisOf(kube: KubeClient, { apis }: Pick<StackOptions, "apis">): Promise<string[] | undefined> {
  if (apis) return apis;
  const accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
  const { items } = await kube.json<ObjectList<KubeObject>>("GET", pathOf(crds, {}), { accept });
  const installed = new Set(items?.map(({ metadata }) => metadata.name));
  const requested: string[] = [];
  for (const name of onRequestNames(allKinds).filter((one) => installed.has(one))) {
    const crd = await kube.get<InstalledCrd>(crds, { name });
    if (crd && isSlipways(crd)) requested.push(name);
  }
  return requested.length > 0 ? [...new Set(defaultKinds.map(({ api }) => api)), ...requested] : undefined;
}

export function onRequestNames(kinds: ServedKind[]): string[] {
  return kinds.filter(({ onRequest }) => onRequest).map(({ definition }) => crdName(definition));
}
