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
import { isEndpoint } from "./pod-state.ts";
import type { ObservedCluster } from "./rollout.ts";
import { withoutTraceback } from "./serve-state.ts";
import type { RayService, ServiceClusterStatus, ServiceStatus, StoredServiceState } from "./service-definition.ts";

export interface ObservedServiceState {
  active?: ObservedCluster;
  pending?: ObservedCluster;
  /** This is true if the spec needs a new cluster, and the upgrade strategy allows none. */
  held?: boolean;
  suspension?: "under way" | "complete";
  error?: ReconcileError;
  ignored: string[];
  stored: StoredServiceState;
}

export function serviceStatus(service: RayService, observed: ObservedServiceState, now: Date): ServiceStatus {
  const { active, pending, stored } = observed;
  const { generation } = service.metadata;
  const endpoints = active?.pods.filter(isEndpoint).length ?? 0;
  const conditions = [
    ready(observed, endpoints),
    healthCondition(healthOf(observed, endpoints)),
    upgrade(service, observed),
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
function ready({ active, error, suspension }: ObservedServiceState, endpoints: number): Condition {
  if (endpoints > 0) return { type: "Ready", status: "True", reason: "NonZeroServeEndpoints" };
  const not = { type: "Ready", status: "False" } as const;
  if (error?.classification === "fatal") return { ...not, reason: error.reason, message: error.message };
  if (suspension) return { ...not, reason: suspension === "complete" ? "SuspendComplete" : "SuspendInProgress" };
  return { ...not, reason: active ? "ZeroServeEndpoints" : "Initializing" };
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

function upgrade({ spec }: RayService, { active, pending, held }: ObservedServiceState): Condition {
  const type = "UpgradeInProgress";
  if (active && pending)
    return { type, status: "True", reason: "BothActivePendingClustersExist", message: clusterHealth(pending).message };
  if (!held) return { type, status: "False", reason: active ? "NoPendingCluster" : "NoActiveCluster" };
  const strategy = spec.upgradeStrategy?.type;
  const why =
    strategy === "None" ? "the strategy None allows none" : "Slipway does not support the incremental strategy";
  const message = `The spec needs a new cluster, and ${why}. It waits, with its Serve config, until upgradeStrategy.type is NewCluster.`;
  return { type, status: "False", reason: "UpgradeWaiting", message };
}

function suspension(service: RayService, { suspension: stage }: ObservedServiceState): Condition[] {
  if (!stage && !conditionOf(service, "Suspended")) return [];
  const reason = { "under way": "SuspendInProgress", complete: "SuspendComplete", none: "RayServiceResumed" }[
    stage ?? "none"
  ];
  return [
    { type: "Suspending", status: conditionStatus(stage === "under way"), reason },
    { type: "Suspended", status: conditionStatus(stage === "complete"), reason },
  ];
}

function serviceClusterStatus(
  { spec }: RayService,
  { object, state }: ObservedCluster,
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
