import { setTimeout as sleep } from "node:timers/promises";
import type { KubeClient } from "../../src/kube/client.ts";

/** KubeRay looks at an unfinished cluster every 2 s, so a longer silence means that it has written all it will. */
const QUIET_MS = 3000;

/** The API server keeps these up to date by itself. */
const OWN_RESOURCES = ["leases", "endpoints", "endpointslices", "ipaddresses", "servicecidrs"];

/** Waits until the writes have stopped, and returns how many the API server has been sent, by its own metrics. */
export async function countWrites(kube: KubeClient): Promise<number> {
  let [before, now] = [NaN, await writesSoFar(kube)];
  while (now !== before) {
    await sleep(QUIET_MS);
    [before, now] = [now, await writesSoFar(kube)];
  }
  return now;
}

async function writesSoFar(kube: KubeClient): Promise<number> {
  const series = /^apiserver_request_total\{.*,resource="(\w+)".*,verb="(?:POST|PUT|PATCH|APPLY|DELETE)".* (\d+)$/gm;
  return [...(await kube.text("/metrics")).matchAll(series)]
    .filter(([, resource = ""]) => !OWN_RESOURCES.includes(resource))
    .reduce((sum, [, , count]) => sum + Number(count), 0);
}
