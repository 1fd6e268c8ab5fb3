import { equal } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import { KubeClient } from "../src/kube/client.ts";
import { connectionFromKubeconfig } from "../src/kube/connection.ts";
import { consoleUrl, openPage, startBrowser } from "../test/support/browser.ts";
import { container, containerGroup, resourceGroup, shell } from "../test/support/manifests.ts";
import { type Stack, succeeds } from "../test/support/stack.ts";
import { isReady, resourceFor, VIRTUAL_NETWORKS } from "./support/aso-resources.ts";
import { type Benchmark, numbered, repeat, type Session, secondsFor } from "./support/benchmark.ts";
import { startStack } from "./support/stack.ts";
import { secondsUntil } from "./support/watch-timer.ts";

const RESOURCES = 1000;
const LINES = 100_000;
const LOG_PAGE = "/objects/containergroup.containerinstance.azure.com/default/talker?tab=logs";
const SETTLE_MS = 15_000;

/** This runs in the page. It jumps through the whole log in 300 frames, and returns how long each took. */
const SCROLL = `(async () => {
  const [log, frames] = [document.querySelector(".log"), []];
  for (let step = 300, last = await new Promise(requestAnimationFrame); step >= 0; step -= 1) {
    log.scrollTop = (log.scrollHeight * step) / 300;
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  return frames;
})()`;

async function fill(session: Session, stack: Stack): Promise<KubeClient> {
  const kube = new KubeClient(await connectionFromKubeconfig(stack.kubeconfig));
  session.teardown.add(() => kube.close());
  const talk = shell(`seq ${LINES} | sed 's/.*/order & is paid/'; exec sleep 3600`);
  await succeeds(
    stack.up([resourceGroup("bench"), containerGroup("talker", "bench", { containers: [container("main", talk)] })]),
  );
  const networks = numbered("network", RESOURCES - 2).map((name) => VIRTUAL_NETWORKS.manifest(name));
  const resource = resourceFor(VIRTUAL_NETWORKS.manifest(""));
  await secondsUntil(kube, { resource, count: networks.length, where: isReady }, async () => {
    for (const network of networks) await kube.create(resource, network);
  });
  await sleep(SETTLE_MS);
  return kube;
}

/** Waits for a condition in the page, and then for the frame that shows it to have been painted. */
async function shown(page: Page, condition: string): Promise<void> {
  await page.evaluate(`(async () => {
    const deadline = Date.now() + 60_000;
    do await new Promise(requestAnimationFrame);
    while (!(${condition}) && Date.now() < deadline);
    if (!(${condition})) throw new Error("The page did not show what was expected.");
    await new Promise((painted) => setTimeout(painted));
  })()`);
}

const hasRows = (count: number): string => `document.querySelectorAll("[role=rowheader]").length === ${count}`;

async function visit(browser: Browser, url: string, stack: Stack, kube: KubeClient): Promise<Record<string, number>> {
  const page = await openPage(browser, new URL("/icon.svg", url).href);
  const usable = await secondsFor(() =>
    page.goto(url, { waitUntil: "commit" }).then(() => shown(page, hasRows(RESOURCES))),
  );
  const [network, group] = [VIRTUAL_NETWORKS.manifest("another"), stack.idOf("another")];
  const untilRows = async (count: number, change: () => Promise<unknown>): Promise<number> => {
    // The local Azure is polled, so a change must come at a random point of that cycle.
    await sleep(1000 + Math.random() * 1000);
    return secondsFor(() => change().then(() => shown(page, hasRows(count))));
  };
  const inCluster = await untilRows(RESOURCES + 1, () => kube.create(resourceFor(network), network));
  const inAzure = await untilRows(RESOURCES + 2, () => stack.arm("PUT", group, { location: "westeurope" }));
  await untilRows(RESOURCES, () =>
    Promise.all([stack.kubectl("delete", "virtualnetworks.network.azure.com", "another"), stack.arm("DELETE", group)]),
  );
  const whole = `document.querySelector(".toolbar")?.textContent.endsWith("${LINES.toLocaleString("en")} lines")`;
  const log = await secondsFor(() => page.goto(LOG_PAGE).then(() => shown(page, whole)));
  const frames = (await page.evaluate<number[]>(SCROLL)).sort((a, b) => a - b);
  equal(await page.locator(".log .row >> nth=0 >> span >> nth=-1").innerText(), "order 1 is paid");
  await page.close();
  return { usable, inCluster, inAzure, log, frame: frames[Math.floor(frames.length * 0.95)] ?? NaN };
}

export const webConsole: Benchmark = {
  name: "console",
  title: "The console in Chromium, with 1,000 resources and a log of 100,000 lines",
  async measure(session) {
    const stack = await startStack(session, "--no-limits");
    const kube = await fill(session, stack);
    const browser = await startBrowser();
    session.teardown.add(() => browser.close());
    let url = "";
    const command = await secondsFor(async () => (url = await consoleUrl(stack)));
    const runs = await repeat(session, () => visit(browser, url, stack, kube));
    const samples = (name: string): number[] => runs.map((run) => run[name] ?? NaN);
    return [
      { label: "The first `slipway console`, to its URL", unit: "s", samples: [command] },
      { label: "Until every row is drawn", unit: "s", samples: samples("usable"), aim: { limit: 1 } },
      { label: "A new object on screen", unit: "s", samples: samples("inCluster"), aim: { limit: 1 } },
      { label: "A new resource of Azure's on screen", unit: "s", samples: samples("inAzure"), aim: { limit: 1 } },
      { label: "Until the whole log is there", unit: "s", samples: samples("log") },
      { label: "A frame while scrolling, 95th percentile", unit: "ms", samples: samples("frame"), aim: { limit: 20 } },
    ];
  },
};
