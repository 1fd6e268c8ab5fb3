import { setTimeout as sleep } from "node:timers/promises";
import type { Row } from "./overview.ts";

export interface Wait {
  /** The present rows of the objects that are awaited. */
  read(): Promise<Row[]>;
  timeoutMs: number;
  report: (step: string) => void;
}

/** How long a bad state must hold. A stuck one gets time for a crashed container's first restart, or for a fix to be seen. */
const PATIENCE_MS = { failed: 2000, stuck: 12_000 };
const POLL_MS = 300;

/** Waits until every row is done, or until waiting is pointless, and returns the rows that are not. */
export async function awaitHealthy(wait: Wait): Promise<{ unfinished: Row[]; timedOut: boolean }> {
  let deadline = Date.now() + wait.timeoutMs;
  let hopeless: { stage: keyof typeof PATIENCE_MS; since: number } | undefined;
  let unfinished: Row[] | undefined;
  let before = Date.now();
  for (;;) {
    await sleep(POLL_MS);
    try {
      unfinished = (await wait.read()).filter(({ stage }) => stage !== "done");
    } catch (error) {
      // A process that is being restarted is no reason to give up.
      if (Date.now() >= deadline) throw error;
      continue;
    }
    const now = Date.now();
    // A large image may take any time, and that is not the workload's fault.
    if (unfinished.some(({ stage }) => stage === "pulling")) deadline += now - before;
    before = now;

    const stage = hopelessStage(unfinished);
    hopeless = stage && { stage, since: hopeless?.stage === stage ? hopeless.since : now };
    const givenUp = hopeless !== undefined && now - hopeless.since >= PATIENCE_MS[hopeless.stage];
    const first = unfinished.find((row) => row.stage === "pulling" || row.stage === "working") ?? unfinished[0];
    if (!first || givenUp || now >= deadline) return { unfinished, timedOut: first !== undefined && !givenUp };
    wait.report(`Waiting for ${first.entry.kind} ${first.entry.name}: ${first.entry.reason}`);
  }
}

function hopelessStage(rows: Row[]): keyof typeof PATIENCE_MS | undefined {
  if (rows.some(({ stage }) => stage === "failed")) return "failed";
  return rows.every(({ stage }) => stage === "stuck") ? "stuck" : undefined;
}
