import { afterAll, beforeAll, expect, test } from "vitest";
import { accessibilityFindings, consoleUrl, openPage, startBrowser, tableRows } from "../support/browser.ts";
import { ownStack } from "../support/own-stack.ts";
import { succeeds } from "../support/stack.ts";

const stack = ownStack();
const CAUSE = "It is only a record: without the embedded cluster, nothing runs.";
let browser;

beforeAll(async () => {
  [browser] = await Promise.all([startBrowser(), stack.slipway("up", "--no-cluster")]);
});
afterAll(() => browser?.close());

test("with --no-cluster, the console and `status` say once why a hybrid cluster does not run", async () => {
  const target = ["--resource-group", "demo", "--location", "westeurope", "--yes"];
  await succeeds(stack.cli(["deploy", "examples/templates/hybrid.json", ...target]));
  const printed = (await stack.slipway("status")).split("\n");
  expect(printed.filter((line) => /factory: .*only a record/.test(line))).toHaveLength(1);

  const page = await openPage(browser, await consoleUrl(stack));
  const problem = page.getByRole("article").filter({ hasText: "factory" });
  await expect.poll(() => problem.innerText()).toMatch(/Cause.*only a record.*Cure.*without --no-cluster/s);
  await problem.getByRole("link", { name: "factory" }).click();
  await expect.poll(async () => (await tableRows(page, "Pools")).map(([name]) => name)).toEqual(["cameras"]);
  expect(await page.getByText(CAUSE).count()).toBe(1);
  expect(await accessibilityFindings(page)).toEqual([]);
});

test("a page that has lost its connection does not say that nothing is wrong", async () => {
  await stack.arm("DELETE", stack.idOf("demo"));
  await stack.arm("PUT", stack.idOf("sound"), { location: "westeurope" });
  const page = await openPage(browser, await consoleUrl(stack));
  const text = () => page.locator("main").innerText();
  await expect.poll(text).toMatch(/Nothing is wrong.*sound/s);
  await stack.slipway("down");
  await expect.poll(text).toMatch(/Disconnected.*sound/s);
  expect(await text()).not.toContain("Nothing is wrong");
});
