import type { ReconcileError } from "../../../kind/reconcile-error.ts";
import { negativeIdleTimeout, unreadableResources } from "./autoscaler-resources.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { type ClusterSpec, NO_MAXIMUM, type WorkerGroup } from "./cluster-spec.ts";
import { invalidFeatures } from "./feature-faults.ts";
import {
  type ContainerTemplate,
  invalid,
  type PodTemplate,
  parseKubernetesField,
  podTemplate,
  type ServiceTemplate,
  serviceTemplate,
} from "./kubernetes.ts";
import { ANNOTATIONS, HEAD_GROUP, isTrue, LABELS, truncateName } from "./names.ts";
import { unmetSecurity } from "./security.ts";

/** A NodeGroup is either the head or one group of workers. */
export interface NodeGroup extends Pick<WorkerGroup, "groupName" | "rayStartParams" | "resources" | "labels"> {
  type: "head" | "worker";
  template: PodTemplate;
}

export interface Workers extends NodeGroup {
  /** This is `replicas` kept within its minimum and maximum, or 0 while the group is suspended. */
  wanted: number;
  min: number;
  max: number;
  hosts: number;
  suspended: boolean;
  toDelete: string[];
}

/** A RayCluster that has passed validation, with the values that its spec implies. */
export interface ValidatedCluster {
  object: RayCluster;
  head: NodeGroup;
  workers: Workers[];
  headService?: ServiceTemplate;
  /** The workers reach this cluster's head, and no other cluster's, through this Service. */
  headServiceName: string;
  /** This is the kind of the object that the user wrote. */
  origin: "RayCluster" | "RayService" | "RayJob";
  /** This is true if the cluster belongs to a RayService. */
  serves: boolean;
  autoscales: boolean;
  usesRedis: boolean;
}

const LONGEST_NAME = 63;
const MOST_HOSTS = 1024;

/** Throws a ReconcileError that names the invalid field. `path` is where the cluster's spec is in its object. */
export function validateCluster(object: RayCluster, path = "spec"): ValidatedCluster {
  const cluster = validateExistingCluster(object, path);
  const refusal = refusalOfPods(object.spec, path);
  if (refusal) throw refusal;
  return cluster;
}

/** Returns why the cluster may get no new pods, although its spec can be read. */
export function refusalOfPods(spec: ClusterSpec, path = "spec"): ReconcileError | undefined {
  return (
    unmetSecurity(spec, path) ??
    invalidFeatures(spec, path) ??
    unreadableResources(spec, path) ??
    negativeIdleTimeout(spec, path)
  );
}

/** Validates all but `refusalOfPods`, so that a cluster which may get no new pods can still be suspended. */
export function validateExistingCluster(object: RayCluster, path = "spec"): ValidatedCluster {
  const { metadata, spec } = object;
  if (metadata.name.length > LONGEST_NAME)
    throw invalid(`The name ${metadata.name} must fit in a label, which takes ${LONGEST_NAME} characters. Shorten it.`);
  const { template, headService: custom, ...head } = spec.headGroupSpec;
  const origin = originOf(object);
  const serves = origin === "RayService";
  const headService = custom && parseKubernetesField(serviceTemplate, custom, `${path}.headGroupSpec.headService`);
  const cluster: ValidatedCluster = {
    object,
    head: {
      ...head,
      type: "head",
      groupName: HEAD_GROUP,
      template: parseKubernetesField(podTemplate, template, `${path}.headGroupSpec.template`),
    },
    workers: (spec.workerGroupSpecs ?? []).map((group, index) =>
      readWorkers(group, `${path}.workerGroupSpecs[${index}]`),
    ),
    headService,
    // Two clusters cannot share a name that the user chose, so a RayService owns the Service of that name itself.
    headServiceName: (serves ? undefined : headService?.metadata?.name) || truncateName(`${metadata.name}-head-svc`),
    origin,
    serves,
    autoscales: spec.enableInTreeAutoscaling ?? false,
    usesRedis: usesRedis(object),
  };
  const names = cluster.workers.map(({ groupName }) => groupName);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice !== undefined) throw invalid(`${path}.workerGroupSpecs has two groups named ${twice}. Rename one.`);
  checkRedis(cluster, spec, path);
  return cluster;
}

function originOf({ metadata: { ownerReferences = [] } }: RayCluster): ValidatedCluster["origin"] {
  const owners = ["RayService", "RayJob"] as const;
  return owners.find((owner) => ownerReferences.some(({ kind }) => kind === owner)) ?? "RayCluster";
}

function readWorkers(group: WorkerGroup, path: string): Workers {
  const { replicas = 0, minReplicas: min = 0, maxReplicas: max = NO_MAXIMUM, numOfHosts, suspend = false } = group;
  const hosts = numOfHosts || 1;
  if (min < 0 || min > max)
    throw invalid(`${path}.minReplicas is ${min}. It must be from 0 to maxReplicas, which is ${max}.`);
  if (hosts < 1 || hosts > MOST_HOSTS)
    throw invalid(`${path}.numOfHosts is ${hosts}. It must be from 1 to ${MOST_HOSTS}.`);
  return {
    ...group,
    type: "worker",
    template: parseKubernetesField(podTemplate, group.template, `${path}.template`),
    wanted: suspend ? 0 : Math.max(min, Math.min(replicas, max)),
    min,
    max,
    hosts,
    suspended: suspend,
    toDelete: group.scaleStrategy?.workersToDelete ?? [],
  };
}

export function usesRedis({ metadata, spec: { gcsFaultToleranceOptions: options } }: RayCluster): boolean {
  return options ? options.backend !== "rocksdb" : isTrue(metadata.annotations, ANNOTATIONS.faultTolerant);
}

function checkRedis(cluster: ValidatedCluster, { gcsFaultToleranceOptions: options }: ClusterSpec, path: string): void {
  const { env = [], envFrom } = rayContainer(cluster.head);
  const inEnvironment = env.some(({ name }) => name === "RAY_REDIS_ADDRESS");
  if (cluster.usesRedis && !options?.redisAddress && !inEnvironment && !envFrom)
    throw invalid(`Fault tolerance needs Redis' address. Set ${path}.gcsFaultToleranceOptions.redisAddress.`);
  if (!cluster.usesRedis && inEnvironment)
    throw invalid(
      `The head sets RAY_REDIS_ADDRESS, so clusters would share their state. Use ${path}.gcsFaultToleranceOptions.`,
    );
}

export function rayContainer({ template }: NodeGroup): ContainerTemplate {
  return template.spec.containers[0];
}

const USUAL_PORTS = {
  port: 6379,
  "dashboard-port": 8265,
  "dashboard-agent-listen-port": 52365,
  "metrics-export-port": 8080,
};

/** Returns the port that an option of `ray start` sets, or Ray's default for it. */
export function portOf({ rayStartParams }: NodeGroup, option: keyof typeof USUAL_PORTS): number {
  return Number(rayStartParams?.[option]) || USUAL_PORTS[option];
}

export function identityLabels({ metadata: { name } }: RayCluster, type: NodeGroup["type"]): Record<string, string> {
  return { [LABELS.cluster]: name, [LABELS.nodeType]: type, [LABELS.identifier]: truncateName(`${name}-${type}`) };
}
