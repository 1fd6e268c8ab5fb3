import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "vitest";
import { buildOperatorImage, helm } from "./chart.ts";
import { CLI, type Stack, succeeds } from "./stack.ts";
import { asoSettings } from "./upstream-operators.ts";

export const SYSTEM = "slipway-system";
export const SLOWLY = { timeout: 240_000, interval: 1000 };

/** Drives `slipway take-over` on a stack whose operators run as pods. `upstream` matches the start of their names. */
export function takeOverOn(stack: Stack, upstream: string, apis: string[]) {
  const allPods = async () => (await stack.api("/api/v1/pods")).items;

  async function runningOperators() {
    const running = (await allPods()).filter(({ status }) => status.phase === "Running");
    const operator = new RegExp(`^(slipway|${upstream})-`);
    return [...new Set(running.flatMap(({ metadata }) => operator.exec(metadata.name)?.[1] ?? []))].sort();
  }

  return {
    allPods,
    runningOperators,
    run: async (...args) => stack.cli(args, { env: await stack.env() }),
    writes: async () => (await stack.requests()).filter(({ method }) => ["PUT", "PATCH", "DELETE"].includes(method)),
    leftBehind: async () =>
      (await stack.kubectl("get", "validatingadmissionpolicies,secrets", "-n", SYSTEM, "-o", "name")).match(
        /\S*take-over\S*/g,
      ),

    /** Starts a stack whose own operator serves none of upstream's kinds, and that has the chart's image. */
    async up() {
      await stack.slipway("up", "--offline", "--apis", "slipway");
      const { version } = JSON.parse(readFileSync("package.json", "utf8"));
      const image = await buildOperatorImage(dirname(stack.home), `slipway.local/slipway:${version}`);
      await stack.slipway("image", "load", image);
    },

    async chart(values = {}) {
      await stack.apply(
        { apiVersion: "v1", kind: "Namespace", metadata: { name: SYSTEM } },
        asoSettings(stack, SYSTEM),
      );
      const usual = { azure: { existingSecret: "aso-controller-settings" }, env: { AZURE_SYNC_PERIOD: "5s" } };
      const args = ["upgrade", "--install", "slipway", "chart", "-n", SYSTEM, "--force-conflicts"];
      await succeeds(helm(args, { installCrds: false, replicas: 0, apis, ...usual, ...values }, stack.kubeconfig));
    },

    /**
     * Kills the command as each step begins and, when the next run repeats that step, a little way into it. It runs the
     * command again until that ends by itself or `last` has begun, and returns the number of steps.
     */
    async killedAtEachStep(flags, last = /^$/) {
      const [seen, repeated] = [new Set(), new Set()];
      for (let killed = true; killed && ![...seen].some((step) => last.test(step)); ) {
        const env = { ...(await stack.env()), SLIPWAY_HOME: stack.home };
        const child = spawn(process.execPath, [CLI, "take-over", "--yes", ...flags], {
          env,
          stdio: ["ignore", "ignore", "pipe"],
        });
        const [exited, lines] = [once(child, "exit"), []];
        const kill = () => child.kill("SIGKILL");
        for await (const line of createInterface(child.stderr)) {
          lines.push(line);
          if (repeated.has(line) || !/^(Freez|Stopp|Swapp|Start|Putt|Convert|Lett)ing/.test(line)) continue;
          if (seen.has(line)) setTimeout(kill, 30 + ((repeated.add(line).size * 70) % 400));
          else {
            seen.add(line);
            kill();
            break;
          }
        }
        const [code, signal] = await exited;
        expect(code ?? 0, lines.join("\n")).toBe(0);
        killed = signal !== null;
        // The next run would otherwise wait for the Lease to lapse, which take-over-command.test.ts shows.
        await stack.kubectl("delete", "lease", "slipway-take-over", "-n", SYSTEM);
        const running = await runningOperators();
        expect(running.includes("slipway") && running.length > 1, running.join()).toBe(false);
      }
      return seen.size;
    },
  };
}

/** This changes if the pod is replaced or one of its containers restarts. */
export function identityOf({ metadata, status }) {
  return [metadata.uid, status.containerStatuses.map(({ restartCount }) => restartCount)];
}

/** Returns a script that calls a URL five times a second once it has answered, and prints "dropped" for each failure. */
export function callsTo(url: string): string {
  return `until wget -qO- ${url}; do sleep 1; done; while :; do timeout 10 wget -qO- ${url} || echo dropped; sleep 0.2; done`;
}
