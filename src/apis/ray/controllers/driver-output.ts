import { setTimeout as sleep } from "node:timers/promises";
import { resourceOf } from "../../../kind/crd.ts";
import type { AnyObject } from "../../../kind/object.ts";
import { controllerOf, type ObjectName, pathOf, pods, secrets } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import { type KubeClient, KubeError } from "../../../kube/client.ts";
import { portOf, validateExistingCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { scheduledJob } from "../kinds/cron-job.ts";
import { type RayCronJob, rayCronJobKind } from "../kinds/cron-job-definition.ts";
import { deploymentStatusOf, hasEnded, type RayJob, rayJobKind } from "../kinds/job-definition.ts";
import { OUTPUT_KEY, outputIn } from "../kinds/job-output.ts";
import { LABELS } from "../kinds/names.ts";
import { rayClusters } from "./dependencies.ts";
import { readToken } from "./read-token.ts";

const POLL_MS = 1000;

/** Yields the output of a RayJob's driver, or of a RayCronJob's latest job. With `follow`, it goes on until the job ends. */
export async function* driverOutput(
  kube: KubeClient,
  target: ObjectName & { kind: string },
  follow: boolean,
  pollMs = POLL_MS,
): AsyncGenerator<string> {
  const name = target.kind === "RayCronJob" ? await latestJob(kube, target) : target;
  const read = (): Promise<RayJob | undefined> => kube.get<RayJob>(resourceOf(rayJobKind.definition), name);
  const transcript = new Transcript();
  let before: RayJob | undefined;
  for (let job = await read(); job; [before, job] = [job, await read()]) {
    const isLast = !follow || isOver(job);
    for (const [output, attempt] of await outputsSince(kube, before, job)) yield transcript.add(output, attempt);
    if (isLast && transcript.isEmpty) yield transcript.add(await savedOutput(kube, job), job);
    if (isLast && transcript.isEmpty) throw noOutput(job);
    if (isLast) return;
    await sleep(pollMs);
  }
  if (transcript.isEmpty) throw new Error(`RayJob/${name.name} has been deleted, and its output with it.`);
}

/** Returns the outputs that may have grown between two reads of a job, each with the read that shows its attempt. */
async function outputsSince(
  kube: KubeClient,
  before: RayJob | undefined,
  job: RayJob,
): Promise<[string | undefined, RayJob][]> {
  const live = await liveOutput(kube, job);
  const isWhole = live !== undefined && before?.status?.rayClusterName === job.status?.rayClusterName;
  if (!before || isWhole || secretOf(job) === secretOf(before)) return [[live, job]];
  // An attempt's last lines are often only in its Secret, because its cluster is deleted as soon as it ends.
  return [
    [await savedOutput(kube, job), before],
    [live, job],
  ];
}

function isOver(job: RayJob): boolean {
  return hasEnded(job) || deploymentStatusOf(job) === "ValidationFailed";
}

function secretOf({ status }: RayJob): string | undefined {
  return status?.slipway?.outputSecret;
}

/** What has been printed of the latest attempt that had an output. */
class Transcript {
  #cluster: string | undefined;
  #printed: string | undefined;

  get isEmpty(): boolean {
    return this.#printed === undefined;
  }

  /** Returns the part that has not been printed of `output`, which is from the attempt that `job` shows. */
  add(output: string | undefined, job: RayJob): string {
    if (output === undefined) return "";
    const cluster = job.status?.rayClusterName;
    const printed = cluster === this.#cluster ? (this.#printed ?? "") : "";
    const part = newPart(printed, output);
    [this.#cluster, this.#printed] = [cluster, printed + part];
    return part;
  }
}

/** The saved output may lack its start, so the end of what was printed is looked for. */
function newPart(printed: string, output: string): string {
  if (output.startsWith(printed)) return output.slice(printed.length);
  if (printed.startsWith(output)) return "";
  const end = printed.slice(-2000);
  const index = output.indexOf(end);
  return index < 0 ? output : output.slice(index + end.length);
}

function noOutput({ metadata, status }: RayJob): Error {
  const why = status?.conditions?.find(({ type }) => type === "Healthy")?.message ?? "";
  return new Error(`RayJob/${metadata.name} has no driver's output in Ray, and none was saved. ${why}`.trim());
}

async function latestJob(kube: KubeClient, name: ObjectName): Promise<ObjectName> {
  const cronJob = await kube.get<RayCronJob>(resourceOf(rayCronJobKind.definition), name);
  const time = cronJob?.status?.lastScheduleTime;
  if (!time) throw new Error(`RayCronJob/${name.name} has made no job yet, so it has no logs.`);
  return scheduledJob(cronJob, Date.parse(time)).metadata;
}

/** Asks the dashboard through the API server, which reaches pods from anywhere. */
async function liveOutput(
  kube: KubeClient,
  { metadata: { namespace = "" }, status }: RayJob,
): Promise<string | undefined> {
  const { rayClusterName: name, jobId } = status ?? {};
  const cluster = name && jobId ? await kube.get<RayCluster>(rayClusters, { namespace, name }) : undefined;
  if (!cluster || !jobId) return undefined;
  const [head] = await kube.list<Pod>(
    pods,
    namespace,
    `${LABELS.cluster}=${cluster.metadata.name},${LABELS.nodeType}=head`,
  );
  if (!head) return undefined;
  const port = portOf(validateExistingCluster(cluster).head, "dashboard-port");
  const token = await readToken(kube, cluster);
  const path = `${pathOf(pods, head.metadata)}:${port}/proxy/api/jobs/${encodeURIComponent(jobId)}/logs`;
  try {
    return outputIn(
      await kube.text(path, { headers: token ? { "x-ray-authorization": `Bearer ${token}` } : {} }),
      false,
    );
  } catch (error) {
    // The head may be starting or ending, or may not have the job yet.
    if (error instanceof KubeError) return undefined;
    throw error;
  }
}

async function savedOutput(kube: KubeClient, { metadata, status }: RayJob): Promise<string | undefined> {
  const name = status?.slipway?.outputSecret;
  const secret = name && (await kube.get<AnyObject>(secrets, { namespace: metadata.namespace, name }));
  if (!secret || controllerOf(secret) !== metadata.uid) return undefined;
  return Buffer.from(secret.data?.[OUTPUT_KEY] ?? "", "base64").toString();
}
