import { createHash } from "node:crypto";
import { idKey } from "../../../arm/id.ts";
import type { KubeObject, Manifest, ObjectMeta } from "../../../kube/api/object.ts";
import { KubeError } from "../../../kube/client.ts";
import { WORKLOAD_NAMESPACE as namespace, type PodRuntime } from "../pod-runtime.ts";

const ID_ANNOTATION = "slipway.dev/arm-id";

/** This is enough for a process that handles SIGTERM. One that ignores it delays every update by this long. */
const GRACE_SECONDS = 2;

interface ContainerSettings {
  name: string;
  image?: string;
  command?: string[];
  args?: string[];
  /** A variable with a `secretRef` takes its value from that key of the pod's Secret. */
  env?: { name?: string; value?: string; secretRef?: string }[];
}

interface Registry {
  server: string;
  username?: string;
  password?: string;
}

interface HttpGet {
  port: number;
  path?: string;
  scheme?: string;
  httpHeaders?: { name?: string; value?: string }[];
}

/** Returns the prefix for the names of a resource's Kubernetes objects. It is readable, and unique to the ARM id. */
export function namePrefix(id: string): string {
  const key = idKey(id);
  return `${key.slice(key.lastIndexOf("/") + 1).slice(0, 40)}-${createHash("sha256").update(key).digest("hex").slice(0, 10)}`;
}

/** Marks an object as belonging to the ARM resource `id`. Each provider has its own `label`. */
export function ownedMetadata(label: string, id: string, { name, labels, annotations }: ObjectMeta): ObjectMeta {
  const owner = { [ID_ANNOTATION]: idKey(id) };
  return { name, namespace, labels: { ...labels, [label]: namePrefix(id) }, annotations: { ...annotations, ...owner } };
}

export function armIdOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[ID_ANNOTATION];
}

/** Returns the key of the ARM resource that owns the object, if the object has the provider's `label`. */
export function ownerOf(label: string, { metadata }: KubeObject): string | undefined {
  return metadata.labels?.[label] === undefined ? undefined : metadata.annotations?.[ID_ANNOTATION];
}

/** Returns the part of a pod's spec that is the same for every provider. */
export function commonPodSpec({ podSettings }: PodRuntime, secret: string, graceSeconds?: number): object {
  return {
    ...podSettings,
    terminationGracePeriodSeconds: graceSeconds || GRACE_SECONDS,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    imagePullSecrets: [{ name: secret }],
  };
}

export function containerSpec({ name, image, command, args, env }: ContainerSettings, secret: string): object {
  return {
    name,
    image,
    // This lets an image that was loaded into the cluster start, even if its tag is `latest`.
    imagePullPolicy: "IfNotPresent",
    command: command?.map(escapeVariables),
    args: args?.map(escapeVariables),
    env: env?.map(({ name, value = "", secretRef: key }) =>
      key ? { name, valueFrom: { secretKeyRef: { name: secret, key } } } : { name, value: escapeVariables(value) },
    ),
  };
}

/** One Secret holds a pod's secret values and its `registryData`, so it has the type of a pull secret. */
export function secretManifest(metadata: ObjectMeta, data: Record<string, string>): Manifest {
  return { apiVersion: "v1", kind: "Secret", metadata, type: "kubernetes.io/dockerconfigjson", data };
}

/** A Secret volume with no items would show every key, so an empty folder is mounted in that case. */
export function secretVolume(secretName: string, items: object[]): object {
  return items.length > 0 ? { secret: { secretName, items } } : { emptyDir: {} };
}

/** Kubernetes expands `$(NAME)` in commands and values, and Azure does not. */
export function escapeVariables(text: string): string {
  return text.replaceAll("$", () => "$$");
}

export function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}

/** Returns pull secret data for those registries that have a password. */
export function registryData(registries: Registry[]): Record<string, string> {
  const withPassword = registries.filter(({ password }) => password);
  const auths = Object.fromEntries(
    withPassword.map(({ server, username, password }) => [server, { username, password }]),
  );
  return { ".dockerconfigjson": base64(JSON.stringify({ auths })) };
}

/** Builds a probe's `httpGet`. It never sets a host, by which a probe could reach the node's own loopback. */
export function httpGetAction({ port, path, scheme, httpHeaders }: HttpGet): object {
  const headers = httpHeaders?.filter(({ name }) => name).map(({ name, value = "" }) => ({ name, value }));
  return { port, path, scheme: scheme?.toUpperCase(), httpHeaders: headers };
}

/** Tells whether the API server will never accept the object as it is written, so that a retry is useless. */
export function isRefusal(error: unknown): error is KubeError {
  return error instanceof KubeError && ([400, 413, 422].includes(error.status) || error.message.includes("denied"));
}
