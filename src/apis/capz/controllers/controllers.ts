import { type Controller, controller } from "../../../controller/controller.ts";
import type { ControllerDependencies } from "../../family.ts";
import { type Cluster, clusterKind, type MachinePool, machinePoolKind } from "../kinds/core.ts";
import {
  type ControlPlane,
  controlPlaneKind,
  type Infrastructure,
  infrastructureKind,
  type Pool,
  poolKind,
} from "../kinds/definitions.ts";
import { clusterTokens } from "./cluster-token.ts";
import { reconcileControlPlane } from "./control-plane.ts";
import { reconcileCluster, reconcileMachinePool } from "./core.ts";
import type { AppliedResources } from "./embedded-objects.ts";
import { reconcileInfrastructure } from "./infrastructure.ts";
import { reconcilePool } from "./pool.ts";

/** These controllers only keep other objects, and read each through `request.reader`, so none needs `owns`. */
export function controllers({ manager, sessions, settings, proxyFor }: ControllerDependencies): Controller[] {
  const { kube, kinds } = manager.deps;
  const clusterToken = clusterTokens(sessions, settings);
  // The five edit each other's objects, and `clusterctl move` counts on a pause being seen at once, so none is cached.
  const shared = { name: "capz", maxConcurrentReconciles: 8, uncached: true };
  const embedding = { ...shared, state: (): AppliedResources => new Map() };
  return [
    controller<Cluster>({ ...shared, for: clusterKind, reconcile: (request) => reconcileCluster(kube, request) }),
    controller<MachinePool>({
      ...shared,
      for: machinePoolKind,
      reconcile: (request) => reconcileMachinePool(kube, request),
    }),
    controller<Infrastructure, AppliedResources>({
      ...embedding,
      for: infrastructureKind,
      reconcile: (request) => reconcileInfrastructure({ kube, kinds }, request),
    }),
    controller<ControlPlane, AppliedResources>({
      ...embedding,
      for: controlPlaneKind,
      reconcile: (request) => reconcileControlPlane({ kube, kinds, clusterToken }, request),
    }),
    controller<Pool, AppliedResources>({
      ...embedding,
      for: poolKind,
      reconcile: (request) => reconcilePool({ kube, kinds, proxyFor }, request),
    }),
  ];
}
