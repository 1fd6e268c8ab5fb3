import { timestamp } from "../../../kind/conditions.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { pods } from "../../../kube/api/object.ts";
import { checkCluster } from "../kinds/cluster-check.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { isIncremental, paceOf, wholeShare } from "../kinds/incremental.ts";
import { isRollback, migrate } from "../kinds/migration.ts";
import { LABELS } from "../kinds/names.ts";
import { nextStep, type ObservedCluster, unhealthyThresholdMs, WAITING_FOR_HEAD } from "../kinds/rollout.ts";
import type { ValidatedService } from "../kinds/service.ts";
import type { RayService } from "../kinds/service-definition.ts";
import { type ObservedServiceState, serviceStatus } from "../kinds/service-status.ts";
import { type RayDependencies, randomSuffix } from "./dependencies.ts";
import { readable, type ServiceClusters } from "./service-clusters.ts";
import type { ServiceRequest } from "./service-traffic.ts";

/** Takes one step towards an active cluster that has the service's spec. */
export class ServiceRollout {
  constructor(
    private readonly deps: RayDependencies,
    private readonly request: ServiceRequest,
    private readonly clusters: ServiceClusters,
    private readonly observed: ObservedServiceState,
  ) {}

  private get service(): RayService {
    return this.request.object;
  }

  /** Gives a share to each cluster of an incremental service that lacks one, or is left on its own. */
  assignShares(): void {
    const { active, pending } = this.observed;
    const incremental = isIncremental(this.service.spec);
    if (active && pending) {
      const surge = paceOf(this.service.spec).maxSurgePercent;
      pending.share ??= incremental ? { targetCapacity: surge, trafficRoutedPercent: 0 } : undefined;
      active.share ??= pending.share && wholeShare(undefined, Date.now());
    } else if (active) active.share = incremental ? wholeShare(active.share, Date.now()) : undefined;
    else if (pending && (pending.share || incremental))
      pending.share = { trafficRoutedPercent: 0, ...pending.share, targetCapacity: 100 };
  }

  /** Returns whether the requests must now go elsewhere. */
  async step(validated: ValidatedService): Promise<boolean> {
    const { active, pending, gateway } = this.observed;
    await this.#enforceInitializingTimeout(validated);
    const failed = this.#hasFailed();
    if (active && pending?.share) return !validated.refusal && this.#migrate(active, pending, failed);

    const step = nextStep(this.service, this.observed, failed, validated.stopsFirst);
    const obstacle = validated.refusal ?? (active && gateway?.fault);
    this.observed.held = step === "hold" || (step === "prepare" && obstacle !== undefined);
    if (this.observed.held || step === "keep") return false;
    if (step === "abandon") await this.#deletePending("it is no longer what is wanted");
    else if (step === "stop") await this.#stopActive(validated);
    else if (step === "prepare") await this.#createPending(validated);
    else await this.#promote();
    return true;
  }

  async #migrate(active: ObservedCluster, pending: ObservedCluster, failed: boolean): Promise<boolean> {
    const { observed, service } = this;
    const rollback = isRollback(service, { active, pending }, failed);
    // Another strategy is the way out of a gateway that has broken half way, so it does not wait for one.
    const routed = !isIncremental(service.spec) || observed.gateway?.routed === true;
    const step = migrate({ active, pending, rollback, routed }, paceOf(service.spec), Date.now());
    observed.migration = { rollback, waitsOn: step.action === "wait" ? step.on : undefined };
    if (step.action === "wait") return false;
    if (step.action === "set") {
      [active.share, pending.share] = [step.active, step.pending];
      await this.#updateStatus();
    } else if (rollback) await this.#finishRollback(active);
    else await this.#promote();
    return true;
  }

  /** The pending cluster may still have requests, so it is left to be drained. */
  async #finishRollback({ object }: ObservedCluster): Promise<void> {
    [this.observed.pending, this.observed.migration] = [undefined, undefined];
    this.assignShares();
    await this.#updateStatus();
    this.#event("RolledBack", `All requests go to ${object.metadata.name} again.`);
  }

  async #promote(): Promise<void> {
    const { observed } = this;
    [observed.active, observed.pending, observed.migration] = [observed.pending, undefined, undefined];
    [observed.stored.failingSince, observed.stored.stopped] = [undefined, undefined];
    this.assignShares();
    await this.#updateStatus();
    this.#event("Promoted", `Requests now go to ${observed.active?.object.metadata.name ?? ""}.`);
  }

  /** The cluster is not drained, because the Services have no other cluster to which they could send its requests. */
  async #stopActive(validated: ValidatedService): Promise<void> {
    const { active, stored } = this.observed;
    if (!active) return;
    requireStartable(this.clusters.manifest(active.object.metadata.name, validated, false));
    stored.stopped = active.object.metadata.name;
    await this.#updateStatus();
    await this.clusters.delete(active.object);
    this.observed.active = undefined;
    this.#event("Stopped", `Deleted ${active.object.metadata.name}. Requests fail until the new cluster serves.`);
  }

  #hasFailed(): boolean {
    const { active, stored } = this.observed;
    const tolerance = active && unhealthyThresholdMs(this.service, active);
    stored.failingSince = tolerance === undefined ? undefined : (stored.failingSince ?? timestamp(new Date()));
    return tolerance !== undefined && Date.now() - Date.parse(stored.failingSince ?? "") > tolerance;
  }

  async #enforceInitializingTimeout({ initializingTimeoutMs: limit }: ValidatedService): Promise<void> {
    const { active, pending, stored } = this.observed;
    const { generation } = this.service.metadata;
    if (stored.timedOut !== generation || limit === undefined) stored.timedOut = undefined;
    if (limit === undefined) return;
    const isFirstStart = !active && !stored.stopped && !pending?.share?.trafficRoutedPercent;
    if (isFirstStart && pending && Date.now() - Date.parse(pending.object.metadata.creationTimestamp ?? "") > limit) {
      stored.timedOut = generation;
      await this.#updateStatus();
      await this.#deletePending("it took too long to start");
    }
    if (stored.timedOut === undefined) return;
    throw new ReconcileError(
      "fatal",
      "InitializingTimeout",
      `RayService failed to become ready within the configured timeout of ${limit / 1000}s (ray.io/initializing-timeout). Edit its spec to try again.`,
    );
  }

  async #deletePending(why: string): Promise<void> {
    const { pending } = this.observed;
    if (!pending) return;
    await this.clusters.delete(pending.object);
    this.observed.pending = undefined;
    this.#event("Abandoned", `Deleted ${pending.object.metadata.name}, which never had a request, because ${why}.`);
  }

  /** Creates the pending cluster. A name that is already in the status is used again, unless that cluster is being deleted. */
  async #createPending(validated: ValidatedService): Promise<void> {
    const { active, stored } = this.observed;
    if (!active && stored.stopped && (await this.#hasPods(stored.stopped))) return;
    const named = this.service.status?.pendingServiceStatus?.rayClusterName;
    const isTaken = this.clusters.all().some(({ metadata }) => metadata.name === named);
    const name = named === undefined || isTaken ? `${this.service.metadata.name}-${randomSuffix()}` : named;
    const object = this.clusters.manifest(name, validated, active !== undefined && isIncremental(this.service.spec));
    this.observed.pending = { object, cluster: readable(object), pods: [], current: true, serve: WAITING_FOR_HEAD };
    this.assignShares();
    await this.#updateStatus();
    await this.clusters.create(object);
    this.#event("Preparing", `Created the cluster ${name}.`);
  }

  /** The API server is asked, because the cache forgets a cluster's pods as soon as the cluster has gone. */
  async #hasPods(cluster: string): Promise<boolean> {
    const left = await this.deps.kube.list(pods, this.service.metadata.namespace, `${LABELS.cluster}=${cluster}`);
    return left.length > 0;
  }

  async #updateStatus(): Promise<void> {
    await this.request.updateStatus(serviceStatus(this.service, this.observed, new Date()));
  }

  #event(reason: string, message: string): void {
    this.request.event({ type: "Normal", reason, message });
  }
}

/** The API server cannot be asked, because it refuses even a dry run for the quota that the old cluster holds. */
function requireStartable(cluster: RayCluster): void {
  try {
    checkCluster(cluster, "spec.rayClusterConfig");
  } catch (error) {
    if (!(error instanceof ReconcileError)) throw error;
    const message = `The old cluster was not stopped, because the new one could not start. ${error.message}`;
    throw new ReconcileError(error.classification, error.reason, message);
  }
}
