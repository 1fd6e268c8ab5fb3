import { canonical, type JsonObject } from "../../../arm/json.ts";
import { parseDuration } from "../../../kind/duration.ts";
import { ownedMetadata } from "../../../kind/object.ts";
import type { ReconcileError } from "../../../kind/reconcile-error.ts";
import type { BatchScheduler } from "./batch-scheduler.ts";
import { type ValidatedCluster, validateCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import type { ClusterSpec } from "./cluster-spec.ts";
import { minAvailableWorkers } from "./disruption-budget.ts";
import { isIncremental, refusalOfStrategy } from "./incremental.ts";
import { invalid, parseKubernetesField, podTemplate } from "./kubernetes.ts";
import { ANNOTATIONS, inheritedAnnotations, RAY_GROUP, truncateName } from "./names.ts";
import { customServeService, originLabels } from "./networking.ts";
import { clusterNotActedOn } from "./not-acted-on.ts";
import { buildPod } from "./pod.ts";
import { revisionText, SIZE_FIELDS } from "./revision.ts";
import { type ServeConfig, serveConfigOf, serveFieldsNotActedOn, startupOptions } from "./serve-config.ts";
import { proxyAnnotations } from "./serve-proxy.ts";
import type { RayService } from "./service-definition.ts";
import { STORAGE_VARIABLE } from "./variables.ts";

export type Hash = (text: string) => string;

/** A RayService that has passed validation, with the values that its spec implies. */
export interface ValidatedService {
  /** This is the cluster that the present spec would create. */
  cluster: ValidatedCluster;
  config: ServeConfig;
  /** Returns the hash of the cluster's spec. If `groups` is given, only that many worker groups are included. */
  revision(groups?: number): string;
  drainTimeoutMs: number;
  initializingTimeoutMs?: number;
  /** This is true if the old cluster is to be deleted before the new one is created. */
  stopsFirst: boolean;
  /** This says why the service may get no new cluster. The one that it has is still looked after. */
  refusal?: ReconcileError;
  ignored: string[];
}

/** This limit leaves room in a label for the suffix of a cluster's name. */
const LONGEST_NAME = 57;

const STOP_FIRST = "slipway.dev/stop-old-cluster-first";

/** Throws a ReconcileError that names the invalid field. */
export function validateService(service: RayService, hash: Hash): ValidatedService {
  const validated = validateExistingService(service, hash);
  if (validated.refusal) throw validated.refusal;
  return validated;
}

/** Validates all but the upgrade strategy, whose fault is returned, so that a service that runs goes on serving. */
export function validateExistingService(service: RayService, hash: Hash, scheduler?: BatchScheduler): ValidatedService {
  const { metadata, spec } = service;
  checkName(metadata.name);
  if (spec.rayClusterConfig.authOptions?.enableK8sTokenAuth)
    throw invalid(
      "A RayService cannot use enableK8sTokenAuth, since the operator would have to hand its own token to the head. Use a Secret.",
    );
  const config = serveConfigOf(spec, spec.serveConfig && spec.rayClusterConfig.rayVersion);
  const cluster = validateCluster(clusterFor(service, metadata.name, ""), "spec.rayClusterConfig");
  customServeService(service);
  minAvailableWorkers(service);
  if (config.proxy_location === "HeadOnly" && spec.excludeHeadPodFromServeSvc)
    throw invalid(
      "With proxy_location HeadOnly, only the head takes requests. Remove spec.excludeHeadPodFromServeSvc.",
    );
  for (const group of [cluster.head, ...cluster.workers])
    buildPod(cluster, { name: "", group }, { clusterDomain: "", revision: "" });
  const { workerGroupSpecs = [] } = spec.rayClusterConfig;
  return {
    cluster,
    config,
    revision: (groups) =>
      hash(
        revisionText(
          { ...spec.rayClusterConfig, workerGroupSpecs: workerGroupSpecs.slice(0, groups) },
          startupOptions(config),
        ),
      ),
    drainTimeoutMs: durationIn(service, ANNOTATIONS.drainTimeout) ?? 300_000,
    initializingTimeoutMs: durationIn(service, ANNOTATIONS.initializingTimeout),
    stopsFirst: stopsFirst(service),
    refusal: refusalOfStrategy(spec),
    ignored: fieldsNotActedOn(service, scheduler),
  };
}

function checkName(name: string): void {
  if (name.length > LONGEST_NAME) throw invalid(`The name may have ${LONGEST_NAME} characters at most. Shorten it.`);
  if (!/^[a-z][a-z0-9-]*$/.test(truncateName(`${name}-head-svc`)))
    throw invalid("The name becomes part of a Service's, so it must begin with a letter and have no dot. Rename it.");
}

function stopsFirst({ metadata, spec }: RayService): boolean {
  const text = metadata.annotations?.[STOP_FIRST] ?? "false";
  if (text !== "true" && text !== "false") throw invalid(`The annotation ${STOP_FIRST} must be "true" or "false".`);
  if (text === "true" && isIncremental(spec))
    throw invalid(`An incremental upgrade needs both clusters. Remove ${STOP_FIRST}, or use the strategy NewCluster.`);
  return text === "true";
}

function durationIn({ metadata }: RayService, annotation: string): number | undefined {
  const text = metadata.annotations?.[annotation];
  try {
    return text ? parseDuration(text.replace(/^\d+$/, "$&s"), `The annotation ${annotation}`) : undefined;
  } catch (error) {
    throw invalid((error as Error).message);
  }
}

function fieldsNotActedOn({ metadata, spec }: RayService, scheduler: BatchScheduler | undefined): string[] {
  const { serveConfig, upgradeStrategy, rayClusterConfig } = spec;
  const present = {
    serviceUnhealthySecondThreshold: !serveConfig && spec.serviceUnhealthySecondThreshold !== undefined,
    deploymentUnhealthySecondThreshold: !serveConfig && spec.deploymentUnhealthySecondThreshold !== undefined,
    "upgradeStrategy.clusterUpgradeOptions": !isIncremental(spec) && upgradeStrategy?.clusterUpgradeOptions,
    "rayClusterConfig.upgradeStrategy": rayClusterConfig.upgradeStrategy?.type === "Recreate",
  };
  return [
    ...Object.entries(present).flatMap(([path, value]) => (value ? [`spec.${path}`] : [])),
    ...clusterNotActedOn(metadata, rayClusterConfig, "spec.rayClusterConfig", scheduler),
    ...serveFieldsNotActedOn(spec),
  ];
}

/** Returns the manifest of a new cluster for a service. */
export function clusterFor(service: RayService, name: string, revision: string): RayCluster {
  // The service decides when pods are replaced, so the cluster gets no strategy of its own.
  const { gcsFaultToleranceOptions: redis, upgradeStrategy, ...rest } = service.spec.rayClusterConfig;
  const inherited = inheritedAnnotations(service);
  // Two clusters in one storage namespace of Redis would take each other's state for their own.
  const apart = (pinned: string | undefined): string | undefined => pinned && `${pinned}-${name}`;
  const storage = apart(inherited[ANNOTATIONS.storageNamespace]);
  const annotations = {
    ...inherited,
    ...(storage && { [ANNOTATIONS.storageNamespace]: storage }),
    ...proxyAnnotations(serveConfigOf(service.spec, service.spec.serveConfig && rest.rayVersion)),
    [ANNOTATIONS.revision]: revision,
  };
  return {
    apiVersion: `${RAY_GROUP}/v1`,
    kind: "RayCluster",
    metadata: ownedMetadata(service, name, {
      labels: { ...service.metadata.labels, ...originLabels(service) },
      annotations,
    }),
    spec: {
      ...rest,
      headGroupSpec: withStorageApart(rest.headGroupSpec, name),
      gcsFaultToleranceOptions: redis && { ...redis, externalStorageNamespace: apart(redis.externalStorageNamespace) },
    },
  };
}

/** Appends the cluster's name to a storage namespace that is set by a variable of the head. */
function withStorageApart(head: ClusterSpec["headGroupSpec"], cluster: string): ClusterSpec["headGroupSpec"] {
  const template = parseKubernetesField(podTemplate, head.template, "spec.rayClusterConfig.headGroupSpec.template");
  const [ray] = template.spec.containers;
  if (!ray.env?.some(({ name }) => name === STORAGE_VARIABLE)) return head;
  ray.env = ray.env.flatMap((variable) => {
    if (variable.name !== STORAGE_VARIABLE) return [variable];
    if (typeof variable.value === "string") return [{ ...variable, value: `${variable.value}-${cluster}` }];
    // Only the kubelet can resolve a `valueFrom`, so the name is appended by its expansion of `$(NAME)`.
    return [
      { ...variable, name: "SLIPWAY_PINNED_STORAGE" },
      { name: STORAGE_VARIABLE, value: `$(SLIPWAY_PINNED_STORAGE)-${cluster}` },
    ];
  });
  return { ...head, template: template as JsonObject };
}

/**
 * Returns a cluster's revision. A cluster that KubeRay created records none. It then counts as up to date if KubeRay
 * had `caughtUp` with the service's spec, and otherwise its own spec is hashed.
 */
export function revisionOf(
  { metadata, spec }: RayCluster,
  validated: ValidatedService,
  caughtUp: boolean,
  hash: Hash,
): string {
  const recorded = metadata.annotations?.[ANNOTATIONS.revision];
  return (
    recorded ??
    (caughtUp
      ? validated.revision(spec.workerGroupSpecs?.length)
      : hash(revisionText(spec, startupOptions(validated.config))))
  );
}

export interface PatchStep {
  op: "add" | "remove";
  path: string;
  value?: unknown;
}

/**
 * Returns the edits that give a running cluster the sizes in `wanted`. Under autoscaling, the replicas are left to the
 * autoscaler. An `outgoing` cluster keeps its sizes, because the new ones suit other pods and it may have to go on
 * serving.
 */
export function resizing(wanted: ClusterSpec, running: ClusterSpec, outgoing = false): PatchStep[] {
  const step = (path: string, to: unknown, from: unknown): PatchStep[] => {
    if (canonical(to) === canonical(from)) return [];
    return [to === undefined ? { op: "remove", path } : { op: "add", path, value: to }];
  };
  const autoscaled = [running, wanted].some(({ enableInTreeAutoscaling }) => enableInTreeAutoscaling);
  const fields = SIZE_FIELDS.filter((field) => !autoscaled || (field !== "replicas" && field !== "scaleStrategy"));
  const groups = (running.workerGroupSpecs ?? []).flatMap((group, index) => {
    const counterpart = wanted.workerGroupSpecs?.find(({ groupName }) => groupName === group.groupName);
    return counterpart
      ? fields.flatMap((field) => step(`/spec/workerGroupSpecs/${index}/${field}`, counterpart[field], group[field]))
      : [];
  });
  return [...(outgoing ? [] : groups), ...step("/spec/suspend", wanted.suspend, running.suspend)];
}
