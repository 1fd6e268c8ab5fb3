import { type MigrationStep, nextMigrationStep, type Pace, type Share, type Side, wholeShare } from "./incremental.ts";
import { isEndpoint } from "./pod-state.ts";
import { isServing, needsNewCluster, type ObservedCluster, trafficOf } from "./rollout.ts";
import { hasAllReplicas } from "./serve-state.ts";
import type { RayService } from "./service-definition.ts";

interface Pair {
  active: ObservedCluster;
  pending: ObservedCluster;
}

export type PairStep = Exclude<MigrationStep, { action: "set" }> | { action: "set"; active: Share; pending: Share };

/**
 * A spec that matches neither cluster is rolled back too, and is then upgraded to from the beginning. A pending cluster
 * that has all the traffic is promoted instead, because the active one may never serve again.
 */
export function isRollback({ spec }: RayService, { active, pending }: Pair, failed: boolean): boolean {
  return !needsNewCluster(spec, active, failed) || (!pending.current && trafficOf(pending) < 100);
}

/** Decides the next step of an incremental upgrade or its rollback. `routed` says that the gateway follows the shares. */
export function migrate(state: Pair & { rollback: boolean; routed: boolean }, pace: Pace, now: number): PairStep {
  const [active, pending] = [sideOf(state.active, now), sideOf(state.pending, now)];
  // A cluster that never had a request can be given up without a word from the gateway.
  const isUnused = trafficOf(state.pending) === 0 && pending.share.lastTrafficMigratedTime === undefined;
  if (state.rollback && isUnused) return { action: "finish" };
  // If the cluster that should take the traffic has lost its last endpoint, its share goes to the other for now.
  const [wanted, other] = state.rollback ? [active, pending] : [pending, active];
  const retreats = !wanted.up && wanted.share.trafficRoutedPercent > 0 && other.serving;
  const backwards = state.rollback !== retreats;
  const [from, to] = backwards ? [pending, active] : [active, pending];
  const step = nextMigrationStep({ from, to, routed: state.routed }, pace, now);
  if (step.action !== "set") return step;
  return backwards
    ? { action: "set", active: step.to, pending: step.from }
    : { action: "set", active: step.from, pending: step.to };
}

function sideOf(cluster: ObservedCluster, now: number): Side {
  const { share = wholeShare(undefined, now), pods, state } = cluster;
  const serving = isServing(cluster);
  return { share, up: pods.some(isEndpoint), serving, ready: serving && state !== undefined && hasAllReplicas(state) };
}
