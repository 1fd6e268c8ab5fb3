import type { KubeObject } from "./object.ts";

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Node extends KubeObject {
  spec?: { providerID?: string; unschedulable?: boolean; taints?: Taint[] };
  status?: {
    nodeInfo?: { kubeletVersion?: string };
    capacity?: { pods?: string };
    conditions?: { type: string; status: string; lastHeartbeatTime: string }[];
  };
}

/** Rounds a time down to whole seconds, as Kubernetes stores it, so that the two can be compared. */
export function kubeTime(milliseconds: number): number {
  return Math.floor(milliseconds / 1000) * 1000;
}

/** A Node keeps its old Ready condition across a restart, so only a heartbeat since `startedAt` counts. */
export function isReadySince(node: Node | undefined, startedAt: number): boolean {
  const ready = node?.status?.conditions?.find((condition) => condition.type === "Ready");
  return ready?.status === "True" && Date.parse(ready.lastHeartbeatTime) >= startedAt;
}
