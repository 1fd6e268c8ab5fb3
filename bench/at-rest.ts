import { ok } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { type AsoCluster, asoCluster, CONTAINER_GROUPS, createResources, warmUp } from "./support/aso-resources.ts";
import { type Benchmark, numbered } from "./support/benchmark.ts";
import { countReconciles } from "./support/environment.ts";
import type { Figure } from "./support/figures.ts";
import { memoryOf } from "./support/memory.ts";
import { countProcessorTime } from "./support/processor.ts";

const [FEW, MANY] = [1000, 10_000];
const PERIOD_MS = 90_000;
const LEAD_MS = 3000;

interface Cost {
  resident: number;
  peak: number;
  processor: number;
  calls: number;
}

/** Starts the operator anew, and measures one whole period that begins just before its first periodic check. */
async function costAtRest({ environment, start }: AsoCluster, count: number): Promise<Cost> {
  const azure = await environment.startAzure();
  const operator = await start({ AZURE_SYNC_PERIOD: `${PERIOD_MS}ms` });
  await sleep(PERIOD_MS - LEAD_MS);
  const [from, reconciles, processor] = [Date.now(), await countReconciles(environment), countProcessorTime()];
  ok(reconciles >= count, "The operator has not been over every object since it started.");
  await sleep(PERIOD_MS - LEAD_MS);
  const cost = {
    processor: processor()["the operator"] ?? NaN,
    resident: memoryOf(operator.pid, "resident"),
    peak: memoryOf(operator.pid, "peak"),
    calls: (await environment.stack.requests()).filter(({ time }: { time: string }) => Date.parse(time) >= from).length,
  };
  ok((await countReconciles(environment)) - reconciles >= count, "The check did not reach every object in its period.");
  await operator.stop();
  await azure.stop();
  return cost;
}

async function grow({ environment, start }: AsoCluster, from: number, to: number): Promise<void> {
  const azure = await environment.startAzure("--no-limits");
  const operator = await start();
  if (from === 1) await warmUp(environment, CONTAINER_GROUPS);
  await createResources(environment, CONTAINER_GROUPS, numbered("group", to).slice(from), from);
  await operator.stop();
  await azure.stop();
}

export const atRest: Benchmark = {
  name: "at-rest",
  title: "10,000 container groups at rest, beside 1,000. It is run once, whatever --runs says",
  async measure(session) {
    const cluster = await asoCluster(session, "slipway", CONTAINER_GROUPS.crds);
    session.progress(`with ${FEW}`);
    await grow(cluster, 1, FEW);
    const few = await costAtRest(cluster, FEW);
    session.progress(`with ${MANY}`);
    await grow(cluster, FEW, MANY);
    const many = await costAtRest(cluster, MANY);
    const compare = (label: string, unit: Figure["unit"], measure: keyof Cost): Figure => ({
      label,
      unit,
      samples: [many[measure]],
      peer: { name: `with ${FEW}`, samples: [few[measure]] },
      aim: { ratio: MANY / FEW },
    });
    return [
      compare("Memory", "MiB", "resident"),
      { label: "Peak memory", unit: "MiB", samples: [many.peak], aim: { limit: 400 } },
      compare("Processor time in a period", "s", "processor"),
      compare("ARM calls in a period", "", "calls"),
    ];
  },
};
