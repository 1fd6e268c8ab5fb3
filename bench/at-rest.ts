import { setTimeout as sleep } from "node:timers/promises";
import { type AsoCluster, asoCluster, createResources, VIRTUAL_NETWORKS, warmUp } from "./support/aso-resources.ts";
import { type Benchmark, numbered, secondsFor } from "./support/benchmark.ts";
import { countReconciles } from "./support/environment.ts";
import type { Figure } from "./support/figures.ts";
import { memoryOf } from "./support/memory.ts";
import { countProcessorTime } from "./support/processor.ts";

const [FEW, MANY] = [1000, 10_000];
const PERIOD_MS = 90_000;

interface Cost {
  startUp: number;
  reconciles: number;
  resident: number;
  peak: number;
  processor: number;
  calls: number;
}

/** Starts the operator anew, and measures one whole period from when it has been over every object. */
async function costAtRest({ environment, start }: AsoCluster, count: number): Promise<Cost> {
  const azure = await environment.startAzure();
  const operator = await start({ AZURE_SYNC_PERIOD: `${PERIOD_MS}ms` });
  const startUp = await secondsFor(async () => {
    while ((await countReconciles(environment)) <= count) await sleep(500);
  });
  const [from, reconciles, processor] = [Date.now(), await countReconciles(environment), countProcessorTime()];
  await sleep(PERIOD_MS);
  const cost = {
    startUp,
    reconciles: (await countReconciles(environment)) - reconciles,
    processor: processor()["the operator"] ?? NaN,
    resident: memoryOf(operator.pid, "resident"),
    peak: memoryOf(operator.pid, "peak"),
    calls: (await environment.stack.requests()).filter(({ time }: { time: string }) => Date.parse(time) >= from).length,
  };
  await operator.stop();
  await azure.stop();
  return cost;
}

async function grow({ environment, start }: AsoCluster, from: number, to: number): Promise<void> {
  const azure = await environment.startAzure("--no-limits");
  const operator = await start();
  if (from === 1) await warmUp(environment, VIRTUAL_NETWORKS);
  await createResources(environment, VIRTUAL_NETWORKS, numbered("network", to).slice(from), from);
  await operator.stop();
  await azure.stop();
}

export const atRest: Benchmark = {
  name: "at-rest",
  title: "10,000 virtual networks at rest, beside 1,000. It is run once, whatever --runs says",
  async measure(session) {
    const cluster = await asoCluster(session, "slipway", VIRTUAL_NETWORKS.crds);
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
      { ...compare("Reconciles in a period", "", "reconciles"), aim: undefined },
      { ...compare("From its start until it has been over each", "s", "startUp"), aim: undefined },
    ];
  },
};
