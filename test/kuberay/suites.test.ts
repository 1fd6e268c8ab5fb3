import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { RAY_IMAGE } from "../../src/local-cluster/conda-image.ts";
import { buildCondaImage } from "../support/conda.ts";
import { kuberayCrds, kuberayDeployment, writeKuberayImage } from "../support/kuberay.ts";
import { has, KUBERAY_SOURCE, needs, PEERS } from "../support/prerequisites.ts";
import { RAY } from "../support/ray.ts";
import { Stack, scratch, succeeds } from "../support/stack.ts";
import { Teardown } from "../support/teardown.ts";

/** The same suites judge either operator, in the same embedded cluster and on the same Ray. */
const OPERATOR = process.env.SLIPWAY_TEST_OPERATOR === "kuberay" ? "kuberay" : "slipway";
const OUTPUT = resolve(process.env.SLIPWAY_TEST_OUTPUT || scratch(`${OPERATOR}-e2e-`));

/** The tests of each suite that need no network. The others fetch their Serve applications from GitHub. */
const SUITES = {
  e2e: ".",
  e2erayjob: ".",
  e2eraycronjob: ".",
  e2eautoscaler: ".",
  e2erayservice: "^TestRayService(Validation|InitializingTimeoutTerminalFailure)$",
};

/** Slipway fails these on purpose, for the reasons in docs/ray.md. Each must fail in this way and in no other. */
const DIFFERENCES = {
  TestRayServiceValidation: /FAIL: TestRayServiceValidation\/RayService_name_too_long_with_48_characters/,
  TestRayServiceInitializingTimeoutTerminalFailure: /<int64>: 1\s+to equal\s+<int64>: 2/,
};

/** The suites skip their tests of TLS unless this group is served. Slipway needs none of its kinds. */
const CERT_MANAGER_GROUP = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "issuers.cert-manager.io" },
  spec: {
    group: "cert-manager.io",
    scope: "Namespaced",
    names: { kind: "Issuer", plural: "issuers" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};

const RAY_WITH_PKILL = { ...RAY_IMAGE, packages: [...RAY_IMAGE.packages, "procps-ng"] };

/** Like Docker's image, this one starts Redis when it is given no command. Its default command, bash, reads BASH_ENV. */
const REDIS = {
  name: "slipway.local/redis:latest",
  what: "Redis",
  packages: ["redis-server=8.8.0"],
  env: ["BASH_ENV=/start"],
  files: { start: "exec redis-server --protected-mode no\n" },
};

const program = (suite) => resolve(PEERS, `kuberay/${suite}.test`);
const testsOf = (suite, pattern) =>
  has("kuberayBuilt")
    ? execFileSync(program(suite), [`-test.list=${pattern}`], { encoding: "utf8" }).match(/^Test\w+/gm)
    : ["its tests"];

describe(`KubeRay's end-to-end suites, against ${OPERATOR}`, needs("kuberay", "kuberayBuilt"), () => {
  const stack = new Stack();
  const teardown = new Teardown();
  let rayVersion;

  async function startKuberay() {
    const crds = kuberayCrds().map((crd) => JSON.stringify(crd));
    await succeeds(stack.tryKubectl(["create", "-f", "-"], crds.join("\n")));
    const { path } = (await stack.supervisor()).node;
    await stack.slipway("image", "load", await writeKuberayImage(teardown.folder(), path));
    await stack.apply(...kuberayDeployment(1));
    await stack.kubectl("rollout", "status", "deployment/kuberay-operator");
  }

  /** The embedded cluster makes every pod fit, but one test wants a pod to exceed a quota, and one wants Pending pods. */
  async function letPodsBeRefused() {
    const binding = "mutatingadmissionpolicybinding";
    const others = { key: "ray.io/cluster", operator: "NotIn", values: ["raycluster-resource-quota"] };
    const patch = JSON.stringify({ spec: { matchResources: { objectSelector: { matchExpressions: [others] } } } });
    await stack.kubectl("patch", binding, "slipway-fit-on-one-machine", "--type=merge", "--patch", patch);
    await stack.kubectl("delete", binding, "slipway-ray-on-one-machine");
  }

  beforeAll(async () => {
    console.log(`Each test's log is in ${OUTPUT}`);
    teardown.add(() => stack.destroy());
    await stack.slipway("up", "--offline", "--apis", OPERATOR === "kuberay" ? "slipway" : "ray");
    await letPodsBeRefused();
    for (const image of [RAY_WITH_PKILL, REDIS]) await stack.slipway("image", "load", await buildCondaImage(image));
    // The suites name these two images themselves.
    await stack.slipway("image", "tag", REDIS.name, "redis:7.4");
    await stack.slipway("image", "tag", RAY, "rayproject/ray:2.51.0");
    const run = ["run", "version", `--image=${RAY}`, "--restart=Never", "--rm", "-i", "--", "ray", "--version"];
    [, rayVersion] = (await stack.kubectl(...run)).match(/version (\d\S+)/);
    // One test reads the feature gates from KubeRay's Deployment, so under Slipway there is one with no pod.
    await (OPERATOR === "kuberay" ? startKuberay() : stack.apply(CERT_MANAGER_GROUP, ...kuberayDeployment(0)));
  }, 900_000);

  afterAll(() => teardown.run());

  async function runGoTest(suite, name) {
    const folder = join(OUTPUT, name);
    mkdirSync(folder, { recursive: true });
    const log = join(folder, "test.log");
    const output = openSync(log, "w");
    const flags = ["-test.v", "-test.timeout=60m", `-test.run=^${name}$`];
    const child = spawn("setpriv", ["--pdeathsig", "KILL", program(suite), ...flags], {
      cwd: resolve(PEERS, KUBERAY_SOURCE, "test", suite),
      stdio: ["ignore", output, output],
      env: {
        ...(await stack.env()),
        KUBERAY_TEST_RAY_IMAGE: RAY,
        KUBERAY_TEST_RAY_VERSION: rayVersion,
        KUBERAY_TEST_OUTPUT_DIR: folder,
        // KubeRay's own CI allows the longer two. It allows the first one minute, but runs one test at a time.
        KUBERAY_TEST_TIMEOUT_SHORT: "3m",
        KUBERAY_TEST_TIMEOUT_MEDIUM: "5m",
        KUBERAY_TEST_TIMEOUT_LONG: "10m",
      },
    });
    closeSync(output);
    const [code] = await once(child, "exit");
    return { code, log: readFileSync(log, "utf8") };
  }

  for (const [suite, pattern] of Object.entries(SUITES))
    for (const name of testsOf(suite, pattern))
      test.concurrent(`${suite} ${name}`, async ({ skip }) => {
        const { code, log } = await runGoTest(suite, name);
        if (OPERATOR === "slipway" && name in DIFFERENCES) {
          expect(log).toMatch(DIFFERENCES[name]);
          skip("Slipway differs from KubeRay here");
        }
        const results = log.match(/--- (PASS|FAIL|SKIP): \S+/g) ?? [];
        expect(results.filter((line) => line.includes("FAIL"))).toEqual([]);
        expect(code).toBe(0);
        skip(results.includes(`--- SKIP: ${name}`), "it skips itself here");
        expect(results).toContain(`--- PASS: ${name}`);
      });
});
