import { equal } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { type KubeObject, pods } from "../src/kube/api/object.ts";
import { KubeClient } from "../src/kube/client.ts";
import { connectionFromKubeconfig } from "../src/kube/connection.ts";
import { until } from "../src/kube/until.ts";
import { Apps, page } from "../test/support/apps.ts";
import { type Benchmark, repeat, secondsFor } from "./support/benchmark.ts";
import { startStack } from "./support/stack.ts";
import { secondsUntil } from "./support/watch-timer.ts";

type Pod = KubeObject & { status?: { conditions?: { type: string; status: string }[] } };

const CONTAINER = page("echo awake");
/** The kubelet looks at its containers once a second, so one start says little. */
export const STARTS_PER_RUN = 3;

/** Times the start of a pod that has the app's container and no probe, Secret or variable. */
export async function startBarePod(kube: KubeClient): Promise<number> {
  const { name, image, command } = CONTAINER;
  const metadata = { namespace: "default", name: "bare" };
  const spec = {
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: 1,
    containers: [{ name, image, command }],
  };
  const where = ({ status }: Pod): boolean =>
    status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
  const seconds = await secondsUntil(kube, { resource: pods, namespace: metadata.namespace, count: 1, where }, () =>
    kube.create(pods, { apiVersion: "v1", kind: "Pod", metadata, spec }),
  );
  await kube.delete(pods, metadata);
  return seconds;
}

export const wake: Benchmark = {
  name: "wake",
  title: "The first request to an app at zero, beside the start of the same bare pod",
  async measure(session) {
    const stack = await startStack(session);
    const kube = new KubeClient(await connectionFromKubeconfig((await stack.env()).KUBECONFIG));
    session.teardown.add(() => kube.close());
    const apps = new Apps(stack, "bench");
    await apps.create();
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
