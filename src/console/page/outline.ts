import type { Resource } from "../api.ts";

export interface Filters {
  q?: string;
  state?: string;
  kind?: string;
  namespace?: string;
}

/** This is one line of the tree, and one box of the graph. */
export interface Line {
  resource: Resource;
  depth: number;
  children: number;
  /** An owner that does not match is still shown, above those that do. */
  matches: boolean;
}

const byName = new Intl.Collator(undefined, { numeric: true });

export function matches(resource: Resource, { q = "", state, kind, namespace }: Filters): boolean {
  const text = [resource.kind, resource.name, resource.namespace, resource.reason, resource.message]
    .join(" ")
    .toLowerCase();
  return (
    q
      .toLowerCase()
      .split(/\s+/)
      .every((word) => text.includes(word)) &&
    (!state || resource.state === state) &&
    (!kind || resource.kind === kind) &&
    (!namespace || resource.namespace === namespace)
  );
}

/** Orders the resources that match, each below its owners. What a `collapsed` one owns is left out. */
export function outlineOf(resources: Map<string, Resource>, filters: Filters, collapsed: ReadonlySet<string>): Line[] {
  const ownerOf = ({ owner = "" }: Resource): Resource | undefined => resources.get(owner);
  const matching = new Set([...resources.values()].filter((resource) => matches(resource, filters)));
  const shown = new Set(matching);
  const owned = new Map<Resource | undefined, Resource[]>();
  for (const resource of shown) {
    const owner = ownerOf(resource);
    if (owner) shown.add(owner);
    const siblings = owned.get(owner) ?? [];
    siblings.push(resource);
    owned.set(owner, siblings);
  }
  const below = (owner: Resource | undefined, depth: number): Line[] =>
    (owned.get(owner) ?? [])
      .sort((a, b) => (owner && byName.compare(a.kind, b.kind)) || byName.compare(a.name, b.name))
      .flatMap((resource) => [
        { resource, depth, children: owned.get(resource)?.length ?? 0, matches: matching.has(resource) },
        ...(collapsed.has(resource.path) ? [] : below(resource, depth + 1)),
      ]);
  return below(undefined, 0);
}
