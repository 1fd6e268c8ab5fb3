import type { VNode } from "preact";
import type { Resource } from "../../api.ts";

/** An ARM type is long, and its last part says enough beside a name. */
export function shortKind(kind: string): string {
  return kind.replace(/^.*\//, "");
}

export function ResourceLink({ resource: { path, kind, name } }: { resource: Resource }): VNode {
  return (
    <a class="resource-link" href={path}>
      <span class="kind">{shortKind(kind)}</span> {name}
    </a>
  );
}

/** A workload's URL may have any scheme, such as a database's, and only a web address becomes a link. */
export function AppLink({ url, text }: { url: string; text?: string }): VNode {
  if (!/^https?:\/\//i.test(url)) return <code class="url">{url}</code>;
  return (
    <a class="url" href={url} title={url} target="_blank" rel="noopener noreferrer">
      {text ?? url.replace(/^https?:\/\/|\/$/g, "")}
    </a>
  );
}

/** Returns the paths of the resources' pages, by their ARM ids in lower case. */
export function pathsById(resources: Map<string, Resource>): Map<string | undefined, string> {
  return new Map([...resources.values()].map(({ armId, path }) => [armId?.toLowerCase(), path]));
}
