import type { KubeClient } from "../kube/client.ts";
import type { Guests } from "./clusters/guests.ts";

export const WORKLOAD_NAMESPACE = "slipway-azure";

export interface Forward {
  protocol: "TCP" | "UDP";
  /** On the host's loopback. */
  address: string;
  port: number;
  /** Where the same port of the workload is; absent while nothing should be let through. */
  target?: string;
}

/** Where on the node this process can listen for pods. */
export interface PodNetwork {
  address: string;
  /** A /16 whose every address is the node's too. */
  spareRange: string;
  /** The ports that a URL with none means. */
  webPorts: { http: number; https: number };
}

/** What the local Azure needs of the machine in order to run things. Without one, it only keeps records. */
export interface Machine {
  kube: KubeClient;
  /** A container said to have started before this time is no longer running. */
  bootedAt: number;
  /** The one folder that pods may mount parts of: as this process sees it, and as the node does. */
  volumes: { here: string; onNode: string };
  network: PodNetwork;
  /** Makes these the owner's only ports on the host. Returns the port that each one got. */
  publish(owner: string, forwards: Forward[]): Promise<number[]>;
  /** Makes these the only local host names that pods resolve, each to its address. */
  announce(names: Map<string, string>): Promise<void>;
  /** Runs a program inside the node, where it has the cluster's network and no other. */
  run(argv: [string, ...string[]], env: Record<string, string>): Promise<void>;
  /** Of Kubernetes, in this cluster and in every guest. */
  version: string;
  guests: Guests;
}

/** What the local Azure needs to be allowed in its namespace. */
export const WORKLOAD_RULES = [
  { apiGroups: [""], resources: ["pods", "pods/log", "pods/exec", "secrets", "events"], verbs: ["*"] },
];
