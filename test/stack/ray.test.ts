import { describe, inject, test } from "vitest";
import { clusterSpec, clustersOf, podOf, rayPods, rayService, workers } from "../support/ray.ts";
import { Stack } from "../support/stack.ts";

/** These tests need `up` and `status`, but no Ray. The Ray controllers' other tests are in test/envtest. */
const stack = new Stack(inject("home"));

describe.concurrent("a RayService", () => {
  test("whose pods fit on no node says so in `status`", async ({ expect }) => {
    const template = {
      ...podOf({}, { nodeSelector: { node: "none" } }),
      metadata: { labels: { "slipway.dev/keep-scheduling": "true" } },
    };
    const rayClusterConfig = clusterSpec({ workerGroupSpecs: [workers("g", 1, { template })] }, { template });
    const object = rayService("parked", { rayClusterConfig });
    await stack.apply(object);
    await expect.poll(() => rayPods(stack, object)).toHaveLength(2);
    await expect
      .poll(() => stack.status("parked"))
      .toMatchObject({ ready: false, healthy: false, reason: "Unschedulable" });
    await stack.kubectl("delete", "rayservice", "parked");
  });

  test("says what is wrong with its Serve config, and makes nothing", async ({ expect }) => {
    const object = rayService("broken", { serveConfigV2: "applications: [" });
    expect(await stack.up([object])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/spec.serveConfigV2, at its line \d+: This is not YAML/),
    });
    expect(await clustersOf(stack, object)).toEqual([]);
  });
});
