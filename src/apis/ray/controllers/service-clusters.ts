import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf } from "../../../kube/api/object.ts";
import { KubeError } from "../../../kube/client.ts";
import { type ValidatedCluster, validateExistingCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { ANNOTATIONS } from "../kinds/names.ts";
import { allowsNewCluster } from "../kinds/rollout.ts";
import { proxyAnnotations } from "../kinds/serve-proxy.ts";
import { clusterFor, type PatchStep, resizing, revisionOf, type ValidatedService } from "../kinds/service.ts";
import type { RayService } from "../kinds/service-definition.ts";
import { hash, type RayDependencies, rayClusters } from "./dependencies.ts";

/** The RayClusters that belong to one service, for the length of one reconcile. */
export class ServiceClusters {
  readonly #deleted = new Set<string>();

  constructor(
    private readonly deps: RayDependencies,
    private readonly service: RayService,
  ) {}

  all(): RayCluster[] {
    const { uid } = this.service.metadata;
    return this.deps
      .clusters()
      .filter((cluster) => controllerOf(cluster) === uid && !this.#deleted.has(cluster.metadata.name));
  }

  /** Returns `undefined` if the cluster is deleted or being deleted. If the cache lacks it, the API server is asked. */
  async find(name: string): Promise<RayCluster | undefined> {
    const { namespace, uid } = this.service.metadata;
    const found =
      this.all().find(({ metadata }) => metadata.name === name) ??
      (await this.deps.kube.get<RayCluster>(rayClusters, { namespace, name }));
    return found && !found.metadata.deletionTimestamp && controllerOf(found) === uid ? found : undefined;
  }

  /** A cluster that `grows` starts with each group at its minimum, and the autoscaler follows Serve's capacity. */
  manifest(name: string, validated: ValidatedService, grows: boolean): RayCluster {
    const cluster = clusterFor(this.service, name, validated.revision());
    if (!grows) return cluster;
    const workerGroupSpecs = cluster.spec.workerGroupSpecs?.map((group) => ({
      ...group,
      replicas: group.minReplicas ?? 0,
    }));
    return { ...cluster, spec: { ...cluster.spec, workerGroupSpecs } };
  }

  async create(cluster: RayCluster): Promise<void> {
    await this.deps.kube.create(rayClusters, { ...cluster }).catch((error: unknown) => {
      if (!(error instanceof KubeError) || error.status >= 500 || error.isTransient) throw error;
      throw new ReconcileError("retryable", "FailedToCreateRayCluster", error.message);
    });
  }

  async delete({ metadata }: RayCluster): Promise<void> {
    if (!metadata.deletionTimestamp) await this.deps.kube.delete(rayClusters, metadata);
    this.#deleted.add(metadata.name);
  }

  /** Applies the changes that need no new cluster: sizes, and groups added at the end. Returns whether that was all. */
  async updateInPlace(cluster: RayCluster, validated: ValidatedService): Promise<boolean> {
    const { spec } = this.service;
    const wanted = spec.rayClusterConfig;
    const revision = revisionOf(cluster, validated, kubeRayCaughtUp(this.service), hash);
    const groups = cluster.spec.workerGroupSpecs ?? [];
    const current = revision === validated.revision(groups.length);
    const added = current ? (wanted.workerGroupSpecs ?? []).slice(groups.length) : [];
    const recorded = current ? validated.revision() : revision;

    const appending: PatchStep = { op: "add", path: "/spec/workerGroupSpecs", value: [...groups, ...added] };
    const sizes = resizing(wanted, cluster.spec, !current && allowsNewCluster(spec));
    const steps = [...(added.length > 0 ? [appending] : []), ...sizes];
    const { annotations, resourceVersion } = cluster.metadata;
    const notes = { ...(current && proxyAnnotations(validated.config)), [ANNOTATIONS.revision]: recorded };
    if (Object.entries(notes).some(([name, value]) => annotations?.[name] !== value))
      steps.push({ op: "add", path: "/metadata/annotations", value: { ...annotations, ...notes } });
    // The patch is locked to the version that was read, because the autoscaler writes to the same list of groups.
    const unchanged = { op: "replace", path: "/metadata/resourceVersion", value: resourceVersion };
    if (steps.length > 0) await this.deps.kube.patch(rayClusters, cluster.metadata, [unchanged, ...steps]);
    return current;
  }
}

/** Returns whether the status is still KubeRay's, and says that KubeRay had carried out the present spec. */
function kubeRayCaughtUp({ metadata, status = {} }: RayService): boolean {
  const { slipway, observedGeneration, pendingServiceStatus } = status;
  return !slipway && observedGeneration === metadata.generation && !pendingServiceStatus?.rayClusterName;
}

/** Returns `undefined` for a cluster whose spec is invalid. That cluster's own status gives the reason. */
export function readable(object: RayCluster): ValidatedCluster | undefined {
  try {
    return validateExistingCluster(object);
  } catch (error) {
    if (error instanceof ReconcileError) return undefined;
    throw error;
  }
}
