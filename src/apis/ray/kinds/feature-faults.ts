import { at, textAt } from "../../../arm/json.ts";
import type { ReconcileError } from "../../../kind/reconcile-error.ts";
import { type ClusterSpec, historyServerOptions, storage as storageSchema } from "./cluster-spec.ts";
import {
  COLLECTOR,
  COLLECTOR_OWN_VARIABLES,
  STORAGE_MOUNT,
  STORAGE_VARIABLES,
  TLS_MOUNT,
  TLS_VARIABLES,
} from "./feature-names.ts";
import { invalid, listAt } from "./kubernetes.ts";
import { policyFaults } from "./network-policy-faults.ts";
import { typeFaults } from "./open-fields.ts";
import { parseQuantity } from "./quantity.ts";

/** Returns an error if the cluster's optional features contradict each other or its pod templates. */
export function invalidFeatures(spec: ClusterSpec, path = "spec"): ReconcileError | undefined {
  const mistyped = [
    ...typeFaults(storageSchema, spec.gcsFaultToleranceOptions?.storage, `${path}.gcsFaultToleranceOptions.storage`),
    ...typeFaults(historyServerOptions, spec.historyServerOptions, `${path}.historyServerOptions`),
  ];
  if (mistyped.length > 0) return invalid(mistyped.join(" "));
  const faults = [tlsFaults, policyFaults, storageFaults, collectorFaults].flatMap((find) => [...find(spec, path)]);
  return faults.length > 0 ? invalid(faults.join(" ")) : undefined;
}

const namesAt = (value: unknown, ...path: string[]): (string | undefined)[] =>
  listAt(value, ...path).map((item) => textAt(item, "name"));

/** Returns the spec of each pod with its path, the head's first. */
function podSpecs({ headGroupSpec, workerGroupSpecs = [] }: ClusterSpec, path: string): [string, unknown][] {
  return [headGroupSpec, ...workerGroupSpecs].map(({ template }, index) => [
    `${path}.${index === 0 ? "headGroupSpec" : `workerGroupSpecs[${index - 1}]`}.template.spec`,
    at(template, "spec"),
  ]);
}

interface Reserved {
  field: string;
  variables: object;
  mount: { name: string; mountPath: string };
}

function* containerClashes(
  place: string,
  container: unknown,
  { field, variables, mount }: Reserved,
): Generator<string> {
  for (const name of Object.keys(variables).filter((one) => namesAt(container, "env").includes(one)))
    yield `${place}.env sets ${name}, which the operator sets for ${field}. Take it out.`;
  const clashes = (one: unknown): boolean =>
    textAt(one, "name") === mount.name || textAt(one, "mountPath") === mount.mountPath;
  if (listAt(container, "volumeMounts").some(clashes))
    yield `${place}.volumeMounts uses ${mount.name} or ${mount.mountPath}, which the operator mounts for ${field}. Use another.`;
}

function* tlsFaults(spec: ClusterSpec, path: string): Generator<string> {
  if (spec.tlsOptions?.enabled !== true) return;
  const reserved = { field: "tlsOptions", variables: TLS_VARIABLES, mount: TLS_MOUNT };
  for (const [place, pod] of podSpecs(spec, path))
    yield* containerClashes(`${place}.containers[0]`, listAt(pod, "containers")[0], reserved);
  yield* containerClashes(`${path}.autoscalerOptions`, spec.autoscalerOptions, reserved);
}

function* storageFaults(spec: ClusterSpec, path: string): Generator<string> {
  const { backend, storage, ...redis } = spec.gcsFaultToleranceOptions ?? {};
  const place = `${path}.gcsFaultToleranceOptions`;
  if (backend !== "rocksdb") {
    if (storage) yield `${place}.storage is only for rocksdb. Take it out, or set backend to rocksdb.`;
    return;
  }
  for (const [name] of Object.entries(redis).filter(([, value]) => value))
    yield `${place}.${name} is only for redis, and the backend is rocksdb. Take it out.`;
  yield* claimFaults(storage, `${place}.storage`);
  for (const [head, pod] of podSpecs(spec, path).slice(0, 1)) {
    const reserved = { field: "rocksdb", variables: STORAGE_VARIABLES, mount: STORAGE_MOUNT };
    yield* containerClashes(`${head}.containers[0]`, listAt(pod, "containers")[0], reserved);
    if (namesAt(pod, "volumes").includes(STORAGE_MOUNT.name))
      yield `${head}.volumes has ${STORAGE_MOUNT.name}, which the operator adds for rocksdb. Rename it.`;
  }
}

function* claimFaults(
  storage: NonNullable<ClusterSpec["gcsFaultToleranceOptions"]>["storage"],
  place: string,
): Generator<string> {
  const { claimName, size, storageClassName, accessModes = [] } = storage ?? {};
  if (claimName && (size !== undefined || storageClassName !== undefined || accessModes.length > 0))
    yield `${place}.claimName names a claim of your own, so size, storageClassName and accessModes cannot be set. Take them out.`;
  if (size !== undefined && !((parseQuantity(size) ?? 0) > 0)) yield `${place}.size must be a quantity, such as 1Gi.`;
}

function* collectorFaults(spec: ClusterSpec, path: string): Generator<string> {
  if (!spec.historyServerOptions) return;
  const { image, env = [] } = spec.historyServerOptions.collectorOptions ?? {};
  if (!image) {
    yield `${path}.historyServerOptions needs collectorOptions.image. Set it.`;
    return;
  }
  const place = `${path}.historyServerOptions.collectorOptions.env`;
  for (const name of COLLECTOR_OWN_VARIABLES.filter((one) => env.some((variable) => variable.name === one)))
    yield `${place} sets ${name}, which the operator sets. Take it out.`;
  const variable = (name: string): unknown => env.findLast((one) => one.name === name);
  const backend = textAt(variable("STORAGE_BACKEND"), "value");
  if (!backend) yield `${place} must give STORAGE_BACKEND a value: s3, gcs, azureblob or aliyunoss.`;
  for (const either of neededBy(backend, textAt(variable("AZURE_STORAGE_AUTH_MODE"), "value")))
    if (!either.some((name) => textAt(variable(name), "value") || at(variable(name), "valueFrom")))
      yield `${place} needs ${either.join(" or ")} for ${backend ?? ""}. Add it.`;
  for (const [pod] of podSpecs(spec, path).filter(([, one]) => namesAt(one, "containers").includes(COLLECTOR)))
    yield `${pod}.containers has ${COLLECTOR}, which the operator adds for historyServerOptions. Take it out.`;
}

/** Returns the variables that a storage backend needs. Any one of each list will do. */
function neededBy(backend = "", azureMode = ""): string[][] {
  const [key, url] = ["AZURE_STORAGE_CONNECTION_STRING", "AZURE_STORAGE_ACCOUNT_URL"];
  const byMode = new Map([
    ["connection_string", [key]],
    ["workload_identity", [url]],
    ["default", [url]],
  ]);
  const byBackend = new Map([
    ["gcs", [["GCS_BUCKET"]]],
    ["s3", [["S3_REGION"]]],
    ["azureblob", [byMode.get(azureMode.trim().toLowerCase()) ?? [key, url]]],
    ["aliyunoss", [["OSS_BUCKET"], ["OSS_ENDPOINT"], ["OSS_REGION"]]],
  ]);
  return byBackend.get(backend.toLowerCase()) ?? [];
}
