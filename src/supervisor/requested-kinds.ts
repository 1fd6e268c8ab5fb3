import { allKinds, defaultKinds } from "../apis/families.ts";
import { crdName } from "../kind/crd.ts";
import { crds, type KubeObject, pathOf } from "../kube/api/object.ts";
import { type KubeClient, METADATA_ONLY, type ObjectList } from "../kube/client.ts";
import { hasOwnCrd } from "../operator/crds/install.ts";
import type { StackOptions } from "./options.ts";

export const ON_REQUEST_CRDS: ReadonlySet<string> = new Set(
  allKinds.filter(({ onRequest }) => onRequest).map(({ definition }) => crdName(definition)),
);

/**
 * Returns the `--apis` of the stack's operator. Unless the user chose, it serves each kind that is served on request
 * for as long as the cluster has Slipway's CRD for it.
 */
export async function apisOf(kube: KubeClient, { apis }: Pick<StackOptions, "apis">): Promise<string[] | undefined> {
  if (apis) return apis;
  const accept = METADATA_ONLY.list;
  const { items } = await kube.json<ObjectList<KubeObject>>("GET", pathOf(crds, {}), { accept });
  const installed = new Set(items?.map(({ metadata }) => metadata.name));
  const requested: string[] = [];
  for (const name of ON_REQUEST_CRDS) if (installed.has(name) && (await hasOwnCrd(kube, name))) requested.push(name);
  return requested.length > 0 ? [...new Set(defaultKinds.map(({ api }) => api)), ...requested] : undefined;
}
