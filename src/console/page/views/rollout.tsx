import type { VNode } from "preact";
import type { Rollout } from "../../api.ts";
import { StateIcon } from "../parts/badge.tsx";
import { Share } from "../parts/share.tsx";
import { Panel, TablePanel } from "../parts/table.tsx";

export function RolloutPanels({ rollout: { steps, clusters } }: { rollout: Rollout }): VNode {
  return (
    <>
      {steps.length > 0 && (
        <Panel title={clusters.length > 1 ? "Upgrade" : "Start"}>
          <ol class="steps">
            {steps.map(({ title, progress }, index) => (
              <li key={title} class={progress} aria-current={progress === "current" ? "step" : undefined}>
                {progress === "waiting" ? (
                  <span class="order">{index + 1}</span>
                ) : (
                  <StateIcon state={progress === "done" ? "ready" : "working"} />
                )}
                {title}
              </li>
            ))}
          </ol>
          <p class="none">{steps.find(({ progress }) => progress === "current")?.detail}</p>
        </Panel>
      )}
      <TablePanel
        title="Clusters"
        rows={clusters}
        whenEmpty="It has no cluster at present."
        columns={[
          ["Name", ({ name }) => name, "mono"],
          ["Role", ({ role }) => role],
          ["Traffic", ({ traffic }) => <Share percent={traffic} />],
          ["Applications", ({ detail }) => detail, "text"],
        ]}
      />
    </>
  );
}
