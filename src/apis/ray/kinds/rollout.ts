import type { Health } from "../../../arm/resource-type.ts";
import { timestamp } from "../../../kind/conditions.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import type { ValidatedCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import type { Share } from "./incremental.ts";
import { isEndpoint } from "./pod-state.ts";
import type { ServeState } from "./serve-state.ts";
import type { Drain, RayService } from "./service-definition.ts";

/** One of a service's clusters, as a reconcile observed it. */
export interface ObservedCluster {
  object: RayCluster;
  /** This is absent if the cluster's spec is invalid. */
  cluster?: ValidatedCluster;
  pods: Pod[];
  /** This is true if the cluster has the revision that the service's spec asks for. */
  current: boolean;
  /** This is absent while the dashboard does not answer. */
  state?: ServeState;
  /** This is the health of the applications in the cluster's Serve config. */
  serve: Health;
  /** Only the clusters of an incremental service have this. */
  share?: Share;
}

export const WAITING_FOR_HEAD: Health = {
  healthy: false,
  reason: "Starting",
  message: "Waiting for the head.",
  starting: true,
};

export type RolloutStep =
  /** `hold` means that the spec needs a new cluster, and the upgrade strategy allows none. */
  "keep" | "hold" | "prepare" | "abandon" | "promote" | "stop";

export function isServing({ serve, pods }: ObservedCluster): boolean {
  return serve.healthy && pods.some(isEndpoint);
}

export function allowsNewCluster({ upgradeStrategy }: RayService["spec"]): boolean {
  return upgradeStrategy?.type !== "None";
}

/** `failed` says that the active cluster has been unhealthy for too long. */
export function needsNewCluster(
  spec: RayService["spec"],
  active: ObservedCluster | undefined,
  failed: boolean,
): boolean {
  return !active || (allowsNewCluster(spec) && (!active.current || failed));
}

/** Returns the percentage of the gateway's requests that a pending cluster gets. */
export function trafficOf(pending: ObservedCluster | undefined): number {
  return pending?.share?.trafficRoutedPercent ?? 0;
}

/** Decides the next step of a rollout that moves all the traffic at once. */
export function nextStep(
  { spec }: RayService,
  { active, pending }: { active?: ObservedCluster; pending?: ObservedCluster },
  failed: boolean,
  stopsFirst = false,
): RolloutStep {
  // The active cluster was lost during an incremental upgrade, so the other is all that the gateway has.
  if (!active && trafficOf(pending) > 0) return "promote";
  const needsNew = needsNewCluster(spec, active, failed);
  if (pending && (!needsNew || !pending.current)) return "abandon";
  if (pending && isServing(pending)) return "promote";
  if (active && !needsNew) return active.current ? "keep" : "hold";
  if (active && stopsFirst) return "stop";
  return pending ? "keep" : "prepare";
}

const USUAL_THRESHOLD_SECONDS = 60;

/**
 * Returns how long the active cluster may stay in its present state before it is replaced, or `undefined` for no limit.
 * As in KubeRay, the limits apply only with the old `serveConfig`, and never to a cluster that is merely slow.
 */
export function unhealthyThresholdMs(
  { spec }: RayService,
  { state, serve, object }: ObservedCluster,
): number | undefined {
  if (!spec.serveConfig || object.spec.suspend) return undefined;
  if (!state) return (spec.deploymentUnhealthySecondThreshold ?? USUAL_THRESHOLD_SECONDS) * 1000;
  if (serve.reason !== "Unhealthy" && serve.reason !== "DeployFailed") return undefined;
  return (spec.serviceUnhealthySecondThreshold ?? USUAL_THRESHOLD_SECONDS) * 1000;
}

/** Ray reports its metrics this often, so the last request before a switch may not show any sooner. */
const REPORT_MS = 10_000;
/** A silence proves nothing until it has lasted for more than two reports. */
const QUIET_MS = 25_000;

/** Returns whether the deletion delay is so short that the silence must be measured from before the switch. */
export function metersEarly({ spec }: RayService): boolean {
  return (spec.rayClusterDeletionDelaySeconds ?? 60) * 1000 < QUIET_MS;
}

export function beginDrain({ spec }: RayService, cluster: string, timeoutMs: number, now: number): Drain {
  const delayMs = (spec.rayClusterDeletionDelaySeconds ?? 60) * 1000;
  return {
    cluster,
    notBefore: timestamp(new Date(now + Math.max(delayMs, REPORT_MS) + 999)),
    deadline: timestamp(new Date(now + Math.max(delayMs, timeoutMs) + 999)),
  };
}

/** `lastRequestAt` is the last time at which the cluster had a request, or might have had one unobserved. */
export function isDrained({ notBefore, deadline }: Drain, lastRequestAt: number, now: number): boolean {
  return now >= Date.parse(deadline) || (now >= Date.parse(notBefore) && now - lastRequestAt >= QUIET_MS);
}
