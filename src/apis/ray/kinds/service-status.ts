import { own } from "../../../arm/json.ts";
import type { Health } from "../../../arm/resource-type.ts";
import {
  type Condition,
  conditionOf,
  conditionStatus,
  fieldsIgnoredCondition,
  healthCondition,
  timestamp,
  withTransitionTimes,
} from "../../../kind/conditions.ts";
import type { ReconcileError } from "../../../kind/reconcile-error.ts";
import type { ObservedGateway } from "./gateway.ts";
import { isIncremental, type Wait } from "./incremental.ts";
import { isEndpoint } from "./pod-state.ts";
import { type ObservedCluster, trafficOf } from "./rollout.ts";
import { withoutTraceback } from "./serve-state.ts";
import type { RayService, ServiceClusterStatus, ServiceStatus, StoredServiceState } from "./service-definition.ts";

export interface ObservedServiceState {
  active?: ObservedCluster;
  pending?: ObservedCluster;
  /** This is true if the spec needs a new cluster, and the upgrade strategy allows none or cannot be followed. */
  held?: boolean;
  gateway?: ObservedGateway;
  /** This is set while traffic moves in steps between the two clusters. */
  migration?: { rollback: boolean; waitsOn?: Wait };
  suspension?: "under way" | "complete";
  error?: ReconcileError;
  ignored: string[];
  stored: StoredServiceState;
}

export function serviceStatus(service: RayService, observed: ObservedServiceState, now: Date): ServiceStatus {
  const { active, pending, stored } = observed;
  const { generation } = service.metadata;
  const serving = trafficOf(pending) > 0 ? [active, pending] : [active];
  const endpoints = serving.flatMap((cluster) => cluster?.pods ?? []).filter(isEndpoint).length;
  const conditions = [
    ready(observed, endpoints),
    healthCondition(withGateway(healthOf(observed, endpoints), observed)),
    upgrade(service, observed),
    ...rollback(service, observed),
    ...suspension(service, observed),
    ...fieldsIgnoredCondition(observed.ignored, generation),
  ].map((condition) => ({ ...condition, observedGeneration: generation }));
  return {
    serviceStatus: endpoints > 0 ? "Running" : service.spec.serveConfig && legacyServiceStatus(observed),
    numServeEndpoints: endpoints,
    activeServiceStatus: active && serviceClusterStatus(service, active, service.status?.activeServiceStatus, now),
    pendingServiceStatus: pending && serviceClusterStatus(service, pending, service.status?.pendingServiceStatus, now),
    conditions: withTransitionTimes(conditions, service.status?.conditions ?? [], now),
    observedGeneration: generation,
    lastUpdateTime: timestamp(now),
    slipway: stored,
  };
}

/** As in KubeRay, Ready means that the serve Service has an endpoint. */
function ready({ active, error, suspension, stored }: ObservedServiceState, endpoints: number): Condition {
  if (endpoints > 0) return { type: "Ready", status: "True", reason: "NonZeroServeEndpoints" };
  const not = { type: "Ready", status: "False" } as const;
  if (error?.classification === "fatal") return { ...not, reason: error.reason, message: error.message };
  if (suspension) return { ...not, reason: suspension === "complete" ? "SuspendComplete" : "SuspendInProgress" };
  return { ...not, reason: active || stored.stopped ? "ZeroServeEndpoints" : "Initializing" };
}

function legacyServiceStatus({ active, pending, error, suspension }: ObservedServiceState): string | undefined {
  if (suspension) return undefined;
  if (error) return error.reason === "FailedToUpdateService" ? error.reason : "FailedToGetOrCreateRayCluster";
  if (active && pending) return "Restarting";
  return (pending ?? active)?.state ? "WaitForServeDeploymentReady" : "WaitForDashboard";
}

function healthOf({ active, pending, error, suspension }: ObservedServiceState, endpoints: number): Health {
  if (error) return { healthy: false, reason: error.reason, message: error.message };
  const cluster = active ?? pending;
  if (suspension || !cluster)
    return { healthy: false, reason: suspension ? "Suspended" : "Starting", message: "The service has no cluster." };
  const next = active && pending && clusterHealth(pending);
  if (next && !next.healthy && !next.starting) {
    const meanwhile = endpoints > 0 ? ` ${cluster.object.metadata.name} goes on serving.` : "";
    return {
      ...next,
      message: `The new cluster ${pending.object.metadata.name} cannot take over. ${next.message}${meanwhile}`,
    };
  }
  return clusterHealth(cluster);
}

/** A route's fault counts only between upgrades, because it names a Service that has no endpoint yet during one. */
function withGateway(health: Health, { gateway, pending }: ObservedServiceState): Health {
  const fault = gateway?.fault ?? (pending ? undefined : gateway?.routeFault);
  const matters = health.healthy || (health.starting && gateway?.refused);
  return fault && matters ? fault : health;
}

/** The cluster's own fault is reported first, because it explains why an application is still waiting. */
export function clusterHealth({ object, serve, pods }: ObservedCluster): Health {
  const { status, reason = "Starting", message = "" } = conditionOf(object, "Healthy") ?? {};
  if (status === "False" && reason !== "Starting") return { healthy: false, reason, message };
  if (!serve.healthy || pods.some(isEndpoint)) return serve;
  return {
    healthy: false,
    reason: "NotReady",
    message: "The applications run, and no pod takes requests yet.",
    starting: true,
  };
}

const SUSPENSION_REASONS = { "under way": "SuspendInProgress", complete: "SuspendComplete" };

function upgrade({ spec }: RayService, observed: ObservedServiceState): Condition {
  const { active, pending, held, suspension: stage, stored, error, gateway } = observed;
  const type = "UpgradeInProgress";
  if (stage) return { type, status: "False", reason: SUSPENSION_REASONS[stage] };
  if (active && pending)
    return {
      type,
      status: "True",
      reason: "BothActivePendingClustersExist",
      message: progress(active, pending, observed),
    };
  if (!active && stored.stopped) {
    const message = pending ? clusterHealth(pending).message : "Waiting for the old cluster's pods to end.";
    return { type, status: "True", reason: "OldClusterStopped", message };
  }
  if (!active) return { type, status: "False", reason: pending ? "Initializing" : "NoActiveCluster" };
  if (!held) return { type, status: "False", reason: "NoPendingCluster" };
  const why = isIncremental(spec)
    ? (error ?? gateway?.fault)?.message
    : "The strategy None allows none. Set upgradeStrategy.type to NewCluster.";
  const message = `The spec needs a new cluster, and waits with its Serve config. ${why ?? ""}`;
  return { type, status: "False", reason: "UpgradeWaiting", message };
}

function progress(
  active: ObservedCluster,
  pending: ObservedCluster,
  { migration, gateway }: ObservedServiceState,
): string {
  if (!migration) return clusterHealth(pending).message;
  const receiver = migration.rollback ? active : pending;
  const health = clusterHealth(receiver);
  const waits: Record<Wait, string> = {
    replicas: health.healthy ? "Waiting for its replicas." : health.message,
    gateway: (gateway?.fault ?? gateway?.routeFault)?.message ?? "Waiting for the gateway.",
    interval: "Waiting for intervalSeconds.",
    stepSizePercent: "Nothing moves while stepSizePercent is 0.",
  };
  const { trafficRoutedPercent = 0, targetCapacity = 0 } = receiver.share ?? {};
  const where = `${receiver.object.metadata.name} has ${trafficRoutedPercent}% of the traffic and ${targetCapacity}% of the capacity.`;
  return migration.waitsOn ? `${where} ${waits[migration.waitsOn]}` : where;
}

/** As in KubeRay, this condition is absent unless there is a rollback or a suspension. */
function rollback(service: RayService, { migration, pending, suspension: stage }: ObservedServiceState): Condition[] {
  const type = "RollbackInProgress";
  if (stage) return [{ type, status: "False", reason: SUSPENSION_REASONS[stage] }];
  // No step is decided while the spec is invalid, and a rollback then stays where it was.
  const underWay = migration?.rollback ?? (pending && conditionOf(service, type)?.status === "True");
  const message = "The spec no longer asks for the pending cluster, so its traffic goes back to the active one.";
  return underWay ? [{ type, status: "True", reason: "DesiredClusterSpecChanged", message }] : [];
}

function suspension(service: RayService, { suspension: stage }: ObservedServiceState): Condition[] {
  if (!stage && !conditionOf(service, "Suspended")) return [];
  const reason = stage ? SUSPENSION_REASONS[stage] : "RayServiceResumed";
  return [
    { type: "Suspending", status: conditionStatus(stage === "under way"), reason },
    { type: "Suspended", status: conditionStatus(stage === "complete"), reason },
  ];
}

function serviceClusterStatus(
  { spec }: RayService,
  { object, state, share }: ObservedCluster,
  before: ServiceClusterStatus | undefined,
  now: Date,
): ServiceClusterStatus {
  const summarised = ({
    status,
    message,
  }: {
    status: string;
    message: string;
  }): { status: string; message: string } => ({
    status,
    message: withoutTraceback(message),
  });
  const applications = Object.entries(state?.applications ?? {}).map(([name, app]) => {
    const deployments = Object.entries(app.deployments).map(
      ([key, deployment]) => [key, summarised(deployment)] as const,
    );
    return [name, { ...summarised(app), serveDeploymentStatuses: Object.fromEntries(deployments) }] as const;
  });
  const status = {
    rayClusterName: object.metadata.name,
    rayClusterStatus: object.status,
    applicationStatuses: Object.fromEntries(applications),
    ...share,
  };
  if (!spec.serveConfig) return status;

  const times = (healthy: boolean, earlier?: { healthLastUpdateTime?: string }): object => ({
    lastUpdateTime: timestamp(now),
    healthLastUpdateTime: (healthy ? undefined : earlier?.healthLastUpdateTime) ?? timestamp(now),
  });
  const { serveDeploymentStatuses = {}, ...app } = own(status.applicationStatuses, "default") ?? {
    status: "NOT_STARTED",
  };
  return {
    ...status,
    appStatus: { ...app, ...times(app.status === "RUNNING", before?.appStatus) },
    dashboardStatus: { isHealthy: state !== undefined, ...times(state !== undefined, before?.dashboardStatus) },
    serveDeploymentStatuses: Object.entries<{ status: string }>(serveDeploymentStatuses).map(([name, deployment]) => ({
      name,
      ...deployment,
      ...times(
        deployment.status === "HEALTHY",
        before?.serveDeploymentStatuses?.find((known) => known.name === name),
      ),
    })),
  };
}
