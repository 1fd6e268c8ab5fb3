import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openPage, startBrowser, tableRows } from "../support/browser.ts";
import { resourceGroup } from "../support/manifests.ts";
import { ownStack } from "../support/own-stack.ts";
import { rayCluster, rayPods } from "../support/ray.ts";
import { CLI } from "../support/stack.ts";

const stack = ownStack();
const elsewhere = join(stack.home, "..", "no-home");
const viewer = join(stack.home, "..", "viewer.kubeconfig");
const cluster = rayCluster("trainer", undefined, { namespace: "team" });
let browser;

beforeAll(async () => {
  browser = await startBrowser();
  await stack.kubectl("create", "namespace", "team");
  await stack.apply(resourceGroup("theirs"), resourceGroup("ours", { namespace: "team" }), cluster);
  const inTeam = (...args) => stack.kubectl("--namespace=team", "create", ...args);
  await inTeam("serviceaccount", "viewer");
  const readable = "--resource=resourcegroups.resources.azure.com,rayclusters.ray.io,pods";
  await inTeam("role", "viewer", "--verb=get,list,watch", readable);
  await inTeam("rolebinding", "viewer", "--role=viewer", "--serviceaccount=team:viewer");
  const config = JSON.parse(readFileSync(stack.kubeconfig, "utf8"));
  config.users[0].user = { token: (await inTeam("token", "viewer")).trim() };
  writeFileSync(viewer, JSON.stringify(config));
});
afterAll(() => browser?.close());

/** The command has no home, so all that it shows comes through these variables. */
async function open(env, ...flags) {
  const child = spawn(process.execPath, [CLI, "console", "--cluster", "--no-open", ...flags], {
    env: { PATH: process.env.PATH, SLIPWAY_HOME: elsewhere, ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  onTestFinished(() => void child.kill());
  const [url] = await once(createInterface(child.stdout), "line");
  const page = await openPage(browser, url);
  const names = () => page.getByRole("rowheader").getByRole("link").allInnerTexts();
  return { child, page, names, text: () => page.locator("main").innerText() };
}

test("with the cluster's and Azure's credentials, it compares the two, and has no journal or faults", async () => {
  const { page, names, text, child } = await open({ ...(await stack.env()), SLIPWAY_HOME: elsewhere });
  await expect.poll(names).toEqual(["ours", "theirs", "trainer"]);
  expect(await page.getByRole("navigation", { name: "Views" }).innerText()).toBe("Resources");
  await page.goto("/objects/resourcegroup.resources.azure.com/default/theirs?tab=manifest");
  await expect.poll(text).toContain("Azure agrees");
  child.kill("SIGINT");
  await expect.poll(text).toContain("Run slipway console --cluster again");
});

test("a user whose rights are in one namespace is told how to see it", async () => {
  const { text } = await open({ KUBECONFIG: viewer });
  await expect.poll(text).toMatch(/You may not list these kinds.*give --namespace/);
});

test("that user sees and does only what the cluster allows", async () => {
  const { page, names, text } = await open({ KUBECONFIG: viewer }, "--namespace", "team");
  await expect.poll(names).toEqual(["ours", "trainer"]);
  await page.goto("/objects/resourcegroup.resources.azure.com/team/ours?tab=manifest");
  await expect.poll(text).toMatch(/AZURE_SUBSCRIPTION_ID.*location: westeurope/s);
  await page.getByRole("link", { name: "Events" }).click();
  await expect.poll(text).toContain("forbidden");

  await page.goto("/objects/raycluster.ray.io/team/trainer");
  await expect.poll(() => tableRows(page, "Pods")).toHaveLength(1);
  const [{ metadata }] = await rayPods(stack, cluster);
  await page.getByRole("button", { name: "Restart" }).click();
  await page.getByRole("button", { name: "Restart trainer now" }).click();
  await expect.poll(() => page.locator(".restart").innerText()).toContain("forbidden");
  expect(await rayPods(stack, cluster)).toMatchObject([{ metadata: { uid: metadata.uid } }]);
});
