import { timestamp } from "../../../kind/conditions.ts";
import type { ReconcileError } from "../../../kind/reconcile-error.ts";
import { invalid } from "./kubernetes.ts";
import type { ServiceClusterStatus } from "./service-definition.ts";
import type { ServiceSpec } from "./service-spec.ts";

/** A cluster's share of its service, in percent. It is written to the status before Serve or the route is told. */
export interface Share {
  targetCapacity: number;
  trafficRoutedPercent: number;
  lastTrafficMigratedTime?: string;
}

export interface Pace {
  stepSizePercent: number;
  intervalSeconds: number;
  maxSurgePercent: number;
}

export function isIncremental({ upgradeStrategy }: ServiceSpec): boolean {
  return upgradeStrategy?.type === "NewClusterWithIncrementalUpgrade";
}

/** Returns why the spec's incremental strategy cannot be followed, by KubeRay's rules. */
export function refusalOfStrategy(spec: ServiceSpec): ReconcileError | undefined {
  if (!isIncremental(spec)) return undefined;
  const path = "spec.upgradeStrategy.clusterUpgradeOptions";
  const options = spec.upgradeStrategy?.clusterUpgradeOptions;
  const { maxSurgePercent: surge = 100, stepSizePercent: step = -1, intervalSeconds = 0 } = options ?? {};
  const rules: [holds: unknown, cure: string][] = [
    [spec.rayClusterConfig.enableInTreeAutoscaling, "Set spec.rayClusterConfig.enableInTreeAutoscaling to true."],
    [options, `Set ${path}.`],
    [surge >= 0 && surge <= 100, `Set ${path}.maxSurgePercent to a number from 0 to 100.`],
    [step >= 0 && step <= surge, `Set ${path}.stepSizePercent to a number from 0 to maxSurgePercent (${surge}).`],
    [intervalSeconds > 0, `Set ${path}.intervalSeconds to 1 or more.`],
    [options?.gatewayClassName, `Set ${path}.gatewayClassName.`],
  ];
  const [, cure] = rules.find(([holds]) => !holds) ?? [];
  return cure === undefined ? undefined : invalid(`NewClusterWithIncrementalUpgrade cannot work as it is. ${cure}`);
}

/** An upgrade whose strategy is changed half way still has traffic to move, and moves it as fast as it can. */
export function paceOf(spec: ServiceSpec): Pace {
  const options = isIncremental(spec) ? spec.upgradeStrategy?.clusterUpgradeOptions : undefined;
  const { stepSizePercent = 100, intervalSeconds = 0, maxSurgePercent = 100 } = options ?? {};
  return { stepSizePercent, intervalSeconds, maxSurgePercent };
}

export function shareIn(status: ServiceClusterStatus | undefined): Share | undefined {
  const { targetCapacity, trafficRoutedPercent = 0, lastTrafficMigratedTime } = status ?? {};
  return targetCapacity === undefined ? undefined : { targetCapacity, trafficRoutedPercent, lastTrafficMigratedTime };
}

/** Returns the share of a cluster that has the service to itself. */
export function wholeShare(before: Share | undefined, now: number): Share {
  const since = before?.trafficRoutedPercent === 100 ? before.lastTrafficMigratedTime : undefined;
  return { targetCapacity: 100, trafficRoutedPercent: 100, lastTrafficMigratedTime: since ?? timestamp(new Date(now)) };
}

export interface Side {
  share: Share;
  /** This is true if some pod takes requests. */
  up: boolean;
  /** This is true if its applications run, too. */
  serving: boolean;
  /** This is true if every replica of the share's capacity runs. */
  ready: boolean;
}

export interface Migration {
  /** This cluster gives up its traffic: the active one in an upgrade, and the pending one in a rollback. */
  from: Side;
  to: Side;
  /** This is true once the gateway follows the present shares. */
  routed: boolean;
}

export type Wait = "replicas" | "gateway" | "interval" | "stepSizePercent";

export type MigrationStep =
  { action: "wait"; on: Wait } | { action: "set"; from: Share; to: Share } | { action: "finish" };

/**
 * Decides the next step in moving the traffic between two clusters. Traffic goes only to capacity that runs, and
 * capacity is taken away only after the gateway has stopped using it. The last of it is never taken away here: that
 * cluster is drained like any old one, so its long requests finish.
 */
export function nextMigrationStep(migration: Migration, pace: Pace, now: number): MigrationStep {
  const { from, to, routed } = migration;
  const { targetCapacity: capacity, trafficRoutedPercent: traffic } = to.share;
  // A gateway may not accept a route while one of its Services has no endpoint, and such a cluster has nothing to lose.
  if (traffic === 100) return routed || !from.up ? { action: "finish" } : { action: "wait", on: "gateway" };
  // The requests that go to a cluster with no endpoint all fail, so any replica that runs is better.
  if (!from.up && to.serving) return evacuated(migration, pace, now);
  if (!routed) return { action: "wait", on: "gateway" };
  if (traffic < capacity) return nextTrafficStep(migration, pace, now);
  if (pace.maxSurgePercent === 0) return { action: "wait", on: "stepSizePercent" };
  const lowered = Math.max(from.share.targetCapacity - pace.maxSurgePercent, from.share.trafficRoutedPercent);
  if (lowered < from.share.targetCapacity)
    return { action: "set", from: { ...from.share, targetCapacity: lowered }, to: to.share };
  const raised = Math.min(capacity + pace.maxSurgePercent, 100);
  return { action: "set", from: from.share, to: { ...to.share, targetCapacity: raised } };
}

/** The lost cluster keeps only the surge. With more, it would come back to compete for the room that the other needs. */
function evacuated({ from, to, routed }: Migration, { maxSurgePercent }: Pace, now: number): MigrationStep {
  const at = (side: Side, targetCapacity: number): Side => ({ ...side, share: { ...side.share, targetCapacity } });
  return moved(
    { from: at(from, Math.min(from.share.targetCapacity, maxSurgePercent)), to: at(to, 100), routed },
    100,
    now,
  );
}

function nextTrafficStep(migration: Migration, pace: Pace, now: number): MigrationStep {
  const { targetCapacity, trafficRoutedPercent, lastTrafficMigratedTime: last } = migration.to.share;
  if (!migration.to.ready) return { action: "wait", on: "replicas" };
  if (pace.stepSizePercent === 0) return { action: "wait", on: "stepSizePercent" };
  if (last && now - Date.parse(last) < pace.intervalSeconds * 1000) return { action: "wait", on: "interval" };
  return moved(migration, Math.min(trafficRoutedPercent + pace.stepSizePercent, targetCapacity), now);
}

function moved({ from, to }: Migration, percent: number, now: number): MigrationStep {
  const lastTrafficMigratedTime = timestamp(new Date(now));
  return {
    action: "set",
    from: { ...from.share, trafficRoutedPercent: 100 - percent, lastTrafficMigratedTime },
    to: { ...to.share, trafficRoutedPercent: percent, lastTrafficMigratedTime },
  };
}
