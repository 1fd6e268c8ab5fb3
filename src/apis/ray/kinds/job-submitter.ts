import type { JsonObject } from "../../../arm/json.ts";
import { ownedMetadata } from "../../../kind/object.ts";
import type { KubeObject, Manifest } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import type { BatchScheduler } from "./batch-scheduler.ts";
import { portOf, rayContainer, type ValidatedCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { scheduledSubmitter } from "./gang.ts";
import type { ValidatedJob } from "./job.ts";
import { jobLabels } from "./job-cluster.ts";
import type { ContainerTemplate, PodTemplate } from "./kubernetes.ts";
import { quote } from "./shell.ts";
import { authVariables, envVars, withVariables } from "./variables.ts";

const CONTAINER = "ray-job-submitter";

/** These are the parts of a Kubernetes Job that the controller reads. */
export interface SubmitterJob extends KubeObject {
  status?: {
    ready?: number;
    conditions?: { type: string; status: string; reason?: string; message?: string; lastTransitionTime?: string }[];
  };
}

/** The state of whatever runs `ray job submit`. It has neither member while it runs or is yet to. */
export interface SubmitterState {
  finishedAt?: number;
  failure?: string;
}

/** Returns the body of the request with which the operator itself submits a job. */
export function submission({ object: { spec, status }, runtimeEnv, entrypointResources }: ValidatedJob): JsonObject {
  return {
    entrypoint: spec.entrypoint ?? "",
    submission_id: status?.jobId,
    runtime_env: runtimeEnv,
    metadata: spec.metadata,
    entrypoint_num_cpus: spec.entrypointNumCpus || undefined,
    entrypoint_num_gpus: spec.entrypointNumGpus || undefined,
    entrypoint_resources: entrypointResources,
  };
}

/** Returns the Kubernetes Job of K8sJobMode. The job's status must have its id and its dashboard's address. */
export function submitterJob(job: ValidatedJob, cluster: ValidatedCluster, scheduler?: BatchScheduler): Manifest {
  const { object } = job;
  const { jobId = "", dashboardURL = "", slipway } = object.status ?? {};
  const { metadata = {}, spec } = job.submitterTemplate ?? { spec: { containers: [usualContainer(cluster)] } };
  const [first, ...others] = spec.containers;
  const [url, id] = [quote(`http://${dashboardURL}`), quote(jobId)];
  // The Job may start its pod again, which must then only follow the job that Ray already has.
  const script = [
    awaitDashboard(url),
    `if ! ray job status --address ${url} -- ${id} >/dev/null 2>&1; then`,
    ...(slipway?.session?.startsWith("session_") ? [requireSession(url, slipway.session)] : []),
    submitCommand(job, `--address ${url} --no-wait`),
    "fi",
    `ray job logs --address ${url} --follow -- ${id}`,
  ];
  const container = withJobVariables(
    first.command?.length ? first : running(first, script),
    job,
    cluster,
    dashboardURL,
  );
  const labels = { ...jobLabels(object), "app.kubernetes.io/created-by": "kuberay-operator" };
  const template: PodTemplate = {
    metadata: { ...metadata, labels: { ...metadata.labels, ...labels } },
    spec: { restartPolicy: "Never", ...spec, containers: [container, ...others] },
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: ownedMetadata(object, object.metadata.name, { labels }),
    spec: {
      backoffLimit: object.spec.submitterConfig?.backoffLimit ?? 2,
      template: scheduledSubmitter(template, { scheduler, cluster, job: object }),
    },
  };
}

/** Returns the cluster of SidecarMode, whose head has a container that submits the job and is never restarted. */
export function withSidecar(job: ValidatedJob, cluster: ValidatedCluster): RayCluster {
  const { object, head } = cluster;
  const address = `127.0.0.1:${portOf(head, "dashboard-port")}`;
  const script = [awaitDashboard(`http://${address}`), submitCommand(job, `--address http://${address}`)];
  const sidecar = withJobVariables(running(usualContainer(cluster), script), job, cluster, address);
  const spec = {
    ...head.template.spec,
    restartPolicy: "Never",
    containers: [...head.template.spec.containers, sidecar],
  };
  const template = { ...head.template, spec } as JsonObject;
  return { ...object, spec: { ...object.spec, headGroupSpec: { ...object.spec.headGroupSpec, template } } };
}

export function stateOfJob({ status }: SubmitterJob): SubmitterState {
  const end = status?.conditions?.find(
    (condition) => ["Complete", "Failed"].includes(condition.type) && condition.status === "True",
  );
  if (!end) return {};
  const failure = `Job submission has failed. Reason: ${end.reason ?? ""}. Message: ${end.message ?? ""}`;
  return { finishedAt: Date.parse(end.lastTransitionTime ?? "") || 0, ...(end.type === "Failed" && { failure }) };
}

export function stateOfSidecar(head: Pod): SubmitterState {
  const end = head.status?.containerStatuses?.find(({ name }) => name === CONTAINER)?.state?.terminated;
  if (!end) return {};
  const failure = `Ray head pod container ${CONTAINER} terminated with exit code ${end.exitCode}: ${end.reason ?? ""}`;
  return { finishedAt: Date.parse(end.finishedAt ?? "") || 0, ...(end.exitCode !== 0 && { failure }) };
}

/** The head's image has the version of Ray's command that the head expects. */
function usualContainer({ head }: ValidatedCluster): ContainerTemplate {
  const { image, imagePullPolicy } = rayContainer(head);
  const resources = { limits: { cpu: "1", memory: "1Gi" }, requests: { cpu: "500m", memory: "200Mi" } };
  return { name: CONTAINER, image, imagePullPolicy, resources };
}

function running(container: ContainerTemplate, script: string[]): ContainerTemplate {
  return { ...container, command: ["/bin/bash", "-ce", "--"], args: [script.join("\n")] };
}

/** A user's own command finds the dashboard and the job's id in these variables. */
function withJobVariables(
  container: ContainerTemplate,
  { object }: ValidatedJob,
  cluster: ValidatedCluster,
  address: string,
): ContainerTemplate {
  const own = envVars({
    PYTHONUNBUFFERED: "1",
    RAY_DASHBOARD_ADDRESS: address,
    // The kubelet turns each pair of dollar signs back into one.
    RAY_JOB_SUBMISSION_ID: object.status?.jobId?.replaceAll("$", () => "$$"),
  });
  const env = [...(container.env ?? []).filter(({ name }) => !own.some((set) => set.name === name)), ...own];
  return withVariables({ ...container, env }, authVariables(cluster.object));
}

function awaitDashboard(url: string): string {
  const probe = `import sys, urllib.request as u; sys.exit(b"success" not in u.urlopen(sys.argv[1] + "/api/gcs_healthz", timeout=10).read())`;
  return `until python -c ${quote(probe)} ${url} >/dev/null 2>&1; do echo Waiting for the dashboard at ${url}; sleep 2; done`;
}

/** A head that has restarted has a new session, and has forgotten whether it ran the job. */
function requireSession(url: string, session: string): string {
  const program = [
    "import json, os, sys, urllib.request as u",
    `token = os.environ.get("RAY_AUTH_TOKEN", "").strip()`,
    `request = u.Request(sys.argv[1] + "/api/version", headers={"Authorization": "Bearer " + token} if token else {})`,
    `same = json.load(u.urlopen(request, timeout=30)).get("session_name") == sys.argv[2]`,
    `sys.exit(0 if same else "The head has restarted and may have run the job, so it is not submitted again.")`,
  ];
  return `python -c ${quote(program.join("; "))} ${url} ${quote(session)}`;
}

/** Every value is quoted but the entrypoint, which KubeRay's users write for the submitter's shell. */
function submitCommand({ object: { spec, status }, runtimeEnv }: ValidatedJob, options: string): string {
  const positive = (amount = 0): string | undefined => (amount > 0 ? String(amount) : undefined);
  const values = {
    "runtime-env-json": runtimeEnv && JSON.stringify(runtimeEnv),
    "metadata-json": Object.keys(spec.metadata ?? {}).length > 0 ? JSON.stringify(spec.metadata) : undefined,
    "submission-id": status?.jobId,
    "entrypoint-num-cpus": positive(spec.entrypointNumCpus),
    "entrypoint-num-gpus": positive(spec.entrypointNumGpus),
    "entrypoint-resources": spec.entrypointResources,
  };
  const flags = Object.entries(values).flatMap(([name, value]) => (value ? [`--${name} ${quote(value)}`] : []));
  // The empty line ends the command even if the entrypoint ends in a backslash.
  return `ray job submit ${options} ${flags.join(" ")} -- ${spec.entrypoint?.trim() ?? ""}\n`;
}
