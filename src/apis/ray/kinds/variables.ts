import { type NodeGroup, portOf, type ValidatedCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { type ContainerTemplate, type EnvVar, podTemplate, withoutNulls } from "./kubernetes.ts";
import { ANNOTATIONS, accountName, LABELS } from "./names.ts";
import { unquoted } from "./shell.ts";

export const TOKEN_KEY = "auth_token";

export function fromField(name: string, fieldPath: string): EnvVar {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}

export function envVars(values: Record<string, string | undefined>): EnvVar[] {
  return Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [{ name, value }]));
}

/** Adds variables to a container. A variable that the user has already set keeps the user's value. */
export function withVariables(container: ContainerTemplate, variables: EnvVar[]): ContainerTemplate {
  const own = container.env ?? [];
  return { ...container, env: [...own, ...variables.filter(({ name }) => !own.some((set) => set.name === name))] };
}

export const CLUSTER_VARIABLES = [
  fromField("RAY_CLUSTER_NAME", `metadata.labels['${LABELS.cluster}']`),
  fromField("RAY_CLUSTER_NAMESPACE", "metadata.namespace"),
];

export function headAddressVariables({ headServiceName }: ValidatedCluster, headHost: string): EnvVar[] {
  return envVars({ FQ_RAY_IP: headHost, RAY_IP: headServiceName });
}

/** Returns the variables of the container in which Ray runs. */
export function nodeVariables(cluster: ValidatedCluster, group: NodeGroup, headHost: string): EnvVar[] {
  const isHead = group.type === "head";
  const port = String(portOf(cluster.head, "port"));
  // With these variables, Serve notices quickly that the head has gone, and goes on answering without it.
  const forServe = {
    RAY_timeout_ms_task_wait_for_death_info: "0",
    RAY_gcs_server_request_timeout_seconds: "5",
    RAY_SERVE_KV_TIMEOUT_S: "5",
  };
  return [
    ...(isHead ? [] : headAddressVariables(cluster, headHost)),
    ...CLUSTER_VARIABLES,
    fromField("RAY_CLOUD_INSTANCE_ID", "metadata.name"),
    fromField("RAY_NODE_TYPE_NAME", `metadata.labels['${LABELS.group}']`),
    ...envVars({
      RAY_PORT: port,
      RAY_ADDRESS: `${isHead ? "127.0.0.1" : headHost}:${port}`,
      RAY_USAGE_STATS_KUBERAY_IN_USE: "1",
      RAY_USAGE_STATS_EXTRA_TAGS: isHead ? `kuberay_version=slipway;kuberay_crd=${cluster.origin}` : undefined,
      RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE: "1",
      ...(cluster.serves && forServe),
    }),
    ...(cluster.usesRedis ? redisVariables(cluster, group) : []),
    ...authVariables(cluster.object),
  ];
}

export const STORAGE_VARIABLE = "RAY_external_storage_namespace";

export function storageNamespace({ metadata, spec }: RayCluster): string {
  // The user's variable takes precedence in the pod, so it names the keys that a clean-up would delete.
  const { env } = podTemplate.safeParse(withoutNulls(spec.headGroupSpec.template)).data?.spec.containers[0] ?? {};
  const own = env?.find(({ name }) => name === STORAGE_VARIABLE)?.value;
  if (typeof own === "string" && own) return own;
  return (
    spec.gcsFaultToleranceOptions?.externalStorageNamespace ||
    metadata.annotations?.[ANNOTATIONS.storageNamespace] ||
    (metadata.uid ?? "")
  );
}

function redisVariables({ object }: ValidatedCluster, { type, rayStartParams }: NodeGroup): EnvVar[] {
  // Workers wait for a new head to take the old one's place.
  if (type === "worker") return envVars({ RAY_gcs_rpc_server_reconnect_timeout_s: "600" });
  const { redisAddress, redisUsername, redisPassword } = object.spec.gcsFaultToleranceOptions ?? {};
  // The clean-up Job gets no `ray start` options, so the password is given as a variable too.
  const asOption = rayStartParams?.["redis-password"];
  const password =
    redisPassword ?? (asOption ? { value: unquoted(asOption).replace(/^\$\{?(\w+)\}?$/, "$($1)") } : undefined);
  return [
    ...envVars({ [STORAGE_VARIABLE]: storageNamespace(object), RAY_REDIS_ADDRESS: redisAddress }),
    ...(redisUsername ? [{ name: "REDIS_USERNAME", ...redisUsername }] : []),
    ...(password ? [{ name: "REDIS_PASSWORD", ...password }] : []),
  ];
}

/** Returns the name of the Secret that holds the cluster's token, if it uses one. */
export function tokenSecretName({ metadata, spec: { authOptions } }: RayCluster): string | undefined {
  if (authOptions?.mode !== "token" || authOptions.enableK8sTokenAuth) return undefined;
  return authOptions.secretName || accountName(metadata.name);
}

export function authVariables(object: RayCluster): EnvVar[] {
  if (object.spec.authOptions?.mode !== "token") return [];
  const name = tokenSecretName(object);
  const proof = name
    ? { name: "RAY_AUTH_TOKEN", valueFrom: { secretKeyRef: { name, key: TOKEN_KEY } } }
    : { name: "RAY_ENABLE_K8S_TOKEN_AUTH", value: "true" };
  return [{ name: "RAY_AUTH_MODE", value: "token" }, proof];
}
