import type { Health } from "../../../arm/resource-type.ts";
import type { ReconcileRequest } from "../../../controller/request.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf, jobs, pods } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import { portOf, type ValidatedCluster, validateExistingCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import type { ValidatedJob } from "../kinds/job.ts";
import { dashboardAddress } from "../kinds/job-cluster.ts";
import { deploymentStatusOf, hasEnded, type RayJob } from "../kinds/job-definition.ts";
import { variablesOf } from "../kinds/job-message.ts";
import type { ObservedJob } from "../kinds/job-observed.ts";
import { modeOf } from "../kinds/job-spec.ts";
import { asksRay } from "../kinds/job-step.ts";
import { type SubmitterJob, stateOfJob, stateOfSidecar } from "../kinds/job-submitter.ts";
import { LABELS, RAY_GROUP } from "../kinds/names.ts";
import { isHead, isTerminating, podFailure } from "../kinds/pod-state.ts";
import { type RayDependencies, randomSuffix, rayClusters } from "./dependencies.ts";
import { JobsApi } from "./jobs-api.ts";
import { secretsReader } from "./read-secrets.ts";
import { readToken } from "./read-token.ts";
import type { SubmitterCache } from "./submitter-cache.ts";

export interface JobDependencies extends RayDependencies {
  submitters: SubmitterCache;
}

/** What exists of a job's present attempt, with the means to act on it. */
export interface Attempt {
  observed: ObservedJob;
  /** This is absent if there is no cluster, or if its spec cannot be read. */
  cluster?: ValidatedCluster;
  submitterJob?: SubmitterJob;
  /** This is present if Ray was asked, and its head has an address. */
  api?: JobsApi;
}

type Request = Pick<ReconcileRequest<RayJob>, "object" | "reader">;

export async function observeAttempt(
  deps: JobDependencies,
  request: Request,
  runtimeEnv: ValidatedJob["runtimeEnv"],
): Promise<Attempt> {
  const job = request.object;
  if (!job.status?.rayClusterName) return { observed: { now: Date.now(), suffix: randomSuffix() } };
  const object = await findCluster(deps, request);
  const cluster = object && readable(object);
  const head = headOf(deps, object);
  // The submitter is read before Ray, so that one which has ended cannot have submitted a job that Ray's answer lacks.
  const submitterJob = await findSubmitter(deps, job);
  const sidecar = modeOf(job.spec) === "SidecarMode" && head ? stateOfSidecar(head) : undefined;
  const found = { cluster: object, submitter: submitterJob ? stateOfJob(submitterJob) : sidecar };
  const isStopping = Boolean(job.metadata.deletionTimestamp ?? job.status.slipway?.stopping);
  const submitterHasPod = isStopping && (await submitterPods(deps, job)).length > 0;
  const { api, ray } = asksRay(job, found) ? await askRay(deps, job, { cluster, head, runtimeEnv }) : {};
  const observed = {
    ...found,
    submitterHasPod,
    ray,
    dashboardAddress: cluster && dashboardAddress(cluster, deps.clusterDomain),
    submitterTrouble: ray?.answer === "absent" ? await submitterTrouble(deps, job, submitterJob) : undefined,
    now: Date.now(),
    suffix: randomSuffix(),
  };
  return { observed, cluster, submitterJob, api };
}

/** The cache may lack a cluster that was just created, so its absence is confirmed while anything depends on it. */
async function findCluster(
  { kube }: JobDependencies,
  { object: job, reader }: Request,
): Promise<RayCluster | undefined> {
  const name = { namespace: job.metadata.namespace, name: job.status?.rayClusterName ?? "" };
  const cached = (await reader.object({ ...name, group: RAY_GROUP, kind: "RayCluster" })) as RayCluster | undefined;
  return cached ?? (hasEnded(job) ? undefined : kube.get<RayCluster>(rayClusters, name));
}

function readable(cluster: RayCluster): ValidatedCluster | undefined {
  try {
    return validateExistingCluster(cluster);
  } catch (error) {
    // The cluster's own status says what is wrong with it.
    if (error instanceof ReconcileError) return undefined;
    throw error;
  }
}

function headOf(deps: JobDependencies, cluster: RayCluster | undefined): Pod | undefined {
  return deps.pods.of(cluster?.metadata.uid).find((pod) => isHead(pod) && !isTerminating(pod));
}

/** Every attempt's Job has the same name, so the cache is trusted only to follow one that is known to exist. */
async function findSubmitter({ kube, submitters }: JobDependencies, job: RayJob): Promise<SubmitterJob | undefined> {
  if (modeOf(job.spec) !== "K8sJobMode" || (hasEnded(job) && !job.status?.slipway?.stopping)) return undefined;
  const cached = submitters.get(job.metadata);
  const phase = deploymentStatusOf(job);
  // A Job is created only once the dashboard's address is stored, or by KubeRay, whose Jobs the cache lists.
  if (phase === "Initializing" && !job.status?.dashboardURL && !cached) return undefined;
  const isFollowed = phase === "Running" && cached && stateOfJob(cached).finishedAt === undefined;
  const found = isFollowed ? cached : await kube.get<SubmitterJob>(jobs, job.metadata);
  return found && controllerOf(found) === job.metadata.uid ? found : undefined;
}

/** Returns the submitter's pods that have not ended, including those of a Job that has been deleted. */
async function submitterPods({ kube }: JobDependencies, { metadata, spec, status }: RayJob): Promise<Pod[]> {
  if (modeOf(spec) !== "K8sJobMode" || !status?.dashboardURL) return [];
  const selector = `job-name=${metadata.name},${LABELS.originKind}=RayJob`;
  const found = await kube.list<Pod>(pods, metadata.namespace, selector);
  return found.filter((pod) => pod.status?.phase !== "Failed" && pod.status?.phase !== "Succeeded");
}

async function submitterTrouble(
  deps: JobDependencies,
  job: RayJob,
  submitter: SubmitterJob | undefined,
): Promise<Health | undefined> {
  if (!submitter || submitter.status?.ready) return undefined;
  return (await submitterPods(deps, job)).map(podFailure).find(Boolean);
}

async function askRay(
  deps: JobDependencies,
  { metadata, spec, status }: RayJob,
  { cluster, head, runtimeEnv }: Pick<ValidatedJob, "runtimeEnv"> & { cluster?: ValidatedCluster; head?: Pod },
): Promise<Pick<Attempt, "api"> & Pick<ObservedJob, "ray">> {
  if (!status?.jobId) return {};
  const address = head?.status?.podIP;
  if (!cluster || !address) return { ray: { answer: "none", message: "The cluster has no head that runs." } };
  const token = await readToken(deps.kube, cluster.object);
  const restarts = head.status?.containerStatuses?.find(({ name }) => name === head.spec.containers[0]?.name);
  const incarnation = `${head.metadata.name}/${restarts?.restartCount ?? 0}`;
  const port = portOf(cluster.head, "dashboard-port");
  const known = [token, ...variablesOf(runtimeEnv)];
  const readSecrets = secretsReader(deps.kube, metadata.namespace, [spec, cluster.object.spec], known);
  const api = new JobsApi({ address, port, token, incarnation }, status.jobId, readSecrets);
  return { api, ray: await api.report() };
}
