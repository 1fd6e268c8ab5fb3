import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { clusterSpec, clustersOf, names, podOf, rayCluster, rayPods } from "../support/ray.ts";
import { rayJob } from "../support/ray-job.ts";
import { Stack, succeeds } from "../support/stack.ts";

// The statuses and reasons are those that KubeRay's test/e2erayjob expects.

/** Real Ray, which asks the clouds' metadata services whatever it is told, and so only ever runs offline. */
const stack = new Stack();
const SLOW = { timeout: 300_000, interval: 1000 };

/** Each run of a driver asks this pod for its job's name, and is told which run it is. The pod outlives every cluster. */
const LEDGER = `
import collections, http.server
runs = collections.Counter()
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        runs[self.path] += 1
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(runs[self.path]).encode())
http.server.HTTPServer(("", 8080), Handler).serve_forever()`;
const ledger = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "ledger" },
  ...podOf({ command: ["python", "-c", LEDGER] }),
};
let ledgerAddress = "";
const runsOf = async ({ metadata }) =>
  (await stack.kubectl("logs", "ledger")).split(`GET /${metadata.name} `).length - 1;

/** The usual probes start programs, which a busy machine does too slowly for them. */
const probe = { tcpSocket: { port: 8265 }, periodSeconds: 2, timeoutSeconds: 30, failureThreshold: 300 };
const cluster = (more = {}) =>
  clusterSpec(
    { rayVersion: "2.52.1", ...more },
    {
      rayStartParams: { "num-cpus": "1", "object-store-memory": "100000000" },
      template: podOf({ readinessProbe: probe, livenessProbe: probe }, { terminationGracePeriodSeconds: 1 }),
    },
  );

/** A submitter's shell takes the entrypoint apart, so the driver's script comes in a variable. */
function job(name, script, spec, variables = {}) {
  const env = { SCRIPT: `run=$(wget -qO- ${ledgerAddress}:8080/${name}); ${script}`, ...variables };
  const entrypoint = spec.submissionMode === "HTTPMode" ? "eval $SCRIPT" : "eval '$SCRIPT'";
  return rayJob(name, { entrypoint, runtimeEnvYAML: JSON.stringify({ env_vars: env }), ...spec });
}

/** Applies a job, and kills the operator whenever the job has taken a step. Returns the last status and the steps. */
async function runWithKills(object) {
  await stack.apply(object);
  const steps = [];
  for (;;) {
    const { status = {} } = await stack.get(object);
    const { jobDeploymentStatus: phase = "New", jobStatus, failed, dashboardURL, slipway } = status;
    const step = [phase, jobStatus, failed, dashboardURL && "ready", slipway?.session && "bound"].join(" ");
    // An operator that is still down after the last kill is killed at the next look.
    if (step !== steps.at(-1) && (await stack.kill("operator").catch(() => false))) steps.push(step);
    if (phase === "Complete" || phase === "Failed") return { status, steps };
    await sleep(50);
  }
}

beforeAll(async () => {
  await stack.slipway("up", "--offline");
  await stack.slipway("image", "ray");
  await stack.apply(ledger);
  await stack.kubectl("wait", "--for=condition=Ready", "pod/ledger", "--timeout=5m");
  ledgerAddress = (await stack.get(ledger)).status.podIP;
}, 900_000);

afterAll(() => stack.destroy());

test("`up` waits for the example to succeed, and `logs` prints its output after the cluster has gone", async () => {
  await succeeds(stack.cli(["up", "--offline", "-f", "examples/ray-job", "--timeout", "6m"]));
  expect(await stack.status("squares")).toMatchObject({ healthy: true, reason: "Succeeded" });
  await expect.poll(() => clustersOf(stack, rayJob("squares"))).toEqual([]);
  expect(await stack.slipway("logs", "rayjob/squares")).toContain("The first 10 squares add up to 385.");
});

describe("with the operator killed at each step, a job", () => {
  test("that succeeds runs once, with its variables as they were written", async () => {
    // Ray itself expands the variables that its node has, so this names one that only the submitter has.
    const text = `it's "$RAY_DASHBOARD_ADDRESS" $(HOME) $$ \`id\` \\ é`;
    const spec = { rayClusterSpec: cluster({ authOptions: { mode: "token" } }), shutdownAfterJobFinishes: true };
    const object = job("succeeds", `python -c 'import os; print(os.getenv("TEXT"))'`, spec, { TEXT: text });
    const { status, steps } = await runWithKills(object);
    expect(status).toMatchObject({ jobDeploymentStatus: "Complete", jobStatus: "SUCCEEDED", succeeded: 1, failed: 0 });
    expect(steps.length).toBeGreaterThanOrEqual(4);
    await expect.poll(() => clustersOf(stack, object), SLOW).toEqual([]);
    expect(await stack.slipway("logs", "rayjob/succeeds")).toContain(text);
    expect(await runsOf(object)).toBe(1);
  });

  test("that fails runs once, and its status has the error without the secret", async () => {
    const spec = { rayClusterSpec: cluster(), submissionMode: "SidecarMode", shutdownAfterJobFinishes: true };
    const object = job("fails", "echo Cannot sign in with $PASSWORD; exit 3", spec, { PASSWORD: "hunter2hunter2" });
    const { status } = await runWithKills(object);
    expect(status).toMatchObject({
      jobDeploymentStatus: "Failed",
      jobStatus: "FAILED",
      reason: "AppFailed",
      failed: 1,
    });
    expect(status.message).toMatch(/exit code 3[^]*Cannot sign in with \[hidden\]/);
    expect(await stack.up([object])).toMatchObject({ code: 1, stderr: expect.stringContaining("AppFailed") });
    expect(await runsOf(object)).toBe(1);
  });

  test("that is retried runs once on each of two clusters", async () => {
    const spec = { rayClusterSpec: cluster(), submissionMode: "HTTPMode", shutdownAfterJobFinishes: true };
    const object = job("retried", "test $run = 2", { ...spec, backoffLimit: 3 });
    const { status } = await runWithKills(object);
    expect(status).toMatchObject({ jobDeploymentStatus: "Complete", succeeded: 1, failed: 1 });
    expect(await runsOf(object)).toBe(2);
  });
});

describe("on a cluster that exists, a job", () => {
  const shared = rayCluster("shared", cluster({ authOptions: { mode: "token" } }));
  const clusterSelector = { "ray.io/cluster": "shared" };
  beforeAll(() => succeeds(stack.up([shared], "--timeout", "6m")), 400_000);

  test("past its deadline runs once and is stopped, with the operator killed at each step", async () => {
    const spec = { clusterSelector, submissionMode: "HTTPMode", activeDeadlineSeconds: 60 };
    const object = job("late", `trap "echo Stopped; exit" TERM; echo Working; sleep 3000 & wait`, spec);
    const { status } = await runWithKills(object);
    expect(status).toMatchObject({ jobDeploymentStatus: "Failed", reason: "DeadlineExceeded" });
    // This comes from Ray itself, since the output was saved before the driver was stopped.
    await expect.poll(() => stack.slipway("logs", "rayjob/late"), SLOW).toMatch(/Working[^]*\nStopped/);
    expect(await runsOf(object)).toBe(1);
  });

  test("is not submitted again by its submitter to a head that has restarted", async () => {
    const object = job("forgotten", "sleep 3000", { clusterSelector });
    await stack.apply(object);
    await expect.poll(() => runsOf(object), SLOW).toBe(1);
    const { spec } = (await stack.get({ ...object, apiVersion: "batch/v1", kind: "Job" })).spec.template;
    await stack.kubectl("delete", "pod", ...names(await rayPods(stack, shared, "head")));
    await expect.poll(async () => (await stack.get(object)).status.jobDeploymentStatus, SLOW).toBe("Failed");
    // This copy stands for a submitter that starts again while the operator is down.
    const copy = { apiVersion: "v1", kind: "Pod", metadata: { name: "submitter" }, spec };
    await stack.apply(copy);
    await expect.poll(async () => (await stack.get(copy)).status.phase, SLOW).toBe("Failed");
    expect(await stack.kubectl("logs", "submitter")).toContain("is not submitted again");
    expect(await runsOf(object)).toBe(1);
  });
});
