import { text } from "node:stream/consumers";
import { afterAll, describe, expect, test, vi } from "vitest";
import { driverOutput } from "../../../src/apis/ray/controllers/driver-output.ts";
import { envtest, GARBAGE_COLLECTOR, SERVICE_ACCOUNTS } from "../../support/envtest.ts";
import { secret } from "../../support/manifests.ts";
import { clusterSpec, clustersOf, names, rayCluster, rayPods, workers } from "../../support/ray.ts";
import { rayCronJob, rayJob, standInDashboard } from "../../support/ray-job.ts";

// The names, labels, statuses and reasons are those of KubeRay's rayjob_controller.go and test/e2erayjob.
// No Ray runs here: the tests write the pods' statuses, and each head's address is that of a stand-in dashboard.

const { stack, operator, environment } = envtest({
  azure: false,
  operator: { flags: ["--apis", "ray"] },
  controllers: [GARBAGE_COLLECTOR, SERVICE_ACCOUNTS],
});
const dashboards = [];
afterAll(() => dashboards.forEach((dashboard) => dashboard.close()));

async function head(more = {}) {
  const dashboard = await standInDashboard();
  dashboards.push(dashboard);
  return { dashboard, spec: clusterSpec(more, { rayStartParams: { "dashboard-port": String(dashboard.port) } }) };
}

const pathOf = ({ apiVersion, kind, metadata }) =>
  `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/default/${kind.toLowerCase()}s/${metadata.name}`;
const patch = (object, body, subresource = "") =>
  environment().admin.json("PATCH", pathOf(object) + subresource, {
    body,
    contentType: "application/merge-patch+json",
  });
const setStatus = (object, status) => patch(object, { status }, "/status");
const create = (object) =>
  environment().admin.apply({ ...object, metadata: { ...object.metadata, namespace: "default" } });
const statusOf = (object) => async () => (await stack.get(object)).status;
const healthOf = (object) => () => stack.condition(object, "Healthy");
const submitterOf = ({ metadata }) => ({ apiVersion: "batch/v1", kind: "Job", metadata });
const secretNamed = (name) => stack.get({ apiVersion: "v1", kind: "Secret", metadata: { name } });
const phase = (jobDeploymentStatus, more = {}) => ({ jobDeploymentStatus, ...more });
const READY = { phase: "Running", podIP: "127.0.0.1", conditions: [{ type: "Ready", status: "True" }] };

/** Concurrent tests share the functions below, and so those cannot use the global `expect.poll`. */
const eventually = (check) => vi.waitFor(check, { timeout: 45_000, interval: 200 });

/** Waits for this many pods that have not been started, gives them a status, and returns them. */
async function startPods(object, count = 1, status = READY) {
  const waiting = async () => (await rayPods(stack, object)).filter((pod) => pod.status.phase === "Pending");
  await eventually(async () => expect(await waiting()).toHaveLength(count));
  const pods = (await waiting()).map((pod) => ({ ...pod, apiVersion: "v1", kind: "Pod" }));
  for (const pod of pods) await setStatus(pod, status);
  return pods;
}

async function runningId(object) {
  await eventually(async () => expect(await statusOf(object)()).toMatchObject({ jobStatus: "RUNNING" }));
  return (await statusOf(object)()).jobId;
}

function completeSubmitter(object) {
  const now = new Date().toISOString();
  const conditions = ["SuccessCriteriaMet", "Complete"].map((type) => ({
    type,
    status: "True",
    lastTransitionTime: now,
  }));
  return setStatus(submitterOf(object), { conditions, startTime: now, completionTime: now, succeeded: 1 });
}

test("a job is submitted once though the operator is killed before Ray's reply, and the reply is lost", async () => {
  const { dashboard, spec } = await head();
  const options = { metadata: { team: "a" }, entrypointNumCpus: 0.5, entrypointResources: '{"R1": 2}' };
  const object = rayJob("once", { rayClusterSpec: spec, submissionMode: "HTTPMode", jobId: "a/b c", ...options });
  await create(object);
  await expect.poll(() => clustersOf(stack, object)).toHaveLength(1);
  const killed = new Promise((resolve) => {
    dashboard.onSubmit = () =>
      operator
        .kill()
        .then(resolve)
        .then(() => true);
  });
  await startPods(object);
  await killed;
  await operator.start();
  const id = await runningId(object);
  expect(await stack.condition(object, "Ready")).toMatchObject({ status: "False", reason: "Running" });
  dashboard.end(id, "SUCCEEDED");
  await expect.poll(statusOf(object)).toMatchObject(phase("Complete", { succeeded: 1, failed: 0 }));
  expect(dashboard.runs).toEqual([
    {
      entrypoint: "python main.py",
      submission_id: "a/b c",
      metadata: { team: "a" },
      entrypoint_num_cpus: 0.5,
      entrypoint_resources: { R1: 2 },
    },
  ]);
  expect(await clustersOf(stack, object)).toHaveLength(1);
});

describe.concurrent("a RayJob", () => {
  test("in K8sJobMode ends with its submitter, and keeps the end of its output", async ({ expect }) => {
    const { dashboard, spec } = await head();
    const labels = { "kueue.x-k8s.io/queue-name": "q" };
    const object = rayJob("usual", { rayClusterSpec: spec, shutdownAfterJobFinishes: true }, { labels });
    await create(object);
    await startPods(object);
    await expect.poll(statusOf(object)).toMatchObject(phase("Running"));
    const { jobId, rayClusterName, dashboardURL } = await statusOf(object)();
    expect(dashboardURL).toBe(`${rayClusterName}-head-svc.default.svc.cluster.local:${dashboard.port}`);
    expect((await clustersOf(stack, object))[0].metadata.labels).toMatchObject({
      ...labels,
      "ray.io/job-submission-mode": "K8sJobMode",
    });
    const service = await stack.get({ apiVersion: "v1", kind: "Service", metadata: { name: "usual-head-svc" } });
    expect(service.spec.selector["ray.io/cluster"]).toBe(rayClusterName);
    expect((await stack.get(submitterOf(object))).spec.backoffLimit).toBe(2);

    dashboard.logs = Array.from({ length: 200_000 }, (_, index) => `line ${index} of "é"\n`).join("");
    dashboard.jobs.set(jobId, { status: "SUCCEEDED", start_time: Date.now(), end_time: Date.now() });
    await expect.poll(statusOf(object)).toMatchObject(phase("Running", { jobStatus: "SUCCEEDED" }));
    await completeSubmitter(object);
    await expect.poll(() => clustersOf(stack, object)).toEqual([]);
    const status = await statusOf(object)();
    expect(status).toMatchObject(phase("Complete", { endTime: expect.any(String) }));
    const { data } = await secretNamed(status.slipway.outputSecret);
    const [notice, ...lines] = Buffer.from(data.output, "base64").toString().split("\n");
    expect([notice, lines.length > 10_000]).toEqual([expect.stringContaining("256 KiB"), true]);
    expect(dashboard.logs.endsWith(`\n${lines.join("\n")}`)).toBe(true);
    expect([dashboard.runs, await stack.get(submitterOf(object))]).toEqual([[], expect.anything()]);
  });

  test("is retried on a new cluster, and its last error has no secret", async ({ expect }) => {
    const { dashboard, spec } = await head({ authOptions: { mode: "token", secretName: "token" } });
    dashboard.token = "t0ken-of-the-cluster";
    await create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "token" },
      stringData: { auth_token: dashboard.token },
    });
    await create(secret("hub", { key: "open-sesame\n" }));
    spec.headGroupSpec.template.spec.volumes = [{ name: "hub", secret: { secretName: "hub" } }];
    const runtimeEnvYAML = "env_vars: {PASSWORD: hunter2}";
    const object = rayJob("flaky", {
      rayClusterSpec: spec,
      submissionMode: "HTTPMode",
      backoffLimit: 1,
      runtimeEnvYAML,
    });
    await create(object);
    const clusters = new Set();
    for (const failed of [1, 2]) {
      clusters.add((await startPods(object))[0].metadata.labels["ray.io/cluster"]);
      dashboard.end(await runningId(object), "FAILED", `Failed:\nValueError: hunter2 ${dashboard.token} open-sesame`);
      await expect.poll(statusOf(object)).toMatchObject({ failed });
    }
    const message = "Failed:\nValueError: [hidden] [hidden] [hidden]";
    expect(await statusOf(object)()).toMatchObject(phase("Failed", { reason: "AppFailed", message }));
    expect([clusters.size, dashboard.runs.length, (await clustersOf(stack, object)).length]).toEqual([2, 2, 1]);
    expect(JSON.stringify(await stack.events(object))).not.toMatch(/hunter2|t0ken|sesame/);
  });

  test("fails if its head restarts before the job has been seen", async ({ expect }) => {
    const { dashboard, spec } = await head();
    dashboard.onSubmit = () => dashboard.restart();
    const object = rayJob("forgotten", { rayClusterSpec: spec, submissionMode: "HTTPMode" });
    await create(object);
    await startPods(object);
    await expect.poll(statusOf(object)).toMatchObject(phase("Failed", { reason: "SubmissionFailed" }));
    expect(dashboard.runs).toHaveLength(1);
  });

  test("that Ray refuses fails with Ray's reason", async ({ expect }) => {
    const { spec } = await head();
    const runtimeEnvYAML = "working_dir: nowhere";
    const object = rayJob("refused", { rayClusterSpec: spec, submissionMode: "HTTPMode", runtimeEnvYAML });
    await create(object);
    await startPods(object);
    const message = expect.stringContaining("nowhere is not a valid URI");
    await expect.poll(statusOf(object)).toMatchObject(phase("Failed", { reason: "SubmissionFailed", message }));
  });

  test("is suspended and resumed as Kueue does it, with the pod template that Kueue has edited", async ({ expect }) => {
    const { spec } = await head();
    const object = rayJob("queued", { rayClusterSpec: spec, suspend: true, shutdownAfterJobFinishes: true });
    await create(object);
    await expect.poll(statusOf(object)).toMatchObject(phase("Suspended"));
    expect(await clustersOf(stack, object)).toEqual([]);
    const rayClusterSpec = { headGroupSpec: { template: { spec: { nodeSelector: { flavor: "spot" } } } } };
    await patch(object, { spec: { suspend: false, rayClusterSpec } });
    expect((await startPods(object))[0].spec.nodeSelector).toEqual({ flavor: "spot" });
    await expect.poll(statusOf(object)).toMatchObject(phase("Running", { rayClusterStatus: { state: "ready" } }));
    await patch(object, { spec: { suspend: true } });
    await expect.poll(statusOf(object)).toMatchObject(phase("Suspended"));
    expect([await clustersOf(stack, object), await stack.get(submitterOf(object))]).toEqual([[], undefined]);
  });

  test("waits for the cluster that it selects and for its id, and is stopped when it is deleted", async ({
    expect,
  }) => {
    const { dashboard, spec } = await head();
    const object = rayJob("guest", {
      clusterSelector: { "ray.io/cluster": "host" },
      submissionMode: "InteractiveMode",
    });
    await create(object);
    await expect.poll(healthOf(object)).toMatchObject({ reason: "RayClusterNotFound" });
    const cluster = await create(rayCluster("host", spec));
    await startPods(cluster);
    await expect.poll(healthOf(object)).toMatchObject({ reason: "WaitingForJobId" });
    dashboard.jobs.set("mine", { status: "RUNNING" });
    await patch(object, { spec: { jobId: "mine" } });
    await runningId(object);
    await environment().admin.json("DELETE", pathOf(object));
    await expect.poll(() => stack.get(object)).toBeUndefined();
    expect([dashboard.jobs.get("mine").status, await stack.get(cluster)]).toEqual(["STOPPED", expect.anything()]);
  });

  test("in SidecarMode follows a sidecar that ended before the cluster was ready", async ({ expect }) => {
    const { dashboard, spec } = await head({ workerGroupSpecs: [workers("g", 1)] });
    const deletionRules = [{ policy: "DeleteWorkers", condition: { jobStatus: "SUCCEEDED" } }];
    const sidecar = { submissionMode: "SidecarMode", jobId: "quick", deletionStrategy: { deletionRules } };
    const object = rayJob("sidecar", { rayClusterSpec: spec, ...sidecar });
    dashboard.jobs.set("quick", { status: "SUCCEEDED" });
    await create(object);
    const state = { terminated: { exitCode: 0, finishedAt: new Date().toISOString() } };
    const containerStatuses = [
      { name: "ray-job-submitter", image: "a", imageID: "", ready: false, restartCount: 0, state },
    ];
    await startPods(object, 2, { ...READY, conditions: [], containerStatuses });
    await expect.poll(statusOf(object)).toMatchObject(phase("Complete"));
    await expect.poll(() => rayPods(stack, object, "worker")).toEqual([]);
    await patch(object, {
      spec: { deletionStrategy: { deletionRules: [{ ...deletionRules[0], policy: "DeleteSelf" }] } },
    });
    await expect.poll(() => stack.get(object)).toBeUndefined();
  });

  test("in SidecarMode gets no second head, though its cluster has never been ready", async ({ expect }) => {
    const { spec } = await head({ workerGroupSpecs: [workers("g", 1)] });
    const object = rayJob("beheaded", { rayClusterSpec: spec, submissionMode: "SidecarMode" });
    await create(object);
    await startPods(object, 2, { ...READY, conditions: [] });
    const [{ metadata }] = await rayPods(stack, object, "head");
    await expect.poll(statusOf(object)).toMatchObject({ rayClusterStatus: { head: { podName: metadata.name } } });
    await environment().admin.json("DELETE", pathOf({ apiVersion: "v1", kind: "Pod", metadata }));
    await expect.poll(statusOf(object)).toMatchObject(phase("Failed", { message: "Ray head pod not found." }));
    expect(await rayPods(stack, object, "head")).toEqual([]);
  });

  test("that is deleted stops the driver that its submitter's pod starts afterwards", async ({ expect }) => {
    const { dashboard, spec } = await head();
    await startPods(await create(rayCluster("shared", spec)));
    const object = rayJob("late", { clusterSelector: { "ray.io/cluster": "shared" }, jobId: "late" });
    await create(object);
    await expect.poll(statusOf(object)).toMatchObject(phase("Running"));
    const { template } = (await stack.get(submitterOf(object))).spec;
    await create({ apiVersion: "v1", kind: "Pod", ...template, metadata: { ...template.metadata, name: "late-1" } });
    await environment().admin.json("DELETE", pathOf(object));
    await expect.poll(() => stack.get(submitterOf(object))).toBeUndefined();
    dashboard.jobs.set("late", { status: "RUNNING" });
    await expect.poll(() => stack.get(object)).toBeUndefined();
    expect(dashboard.jobs.get("late").status).toBe("STOPPED");
  });

  test("that a schedule has made gives `logs` its output after its cluster has gone", async ({ expect }) => {
    const { dashboard, spec } = await head();
    const options = { rayClusterSpec: spec, submissionMode: "HTTPMode", shutdownAfterJobFinishes: true };
    const cron = await create(rayCronJob("report", "@every 1h", { jobTemplate: rayJob("", options).spec }));
    await expect.poll(healthOf(cron)).toMatchObject({ reason: "Scheduled" });
    const target = { kind: "RayCronJob", namespace: "default", name: "report" };
    const logs = (follow) => text(driverOutput(environment().admin, target, follow));
    await expect(logs(false)).rejects.toThrow("has made no job yet");
    const minute = Math.floor(Date.now() / 60_000);
    await setStatus(cron, { lastScheduleTime: new Date((minute - 60) * 60_000).toISOString() });
    await patch(cron, { spec: { suspend: false } });
    const object = rayJob(`report-${minute}`);
    await startPods(object);
    const id = await runningId(object);
    await expect.poll(async () => Date.parse((await statusOf(cron)()).lastScheduleTime)).toBe(minute * 60_000);
    const following = logs(true);
    dashboard.logs = "42\n";
    dashboard.end(id, "SUCCEEDED");
    expect(await following).toBe("42\n");
    await expect.poll(() => clustersOf(stack, object)).toEqual([]);
    expect(await logs(false)).toBe("42\n");
  });

  test("says why its pods wait, and fails at its deadline without a retry", async ({ expect }) => {
    const object = rayJob("stuck", { backoffLimit: 2 });
    await create(object);
    const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message: "No GPU." }];
    await startPods(object, 1, { conditions });
    await expect
      .poll(healthOf(object))
      .toMatchObject({ reason: "Unschedulable", message: expect.stringContaining("No GPU.") });
    await patch(object, { spec: { activeDeadlineSeconds: 1 } });
    await expect.poll(statusOf(object)).toMatchObject(phase("Failed", { reason: "DeadlineExceeded", failed: 1 }));
  });

  test("leaves alone a Job of its name that is not its own", async ({ expect }) => {
    const { spec } = await head();
    const object = rayJob("taken", { rayClusterSpec: spec });
    const template = { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a" }] } };
    const theirs = await create({ ...submitterOf(object), spec: { template } });
    await create(object);
    await startPods(object);
    await expect.poll(healthOf(object)).toMatchObject({ reason: "FailedToCreateRayJobSubmitter" });
    await environment().admin.json("DELETE", pathOf(object));
    await expect.poll(() => stack.get(object)).toBeUndefined();
    expect((await stack.get(theirs)).metadata).not.toHaveProperty("deletionTimestamp");
  });

  test("that is invalid starts once it is mended, and one that is MultiKueue's never does", async ({ expect }) => {
    const [object, other] = [
      rayJob("typo", { runtimeEnvYAML: "text" }),
      rayJob("far", { managedBy: "kueue.x-k8s.io/multikueue" }),
    ];
    for (const each of [other, object]) await create(each);
    await expect.poll(statusOf(object)).toMatchObject(phase("ValidationFailed", { reason: "ValidationFailed" }));
    await patch(object, { spec: { runtimeEnvYAML: "pip: []" } });
    await expect.poll(() => clustersOf(stack, object)).toHaveLength(1);
    expect(await statusOf(other)()).toBeUndefined();
  });
});

test("a new operator takes over KubeRay's running job, and makes one job for each time that a schedule has missed", async () => {
  await operator.stop();
  const { dashboard, spec } = await head();
  const job = await create(rayJob("theirs", { rayClusterSpec: spec, submissionMode: "HTTPMode" }));
  const ownerReferences = [
    { apiVersion: job.apiVersion, kind: job.kind, name: "theirs", uid: job.metadata.uid, controller: true },
  ];
  await create(rayCluster("theirs-abcde", spec, { ownerReferences }));
  const startTime = new Date().toISOString();
  await setStatus(job, phase("Running", { jobId: "theirs-vwxyz", rayClusterName: "theirs-abcde", startTime }));
  dashboard.jobs.set("theirs-vwxyz", { status: "RUNNING" });

  // The first of three missed times has its job already, as if the operator had been killed before it stored that.
  const hours = [0, 1, 2, 3].map((hour) => Math.floor(Date.now() / 60_000) - 190 + hour * 60);
  const jobTemplate = rayJob("", { suspend: true, shutdownAfterJobFinishes: true }).spec;
  const cron = await create(rayCronJob("hourly", "@every 1h", { jobTemplate }));
  await setStatus(cron, { lastScheduleTime: new Date(hours[0] * 60_000).toISOString() });
  await create(rayJob(`hourly-${hours[1]}`, jobTemplate, { labels: { "ray.io/cronjob-name": "hourly" } }));

  await operator.start();
  await startPods(job);
  expect([await runningId(job), dashboard.runs]).toEqual(["theirs-vwxyz", []]);
  await expect.poll(async () => Date.parse((await statusOf(cron)()).lastScheduleTime) / 60_000).toBe(hours[3]);
  const { items } = await stack.api("/apis/ray.io/v1/rayjobs?labelSelector=ray.io/cronjob-name%3Dhourly");
  expect(names(items)).toEqual(hours.slice(1).map((minute) => `hourly-${minute}`));
});

test("RayJobs are left to KubeRay while its CRD is installed, and clusters are still served", async () => {
  await operator.stop();
  const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/rayjobs.ray.io";
  const { metadata, ...crd } = await stack.api(path);
  // Like KubeRay's, this CRD has none of Slipway's labels, and no conditions in its status.
  const properties = {
    spec: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
    status: { type: "object", properties: { jobDeploymentStatus: { type: "string" } } },
  };
  for (const version of crd.spec.versions) version.schema = { openAPIV3Schema: { type: "object", properties } };
  const body = { ...crd, metadata: { name: metadata.name, resourceVersion: metadata.resourceVersion } };
  await environment().admin.json("PUT", path, { body });
  const env = { ...process.env, KUBECONFIG: stack.kubeconfig };
  const { code, stdout } = await stack.cli(["crds", "--install", "--apis", "RayJob"], { env });
  expect([code, stdout]).toEqual([0, "rayjobs.ray.io: left to the operator that installed it\n"]);
  const [job, cluster] = [await create(rayJob("left")), await create(rayCluster("served"))];
  await operator.start();
  await startPods(cluster);
  await expect.poll(healthOf(cluster)).toMatchObject({ status: "True" });
  expect((await stack.get(job)).metadata.resourceVersion).toBe(job.metadata.resourceVersion);
});
