import { ownedMetadata } from "../../../kind/object.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import { autoscalerContainer, BASH, headAccount } from "./autoscaler.ts";
import { identityLabels, type NodeGroup, portOf, rayContainer, type ValidatedCluster } from "./cluster.ts";
import { type ContainerTemplate, type EnvVar, type PodTemplate } from "./kubernetes.ts";
import { ANNOTATIONS, isTrue, KUBERAY_LABELS, LABELS, START_VARIABLE } from "./names.ts";
import { probesOf } from "./probes.ts";
import { runsProxy } from "./serve-proxy.ts";
import { quote } from "./shell.ts";
import { startCommand } from "./start-command.ts";
import {
  authVariables,
  envVars,
  headAddressVariables,
  nodeVariables,
  storageNamespace,
  withVariables,
} from "./variables.ts";

export interface PodSettings {
  /** This is the suffix of Services' host names, such as cluster.local. */
  clusterDomain: string;
  /** This is the hash of the cluster's spec. */
  revision: string;
}

export interface NewPod {
  name: string;
  group: NodeGroup;
  /** These labels give the pod's replica and host index within its group. */
  labels?: Record<string, string>;
}

export interface PodManifest extends Manifest {
  spec: PodTemplate["spec"];
}

interface Volume {
  name: string;
  mountPath: string;
  source: object;
}

const RAY_FILES: Volume = { name: "ray-logs", mountPath: "/tmp/ray", source: { emptyDir: {} } };
const ACCOUNT_TOKEN: Volume = {
  name: "ray-token",
  mountPath: "/var/run/secrets/ray.io/serviceaccount",
  source: { projected: { sources: [{ serviceAccountToken: { path: "token" } }] } },
};
const WAIT_CONTAINER = "wait-gcs-ready";
export const HELPER_RESOURCES = {
  limits: { cpu: "200m", memory: "256Mi" },
  requests: { cpu: "200m", memory: "256Mi" },
};

/** Returns the user's whole template, with all that KubeRay would add to it. */
export function buildPod(cluster: ValidatedCluster, pod: NewPod, settings: PodSettings): PodManifest {
  const { object } = cluster;
  const { group } = pod;
  const headHost = `${cluster.headServiceName}.${object.metadata.namespace ?? ""}.svc.${settings.clusterDomain}`;
  const spec = podSpec(cluster, group, headHost);
  const { generateName, creationTimestamp, ...given } = group.template.metadata ?? {};
  const labels = {
    ...KUBERAY_LABELS,
    [LABELS.isNode]: "yes",
    ...given.labels,
    ...group.labels,
    ...identityLabels(object, group.type),
    [LABELS.group]: group.groupName,
    // A worker's readiness covers Serve's proxy. The head's does not, so the operator sets its label.
    ...(cluster.serves && { [LABELS.serve]: String(group.type === "worker" && runsProxy(cluster, group)) }),
    ...pod.labels,
  };
  const annotations = {
    ...given.annotations,
    [ANNOTATIONS.revision]: settings.revision,
    ...(isTrue(object.metadata.annotations, ANNOTATIONS.overwriteCommand) && {
      [ANNOTATIONS.overwriteCommand]: "true",
    }),
    ...(group.type === "head" && headAnnotations(cluster, settings)),
  };
  const metadata = ownedMetadata(object, pod.name, { ...given, labels, annotations });
  return { ...group.template, apiVersion: "v1", kind: "Pod", metadata, spec };
}

function headAnnotations({ object, usesRedis }: ValidatedCluster, { revision }: PodSettings): Record<string, string> {
  return {
    [ANNOTATIONS.faultTolerant]: String(usesRedis),
    ...(usesRedis && { [ANNOTATIONS.storageNamespace]: storageNamespace(object) }),
    [ANNOTATIONS.recreateHash]: revision,
    // KubeRay replaces the hash of another version with its own, so handing a cluster back to it restarts no pod.
    [ANNOTATIONS.operatorVersion]: "slipway",
  };
}

function podSpec(cluster: ValidatedCluster, group: NodeGroup, headHost: string): PodTemplate["spec"] {
  const { authOptions, autoscalerOptions } = cluster.object.spec;
  const { spec } = group.template;
  const volumes = [...(spec.volumes ?? [])];
  const mount = (container: ContainerTemplate, wanted: Volume[]): ContainerTemplate => {
    const mounts = container.volumeMounts ?? [];
    const missing = wanted.filter(({ mountPath }) => !mounts.some((known) => known.mountPath === mountPath));
    for (const { name, source } of missing)
      if (!volumes.some((known) => known.name === name)) volumes.push({ name, ...source });
    return { ...container, volumeMounts: [...mounts, ...missing.map(({ name, mountPath }) => ({ name, mountPath }))] };
  };
  const token = authOptions?.mode === "token" && authOptions.enableK8sTokenAuth ? [ACCOUNT_TOKEN] : [];
  const hasAutoscaler = group.type === "head" && cluster.autoscales;
  const shared = [...token, ...(hasAutoscaler ? [rayFiles(group)] : [])];

  const [, ...others] = spec.containers;
  const ray = mount(nodeContainer(cluster, group, headHost), [...sharedMemory(group), ...shared]);
  const sidecars = hasAutoscaler ? [mount(autoscalerContainer(cluster), shared)] : [];
  const waits = needsWait(group) ? [mount(waitForHead(cluster, group, headHost), token)] : [];
  const initContainers = [...(spec.initContainers ?? []), ...waits].map((container) =>
    withVariables(container, headAddressVariables(cluster, headHost)),
  );
  return {
    ...spec,
    containers: [ray, ...others, ...sidecars],
    initContainers,
    volumes,
    ...(hasAutoscaler && { serviceAccountName: headAccount(cluster) }),
    // Version 2 of the autoscaler takes a pod to be one Ray node, and a restarted container would be another.
    ...(cluster.autoscales && autoscalerOptions?.version === "v2" && { restartPolicy: "Never" }),
  };
}

/** The autoscaler's log must be where the head looks for it, whichever volume the user has put there. */
function rayFiles(head: NodeGroup): Volume {
  const users = rayContainer(head).volumeMounts?.find(({ mountPath }) => mountPath === RAY_FILES.mountPath);
  return { ...RAY_FILES, name: users?.name ?? RAY_FILES.name };
}

function nodeContainer(cluster: ValidatedCluster, group: NodeGroup, headHost: string): ContainerTemplate {
  const container = withVariables(rayContainer(group), [
    ...nodeVariables(cluster, group, headHost),
    ...autoscalerChoice(cluster, group),
  ]);
  const start = startCommand(group, container, defaultOptions(cluster, group, headHost), forcedOptions(cluster, group));
  const ports = container.ports ?? [];
  const metrics = { name: "metrics", containerPort: portOf(group, "metrics-export-port") };
  const hasMetrics = ports.some(
    ({ name, containerPort }) => name === metrics.name || containerPort === metrics.containerPort,
  );
  return {
    ...probesOf(cluster, group),
    ...withVariables(container, envVars({ [START_VARIABLE]: start.variable })),
    ...commandOf(cluster, group, start.script),
    ports: hasMetrics ? ports : [...ports, metrics],
  };
}

function autoscalerChoice({ object, autoscales }: ValidatedCluster, { type }: NodeGroup): EnvVar[] {
  const version = autoscales && type === "head" ? object.spec.autoscalerOptions?.version : undefined;
  return envVars({ RAY_enable_autoscaler_v2: version && String(version === "v2") });
}

function defaultOptions({ head }: ValidatedCluster, group: NodeGroup, headHost: string): Record<string, string> {
  return {
    ...(group.type === "head" ? { "dashboard-host": "0.0.0.0" } : { address: `${headHost}:${portOf(head, "port")}` }),
    "metrics-export-port": String(portOf(group, "metrics-export-port")),
    "dashboard-agent-listen-port": String(portOf(group, "dashboard-agent-listen-port")),
  };
}

function forcedOptions(
  { object, autoscales, usesRedis }: ValidatedCluster,
  { type }: NodeGroup,
): Record<string, string> {
  if (type === "worker") return { block: "true" };
  const redis = usesRedis ? object.spec.gcsFaultToleranceOptions : undefined;
  return {
    block: "true",
    ...(autoscales && { "no-monitor": "true" }),
    ...(redis?.redisUsername && { "redis-username": "$REDIS_USERNAME" }),
    ...(redis?.redisPassword && { "redis-password": "$REDIS_PASSWORD" }),
  };
}

/** As in KubeRay, the template's command is shell code that runs before Ray, unless it starts Ray itself. */
function commandOf(
  { object }: ValidatedCluster,
  group: NodeGroup,
  start: string,
): Pick<ContainerTemplate, "command" | "args"> {
  const { command = [], args = [] } = rayContainer(group);
  const own = [...command, ...args].join(" ");
  const overwritten = [object, group.template].some(({ metadata }) =>
    isTrue(metadata?.annotations, ANNOTATIONS.overwriteCommand),
  );
  if (overwritten || own.includes("ray start")) return {};
  // A semicolon follows `ulimit`, because a pod may be refused the higher limit and Ray runs without it.
  const script = `ulimit -n \${RAY_START_ULIMIT_OPEN_FILES:-65536}; ${start}`;
  return { command: BASH, args: [own.trim() ? `${own.trimEnd()} && ${script}` : script] };
}

function sharedMemory(group: NodeGroup): Volume[] {
  if (group.rayStartParams?.["plasma-directory"] !== undefined) return [];
  const { limits, requests } = rayContainer(group).resources ?? {};
  const emptyDir = { medium: "Memory", sizeLimit: limits?.memory ?? requests?.memory };
  return [{ name: "shared-mem", mountPath: "/dev/shm", source: { emptyDir } }];
}

function needsWait({ type, template }: NodeGroup): boolean {
  return type === "worker" && !template.spec.initContainers?.some(({ name }) => name === WAIT_CONTAINER);
}

function waitForHead({ object, head }: ValidatedCluster, group: NodeGroup, headHost: string): ContainerTemplate {
  const { image, imagePullPolicy, env, envFrom, volumeMounts, securityContext } = rayContainer(group);
  const check = `ray health-check --address ${quote(`${headHost}:${portOf(head, "port")}`)}`;
  const socket = quote(`/dev/tcp/${headHost}/${portOf(head, "port")}`);
  const script = [
    // Each check costs seconds of CPU, so for two minutes bash only looks for the head's open port.
    `until ((SECONDS >= 120)) || (: <${socket}) 2>/dev/null; do sleep 1; done`,
    // The check's errors are expected at first, so they are shown only after that time.
    `until ${check} >/dev/null 2>&1; do echo "Waiting for the head: $SECONDS s."; ((SECONDS < 120)) || ${check}; sleep 5; done`,
  ].join("; ");
  const container = { name: WAIT_CONTAINER, image, imagePullPolicy, env, envFrom, volumeMounts, securityContext };
  return withVariables(
    { ...container, command: BASH, args: [script], resources: cpuAndMemory(group) },
    authVariables(object),
  );
}

/**
 * The health check loads all of Ray, so it gets the CPU and memory of Ray's container. That costs nothing, because a
 * pod reserves the larger of what its init containers and its other containers ask for.
 */
function cpuAndMemory(group: NodeGroup): ContainerTemplate["resources"] {
  const { limits = {}, requests = {} } = rayContainer(group).resources ?? {};
  const kept = (amounts: typeof limits): typeof limits =>
    Object.fromEntries(Object.entries(amounts).filter(([name]) => name === "cpu" || name === "memory"));
  return { limits: kept(limits), requests: kept(requests) };
}
