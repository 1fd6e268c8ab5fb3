import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Resource, Source, State } from "../../api.ts";
import { withQuery } from "../client.ts";
import { useQuery, useTitle } from "../hooks.ts";
import { outlineOf } from "../outline.ts";
import { STATE_NAMES, StateIcon } from "../parts/badge.tsx";
import { Filter, Search } from "../parts/fields.tsx";
import { Empty, Notes } from "../parts/notices.tsx";
import { Graph } from "./graph.tsx";
import { Problems } from "./problems.tsx";
import { Tree } from "./tree.tsx";

/** A browser lays out no more rows than this without a pause. */
const MOST_LINES = 2000;

interface OverviewProps {
  resources: Map<string, Resource>;
  source: Source;
  /** What was last seen does not show that nothing is wrong now. */
  isLive: boolean;
}

export function Overview({ resources, source, isLive }: OverviewProps): VNode {
  const all = [...resources.values()];
  const failing = all.filter(({ state }) => state === "failing");
  useTitle(failing.length > 0 ? `${failing.length} failing` : "Resources");
  return (
    <>
      <h1 class="unseen">Resources</h1>
      <Notes notes={source.notes} tone="warning" />
      {all.length === 0 ? (
        <Nothing source={source} />
      ) : (
        <>
          {(isLive || failing.length > 0) && (
            <Problems failing={failing} working={all.filter(({ state }) => state === "working").length} />
          )}
          <Resources resources={resources} />
        </>
      )}
    </>
  );
}

function Nothing({ source }: { source: Source }): VNode {
  return (
    <Empty title="Nothing runs here yet">
      Apply a manifest, and it appears at once:{" "}
      <code>{source.isLocal ? "slipway up -f examples/quickstart" : "kubectl apply -f FILE"}</code>
    </Empty>
  );
}

function Resources({ resources }: { resources: Map<string, Resource> }): VNode {
  const [query, setQuery] = useQuery();
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const { view, q, state, kind, namespace } = query;
  const isGraph = view === "graph";
  const lines = useMemo(
    () => outlineOf(resources, query, isGraph || q ? new Set() : collapsed),
    [resources, isGraph, q, state, kind, namespace, collapsed],
  );
  const all = [...resources.values()];
  const shown = lines.slice(0, MOST_LINES);
  const layout = isGraph ? (
    <Graph lines={shown} />
  ) : (
    <Tree lines={shown} collapsed={collapsed} setCollapsed={setCollapsed} />
  );
  return (
    <section class="panel" aria-label="All resources">
      <div class="toolbar">
        <Search label="Search resources" value={q} onChange={(value) => setQuery({ q: value })} />
        <Filter
          label="Kind"
          all="All kinds"
          options={all.map((resource) => resource.kind)}
          value={kind}
          onChange={(value) => setQuery({ kind: value })}
        />
        <Filter
          label="Namespace or resource group"
          all="All namespaces"
          options={all.map((resource) => resource.namespace ?? "")}
          value={namespace}
          onChange={(value) => setQuery({ namespace: value })}
        />
        <States all={all} chosen={state} choose={(value) => setQuery({ state: value })} />
        <nav class="segments end" aria-label="Layout">
          <a href={withQuery("/", { ...query, view: "" })} aria-current={isGraph ? undefined : "page"}>
            Tree
          </a>
          <a href={withQuery("/", { ...query, view: "graph" })} aria-current={isGraph ? "page" : undefined}>
            Graph
          </a>
        </nav>
      </div>
      {lines.length > 0 ? (
        layout
      ) : (
        <Empty title="No resource matches">
          <a href={withQuery("/", { view })}>Clear the search and the filters</a>
        </Empty>
      )}
      {lines.length > MOST_LINES && (
        <p class="none">
          These are the first {MOST_LINES} of {lines.length}. Search or filter to find the others.
        </p>
      )}
    </section>
  );
}

function States({ all, chosen, choose }: { all: Resource[]; chosen?: string; choose: (state: string) => void }): VNode {
  const counts = (Object.keys(STATE_NAMES) as State[])
    .map((state) => ({ state, count: all.filter((resource) => resource.state === state).length }))
    .filter(({ state, count }) => count > 0 || state === chosen);
  return (
    <div class="segments" role="group" aria-label="State">
      {counts.map(({ state, count }) => (
        <button
          key={state}
          type="button"
          title={`Show only: ${STATE_NAMES[state]}`}
          aria-pressed={state === chosen}
          onClick={() => choose(state === chosen ? "" : state)}
        >
          <StateIcon state={state} /> {count}
        </button>
      ))}
    </div>
  );
}
