import type { KubeClient } from "../../kube/client.ts";
import type { GuestApi } from "./clusters/guest-api.ts";

export const WORKLOAD_NAMESPACE = "slipway-azure";
export const NO_CLUSTER = "the local Azure is running without a cluster.";

export interface PortForward {
  protocol: "TCP" | "UDP";
  /** This is an address on the host's loopback. */
  address: string;
  port: number;
  /** This is the workload's address. While it is absent, no traffic is forwarded. */
  target?: string;
  /** The workload listens at this port, if not at the same one. */
  targetPort?: number;
}

/** A forwarded port answers at this address on the host. */
export type HostAddress = Pick<PortForward, "address" | "port">;

/** This describes the addresses at which this process can listen for pods. */
export interface PodNetwork {
  address: string;
  /** This process can also listen on every address of this /16. Without one, two TCP apps cannot share a port. */
  spareRange?: string;
  /** Pods reach these ports when a URL names none. */
  webPorts: { http: number; https: number };
}

/** These are two paths of one folder: as this process sees it, and as the node does. */
export interface SharedFolder {
  here: string;
  onNode: string;
}

/** Provides storage that outlives pods. A folder is named by a relative path. */
export interface PersistentFolders {
  /** Returns the volume source, such as a `hostPath`, that mounts the folder. */
  source(folder: string): object;
  make(folder: string): Promise<void>;
  /** Removes the folder and all those below it. */
  remove(folder: string): Promise<void>;
}

/** The local Azure runs pods in a cluster through this. Without one, it only keeps records. */
export interface PodRuntime {
  kube: KubeClient;
  /** This is the node's /var/log/pods, if this process can read it. */
  podLogsFolder?: string;
  /** The cluster started at this time, so a container that started earlier is no longer running. */
  bootedAt: number;
  folders: PersistentFolders;
  /** These fields go into the spec of every pod. */
  podSettings?: object;
  network: PodNetwork;
  /** Replaces the local host names that pods can resolve, each with its address, and says what listens for pods. */
  announce(names: Map<string, string>, listeners: HostAddress[]): Promise<void>;
  /** Only the embedded cluster has this. */
  host?: Host;
}

/** The local Azure runs these programs behind Azure's services. */
export type Program = { name: "azurite" | "redis" | "registry" } | { name: "postgresql"; version: string };

/** The local Azure manages the images of the cluster and of its guests through this. */
export interface ImageApi {
  /** Fetches a program unless the cluster has it, and returns the name of its image. */
  provideImage(program: Program): Promise<string>;
  /** Has the nodes pull from these registries through the ingress, and never from anywhere else. */
  mirrorRegistries(hosts: string[]): Promise<void>;
  /** Has the next pod pull each image again, unless it was loaded or its registry is out of reach. */
  expirePulledImages(images: string[]): Promise<void>;
  /** Has the next pod pull each image again, even one that was loaded, because its registry now has a newer one. */
  expireImages(images: string[]): Promise<void>;
}

/** These services come from the machine that runs the embedded cluster. */
export interface Host {
  /** This folder holds the runtime's `folders`. */
  volumes: SharedFolder;
  /** Replaces the owner's forwarded ports on the host, and returns where each one answers. */
  publish(owner: string, forwards: PortForward[]): Promise<HostAddress[]>;
  /** Runs a program inside the node, where it has the cluster's network and no other. */
  run(argv: [string, ...string[]], env: Record<string, string>): Promise<void>;
  /** This is the Kubernetes version of this cluster and of every guest. */
  version: string;
  guests: GuestApi;
  images: ImageApi;
}

/** The local Azure needs these RBAC rules in its namespace. */
export const WORKLOAD_RULES = [
  { apiGroups: [""], resources: ["pods", "pods/log", "pods/exec", "secrets", "events"], verbs: ["*"] },
  { apiGroups: ["batch"], resources: ["jobs"], verbs: ["get", "list", "watch", "create", "delete"] },
];
