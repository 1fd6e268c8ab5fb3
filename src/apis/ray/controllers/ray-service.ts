import type { Result } from "../../../controller/controller.ts";
import { conditionOf } from "../../../kind/conditions.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { isIncremental, shareIn } from "../kinds/incremental.ts";
import { FINALIZERS } from "../kinds/names.ts";
import { isHead, isTerminating } from "../kinds/pod-state.ts";
import { type ObservedCluster, WAITING_FOR_HEAD } from "../kinds/rollout.ts";
import { type ValidatedService, validateExistingService } from "../kinds/service.ts";
import type { RayService, ServiceClusterStatus } from "../kinds/service-definition.ts";
import { type ObservedServiceState, serviceStatus } from "../kinds/service-status.ts";
import { hash, type RayDependencies } from "./dependencies.ts";
import { ServeReconciler } from "./serve.ts";
import { readable, ServiceClusters } from "./service-clusters.ts";
import { ServiceRollout } from "./service-rollout.ts";
import { type ServiceRequest, ServiceTraffic } from "./service-traffic.ts";

/** Serve offers no watch, so it is polled. */
const POLL_MS = { changing: 1500, atRest: 5000 };

/**
 * One reconcile of a RayService. Each step is in the status before it is taken, and each can be taken twice, so the
 * operator may be stopped anywhere. A cluster is named before it is created, and is active before the Services move.
 */
export class ServiceReconciler {
  readonly #observed: ObservedServiceState;
  readonly #clusters: ServiceClusters;

  constructor(
    private readonly deps: RayDependencies,
    private readonly request: ServiceRequest,
  ) {
    this.#observed = { ignored: [], stored: { ...request.object.status?.slipway } };
    this.#clusters = new ServiceClusters(deps, request.object);
  }

  private get service(): RayService {
    return this.request.object;
  }

  async reconcile(): Promise<Result> {
    const { metadata, spec } = this.service;
    if (metadata.deletionTimestamp) return this.#finalize();
    if (spec.suspend || conditionOf(this.service, "Suspending")?.status === "True") return this.#suspend();

    const observed = this.#observed;
    // If the spec is invalid, the clusters that already run are still observed and kept serving.
    const validated = await this.#keepingError(() =>
      Promise.resolve(validateExistingService(this.service, hash, this.deps.features.scheduler)),
    );
    observed.ignored = validated?.ignored ?? [];
    const { activeServiceStatus, pendingServiceStatus } = this.service.status ?? {};
    [observed.active, observed.pending] = await Promise.all([
      this.#observe(activeServiceStatus, validated),
      this.#observe(pendingServiceStatus, validated),
    ]);
    if (validated) await this.#converge(validated);
    await this.#updateStatus();
    this.#forgetDeletedClusters();
    return { requeueAfter: isAtRest(observed) ? POLL_MS.atRest : POLL_MS.changing };
  }

  /** The route is brought up to the status before a step is decided, so that a step cut short by a restart ends first. */
  async #converge(validated: ValidatedService): Promise<void> {
    const observed = this.#observed;
    const rollout = new ServiceRollout(this.deps, this.request, this.#clusters, observed);
    const traffic = new ServiceTraffic(this.deps, this.request, this.#clusters, observed);
    const route = (): Promise<boolean | undefined> =>
      this.#keepingError(() => traffic.route(validated).then(() => true));
    observed.error ??= validated.refusal;
    if (isIncremental(this.service.spec) && !validated.refusal) observed.stored.gateway = true;
    rollout.assignShares();
    let switched = await route();
    if (await this.#keepingError(() => rollout.step(validated))) switched = await route();
    await this.#keepingError(() => traffic.protect());
    // An old cluster is drained only once the Services lead elsewhere.
    if (switched) await traffic.drain(validated);
  }

  /** Keeps the first ReconcileError for the status, and lets the reconcile go on. */
  async #keepingError<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ReconcileError)) throw error;
      this.#observed.error ??= error;
      return undefined;
    }
  }

  async #observe(
    status: ServiceClusterStatus | undefined,
    validated: ValidatedService | undefined,
  ): Promise<ObservedCluster | undefined> {
    const object = status?.rayClusterName ? await this.#clusters.find(status.rayClusterName) : undefined;
    if (!object) return undefined;
    const share = shareIn(status);
    const current = validated !== undefined && (await this.#clusters.updateInPlace(object, validated));
    const cluster = readable(object);
    const pods = this.deps.pods.of(object.metadata.uid);
    const head = pods.find((pod) => isHead(pod) && !isTerminating(pod));
    if (!cluster || !head) return { object, cluster, pods, current, share, serve: WAITING_FOR_HEAD };

    const reconcilers = this.request.state.serve;
    const serve =
      reconcilers.get(object.metadata.name) ?? new ServeReconciler(this.deps.kube, this.deps.requireLeading);
    reconcilers.set(object.metadata.name, serve);
    const { spec } = this.service;
    const [observedServe, labelled] = await Promise.all([
      this.#keepingError(() => serve.reconcile(cluster, head, current ? spec : undefined, share?.targetCapacity)),
      serve.labelHead(cluster, head, !spec.excludeHeadPodFromServeSvc),
    ]);
    return {
      object,
      cluster,
      pods: pods.map((pod) => (pod === head ? labelled : pod)),
      current,
      share,
      serve: WAITING_FOR_HEAD,
      ...observedServe,
    };
  }

  /** A suspension that has begun is finished even if it is revoked, so that a resumed service starts from nothing. */
  async #suspend(): Promise<Result> {
    const observed = this.#observed;
    const clusters = this.#clusters.all();
    const hasGateway = observed.stored.gateway ?? (clusters.length > 0 && isIncremental(this.service.spec));
    const underWay = clusters.length > 0 || hasGateway;
    await this.deps.features.budgets.apply(this.service, [], { mayHaveSome: observed.stored.budgets });
    observed.stored = hasGateway ? { gateway: true } : {};
    observed.suspension = underWay ? "under way" : "complete";
    await this.#updateStatus();
    if (hasGateway) {
      await this.request.state.gateway.delete(this.service);
      observed.stored = {};
      await this.#updateStatus();
    }
    await this.request.applyOwned([]);
    for (const cluster of clusters) await this.#clusters.delete(cluster);
    return underWay || !this.service.spec.suspend ? { requeueAfter: POLL_MS.changing } : {};
  }

  /** Only KubeRay adds this finalizer. Without it, Kubernetes deletes the clusters by itself. */
  async #finalize(): Promise<Result> {
    if (!this.service.metadata.finalizers?.includes(FINALIZERS.service)) return {};
    const clusters = this.#clusters.all();
    for (const cluster of clusters) await this.#clusters.delete(cluster);
    if (clusters.length > 0) return { requeueAfter: POLL_MS.changing };
    await this.request.removeFinalizer(FINALIZERS.service);
    return {};
  }

  async #updateStatus(): Promise<void> {
    await this.request.updateStatus(serviceStatus(this.service, this.#observed, new Date()));
  }

  #forgetDeletedClusters(): void {
    const names = new Set(this.#clusters.all().map((cluster) => cluster.metadata.name));
    for (const byCluster of [this.request.state.serve, this.request.state.traffic])
      for (const name of byCluster.keys()) if (!names.has(name)) byCluster.delete(name);
  }
}

function isAtRest({ active, pending, stored, gateway }: ObservedServiceState): boolean {
  return !pending && !gateway?.routeFault?.starting && !stored.draining && active?.serve.healthy === true;
}
