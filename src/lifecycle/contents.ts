import { childCollections } from "../arm/children.ts";
import { ArmError } from "../arm/errors.ts";
import { idKey, parseId } from "../arm/id.ts";
import { textAt } from "../arm/json.ts";
import type { ArmClient } from "../arm-client/client.ts";
import { DELETE_CONTENTS_ANNOTATION } from "../kind/azure-kind.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { listFirstFew } from "./events.ts";
import type { ContainedResource, ParentResource } from "./interfaces.ts";

interface Obstacle {
  id: string;
  state: "keptByPolicy" | "inUse" | "unmanaged";
}

type Reader = Pick<ArmClient, "get" | "list">;

/** Throws a ReconcileError that lists what is in the way, unless everything in `parent` may be deleted with it. */
export async function requireEmpty(
  client: Reader,
  parent: ParentResource,
  contents: ContainedResource[],
): Promise<void> {
  const obstacles = await obstaclesIn(client, parent, contents);
  if (obstacles.length === 0) return;
  const isGroup = parseId(parent.id)?.names.length === 0;
  const noun = isGroup ? "group" : "resource";
  const names = obstacles.map(({ id, state }) => {
    const name = id.slice(parent.id.length + 1).replace(/^providers\//i, "");
    return state === "keptByPolicy" ? `${name} (kept by a policy)` : name;
  });
  const override = obstacles.some(({ state }) => state === "keptByPolicy")
    ? ""
    : `, or annotate the object ${DELETE_CONTENTS_ANNOTATION}: "true" to delete them too`;
  const cure = `Delete or move them first, or set a policy that leaves the ${noun} in Azure${override}.`;
  const message = `The ${noun} still holds ${listFirstFew(names)}. ${cure}`;
  throw new ReconcileError("waiting", isGroup ? "ResourceGroupNotEmpty" : "ResourceNotEmpty", message);
}

/** Lists what `parent` holds that must not be deleted with it. */
export async function obstaclesIn(
  client: Reader,
  parent: ParentResource,
  contents: ContainedResource[],
): Promise<Obstacle[]> {
  const deleting = [parent, ...contents.filter(({ state }) => state === "deleting")];
  const overriding = deleting.filter(({ deletesContents }) => deletesContents);
  const isOverridden = (id: string): boolean =>
    overriding.some((outer) => idKey(`${id}/`).startsWith(`${idKey(outer.id)}/`));

  const found = new Map<string, Obstacle>();
  const ours = new Set(
    deleting.flatMap(({ id, children }) => [id, ...children.map((path) => `${id}/${path}`)]).map(idKey),
  );
  for (const container of deleting.filter(({ id }) => !isOverridden(id)))
    for (const id of await childrenOf(client, container))
      if (!ours.has(idKey(id)) && !isOverridden(id)) found.set(idKey(id), { id, state: "unmanaged" });

  // Lists lag and leave some types out, so a resource that has an object is also read by its id.
  for (const { id, apiVersion, state } of contents) {
    if (state === "deleting" || (state === "inUse" && isOverridden(id))) continue;
    const known = found.get(idKey(id));
    if (known?.state !== "keptByPolicy" && (known ?? (await client.get(id, apiVersion))))
      found.set(idKey(id), { id, state });
  }
  return [...found.values()].sort((a, b) => Number(b.state === "keptByPolicy") - Number(a.state === "keptByPolicy"));
}

async function childrenOf(client: Reader, { id, apiVersion }: ParentResource): Promise<string[]> {
  const ids: string[] = [];
  for (const collection of childCollections(id)) {
    const { path, parentKind } = collection;
    if (parentKind && idKey(textAt(await client.get(id, apiVersion), "kind") ?? "") !== idKey(parentKind)) continue;
    const children = await client.list(`${id}/${path}`, collection.apiVersion ?? apiVersion).catch((error: unknown) => {
      // A 400 for an optional collection means that the parent has none. Any other error leaves the contents unknown.
      if (collection.optional && error instanceof ArmError && error.status === 400) return [];
      throw error;
    });
    const separate = children.filter((child) => !collection.isPartOfParent?.(child, children, id));
    ids.push(...separate.flatMap((child) => textAt(child, "id") ?? []));
  }
  return ids;
}
