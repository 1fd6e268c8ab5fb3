import type { ReconcileRequest } from "../../../controller/request.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import type { ValidatedCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { budgetsFor } from "../kinds/disruption-budget.ts";
import type { Backend } from "../kinds/gateway.ts";
import { clusterServeService, clusterServeServiceName, stableServices } from "../kinds/networking.ts";
import { beginDrain, isDrained, metersEarly, type ObservedCluster, trafficOf } from "../kinds/rollout.ts";
import { servePort } from "../kinds/serve-proxy.ts";
import type { ValidatedService } from "../kinds/service.ts";
import type { Drain, RayService } from "../kinds/service-definition.ts";
import type { ObservedServiceState } from "../kinds/service-status.ts";
import type { RayDependencies } from "./dependencies.ts";
import type { ServeReconciler } from "./serve.ts";
import { readable, type ServiceClusters } from "./service-clusters.ts";
import type { ServiceGateway } from "./service-gateway.ts";
import { TrafficMeter } from "./traffic-meter.ts";

/** What is remembered of a service between reconciles. None of it is needed after a restart. */
export interface ServiceState {
  /** This is keyed by the cluster's name, as `traffic` is. */
  serve: Map<string, ServeReconciler>;
  traffic: Map<string, TrafficMeter>;
  gateway: ServiceGateway;
}

export type ServiceRequest = ReconcileRequest<RayService, ServiceState>;

/** The delay before an old cluster's deletion counts from when the nodes have heard of the switch. */
const SWITCH_MS = 1500;

/** Sends a service's requests where its status says, and deletes the clusters that no longer get any. */
export class ServiceTraffic {
  constructor(
    private readonly deps: RayDependencies,
    private readonly request: ServiceRequest,
    private readonly clusters: ServiceClusters,
    private readonly observed: ObservedServiceState,
  ) {}

  /** Applies the Services, and then the route that names them. */
  async route(validated: ValidatedService): Promise<void> {
    const { active, pending, stored } = this.observed;
    const backends = stored.gateway && active?.cluster ? [active, ...(pending?.share ? [pending] : [])] : [];
    if (active?.cluster) {
      const uids = this.clusters.all().map(({ metadata }) => metadata.uid ?? "");
      await this.request.applyOwned(this.#manifests(validated, active.cluster, backends), uids);
    }
    if (!stored.gateway) return;
    this.observed.gateway = await this.request.state.gateway.reconcile(
      this.request.object,
      backends.flatMap(backendOf),
    );
    if (this.observed.gateway.gone) stored.gateway = undefined;
  }

  /** Keeps disruption budgets for the clusters that get requests. Their refusal holds up neither traffic nor a drain. */
  async protect(): Promise<void> {
    const { active, pending, stored } = this.observed;
    const clusters = [active, ...(trafficOf(pending) > 0 ? [pending] : [])].flatMap((each) => each?.cluster ?? []);
    const wanted = clusters.length > 0 ? budgetsFor(this.request.object, clusters) : [];
    const { budgets } = this.deps.features;
    if (wanted.length > 0) stored.budgets = true;
    await budgets.apply(this.request.object, wanted, { mayHaveSome: stored.budgets });
    if (wanted.length === 0 && budgets.isWatching) stored.budgets = undefined;
  }

  #manifests(validated: ValidatedService, active: ValidatedCluster, backends: ObservedCluster[]): Manifest[] {
    const [service, { pending, stored }] = [this.request.object, this.observed];
    // A Service cannot split its traffic, so it follows the greater share, whose capacity is never below half.
    const greater = pending?.cluster && trafficOf(pending) > 50 ? pending.cluster : active;
    // An old cluster keeps its Service, because the gateway may not have loaded the route that leaves it out.
    const behindRoute = [
      ...backends.map(({ cluster }) => cluster),
      ...(stored.gateway ? this.#old().map(readable) : []),
    ];
    return [
      ...stableServices(service, active, validated.cluster.headService, greater),
      ...behindRoute.flatMap((cluster) => (cluster ? [clusterServeService(service, cluster)] : [])),
    ];
  }

  async drain({ drainTimeoutMs }: ValidatedService): Promise<void> {
    const { active, pending, stored } = this.observed;
    if (active && pending && metersEarly(this.request.object)) await this.#lastRequestAt(active.object);
    const draining: Drain[] = [];
    for (const old of this.#old()) {
      const { name } = old.metadata;
      const drain =
        stored.draining?.find(({ cluster }) => cluster === name) ??
        beginDrain(this.request.object, name, drainTimeoutMs, Date.now() + SWITCH_MS);
      if (!isDrained(drain, await this.#lastRequestAt(old), Date.now())) draining.push(drain);
      else await this.#deleteDrained(old, drain);
    }
    stored.draining = draining.length > 0 ? draining : undefined;
  }

  #old(): RayCluster[] {
    const inUse = [this.observed.active, this.observed.pending].map((cluster) => cluster?.object.metadata.name);
    return this.clusters.all().filter(({ metadata }) => !inUse.includes(metadata.name) && !metadata.deletionTimestamp);
  }

  async #lastRequestAt(object: RayCluster): Promise<number> {
    const meters = this.request.state.traffic;
    const meter = meters.get(object.metadata.name) ?? new TrafficMeter();
    meters.set(object.metadata.name, meter);
    const cluster = readable(object);
    return cluster ? meter.lastRequestAt(cluster, this.deps.pods.of(object.metadata.uid)) : 0;
  }

  async #deleteDrained(object: RayCluster, { deadline }: Drain): Promise<void> {
    await this.clusters.delete(object);
    const how = Date.now() < Date.parse(deadline) ? "once its last request had finished" : "at its deadline";
    const message = `Deleted the old cluster ${object.metadata.name} ${how}.`;
    this.request.event({ type: "Normal", reason: "Drained", message });
  }
}

function backendOf({ cluster, share }: ObservedCluster): Backend[] {
  if (!cluster) return [];
  return [
    { name: clusterServeServiceName(cluster), port: servePort(cluster), weight: share?.trafficRoutedPercent ?? 100 },
  ];
}
