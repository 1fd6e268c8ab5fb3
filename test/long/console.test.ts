import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { accessibilityFindings, consoleUrl, openPage, startBrowser, tableRows } from "../support/browser.ts";
import { secret } from "../support/manifests.ts";
import { ownStack } from "../support/own-stack.ts";
import { curl, succeeds } from "../support/stack.ts";

/** These views need real Ray and a real AKS cluster. The tests of the others are in test/full. */
const stack = ownStack();
const SLOW = { timeout: 300_000, interval: 250 };
let [browser, page] = [];

beforeAll(async () => {
  browser = await startBrowser();
  page = await openPage(browser, await consoleUrl(stack));
});
afterAll(() => browser?.close());

test("an AKS cluster has its pools and its nodes", async () => {
  await stack.slipway("up", "--offline", "-f", "examples/aks");
  await page.goto("/objects/managedcluster.containerservice.azure.com/default/demo");
  await expect.poll(() => tableRows(page, "Pools")).toEqual([expect.arrayContaining(["Succeeded", "System", "1"])]);
  await expect.poll(() => tableRows(page, "Nodes")).toEqual([expect.arrayContaining(["Ready"])]);
  expect(await accessibilityFindings(page)).toEqual([]);
  await page.goto("/objects/cluster.cluster.x-k8s.io/default/demo");
  await expect.poll(() => tableRows(page, "Nodes")).toEqual([expect.arrayContaining(["Ready"])]);
  await stack.kubectl("delete", "clusters.cluster.x-k8s.io", "demo");
});

test("a Ray upgrade shows its steps, and the old cluster's drain", { timeout: 900_000 }, async () => {
  const documents = parseAllDocuments(readFileSync("examples/ray/greeter.yaml", "utf8"));
  const [code, service] = documents.map((document) => JSON.parse(JSON.stringify(document)));
  await stack.slipway("image", "ray");
  await succeeds(stack.up([code, service], "--timeout", "6m"));
  await page.goto("/objects/rayservice.ray.io/default/greeter");
  const roles = async () => (await tableRows(page, "Clusters")).map(([, role, traffic]) => `${role} ${traffic}`);
  const step = () => page.locator("[aria-current=step]").allInnerTexts();
  await expect.poll(roles).toEqual(["Active 100%"]);

  service.spec.rayClusterConfig.headGroupSpec.template.spec.containers[0].env.push({ name: "RELEASE", value: "2" });
  await stack.apply(service);
  await expect.poll(step).toEqual(["Start the new cluster"]);
  expect(await roles()).toEqual(["Active 100%", "Pending 0%"]);
  expect(await accessibilityFindings(page)).toEqual([]);
  await expect.poll(step, SLOW).toEqual(["Drain the old cluster"]);
  expect(await roles()).toEqual(["Active 100%", "Draining 0%"]);
  await expect.poll(roles, SLOW).toEqual(["Active 100%"]);

  expect(await curl((await stack.status("greeter")).urls[0])).toMatch(/^Hello/);
  await page.goto("/objects/rayservice.ray.io/default/greeter?tab=logs&q=runtime started");
  await expect.poll(() => page.locator("mark").count()).toBeGreaterThan(1);
});

test("a Ray job's output has its secrets masked after its cluster has gone", { timeout: 900_000 }, async () => {
  const documents = parseAllDocuments(readFileSync("examples/ray-job/squares.yaml", "utf8"));
  const [code, job] = documents.map((document) => JSON.parse(JSON.stringify(document)));
  job.spec.entrypoint = `python -c 'import os; print(os.environ["HUB"])'`;
  job.spec.rayClusterSpec.headGroupSpec.template.spec.containers[0].envFrom = [{ secretRef: { name: "hub" } }];
  await stack.kubectl("delete", "rayservices", "--all");
  await stack.slipway("image", "ray");
  await succeeds(stack.up([secret("hub", { HUB: "open-sesame" }), code, job], "--timeout", "6m"));
  await expect.poll(() => stack.kubectl("get", "pods", "--selector=ray.io/node-type", "--output=name"), SLOW).toBe("");
  expect(await stack.slipway("logs", "rayjob/squares")).toMatch(/^open-sesame$/m);
  await page.goto("/objects/rayjob.ray.io/default/squares?tab=logs");
  const log = () => page.getByRole("region", { name: "Log", exact: true }).innerText();
  await expect.poll(log).toContain("***");
  expect(await log()).not.toContain("open-sesame");
});
