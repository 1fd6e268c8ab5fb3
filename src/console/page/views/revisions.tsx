import type { VNode } from "preact";
import type { ReplicaSample, Revision } from "../../api.ts";
import { Badge } from "../parts/badge.tsx";
import { Plot } from "../parts/plot.tsx";
import { Share } from "../parts/share.tsx";
import { type Column, Panel, TablePanel } from "../parts/table.tsx";
import { Ago } from "../parts/time.tsx";

const PLOTTED = { revisions: 6, milliseconds: 3_600_000 };

const COLUMNS: Column<Revision>[] = [
  ["Name", ({ name }) => name, "mono"],
  ["State", ({ state, status }) => <Badge state={state} text={status} />],
  ["Traffic", ({ weight }) => <Share percent={weight} />],
  ["Replicas", ({ replicas }) => replicas, "number"],
  ["Created", ({ created }) => <Ago time={created} />],
  [
    "Image",
    ({ images, message }) => (
      <>
        {images.join(", ")}
        <div class="kind">{message}</div>
      </>
    ),
    "text",
  ],
];

export function Revisions({ revisions, history = [] }: { revisions: Revision[]; history?: ReplicaSample[] }): VNode {
  return (
    <>
      <TablePanel
        title="Revisions"
        columns={COLUMNS}
        rows={revisions.toReversed()}
        whenEmpty="It has no revision yet."
      />
      {history.length > 0 && <History history={history} />}
    </>
  );
}

/** Plots the last hour. A sample holds until the next, so the one before that hour is moved to its start. */
function History({ history }: { history: ReplicaSample[] }): VNode {
  const [now, from] = [Date.now(), Date.now() - PLOTTED.milliseconds];
  const recent = history.filter((_, index) => (history[index + 1]?.time ?? now) > from);
  const samples = [...recent, ...recent.slice(-1).map((last) => ({ ...last, time: Math.max(now, last.time) }))];
  const names = [...new Set(samples.flatMap(({ revisions }) => Object.keys(revisions)))].slice(-PLOTTED.revisions);
  const times = samples.map(({ time }) => Math.max(time, from) / 1000);
  const series = (measure: "replicas" | "weight"): { label: string; values: number[] }[] =>
    names.map((name) => ({ label: name, values: samples.map(({ revisions }) => revisions[name]?.[measure] ?? 0) }));
  return (
    <div class="pair">
      <Panel title="Replicas that serve">
        <Plot label="Each revision's replicas over time" times={times} series={series("replicas")} top={2} stepped />
      </Panel>
      <Panel title="Traffic weights">
        <Plot
          label="Each revision's weight over time"
          times={times}
          series={series("weight")}
          top={100}
          unit="%"
          stepped
        />
      </Panel>
    </div>
  );
}
