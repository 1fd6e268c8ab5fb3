import { equal } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { SMALL } from "../test/support/apps.ts";
import { pageArchive } from "../test/support/registry.ts";
import { startAppEnvironment } from "./support/app-environment.ts";
import { STARTS_PER_RUN, startBarePod } from "./support/bare-pod.ts";
import { type Benchmark, repeat, secondsFor } from "./support/benchmark.ts";

const IMAGE = "example.com/page:1";

export const newImage: Benchmark = {
  name: "new-image",
  title: "From `image load` of a changed image, through `restart`, to its first answer, beside a bare pod's start",
  async measure(session) {
    const { stack, kube, apps } = await startAppEnvironment(session);
    await stack.slipway("image", "load", await pageArchive(IMAGE, "0"));
    await apps.deploy("edited", { template: { containers: [{ name: "web", image: IMAGE, resources: SMALL }] } });

    // The replica that was replaced takes a moment to go, and the kubelet has a cycle of one second.
    const rest = (): Promise<void> => sleep(4000 + Math.random() * 1000);
    let edits = 0;
    const runs = await repeat({ ...session, runs: session.runs * STARTS_PER_RUN }, async () => {
      const word = String(++edits);
      const archive = await pageArchive(IMAGE, word);
      await rest();
      const ours = await secondsFor(async () => {
        await stack.slipway("image", "load", archive);
        await stack.slipway("restart", "containerapp/edited");
        equal(await apps.ask("edited"), `200 ${word}`);
      });
      await rest();
      return { ours, theirs: await startBarePod(kube) };
    });
    const peer = { name: "the bare pod", samples: runs.map(({ theirs }) => theirs) };
    return [{ label: "Time", unit: "s", samples: runs.map(({ ours }) => ours), peer, aim: { ratio: 2 } }];
  },
};
