import { SUBSCRIPTION_LIMITS } from "../src/arm/limits.ts";
import { createApps, throttled } from "./support/apps.ts";
import { type Benchmark, repeat } from "./support/benchmark.ts";
import { startEnvironment, startOperator } from "./support/environment.ts";
import { memoryOf } from "./support/memory.ts";

const COUNT = 1000;
const { capacity, perSecond } = SUBSCRIPTION_LIMITS.writes;
const FLOOR_SECONDS = (COUNT - capacity) / perSecond;

export const createThousand: Benchmark = {
  name: "create-1000",
  title: "Create 1,000 container apps, beside the floor that Azure's write bucket sets",
  async measure(session) {
    const runs = await repeat(session, async () => {
      const environment = await startEnvironment(session);
      await environment.startAzure();
      const { pid } = await startOperator(environment);
      return { ...(await createApps(environment, COUNT)), memory: memoryOf(pid, "peak") };
    });
    return [
      {
        label: "Time",
        unit: "s",
        samples: runs.map(({ seconds }) => seconds),
        peer: { name: "the floor", samples: [FLOOR_SECONDS] },
        aim: { ratio: 1.1 },
      },
      { label: "Replies of 429", unit: "", samples: runs.map(({ calls }) => throttled(calls)), aim: { limit: 0 } },
      { label: "Peak memory", unit: "MiB", samples: runs.map(({ memory }) => memory), aim: { limit: 160 } },
      { label: "ARM calls", unit: "", samples: runs.map(({ calls }) => calls.length) },
    ];
  },
};
