import type { Result } from "../../../controller/controller.ts";
import type { ReconcileRequest } from "../../../controller/request.ts";
import { type Condition, conditionOf } from "../../../kind/conditions.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { jobs } from "../../../kube/api/object.ts";
import { KubeError } from "../../../kube/client.ts";
import { usesRedis, validateExistingCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { FINALIZERS } from "../kinds/names.ts";
import type { PodSettings } from "../kinds/pod.ts";
import { isTerminating } from "../kinds/pod-state.ts";
import { CLEANUP_SECONDS, cleanupJob } from "../kinds/redis-cleanup.ts";
import { storageNamespace } from "../kinds/variables.ts";
import { type RayDependencies } from "./dependencies.ts";
import { missingField } from "./missing-spec.ts";

const POLL_MS = 1000;
/** The limit allows for the Job's own deadline, and as much again for the pods to stop. */
const TIMEOUT_MS = CLEANUP_SECONDS * 2000;
/** As in KubeRay, a number of seconds in this annotation takes the limit's place. */
const TIMEOUT_ANNOTATION = "ray.io/gcs-ft-deletion-timeout";

type Outcome = "running" | "done" | { failed: string };

/** Removes a deleted cluster's state from Redis. Whether or not that succeeds, the finalizer is removed in the end. */
export async function cleanUpRedis(
  deps: RayDependencies,
  request: ReconcileRequest<RayCluster>,
  settings: PodSettings,
): Promise<Result> {
  const { object } = request;
  if (!object.metadata.finalizers?.includes(FINALIZERS.redis)) return {};
  const outcome = await runCleanup(deps, object, settings).catch((error: unknown): Outcome => {
    const refused =
      error instanceof ReconcileError || (error instanceof KubeError && [400, 403, 422].includes(error.status));
    if (refused) return { failed: error.message };
    throw error;
  });
  if (outcome === "running") return { requeueAfter: POLL_MS };
  if (outcome !== "done") {
    const message = `The keys of ${storageNamespace(object)} were left in Redis. ${outcome.failed}`;
    request.event({ type: "Warning", reason: "RedisNotCleaned", message });
  }
  await request.removeFinalizer(FINALIZERS.redis);
  return {};
}

function timeoutMs({ metadata }: RayCluster): number {
  const seconds = Number(metadata.annotations?.[TIMEOUT_ANNOTATION]);
  return Number.isInteger(seconds) && seconds > 0 ? seconds * 1000 : TIMEOUT_MS;
}

async function runCleanup(deps: RayDependencies, object: RayCluster, settings: PodSettings): Promise<Outcome> {
  const { uid, namespace, deletionTimestamp = "" } = object.metadata;
  if (!usesRedis(object)) return "done";
  const sharer = deps
    .clusters()
    .filter((other) => other.metadata.namespace === namespace && !missingField(other))
    .find(
      (other) =>
        !other.metadata.deletionTimestamp && usesRedis(other) && storageNamespace(other) === storageNamespace(object),
    );
  if (sharer) return { failed: `${sharer.metadata.name} uses them too.` };
  if (Date.now() - Date.parse(deletionTimestamp) > timeoutMs(object)) return { failed: "Cleaning up took too long." };

  // The pods go first, because a running head would write the keys again.
  const pods = deps.pods.of(uid);
  for (const pod of pods.filter((each) => !isTerminating(each))) await deps.pods.delete(pod);
  if (pods.length > 0) return "running";

  // The Job runs no Ray node and talks only to Redis, so it needs no certificate, and a refusal of pods does not stop it.
  const manifest = cleanupJob(validateExistingCluster(object), settings);
  const job = await deps.kube.get<{ status?: { conditions?: Condition[] } }>(jobs, manifest.metadata);
  if (!job) await deps.kube.create(jobs, manifest);
  if (job && conditionOf(job, "Failed")?.status === "True")
    return { failed: `The Job ${manifest.metadata.name} failed.` };
  return job && conditionOf(job, "Complete")?.status === "True" ? "done" : "running";
}
