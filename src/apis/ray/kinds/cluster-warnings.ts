import { hasForm } from "./api-rules/names.ts";
import { type NodeGroup, rayContainer, type ValidatedCluster } from "./cluster.ts";
import type { EnvVar } from "./kubernetes.ts";
import { ANNOTATIONS, LABELS } from "./names.ts";
import { isAtLeast } from "./version.ts";

const V2_VARIABLE = "RAY_enable_autoscaler_v2";
const LONGEST_KUBERAY_NAME = 53;

/** Returns where each group is in its object, with the head first. `path` is where the cluster's spec is. */
export function placedGroups({ head, workers }: ValidatedCluster, path: string): [string, NodeGroup][] {
  return [
    [`${path}.headGroupSpec`, head],
    ...workers.map((group, index): [string, NodeGroup] => [`${path}.workerGroupSpecs[${index}]`, group]),
  ];
}

/** Returns a warning for each setting that KubeRay refuses, although a cluster runs with it. */
export function clusterWarnings(cluster: ValidatedCluster, path: string): string[] {
  return [ownWarnings, groupWarnings, redisWarnings, autoscalerWarnings, workerScalingWarnings]
    .flatMap((find) => [...find(cluster, path)])
    .map((warning) => `${warning} KubeRay refuses this.`);
}

function headVariable({ head }: ValidatedCluster, name: string): EnvVar | undefined {
  return rayContainer(head).env?.find((variable) => variable.name === name);
}

function asksForV2ByVariable(cluster: ValidatedCluster): boolean {
  const value = headVariable(cluster, V2_VARIABLE)?.value;
  return value === "1" || value === "true";
}

function* ownWarnings({ object: { metadata, spec }, origin }: ValidatedCluster, path: string): Generator<string> {
  const { name, labels } = metadata;
  if (origin === "RayCluster" && (name.length > LONGEST_KUBERAY_NAME || !hasForm(name, "service")))
    yield `The name "${name}" is not a DNS label of at most ${LONGEST_KUBERAY_NAME} characters that begins with a letter.`;
  const creator = labels?.[LABELS.originKind];
  if (spec.upgradeStrategy?.type && (creator === "RayJob" || creator === "RayService"))
    yield `${path}.upgradeStrategy is set on the cluster of a ${creator}, which decides when its pods are replaced.`;
}

function* groupWarnings(cluster: ValidatedCluster, path: string): Generator<string> {
  for (const [place, { rayStartParams = {}, resources = {} }] of placedGroups(cluster, path)) {
    const [option] = ["num-cpus", "num-gpus", "memory", "resources"].filter((name) => rayStartParams[name]);
    if (option && Object.keys(resources).length > 0)
      yield `${place}.rayStartParams.${option} is set beside the group's resources, which win where both give an amount.`;
    if ("labels" in rayStartParams)
      yield `${place}.rayStartParams.labels gives labels to Ray and not to the pods. Use the group's labels.`;
  }
}

function* redisWarnings(cluster: ValidatedCluster, path: string): Generator<string> {
  const { metadata, spec } = cluster.object;
  const options = `${path}.gcsFaultToleranceOptions`;
  const settings = [
    ["redis-username", "REDIS_USERNAME", "redisUsername", true],
    ["redis-password", "REDIS_PASSWORD", "redisPassword", spec.gcsFaultToleranceOptions],
    ["", "RAY_REDIS_ADDRESS", "redisAddress", spec.gcsFaultToleranceOptions],
  ] as const;
  for (const [option, variable, field] of settings.filter(([, , , applies]) => applies)) {
    if (cluster.head.rayStartParams?.[option])
      yield `${path}.headGroupSpec.rayStartParams.${option} belongs in ${options}.${field}.`;
    if (headVariable(cluster, variable))
      yield `${path}.headGroupSpec.template sets ${variable}, which belongs in ${options}.${field}.`;
  }
  for (const annotation of [ANNOTATIONS.faultTolerant, ANNOTATIONS.storageNamespace])
    if (spec.gcsFaultToleranceOptions && metadata.annotations?.[annotation])
      yield `${options} is set beside the annotation ${annotation}, which it replaces.`;
}

function* autoscalerWarnings(cluster: ValidatedCluster, path: string): Generator<string> {
  const { version, idleTimeoutSeconds = 0, env = [] } = cluster.object.spec.autoscalerOptions ?? {};
  const options = `${path}.autoscalerOptions`;
  if (idleTimeoutSeconds < 0) yield `${options}.idleTimeoutSeconds is negative.`;
  if (env.some(({ name }) => name === "KUBERAY_GEN_AUTOSCALER_START_CMD"))
    yield `${options}.env replaces KUBERAY_GEN_AUTOSCALER_START_CMD, which the operator sets.`;
  if (!cluster.autoscales) {
    if (asksForV2ByVariable(cluster))
      yield `${path}.headGroupSpec.template sets ${V2_VARIABLE}, but enableInTreeAutoscaling is not true.`;
    return;
  }
  if (version && headVariable(cluster, V2_VARIABLE))
    yield `${options}.version is set beside the head's variable ${V2_VARIABLE}, which wins.`;
  yield* restartWarnings(version === "v2" ? placedGroups(cluster, path) : []);
}

function* restartWarnings(groups: [string, NodeGroup][]): Generator<string> {
  for (const [place, { template }] of groups)
    if ((template.spec.restartPolicy || "Never") !== "Never")
      yield `${place}.template.spec.restartPolicy is replaced with Never, which version 2 of the autoscaler needs.`;
}

function* workerScalingWarnings(cluster: ValidatedCluster, path: string): Generator<string> {
  const { workerGroupSpecs = [], autoscalerOptions, rayVersion } = cluster.object.spec;
  const isV2 = autoscalerOptions?.version === "v2" || asksForV2ByVariable(cluster);
  const onlyV2 = "is read only by version 2 of the autoscaler, and autoscalerOptions.version is not v2.";
  for (const [index, { idleTimeoutSeconds, priority, suspend }] of workerGroupSpecs.entries()) {
    const found: [unknown, string][] = [
      [(idleTimeoutSeconds ?? 0) < 0, "idleTimeoutSeconds is negative."],
      [idleTimeoutSeconds !== undefined && !isV2, `idleTimeoutSeconds ${onlyV2}`],
      [priority && !isV2, `priority ${onlyV2}`],
      [priority && !isAtLeast(rayVersion, 2, 56), "priority needs a rayVersion of 2.56 or later."],
      [suspend && cluster.autoscales, "suspend is not known to the autoscaler, which may wait for the group's pods."],
    ];
    for (const [, warning] of found.filter(([holds]) => holds)) yield `${path}.workerGroupSpecs[${index}].${warning}`;
  }
}
