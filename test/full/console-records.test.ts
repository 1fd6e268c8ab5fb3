import { expect, onTestFinished, test } from "vitest";
import { accessibilityFindings, consoleUrl, openPage, startBrowser, tableRows } from "../support/browser.ts";
import { ownStack } from "../support/own-stack.ts";
import { succeeds } from "../support/stack.ts";

const stack = ownStack();
const CAUSE = "It is only a record: without the embedded cluster, nothing runs.";

test("with --no-cluster, the console and `status` say once why a hybrid cluster does not run", async () => {
  await stack.slipway("up", "--no-cluster");
  const target = ["--resource-group", "demo", "--location", "westeurope", "--yes"];
  await succeeds(stack.cli(["deploy", "examples/templates/hybrid.json", ...target]));
  const printed = (await stack.slipway("status")).split("\n");
  expect(printed.filter((line) => /factory: .*only a record/.test(line))).toHaveLength(1);

  const browser = await startBrowser();
  onTestFinished(() => browser.close());
  const page = await openPage(browser, await consoleUrl(stack));
  const problem = page.getByRole("article").filter({ hasText: "factory" });
  await expect.poll(() => problem.innerText()).toMatch(/Cause.*only a record.*Cure.*without --no-cluster/s);
  await problem.getByRole("link", { name: "factory" }).click();
  await expect.poll(async () => (await tableRows(page, "Pools")).map(([name]) => name)).toEqual(["cameras"]);
  expect(await page.getByText(CAUSE).count()).toBe(1);
  expect(await accessibilityFindings(page)).toEqual([]);
});
