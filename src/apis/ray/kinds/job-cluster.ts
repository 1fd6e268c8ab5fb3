import { ownedMetadata } from "../../../kind/object.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import type { ServicePort } from "../../../kube/api/service.ts";
import { portOf, type ValidatedCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import type { ClusterSpec } from "./cluster-spec.ts";
import type { RayJob } from "./job-definition.ts";
import { modeOf } from "./job-spec.ts";
import { ANNOTATIONS, inheritedAnnotations, LABELS, RAY_GROUP, truncateName } from "./names.ts";
import { clusterNetworking } from "./networking.ts";

export function jobLabels({ metadata }: RayJob): Record<string, string> {
  return { [LABELS.originName]: metadata.name, [LABELS.originKind]: "RayJob" };
}

/** Returns the cluster of one attempt, without a sidecar. The job must have a `rayClusterSpec`. */
export function clusterOfJob(job: RayJob, name: string): RayCluster {
  const mode = modeOf(job.spec);
  const labels = { ...job.metadata.labels, ...jobLabels(job), "ray.io/job-submission-mode": mode };
  const annotations = {
    ...inheritedAnnotations(job),
    // A new head would have a new sidecar, which would submit the job again.
    ...(mode === "SidecarMode" && { [ANNOTATIONS.noHeadRestart]: "true" }),
  };
  return {
    apiVersion: `${RAY_GROUP}/v1`,
    kind: "RayCluster",
    metadata: ownedMetadata(job, name, { labels, annotations }),
    spec: job.spec.rayClusterSpec as ClusterSpec,
  };
}

/** Returns the host and port at which other pods reach the cluster's dashboard. */
export function dashboardAddress(cluster: ValidatedCluster, clusterDomain: string): string {
  const { ports } = clusterNetworking(cluster)[0]?.spec as { ports: ServicePort[] };
  const port = ports.find(({ name }) => name === "dashboard")?.port ?? portOf(cluster.head, "dashboard-port");
  return `${cluster.headServiceName}.${cluster.object.metadata.namespace ?? ""}.svc.${clusterDomain}:${port}`;
}

/** Returns the head's Service that keeps its name from one attempt to the next, unless the cluster has taken the name. */
export function jobServices(job: RayJob, cluster: ValidatedCluster): Manifest[] {
  const name = `${job.metadata.name}-head-svc`;
  // The user's `headService` is left out, because two Services cannot share its address or its node ports.
  const [usual] = clusterNetworking({ ...cluster, headService: undefined });
  if (!usual || name === cluster.headServiceName) return [];
  const labels = {
    ...jobLabels(job),
    [LABELS.nodeType]: "head",
    [LABELS.identifier]: truncateName(`${job.metadata.name}-head`),
  };
  return [{ ...usual, metadata: ownedMetadata(job, name, { labels, annotations: usual.metadata.annotations }) }];
}
