import type { LookupSources } from "../kind/lookup.ts";
import { type Deployment, type DeploymentContainer, deployments } from "../kube/api/deployment.ts";
import { keyOf, type ObjectName, pods } from "../kube/api/object.ts";
import type { Pod } from "../kube/api/pod.ts";
import type { KubeClient } from "../kube/client.ts";
import { until } from "../kube/until.ts";
import type { Upstream } from "./upstreams.ts";

/** The keys are the names of environment variables, and flags with their dashes. */
export type Settings = Map<string, string>;

const WAIT_MS = 600_000;
const NAME_LABEL = "app.kubernetes.io/name";

export function isSlipway({ metadata: { labels = {} } }: Deployment): boolean {
  return labels[NAME_LABEL] === "slipway" && labels["app.kubernetes.io/component"] === "operator";
}

export function runs({ program }: Upstream, { metadata, spec }: Deployment): boolean {
  const names = [
    metadata.name,
    metadata.labels?.[NAME_LABEL],
    ...spec.template.spec.containers.map(({ image }) => image),
  ];
  return names.some((name) => program.test(name ?? ""));
}

export function versionOf({ metadata, spec }: Deployment): string {
  const tag = /:([\w.-]+)(@.*)?$/.exec(spec.template.spec.containers[0]?.image ?? "")?.[1];
  return metadata.labels?.["app.kubernetes.io/version"] ?? tag ?? "of an unknown version";
}

export async function settingsOf({ metadata, spec }: Deployment, read: LookupSources["object"]): Promise<Settings> {
  const dataOf = async (kind: string, name: string | undefined): Promise<Record<string, string>> =>
    (name === undefined ? undefined : await read({ group: "", kind, namespace: metadata.namespace, name }))?.data ?? {};
  const settings: Settings = new Map();
  for (const container of spec.template.spec.containers) {
    for (const { prefix = "", secretRef, configMapRef } of container.envFrom ?? []) {
      const data = await dataOf(secretRef ? "Secret" : "ConfigMap", (secretRef ?? configMapRef)?.name);
      for (const [key, value] of Object.entries(data)) settings.set(prefix + key, value);
    }
    for (const [name, value] of [...(await variablesOf(container, dataOf)), ...flagsOf(container)])
      settings.set(name, value);
  }
  return settings;
}

async function variablesOf(
  { env = [] }: DeploymentContainer,
  dataOf: (kind: string, name: string) => Promise<Record<string, string>>,
): Promise<[string, string][]> {
  const variables = env.map(async ({ name, value, valueFrom = {} }): Promise<[string, string][]> => {
    const ref = valueFrom.secretKeyRef ?? valueFrom.configMapKeyRef;
    const found = ref ? (await dataOf(valueFrom.secretKeyRef ? "Secret" : "ConfigMap", ref.name))[ref.key] : value;
    return found === undefined ? [] : [[name, found]];
  });
  return (await Promise.all(variables)).flat();
}

/** Go's flags may have one dash or two, and a value after an equals sign or as the next argument. */
function flagsOf({ command = [], args = [] }: DeploymentContainer): [string, string][] {
  return [...command, ...args].flatMap((word, index, words): [string, string][] => {
    const [, name, value] = /^--?([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const next = words[index + 1];
    return name ? [[`--${name}`, value ?? (next === undefined || next.startsWith("-") ? "true" : next)]] : [];
  });
}

/** Resolves once no pod of the Deployment runs, not even one that is shutting down. One that has been deleted has none. */
export async function stop(kube: KubeClient, name: ObjectName): Promise<void> {
  const deployment = await kube.get<Deployment>(deployments, name);
  if (!deployment) return;
  const { metadata } = await kube.patch<Deployment>(deployments, name, { spec: { replicas: 0 } });
  const selector = Object.entries(
    deployment.spec.selector.matchLabels ?? deployment.spec.template.metadata.labels ?? {},
  )
    .map((label) => label.join("="))
    .join();
  const isOwn = (pod: Pod): boolean =>
    pod.metadata.ownerReferences?.some((owner) => owner.name.replace(/-[^-]+$/, "") === name.name) ?? false;
  const hasStopped = async (): Promise<boolean> => {
    const { status = {} } = (await kube.get<Deployment>(deployments, name)) ?? {};
    if ((status.observedGeneration ?? Infinity) < (metadata.generation ?? 0) || status.replicas) return false;
    const left = (await kube.list<Pod>(pods, name.namespace, selector)).filter(isOwn);
    return left.every((pod) => pod.status?.phase === "Failed" || pod.status?.phase === "Succeeded");
  };
  await until(`the pods of Deployment ${keyOf(name)} to go`, hasStopped, WAIT_MS);
}

export async function start(kube: KubeClient, name: ObjectName, replicas: number): Promise<void> {
  await kube.patch(deployments, name, { spec: { replicas } });
}

export async function untilAvailable(kube: KubeClient, name: ObjectName): Promise<void> {
  const isAvailable = async (): Promise<boolean> => {
    const found = await kube.get<Deployment>(deployments, name);
    return found?.spec.replicas === 0 || Boolean(found?.status?.availableReplicas);
  };
  await until(`a pod of Deployment ${keyOf(name)} to be ready`, isAvailable, WAIT_MS);
}
