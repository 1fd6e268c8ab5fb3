import type { AnyObject } from "../../../kind/object.ts";

export const RAY_GROUP = "ray.io";
export const HEAD_GROUP = "headgroup";

export const LABELS = {
  cluster: "ray.io/cluster",
  nodeType: "ray.io/node-type",
  group: "ray.io/group",
  isNode: "ray.io/is-ray-node",
  identifier: "ray.io/identifier",
  serve: "ray.io/serve",
  replicaIndex: "ray.io/worker-group-replica-index",
  replicaName: "ray.io/worker-group-replica-name",
  hostIndex: "ray.io/replica-host-index",
  originName: "ray.io/originated-from-cr-name",
  originKind: "ray.io/originated-from-crd",
};

/** Dashboards, network policies and Ray's own tools select objects by these labels. */
export const KUBERAY_LABELS = {
  "app.kubernetes.io/name": "kuberay",
  "app.kubernetes.io/created-by": "kuberay-operator",
};

export const ANNOTATIONS = {
  overwriteCommand: "ray.io/overwrite-container-cmd",
  faultTolerant: "ray.io/ft-enabled",
  storageNamespace: "ray.io/external-storage-namespace",
  serveService: "ray.io/enable-serve-service",
  initializingTimeout: "ray.io/initializing-timeout",
  noHeadRestart: "ray.io/disable-provisioned-head-restart",
  recreateHash: "ray.io/upgrade-strategy-recreate-hash",
  operatorVersion: "ray.io/kuberay-version",
  /** On a pod or a service's cluster, this holds the hash of the spec from which it was created. */
  revision: "slipway.dev/revision",
  /** On a service's cluster, this holds the Serve config that Ray last accepted. */
  serveConfig: "slipway.dev/serve-config",
  drainTimeout: "slipway.dev/drain-timeout",
};

/** This variable of Ray's container holds the command that starts Ray. */
export const START_VARIABLE = "KUBERAY_GEN_RAY_START_CMD";

export const FINALIZERS = { redis: "ray.io/gcs-ft-redis-cleanup-finalizer", service: "ray.io/rayservice-finalizer" };

const OUR_MANAGER = "ray.io/kuberay-operator";
export const MANAGERS = [OUR_MANAGER, "kueue.x-k8s.io/multikueue"] as const;

export function isManagedElsewhere({ spec }: { spec?: { managedBy?: string } }): boolean {
  return spec?.managedBy !== undefined && spec.managedBy !== OUR_MANAGER;
}

export function isTrue(annotations: Record<string, string> | undefined, name: string): boolean {
  return annotations?.[name]?.toLowerCase() === "true";
}

/** A name that is too long loses its start, because its end is what tells it from others. */
export function truncateName(name: string, longest = 63): string {
  return name.length <= longest ? name : name.slice(-longest).replace(/^[^a-z]/, "r");
}

/** Returns the name that KubeRay gives to a cluster's ServiceAccount and to its token's Secret. */
export function accountName(cluster: string): string {
  return cluster.slice(-50).replace(/^[^a-z]/, "r");
}

export function podName(prefix: string, type: "head" | "worker", suffix: string): string {
  return `${prefix.slice(0, 50)}-${type}-${suffix}`.toLowerCase();
}

/** Returns the annotations that an object passes on to those it owns. Those of Slipway and deployment tools stay. */
export function inheritedAnnotations({ metadata }: Pick<AnyObject, "metadata">): Record<string, string> {
  const ownAlone = /^(slipway\.dev|kubectl\.kubernetes\.io|argocd\.argoproj\.io|meta\.helm\.sh)\//;
  return Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([name]) => !ownAlone.test(name)));
}
