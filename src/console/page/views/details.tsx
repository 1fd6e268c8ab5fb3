import type { VNode } from "preact";
import type { ConditionRow, Details, NodeRow, PodRow, Pool, Resource, Run, State } from "../../api.ts";
import { withQuery } from "../client.ts";
import { usePolled } from "../hooks.ts";
import { Badge, StateIcon } from "../parts/badge.tsx";
import { pathsById, ResourceLink, shortKind } from "../parts/links.tsx";
import { Answer, Notes } from "../parts/notices.tsx";
import { type Column, Panel, TablePanel } from "../parts/table.tsx";
import { Ago, duration } from "../parts/time.tsx";
import type { ResourceProps } from "./props.ts";
import { Revisions } from "./revisions.tsx";
import { RolloutPanels } from "./rollout.tsx";

/** Real Azure limits reads, and the operator needs them more. */
export function pollInterval(isLocal: boolean, localMs: number): number {
  return isLocal ? localMs : 15_000;
}

const state: Column<{ state: State; status: string }> = [
  "State",
  (row) => <Badge state={row.state} text={row.status} />,
];
const started: Column<Run> = ["Started", (run) => <Ago time={run.started} />];
const took: Column<Run> = [
  "Took",
  (run) => run.started && duration((run.ended ? Date.parse(run.ended) : Date.now()) - Date.parse(run.started)),
  "number",
];

const CONDITIONS: Column<ConditionRow>[] = [
  ["Type", ({ type }) => <strong>{type}</strong>],
  ["Status", ({ status }) => status],
  ["Reason", ({ reason }) => reason],
  ["Since", ({ since }) => <Ago time={since} />],
  ["Message", ({ message }) => message, "text"],
];
const PODS: Column<PodRow>[] = [
  ["Name", ({ name }) => name, "mono"],
  state,
  ["Restarts", ({ restarts }) => restarts, "number"],
  ["Created", ({ created }) => <Ago time={created} />],
];
const POOLS: Column<Pool>[] = [
  ["Name", ({ name }) => <strong>{name}</strong>],
  state,
  ["Mode", ({ mode }) => mode],
  ["Size", ({ size }) => size],
  ["Version", ({ version }) => version],
  ["Nodes", ({ count }) => count, "number"],
];
const NODES: Column<NodeRow>[] = [
  ["Name", ({ name }) => name, "mono"],
  state,
  ["Pool", ({ pool }) => pool],
  ["Kubelet", ({ version }) => version],
];

export function DetailsTab({ resource, resources, source }: ResourceProps): VNode {
  const everyMs = pollInterval(source.isLocal || !resource.armId, 700);
  const polled = usePolled<Details>(withQuery("details", { path: resource.path }), everyMs, resource);
  return (
    <Answer polled={polled} what="the details">
      {({
        notes,
        conditions,
        tags,
        rollout,
        revisions,
        replicaHistory,
        executions,
        operations,
        pools,
        nodes,
        pods,
      }) => (
        <>
          <Notes notes={notes} />
          {rollout && <RolloutPanels rollout={rollout} />}
          {revisions && <Revisions revisions={revisions} history={replicaHistory} />}
          {executions && <Executions executions={executions} resource={resource} />}
          {operations && <Operations operations={operations} resources={resources} />}
          {pools && <TablePanel title="Pools" columns={POOLS} rows={pools} whenEmpty="It has no pool." />}
          {nodes && <TablePanel title="Nodes" columns={NODES} rows={nodes} whenEmpty="No node has joined it." />}
          {resource.isObject && (
            <TablePanel
              title="Conditions"
              columns={CONDITIONS}
              rows={conditions}
              whenEmpty="No operator has looked at it yet. Check that one serves this kind."
            />
          )}
          {pods && <TablePanel title="Pods" columns={PODS} rows={pods} whenEmpty="No pod runs for it at present." />}
          <About resource={resource} resources={resources} tags={tags} />
        </>
      )}
    </Answer>
  );
}

function Executions({ executions, resource: { path, hasLogs } }: { executions: Run[]; resource: Resource }): VNode {
  const linked = ({ name }: Run): VNode | string =>
    hasLogs ? <a href={withQuery(path, { tab: "logs", execution: name })}>{name}</a> : name;
  return (
    <TablePanel
      title="Executions"
      columns={[["Name", linked, "mono"], state, started, took]}
      rows={executions.toSorted((a, b) => (b.started ?? "").localeCompare(a.started ?? ""))}
      whenEmpty="It has not run yet. Start it, or wait for its trigger."
    />
  );
}

function Operations({ operations, resources }: { operations: Run[]; resources: Map<string, Resource> }): VNode {
  const byId = pathsById(resources);
  const target = ({ name, armId = "" }: Run): VNode | string => {
    const path = byId.get(armId.toLowerCase());
    return path ? <a href={path}>{name}</a> : name;
  };
  return (
    <TablePanel
      title="Operations"
      columns={[
        ["Resource", target],
        ["Type", ({ type = "" }) => shortKind(type)],
        state,
        started,
        took,
        ["Error", ({ message }) => message, "text"],
      ]}
      rows={operations}
      whenEmpty="It has done nothing to any resource."
    />
  );
}

const MOST_RELATED = 30;

function About({ resource, resources, tags }: Omit<ResourceProps, "source"> & Pick<Details, "tags">): VNode | null {
  const all = [...resources.values()];
  const relations = Object.entries({
    Owns: all.filter(({ owner }) => owner === resource.path),
    "Refers to": all.filter(({ path }) => resource.references.includes(path)),
    "Referred to by": all.filter(({ references }) => references.includes(resource.path)),
  }).filter(([, related]) => related.length > 0);
  if (!resource.armId && relations.length === 0) return null;
  return (
    <Panel title="About">
      <dl class="about">
        {resource.armId && (
          <div>
            <dt>ARM id</dt>
            <dd class="mono">{resource.armId}</dd>
          </div>
        )}
        {Object.keys(tags).length > 0 && (
          <div>
            <dt>Tags</dt>
            <dd>
              {Object.entries(tags).map(([name, value]) => (
                <span key={name} class="chip">
                  <span class="kind">{name}</span> {value}
                </span>
              ))}
            </dd>
          </div>
        )}
        {relations.map(([title, related]) => (
          <div key={title}>
            <dt>{title}</dt>
            <dd>
              {related.slice(0, MOST_RELATED).map((other) => (
                <span key={other.path} class="chip">
                  <StateIcon state={other.state} />
                  <ResourceLink resource={other} />
                </span>
              ))}
              {related.length > MOST_RELATED && `and ${related.length - MOST_RELATED} more`}
            </dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}
