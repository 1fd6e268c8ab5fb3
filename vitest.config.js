import process from "node:process";
import { defineConfig } from "vitest/config";
import { SlowestFirst } from "./test/support/sequencer.ts";
import { SkipReporter } from "./test/support/skip-reporter.ts";

/** This many files that use a cluster run at once. They spend much of their time waiting, so three suit two cores. */
const workers = Number(process.env.SLIPWAY_TEST_WORKERS || 3);

const INSTALL_TOOLS = "test/support/install-tools.ts";

/** Tiers with the same `groupOrder` share their workers. The groups run one after another. */
function tier(name, groupOrder, options) {
  return { test: { name, include: [`test/${name}/**/*.test.ts`], sequence: { groupOrder }, ...options } };
}

const unit = { maxWorkers: Math.min(workers, 2), testTimeout: 30_000, expect: { poll: { timeout: 10_000 } } };

/** Azure's SDK keeps the first managed identity endpoint that a process uses, so each file that uses one is listed. */
const OWN_PROCESS = ["test/unit/arm-proxy.test.ts", "test/unit/container-apps-identity.test.ts"];

const withCluster = {
  maxWorkers: workers,
  globalSetup: [INSTALL_TOOLS],
  testTimeout: 400_000,
  // A kept cluster holds up the hook that would stop it.
  hookTimeout: process.env.SLIPWAY_TEST_KEEP ? 0 : 600_000,
  expect: { poll: { timeout: 45_000, interval: 250 } },
};

export default defineConfig({
  test: {
    maxConcurrency: 6,
    reporters: ["default", new SkipReporter()],
    sequence: { sequencer: SlowestFirst },
    projects: [
      // Loading the source anew for each file would take a third of this tier's time.
      tier("unit", 1, {
        ...unit,
        isolate: false,
        exclude: OWN_PROCESS,
        setupFiles: ["test/support/restore-globals.ts"],
      }),
      tier("unit-isolated", 1, { ...unit, include: OWN_PROCESS }),
      tier("envtest", 2, withCluster),
      tier("stack", 2, { ...withCluster, globalSetup: ["test/support/shared-stack.ts"], testTimeout: 120_000 }),
      tier("full", 2, withCluster),
      tier("long", 3, { ...withCluster, maxWorkers: 1 }),
      // These tests share one cluster, and each starts several Ray nodes.
      tier("kuberay", 5, { ...withCluster, maxWorkers: 1, maxConcurrency: workers, testTimeout: 3_700_000 }),
      tier("hosts", 4, { ...withCluster, maxWorkers: 1, testTimeout: 1_800_000, hookTimeout: 1_800_000 }),
    ],
  },
});
