import type { Result } from "../../../controller/controller.ts";
import type { ReconcileRequest } from "../../../controller/request.ts";
import { conditionOf, timestamp } from "../../../kind/conditions.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { type ValidatedCluster, validateExistingCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { FINALIZERS } from "../kinds/names.ts";
import { stableServices } from "../kinds/networking.ts";
import { isHead, isTerminating } from "../kinds/pod-state.ts";
import { beginDrain, isDrained, nextStep, type ObservedCluster, unhealthyThresholdMs } from "../kinds/rollout.ts";
import { type ValidatedService, validateService } from "../kinds/service.ts";
import type { Drain, RayService } from "../kinds/service-definition.ts";
import { type ObservedServiceState, serviceStatus } from "../kinds/service-status.ts";
import { hash, type RayDependencies, randomSuffix } from "./dependencies.ts";
import { ServeReconciler } from "./serve.ts";
import { ServiceClusters } from "./service-clusters.ts";
import { TrafficMeter } from "./traffic-meter.ts";

/** What is remembered of a service's clusters between reconciles, by their names. None of it is needed after a restart. */
export interface ServiceState {
  serve: Map<string, ServeReconciler>;
  traffic: Map<string, TrafficMeter>;
}

/** Serve offers no watch, so it is polled. */
const POLL_MS = { changing: 1500, atRest: 5000 };
const WAITING_FOR_HEAD = { healthy: false, reason: "Starting", message: "Waiting for the head.", starting: true };

/**
 * One reconcile of a RayService. Each step is in the status before it is taken, and each can be taken twice, so the
 * operator may be stopped anywhere. A cluster is named before it is created, and is active before the Services move.
 */
export class ServiceReconciler {
  readonly #observed: ObservedServiceState;
  readonly #clusters: ServiceClusters;

  constructor(
    private readonly deps: RayDependencies,
    private readonly request: ReconcileRequest<RayService, ServiceState>,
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
    const validated = await this.#keepingError(() => Promise.resolve(validateService(this.service, hash)));
    observed.ignored = validated?.ignored ?? [];
    const { activeServiceStatus, pendingServiceStatus } = this.service.status ?? {};
    [observed.active, observed.pending] = await Promise.all([
      this.#observe(activeServiceStatus?.rayClusterName, validated),
      this.#observe(pendingServiceStatus?.rayClusterName, validated),
    ]);
    if (validated) await this.#keepingError(() => this.#rollOut(validated, pendingServiceStatus?.rayClusterName));
    if (validated) await this.#keepingError(() => this.#switchTraffic(validated));
    await this.#updateStatus();
    this.#forgetDeletedClusters();
    return { requeueAfter: isAtRest(observed) ? POLL_MS.atRest : POLL_MS.changing };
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
    name: string | undefined,
    validated: ValidatedService | undefined,
  ): Promise<ObservedCluster | undefined> {
    const object = name === undefined ? undefined : await this.#clusters.find(name);
    if (!object) return undefined;
    const current = validated !== undefined && (await this.#clusters.updateInPlace(object, validated));
    const cluster = readable(object);
    const pods = this.deps.pods.of(object.metadata.uid);
    const head = pods.find((pod) => isHead(pod) && !isTerminating(pod));
    if (!cluster || !head) return { object, cluster, pods, current, serve: WAITING_FOR_HEAD };

    const reconcilers = this.request.state.serve;
    const serve =
      reconcilers.get(object.metadata.name) ?? new ServeReconciler(this.deps.kube, this.deps.requireLeading);
    reconcilers.set(object.metadata.name, serve);
    const { spec } = this.service;
    const [observedServe, labelled] = await Promise.all([
      this.#keepingError(() => serve.reconcile(cluster, head, current ? spec : undefined)),
      serve.labelHead(cluster, head, !spec.excludeHeadPodFromServeSvc),
    ]);
    return {
      object,
      cluster,
      pods: pods.map((pod) => (pod === head ? labelled : pod)),
      current,
      serve: WAITING_FOR_HEAD,
      ...observedServe,
    };
  }

  async #rollOut(validated: ValidatedService, pendingName: string | undefined): Promise<void> {
    const observed = this.#observed;
    await this.#enforceInitializingTimeout(validated);
    const step = nextStep(this.service, observed, this.#hasFailed());
    observed.held = step === "hold";
    if (step === "abandon") await this.#deletePending("it is no longer what is wanted");
    else if (step === "prepare") await this.#createPending(validated, pendingName);
    else if (step === "promote") {
      [observed.active, observed.pending, observed.stored.failingSince] = [observed.pending, undefined, undefined];
      await this.#updateStatus();
      this.#event("Promoted", `Requests now go to ${observed.active?.object.metadata.name ?? ""}.`);
    }
  }

  #hasFailed(): boolean {
    const { active, stored } = this.#observed;
    const tolerance = active && unhealthyThresholdMs(this.service, active);
    stored.failingSince = tolerance === undefined ? undefined : (stored.failingSince ?? timestamp(new Date()));
    return tolerance !== undefined && Date.now() - Date.parse(stored.failingSince ?? "") > tolerance;
  }

  async #enforceInitializingTimeout({ initializingTimeoutMs: limit }: ValidatedService): Promise<void> {
    const { active, pending, stored } = this.#observed;
    const { generation } = this.service.metadata;
    if (stored.timedOut !== generation || limit === undefined) stored.timedOut = undefined;
    if (
      limit !== undefined &&
      !active &&
      pending &&
      Date.now() - Date.parse(pending.object.metadata.creationTimestamp ?? "") > limit
    ) {
      stored.timedOut = generation;
      await this.#updateStatus();
      await this.#deletePending("it took too long to start");
    }
    if (stored.timedOut === undefined) return;
    throw new ReconcileError(
      "fatal",
      "InitializingTimeout",
      "The service did not start within ray.io/initializing-timeout. Edit its spec to try again.",
    );
  }

  async #deletePending(why: string): Promise<void> {
    const { pending } = this.#observed;
    if (!pending) return;
    await this.#clusters.delete(pending.object);
    this.#observed.pending = undefined;
    this.#event("Abandoned", `Deleted ${pending.object.metadata.name}, which never had a request, because ${why}.`);
  }

  /** Creates the pending cluster. A name that is already in the status is used again, unless that cluster is being deleted. */
  async #createPending(validated: ValidatedService, named: string | undefined): Promise<void> {
    const isTaken = this.#clusters.all().some(({ metadata }) => metadata.name === named);
    const object = this.#clusters.manifest(
      named === undefined || isTaken ? `${this.service.metadata.name}-${randomSuffix()}` : named,
      validated,
    );
    this.#observed.pending = { object, pods: [], current: true, serve: WAITING_FOR_HEAD };
    if (object.metadata.name !== named) await this.#updateStatus();
    await this.#clusters.create(object);
    this.#event("Preparing", `Created the cluster ${object.metadata.name}.`);
  }

  /** Points the Services at the active cluster, and only then drains and deletes the others. */
  async #switchTraffic(validated: ValidatedService): Promise<void> {
    const { active, pending, stored } = this.#observed;
    const clusters = this.#clusters.all();
    const uids = clusters.map(({ metadata }) => metadata.uid ?? "");
    if (active?.cluster)
      await this.request.applyOwned(stableServices(this.service, active.cluster, validated.cluster.headService), uids);

    const inUse = [active, pending].map((cluster) => cluster?.object.metadata.name);
    const draining: Drain[] = [];
    for (const old of clusters.filter(
      ({ metadata }) => !inUse.includes(metadata.name) && !metadata.deletionTimestamp,
    )) {
      const { name } = old.metadata;
      const drain =
        stored.draining?.find(({ cluster }) => cluster === name) ??
        beginDrain(this.service, name, validated.drainTimeoutMs, Date.now());
      if (!isDrained(drain, await this.#lastRequestAt(old), Date.now())) draining.push(drain);
      else await this.#deleteDrained(old, drain);
    }
    stored.draining = draining.length > 0 ? draining : undefined;
  }

  async #lastRequestAt(object: RayCluster): Promise<number> {
    const meters = this.request.state.traffic;
    const meter = meters.get(object.metadata.name) ?? new TrafficMeter();
    meters.set(object.metadata.name, meter);
    const cluster = readable(object);
    return cluster ? meter.lastRequestAt(cluster, this.deps.pods.of(object.metadata.uid)) : 0;
  }

  async #deleteDrained(object: RayCluster, { deadline }: Drain): Promise<void> {
    await this.#clusters.delete(object);
    const how = Date.now() < Date.parse(deadline) ? "once its last request had finished" : "at its deadline";
    this.#event("Drained", `Deleted the old cluster ${object.metadata.name} ${how}.`);
  }

  /** A suspension that has begun is finished even if it is revoked, so that a resumed service starts from nothing. */
  async #suspend(): Promise<Result> {
    const observed = this.#observed;
    const clusters = this.#clusters.all();
    observed.stored = {};
    observed.suspension = clusters.length > 0 ? "under way" : "complete";
    await this.#updateStatus();
    await this.request.applyOwned([]);
    for (const cluster of clusters) await this.#clusters.delete(cluster);
    return clusters.length > 0 || !this.service.spec.suspend ? { requeueAfter: POLL_MS.changing } : {};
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

  #event(reason: string, message: string): void {
    this.request.event({ type: "Normal", reason, message });
  }
}

function isAtRest({ active, pending, stored }: ObservedServiceState): boolean {
  return !pending && !stored.draining && active?.serve.healthy === true;
}

/** Returns `undefined` for a cluster whose spec is invalid. That cluster's own status gives the reason. */
function readable(object: RayCluster): ValidatedCluster | undefined {
  try {
    return validateExistingCluster(object);
  } catch (error) {
    if (error instanceof ReconcileError) return undefined;
    throw error;
  }
}
