import fc from "fast-check";
import { expect, test } from "vitest";
import { clusterOfJob } from "../../src/apis/ray/kinds/job-cluster.ts";
import { asksRay, nextStep } from "../../src/apis/ray/kinds/job-step.ts";
import { rayJob } from "../support/ray-job.ts";

const at = (seconds) => new Date(seconds * 1000).toISOString();
const found = (status, endTime = undefined) => ({ answer: "found", status, endTime });
const [ABSENT, SILENT] = [
  { answer: "absent", session: "session_1" },
  { answer: "none", message: "" },
];
const GRACE = "JobDeploymentStatusTransitionGracePeriodExceeded";

// The statuses, reasons and times are those of the Running case in KubeRay's rayjob_controller.go. It is second 1000.
test.each([
  ["Ray is done and the submitter is not", {}, {}, { ray: found("SUCCEEDED", 701_000) }, ["Running"]],
  ["the submitter never ends", {}, {}, { ray: found("SUCCEEDED", 700_000) }, ["Complete", GRACE]],
  ["the job was stopped", {}, {}, { ray: found("STOPPED"), submitter: { finishedAt: 999_000 } }, ["Complete"]],
  ["the submitter has just ended", {}, {}, { ray: found("RUNNING"), submitter: { finishedAt: 971_000 } }, ["Running"]],
  [
    "the submitter ended early",
    {},
    {},
    { ray: found("RUNNING"), submitter: { finishedAt: 970_000 } },
    ["Failed", GRACE],
  ],
  [
    "the submitter failed",
    {},
    {},
    { ray: ABSENT, submitter: { finishedAt: 999_000, failure: "x" } },
    ["Failed", "SubmissionFailed"],
  ],
  ["the submitter sent nothing", {}, {}, { ray: ABSENT, submitter: { finishedAt: 999_000 } }, ["Failed", "AppFailed"]],
  ["the dashboard is silent", {}, { jobStatusCheckFailureStartTime: at(701) }, { ray: SILENT }, ["Running"]],
  [
    "the dashboard stays silent",
    { backoffLimit: 5 },
    { jobStatusCheckFailureStartTime: at(700) },
    { ray: SILENT },
    ["Failed", "JobStatusCheckTimeoutExceeded"],
  ],
  [
    "the sidecar's head is gone",
    { submissionMode: "SidecarMode" },
    {},
    { ray: SILENT, submitter: undefined },
    ["Failed", "AppFailed"],
  ],
  [
    "it ended too late",
    { activeDeadlineSeconds: 60 },
    {},
    { ray: found("SUCCEEDED", 61_000) },
    ["Failed", "DeadlineExceeded"],
  ],
  // KubeRay fails these two, because it reads the clock before it asks Ray.
  ["it ended in time, unseen", { activeDeadlineSeconds: 60 }, {}, { ray: found("SUCCEEDED", 59_000) }, ["Complete"]],
  [
    "it ended long ago, unseen",
    {},
    {},
    { ray: found("SUCCEEDED", 5000), submitter: { finishedAt: 6000 } },
    ["Complete"],
  ],
  // KubeRay lets these two run again.
  ["Ray has forgotten it", {}, { jobStatus: "RUNNING" }, { ray: ABSENT }, ["Failed", "AppFailed"]],
  ["its cluster is gone", {}, {}, { ray: SILENT, cluster: undefined }, ["Failed", "AppFailed"]],
])("a running job, when %s", (_title, spec, status, observed, [phase, reason]) => {
  const job = { ...rayJob("a", spec), status: { jobDeploymentStatus: "Running", startTime: at(0), ...status } };
  const next = nextStep(job, { now: 1_000_000, cluster: clusterOfJob(job, "a-1"), submitter: {}, ...observed }).status;
  expect([next.jobDeploymentStatus, next.reason]).toEqual([phase, reason]);
});

/** Returns the step at second 1000 of a job that began at second 0 on its own cluster. */
function stepOf(spec, status, observed) {
  const job = { ...rayJob("a", spec), status: { rayClusterName: "a-1", startTime: at(0), ...status } };
  return nextStep(job, { now: 1_000_000, suffix: "2", cluster: clusterOfJob(job, "a-1"), ...observed });
}

test.each([
  ["the dashboard's silence", {}, "JobStatusCheckTimeoutExceeded"],
  ["a deadline", { activeDeadlineSeconds: 60 }, "DeadlineExceeded"],
])("an operator that has been away asks Ray for 30 seconds before it fails a job for %s", (_title, spec, reason) => {
  const status = { jobDeploymentStatus: "Running", jobStatusCheckFailureStartTime: at(10) };
  const after = (seconds) =>
    stepOf(spec, status, { ray: SILENT, submitter: {}, watchedSince: (1000 - seconds) * 1000 });
  expect(after(29)).toMatchObject({ status: { jobDeploymentStatus: "Running" }, wakeAt: 1_002_000 });
  expect(after(30).status).toMatchObject({ jobDeploymentStatus: "Failed", reason });
});

const selector = (name) => ({ clusterSelector: { "ray.io/cluster": name } });

test.each([
  ["its selector is corrected", selector("right"), {}, { cluster: undefined }, { rayClusterName: "right" }],
  ["its selector is taken out", {}, { rayClusterName: "shared" }, { cluster: undefined }, { rayClusterName: "a-2" }],
  ["its selector is edited too late", selector("other"), {}, {}, { rayClusterName: "a-1" }],
  [
    "it is suspended after its submitter has run",
    { suspend: true },
    {},
    { submitter: { finishedAt: 5000 } },
    { jobDeploymentStatus: "Running" },
  ],
  [
    "the user gave its id while the operator was down",
    { submissionMode: "InteractiveMode", jobId: "mine", preRunningDeadlineSeconds: 60 },
    { jobDeploymentStatus: "Waiting" },
    {},
    { jobDeploymentStatus: "Running", jobId: "mine" },
  ],
  [
    "the cluster of its sidecar is deleted",
    { submissionMode: "SidecarMode" },
    { rayClusterStatus: { head: { podName: "head" } } },
    { cluster: undefined },
    { jobDeploymentStatus: "Failed", reason: "AppFailed" },
  ],
])("a job that is not yet running, when %s", (_title, spec, status, observed, expected) => {
  const step = stepOf(spec, { jobDeploymentStatus: "Initializing", ...status }, observed);
  expect(step).toMatchObject({ status: expected, actions: [] });
});

test("a failed job is watched until the pod of its deleted submitter has ended, and stopped if that submits it", () => {
  const status = { jobDeploymentStatus: "Failed", endTime: at(990), slipway: { stopping: true } };
  const outcomes = [
    { ray: ABSENT, submitterHasPod: true },
    { ray: found("PENDING"), submitterHasPod: true },
    { ray: ABSENT, submitterHasPod: false },
  ].map((observed) => stepOf({}, status, observed));
  expect(outcomes.map((step) => [step.status.slipway.stopping, ...step.actions])).toEqual([
    [true],
    [true, "stop"],
    [undefined],
  ]);
});

test("Ray is asked about a job that is deleted between its submitter's creation and Running", () => {
  const status = { jobDeploymentStatus: "Initializing", slipway: { session: "session_1" } };
  expect(asksRay({ ...rayJob("a", {}, { deletionTimestamp: at(5) }), status }, { submitter: {} })).toBe(true);
});

/** A model of the API server and of Ray. It notes every driver that starts, by its cluster's name. */
class World {
  now = 0;
  sessions = 0;
  drivers = [];
  clusters = new Map();
  submitter = undefined;

  constructor(spec) {
    this.job = rayJob("a", { shutdownAfterJobFinishes: true, ...spec }, { uid: "uid" });
  }

  get ray() {
    return this.clusters.get(this.job.status?.rayClusterName);
  }

  observe() {
    const { ray, submitter, now } = this;
    const seen = { cluster: ray?.object, submitter, now, suffix: String(now) };
    if (!asksRay(this.job, seen)) return seen;
    if (!ray?.object.status) return { ...seen, ray: SILENT };
    return { ...seen, ray: ray.job ? found(ray.job) : { answer: "absent", session: ray.session } };
  }

  /** The operator is killed after it has made `writes` of the step's writes. */
  reconcile(writes = Infinity) {
    this.now += 1000;
    const { status, actions } = nextStep(this.job, this.observe());
    if (writes === 0) return;
    this.job.status = JSON.parse(JSON.stringify(status));
    for (const action of actions.slice(0, writes - 1)) this[action]();
  }

  createCluster() {
    const name = this.job.status.rayClusterName;
    this.clusters.set(name, { object: clusterOfJob(this.job, name), session: `session_${++this.sessions}` });
  }

  createSubmitter() {
    this.submitter ??= { session: this.job.status.slipway.session };
  }

  submit() {
    if (this.ray.job) return;
    this.ray.job = "RUNNING";
    this.drivers.push(this.job.status.rayClusterName);
  }

  stop = () => this.end("STOPPED");
  deleteSubmitter = () => (this.submitter = undefined);
  deleteCluster = () => this.clusters.delete(this.job.status.rayClusterName);

  ready() {
    if (this.ray) this.ray.object.status = { state: "ready" };
  }

  restartHead() {
    if (this.ray) Object.assign(this.ray, { job: undefined, session: `session_${++this.sessions}` });
  }

  /** The submitter's pod may start any number of times, and does what its script does. */
  runSubmitter() {
    const { submitter, ray } = this;
    if (!submitter || submitter.finishedAt || !ray) return;
    if (!ray.job && ray.session !== submitter.session) Object.assign(submitter, { finishedAt: this.now, failure: "x" });
    else if (!ray.job) this.submit();
    else if (ray.job !== "RUNNING") submitter.finishedAt = this.now;
  }

  end(status) {
    if (this.ray?.job === "RUNNING") this.ray.job = status;
  }

  suspend(suspend) {
    this.job.spec.suspend = suspend;
  }
}

const PROGRESS = [["reconcile"], ["ready"], ["runSubmitter"]];
const KILLS = [0, 1, 2].map((writes) => ["reconcile", writes]);
const TROUBLE = [["restartHead"], ["end", "FAILED"], ["suspend", true], ["suspend", false], ["suspend", false]];
const modes = fc.constantFrom("HTTPMode", "K8sJobMode");
const eventsOf = (...events) => fc.array(fc.constantFrom(...events), { maxLength: 120, size: "max" });

/** Plays the events, and then lets everything go well until the job has settled. */
function play(spec, events) {
  const world = new World(spec);
  const calm = Array.from({ length: 20 }, () => [...PROGRESS, ["end", "SUCCEEDED"]]).flat();
  let mostClusters = 0;
  for (const [name, argument] of [...events, ["suspend", false], ...calm]) {
    world[name](argument);
    mostClusters = Math.max(mostClusters, world.clusters.size);
  }
  expect([mostClusters, world.clusters.size]).toEqual([1, 0]);
  return world;
}

test("wherever the operator is killed, the driver runs exactly once", () => {
  fc.assert(
    fc.property(modes, eventsOf(...PROGRESS, ...KILLS, ["end", "SUCCEEDED"]), (submissionMode, events) => {
      const { drivers, job } = play({ submissionMode, backoffLimit: 2 }, events);
      expect([drivers.length, job.status]).toMatchObject([
        1,
        { jobDeploymentStatus: "Complete", succeeded: 1, failed: 0 },
      ]);
    }),
    { seed: 17, numRuns: 60 },
  );
});

test("with heads restarting and jobs failing or suspended too, no attempt runs twice and every job ends", () => {
  const outcomes = new Set();
  const events = eventsOf(...PROGRESS, ...PROGRESS, ...KILLS, ...TROUBLE);
  fc.assert(
    fc.property(modes, fc.nat(2), events, (submissionMode, backoffLimit, played) => {
      const { drivers, job } = play({ submissionMode, backoffLimit }, played);
      const { jobDeploymentStatus: phase, failed, succeeded, reason } = job.status;
      expect(drivers).toEqual([...new Set(drivers)]);
      if (phase === "Complete") expect([succeeded, failed <= backoffLimit]).toEqual([1, true]);
      else expect([phase, succeeded, failed]).toEqual(["Failed", 0, backoffLimit + 1]);
      outcomes.add(reason ?? phase);
    }),
    { seed: 17, numRuns: 150 },
  );
  expect(outcomes).toEqual(new Set(["Complete", "AppFailed", "SubmissionFailed"]));
});
