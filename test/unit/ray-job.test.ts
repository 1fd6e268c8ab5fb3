import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { validateCluster } from "../../src/apis/ray/kinds/cluster.ts";
import { validateJob } from "../../src/apis/ray/kinds/job.ts";
import { clusterOfJob } from "../../src/apis/ray/kinds/job-cluster.ts";
import { rayJobKind } from "../../src/apis/ray/kinds/job-definition.ts";
import { dueDeletion } from "../../src/apis/ray/kinds/job-deletion.ts";
import { briefMessage, variablesOf } from "../../src/apis/ray/kinds/job-message.ts";
import { outputIn } from "../../src/apis/ray/kinds/job-output.ts";
import { submitterJob, withSidecar } from "../../src/apis/ray/kinds/job-submitter.ts";
import { secretsOf } from "../../src/apis/ray/kinds/secret-values.ts";
import { rayStatus } from "../../src/apis/ray/kinds/status-row.ts";
import { check } from "../../src/manifests/check.ts";
import { clusterSpec, podOf } from "../support/ray.ts";
import { rayJob } from "../support/ray-job.ts";

const clusterSelector = { "ray.io/cluster": "shared" };
const rule = (policy, ttlSeconds = 0, condition = { jobStatus: "SUCCEEDED" }) => ({
  policy,
  condition: { ...condition, ttlSeconds },
});
const rules = (...deletionRules) => ({ deletionStrategy: { deletionRules } });
const older = (success, failure) => ({
  deletionStrategy: { onSuccess: { policy: success }, onFailure: { policy: failure } },
});
const errorsOf = async (object) =>
  (await check([{ file: "a.json", bytes: Buffer.from(JSON.stringify(object)) }])).findings
    .filter(({ severity }) => severity === "error")
    .map(({ message }) => message);

describe("check", () => {
  // These are the rules of ValidateRayJobSpec in KubeRay's utils/validation.go.
  test.each([
    [{ suspend: true }, "suspend needs shutdownAfterJobFinishes"],
    [{ ttlSecondsAfterFinished: -1 }, "must not be negative"],
    [{ ttlSecondsAfterFinished: 5 }, "needs shutdownAfterJobFinishes"],
    [{ rayClusterSpec: undefined }, "needs a cluster"],
    [{ clusterSelector: { app: "a" } }, "under the key ray.io/cluster"],
    [{ clusterSelector, suspend: true, shutdownAfterJobFinishes: true }, "with suspend"],
    [{ clusterSelector, backoffLimit: 1 }, "with backoffLimit"],
    [{ clusterSelector, submissionMode: "SidecarMode" }, "in SidecarMode"],
    [{ submissionMode: "InteractiveMode", backoffLimit: 1 }, "in InteractiveMode"],
    [{ submissionMode: "SidecarMode", submitterConfig: {} }, "submitterConfig cannot"],
    [{ submissionMode: "SidecarMode", submitterPodTemplate: podOf() }, "submitterPodTemplate cannot"],
    [
      {
        submissionMode: "SidecarMode",
        rayClusterSpec: clusterSpec({}, { template: podOf({}, { restartPolicy: "Always" }) }),
      },
      "restartPolicy to Never",
    ],
    [{ rayClusterSpec: clusterSpec({ authOptions: { mode: "token", enableK8sTokenAuth: true } }) }, "not for a RayJob"],
    [
      { rayClusterSpec: clusterSpec({}, { template: { spec: { containers: [] } } }) },
      "spec.rayClusterSpec.headGroupSpec",
    ],
    [{ runtimeEnvYAML: "invalid_yaml_string" }, "must be a YAML map"],
    [{ runtimeEnvYAML: "a: [" }, "runtimeEnvYAML, at its line 1"],
    [{ activeDeadlineSeconds: 0 }, "must be positive"],
    [{ backoffLimit: -1 }, "must not be negative"],
    [{ ...rules(rule("DeleteSelf")), shutdownAfterJobFinishes: true }, "cannot be used with shutdownAfterJobFinishes"],
    [rules(rule("DeleteSelf"), rule("DeleteSelf", 5)), "a second rule"],
    [rules(rule("DeleteWorkers", 9), rule("DeleteSelf", 5)), "DeleteSelf on SUCCEEDED before DeleteWorkers"],
    [{ ...rules(rule("DeleteCluster")), clusterSelector }, "not the job's to delete"],
    [
      { ...older("DeleteWorkers", "DeleteNone"), rayClusterSpec: clusterSpec({ enableInTreeAutoscaling: true }) },
      "autoscaling",
    ],
    [older("DeleteSelf", undefined), "a policy in both"],
    [{ ...older("DeleteSelf", "DeleteNone"), shutdownAfterJobFinishes: true }, "contradicts"],
    // KubeRay accepts these, and can then never submit the job.
    [{ submissionMode: "HttpMode" }, "must be one of"],
    [{ entrypoint: " " }, "entrypoint is missing"],
    [{ entrypointResources: "TPU=4" }, "JSON object of numbers"],
    [{ metadata: { a: "b" }, rayClusterSpec: clusterSpec({ rayVersion: "2.5.0" }) }, "needs Ray 2.6"],
    [{ submitterPodTemplate: podOf({}, { restartPolicy: "Always" }) }, "Never or OnFailure"],
  ])("refuses a RayJob: %#", async (spec, cause) => {
    expect(await errorsOf(rayJob("a", spec))).toEqual([expect.stringContaining(cause)]);
  });

  test("takes a name of 47 characters that begins with a letter, and no entrypoint where the user submits", async () => {
    expect(await errorsOf(rayJob("a".repeat(47)))).toEqual([]);
    for (const name of ["a".repeat(48), "1a", "a.b"]) expect(await errorsOf(rayJob(name))).toHaveLength(1);
    for (const spec of [{ submissionMode: "InteractiveMode" }, { submitterPodTemplate: podOf({ command: ["mine"] }) }])
      expect(await errorsOf(rayJob("a", { entrypoint: undefined, ...spec }))).toEqual([]);
  });

  test("names a reference to the submitter's variable, which KubeRay's shell would have expanded", () => {
    const submitterPodTemplate = podOf({ env: [{ name: "KEY" }, { name: "OTHER" }] });
    const object = rayJob("a", { submitterPodTemplate, runtimeEnvYAML: "env_vars: {A: $KEY, B: $HOME}" });
    expect(validateJob(object).ignored).toEqual(["spec.runtimeEnvYAML[$KEY]"]);
  });
});

describe("the submitter", () => {
  // The marks are those of AddMetadataToChildResource in KubeRay's batchscheduler packages.
  test("joins its cluster's gang, unless the job only selects the cluster", () => {
    const labels = { "volcano.sh/queue-name": "gpus" };
    const cluster = validateCluster(clusterOfJob(rayJob("a", {}, { labels }), "a-12345"));
    const templateOf = (spec, scheduler) =>
      submitterJob(validateJob(rayJob("a", spec, { labels })), cluster, scheduler).spec.template;
    expect(templateOf({}, "volcano")).toMatchObject({
      metadata: {
        labels: { ...labels, "ray.io/originated-from-crd": "RayJob" },
        annotations: { "scheduling.k8s.io/group-name": "ray-a-pg", "volcano.sh/task-spec": "submittergroup" },
      },
      spec: { schedulerName: "volcano" },
    });
    for (const template of [templateOf({ clusterSelector }, "volcano"), templateOf({}, undefined)])
      expect(template.spec).not.toHaveProperty("schedulerName");
  });

  function containerOf(spec, jobId = "id") {
    const object = { ...rayJob("a", spec), status: { jobId, dashboardURL: "head:8265" } };
    const [job, cluster] = [validateJob(object), validateCluster(clusterOfJob(object, "a-12345"))];
    return spec.submissionMode === "SidecarMode"
      ? withSidecar(job, cluster).spec.headGroupSpec.template.spec.containers[1]
      : submitterJob(job, cluster).spec.template.spec.containers[0];
  }

  /** Runs the script in bash as the kubelet would, and returns the arguments of each `ray job` but `status`. */
  function callsOf({ command: [bash, ...flags], args: [script] }, isKnown = false) {
    const stubs = `python() { :; }; ray() { if [ "$2" = status ]; then ${isKnown}; else printf '%s\\0' "\${@:2}" END; fi; }`;
    const expanded = script.replace(/\$\$|\$\(NAME\)/g, (found) => (found === "$$" ? "$" : "kubelet"));
    const printed = execFileSync(bash, ["--norc", ...flags, `${stubs}\n${expanded}`], {
      env: { NAME: "shell" },
      encoding: "utf8",
    });
    return printed
      .split("END\0")
      .slice(0, -1)
      .map((call) => call.split("\0").slice(0, -1));
  }
  const address = ["--address", "http://head:8265"];

  // The commands and their options are those of BuildJobSubmitCommand in KubeRay's common/job.go.
  test("passes every value but the entrypoint to Ray as it was written", () => {
    const text = `it's "$NAME" $(NAME) $$ \`true\` \\n ; é`;
    const spec = {
      entrypoint: ` python  "a b.py" $NAME $(NAME) # A comment\n`,
      runtimeEnvYAML: JSON.stringify({ env_vars: { A: text } }),
      metadata: { a: text },
      entrypointNumCpus: 0.5,
      entrypointResources: '{"R1": 2}',
    };
    expect(callsOf(containerOf(spec, text))).toEqual([
      [
        ...["submit", ...address, "--no-wait", "--runtime-env-json", spec.runtimeEnvYAML],
        ...["--metadata-json", JSON.stringify(spec.metadata), "--submission-id", text],
        ...["--entrypoint-num-cpus", "0.5", "--entrypoint-resources", '{"R1": 2}'],
        ...["--", "python", "a b.py", "shell", "kubelet"],
      ],
      ["logs", ...address, "--follow", "--", text],
    ]);
  });

  test("only follows a job that Ray has, and as a sidecar submits to its own pod and waits", () => {
    expect(callsOf(containerOf({}), true)).toEqual([["logs", ...address, "--follow", "--", "id"]]);
    expect(callsOf(containerOf({ submissionMode: "SidecarMode" }))).toEqual([
      ["submit", "--address", "http://127.0.0.1:8265", "--submission-id", "id", "--", "python", "main.py"],
    ]);
  });

  test("keeps the user's own command, and gives it the address, the id and the token", () => {
    const rayClusterSpec = clusterSpec({ authOptions: { mode: "token" } });
    expect(containerOf({ rayClusterSpec, submitterPodTemplate: podOf({ command: ["mine"] }) })).toMatchObject({
      command: ["mine"],
      env: [
        { name: "PYTHONUNBUFFERED", value: "1" },
        { name: "RAY_DASHBOARD_ADDRESS", value: "head:8265" },
        { name: "RAY_JOB_SUBMISSION_ID", value: "id" },
        { name: "RAY_AUTH_MODE", value: "token" },
        { name: "RAY_AUTH_TOKEN", valueFrom: { secretKeyRef: { name: "a-12345", key: "auth_token" } } },
      ],
    });
  });
});

// The outcomes are those of handleDeletionRules, handleLegacyDeletionPolicy and handleShutdownAfterJobFinishes.
test.each([
  [{}, "Complete", "SUCCEEDED", 99, {}],
  [{ shutdownAfterJobFinishes: true }, "Failed", undefined, 0, { policy: "DeleteCluster" }],
  [{ shutdownAfterJobFinishes: true, ttlSecondsAfterFinished: 10 }, "Complete", "STOPPED", 9, { nextAt: 12_000 }],
  [older("DeleteSelf", "DeleteWorkers"), "Failed", "FAILED", 0, { policy: "DeleteWorkers" }],
  [older("DeleteSelf", "DeleteWorkers"), "Failed", "RUNNING", 0, {}],
  [rules(rule("DeleteSelf", 0, { jobDeploymentStatus: "Failed" })), "Failed", "RUNNING", 0, { policy: "DeleteSelf" }],
  [rules(rule("DeleteSelf", 0, { jobDeploymentStatus: "Failed" })), "Complete", "SUCCEEDED", 0, {}],
  [
    rules(rule("DeleteWorkers"), rule("DeleteCluster", 5), rule("DeleteSelf", 60)),
    "Complete",
    "SUCCEEDED",
    30,
    { policy: "DeleteCluster", nextAt: 62_000 },
  ],
])("the deletion that is due after a job has ended: %#", (spec, jobDeploymentStatus, jobStatus, seconds, due) => {
  const status = { jobDeploymentStatus, jobStatus, endTime: "1970-01-01T00:00:00Z" };
  expect(dueDeletion({ spec, status }, seconds * 1000)).toEqual(due);
});

test("a failure's message has its last ten lines, and no token, variable or URL's credentials", () => {
  // The first line is from Ray's dashboard/modules/job/job_supervisor.py.
  const heading = "Job entrypoint command failed with exit code 1, last available logs (truncated to 20,000 chars):";
  const last = ['first-line and quo\\"ted, the-token', "\u001b[31mhttps://me:pw@host/a.zip?sig=abc\u001b[0m true"];
  const message = [heading, ...Array.from({ length: 30 }, (_, index) => `line ${index}`), ...last].join("\n");
  const secrets = secretsOf([...variablesOf({ env_vars: { KEY: 'first-line\nquo"ted', DEBUG: "true" } }), "the-token"]);
  const lines = briefMessage(message, secrets).split("\n");
  expect([lines[0], lines[1], ...lines.slice(9)]).toEqual([
    "Job entrypoint command failed with exit code 1. Its last lines:",
    "line 22",
    "[hidden] and [hidden], [hidden]",
    "https://[hidden]@host/a.zip?[hidden] true",
  ]);
});

test("secrets that overlap are hidden whole, and too many of them hide the message", () => {
  const brief = (value) => briefMessage("key=abcdefgh!", secretsOf([value]));
  expect(brief("abcde\ndefgh\nidden\n".repeat(10_000))).toBe("key=[hidden]!");
  expect(brief(Array.from({ length: 5001 }, (_, index) => `line ${index}`).join("\n"))).toContain("left out");
});

test("the end of an output is read wherever Ray's reply was cut", () => {
  const pieces = fc.array(fc.constantFrom("\\", '"', "\n", "é", "u", "n", "0", " "), { minLength: 1 });
  fc.assert(
    fc.property(pieces, fc.nat(), (start, cut) => {
      const logs = `${start.join("")} the end`;
      const escaped = JSON.stringify(logs).slice(1).replaceAll("é", "\\u00e9");
      const output = outputIn(`${escaped.slice(cut % (escaped.length - 9))}}`, true);
      expect([logs.endsWith(output), output.endsWith("the end")]).toEqual([true, true]);
    }),
    { seed: 17 },
  );
});

test.each([
  ["Complete", "Succeeded", "done"],
  ["Suspended", "Suspended", "done"],
  ["Running", "Running", "working"],
  ["Retrying", "Retrying", "working"],
  ["Initializing", "Unschedulable", "stuck"],
  ["Failed", "AppFailed", "failed"],
])("for `up`, a job that is %s and %s is %s", (jobDeploymentStatus, reason, stage) => {
  const status = { jobDeploymentStatus, conditions: [{ type: "Healthy", status: "Unknown", reason }] };
  expect(rayStatus.rows(rayJobKind)({ ...rayJob("a"), status }, {}).stage).toBe(stage);
});
