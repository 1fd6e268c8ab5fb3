import { equal } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { pods } from "../src/kube/api/object.ts";
import { until } from "../src/kube/until.ts";
import { startAppEnvironment } from "./support/app-environment.ts";
import { CONTAINER, STARTS_PER_RUN, startBarePod } from "./support/bare-pod.ts";
import { type Benchmark, repeat, secondsFor } from "./support/benchmark.ts";

export const wake: Benchmark = {
  name: "wake",
  title: "The first request to an app at zero, beside the start of the same bare pod",
  async measure(session) {
    const { kube, apps } = await startAppEnvironment(session);
    const scale = { minReplicas: 0, maxReplicas: 1, cooldownPeriod: 1 };
    await apps.deploy("sleeper", { template: { containers: [CONTAINER], scale } });

    const atZero = async (): Promise<void> => {
      await until("every pod to go", async () => (await kube.list(pods)).length === 0);
      // Without a random delay, each start would meet the kubelet's one-second cycle at the same point.
      await sleep(Math.random() * 1000);
    };
    const runs = await repeat({ ...session, runs: session.runs * STARTS_PER_RUN }, async () => {
      await atZero();
      const ours = await secondsFor(async () => equal(await apps.ask("sleeper"), "200 awake"));
      await atZero();
      return { ours, theirs: await startBarePod(kube) };
    });
    const peer = { name: "the bare pod", samples: runs.map(({ theirs }) => theirs) };
    return [{ label: "Time", unit: "s", samples: runs.map(({ ours }) => ours), peer, aim: { ratio: 1.5 } }];
  },
};
