import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Stack } from "../support/stack.ts";

test("the quickstart makes no image for a service that it does not use", async () => {
  const stack = new Stack();
  onTestFinished(async () => {
    await stack.cli(["down", "--purge"]);
    rmSync(dirname(stack.home), { recursive: true });
  });
  await stack.slipway("up", "--offline", "-f", "examples/quickstart");
  const images = await stack.slipway("image", "list");
  expect(images).toContain("slipway.local/busybox");
  expect(images).not.toMatch(/slipway\.local\/(azurite|postgresql|redis-server|crane)/);
});
