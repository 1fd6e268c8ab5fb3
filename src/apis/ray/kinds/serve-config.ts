import * as z from "zod";
import { isObject, isUnset, type Json, type JsonObject, objectOrEmpty } from "../../../arm/json.ts";
import { documentsIn, documentValue, YamlError } from "../../../kind/yaml.ts";
import { invalid } from "./kubernetes.ts";
import type { OldDeployment, OldServeConfig, ServiceSpec } from "./service-spec.ts";
import { isAtLeast } from "./version.ts";

const deployment = z.looseObject({ name: z.string() });
const application = z.looseObject({
  name: z.string().default("default"),
  import_path: z.string().optional(),
  runtime_env: z.looseObject({ env_vars: z.record(z.string(), z.unknown()).nullish() }).nullish(),
  deployments: z.array(deployment).nullish(),
});
export const serveConfig = z.looseObject({ applications: z.array(application) });

/** A ServeConfig is the body of a PUT to Serve's REST API. */
export type ServeConfig = z.infer<typeof serveConfig>;
type Application = z.infer<typeof application>;

/** The config is stored in an annotation, and an object's annotations may take 256 KiB in all. */
const LARGEST_BYTES = 200 * 1024;

/** Returns the spec's Serve config for a version of Ray, by default the latest. Its ReconcileError names the bad field. */
export function serveConfigOf(
  { serveConfig: old, serveConfigV2: text }: ServiceSpec,
  rayVersion = "99.0",
): ServeConfig {
  if (old && text) throw invalid("spec has both serveConfig and serveConfigV2. Keep one.");
  if (!old && !text) throw invalid("spec has no Serve applications. Set serveConfigV2.");
  return checked(old ? translate(old, rayVersion) : yamlObject(text, "spec.serveConfigV2"));
}

function checked(config: JsonObject | undefined): ServeConfig {
  const parsed = serveConfig.safeParse(config);
  const [issue] = parsed.error?.issues ?? [];
  if (!parsed.success) throw invalid(`spec.serveConfigV2, at ${issue?.path.join(".") ?? ""}: ${issue?.message ?? ""}.`);
  if (Buffer.byteLength(JSON.stringify(parsed.data)) > LARGEST_BYTES) throw invalid(TOO_LARGE);
  const names = parsed.data.applications.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice !== undefined) throw invalid(`spec.serveConfigV2 has two applications named ${twice}. Rename one.`);
  return parsed.data;
}

const TOO_LARGE = "The Serve config is over 200 KiB. Move large values into files that the application reads.";

function yamlObject(text: string | undefined, path: string): JsonObject | undefined {
  const value = yamlValue(text, path);
  if (value === undefined || isObject(value)) return value;
  throw invalid(`${path} must be YAML of names and values.`);
}

function yamlValue(text = "", path: string): Json | undefined {
  if (text.length > LARGEST_BYTES) throw invalid(TOO_LARGE);
  try {
    const [document, another] = documentsIn(text);
    if (another) throw new YamlError(another.range?.[0] ?? 0, "It must be one document.");
    const value = document ? documentValue(document, (values) => values <= LARGEST_BYTES) : null;
    if (value === undefined) throw invalid(TOO_LARGE);
    let room = LARGEST_BYTES;
    // YAML aliases can expand to far more than the text, so the size is checked while the value is serialised.
    const measured = (key: string, member: unknown): unknown => {
      room -= (/^\d+$/.test(key) ? 0 : key.length) + (typeof member === "string" ? member.length : 0);
      if (room < 0) throw invalid(TOO_LARGE);
      return member;
    };
    return (JSON.parse(JSON.stringify(value, measured)) as Json) ?? undefined;
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw invalid(`${path}, at its line ${text.slice(0, error.offset).split("\n").length}: ${error.message}`);
  }
}

/** Returns whether this version of Ray serves only one application, which it does through an older API. */
export function isSingleApplication(rayVersion: string): boolean {
  return !isAtLeast(rayVersion, 2, 4);
}

function translate({ importPath, runtimeEnv, port, deployments = [] }: OldServeConfig, rayVersion: string): JsonObject {
  const prefixes = [...new Set(deployments.flatMap(({ routePrefix }) => routePrefix || []))];
  const single = isSingleApplication(rayVersion);
  if (prefixes.length > 1 && !single)
    throw invalid(
      `spec.serveConfig has the route prefixes ${prefixes.join(" and ")}, and an application has one. Use serveConfigV2 for several.`,
    );
  const translated = {
    name: "default",
    import_path: importPath,
    route_prefix: single ? undefined : prefixes[0],
    runtime_env: yamlObject(runtimeEnv, "spec.serveConfig.runtimeEnv"),
    deployments: deployments.map((each, index) =>
      translateDeployment(each, `spec.serveConfig.deployments[${index}]`, rayVersion),
    ),
  };
  return JSON.parse(
    JSON.stringify({ applications: [translated], http_options: port ? { port } : undefined }),
  ) as JsonObject;
}

/** Ray silently drops a field that it does not know, so each field is named as the version that reads it expects. */
function translateDeployment(given: OldDeployment, path: string, rayVersion: string): JsonObject {
  const [single, renamed] = [isSingleApplication(rayVersion), isAtLeast(rayVersion, 2, 10)];
  const actor = given.rayActorOptions ?? {};
  const actorOptions = {
    runtime_env: yamlObject(actor.runtimeEnv, `${path}.rayActorOptions.runtimeEnv`),
    resources: yamlObject(actor.resources, `${path}.rayActorOptions.resources`),
    num_cpus: actor.numCpus,
    num_gpus: actor.numGpus,
    memory: actor.memory,
    accelerator_type: actor.acceleratorType || undefined,
    object_store_memory: single ? actor.objectStoreMemory : undefined,
  };
  const scaling = autoscaling(yamlObject(given.autoscalingConfig, `${path}.autoscalingConfig`), renamed);
  return {
    name: given.name,
    route_prefix: single ? given.routePrefix || undefined : undefined,
    num_replicas: scaling ? undefined : given.numReplicas,
    autoscaling_config: scaling,
    [renamed ? "max_ongoing_requests" : "max_concurrent_queries"]: given.maxConcurrentQueries,
    user_config: yamlValue(given.userConfig, `${path}.userConfig`),
    graceful_shutdown_wait_loop_s: given.gracefulShutdownWaitLoopS,
    graceful_shutdown_timeout_s: given.gracefulShutdownTimeoutS,
    health_check_period_s: given.healthCheckPeriodS,
    health_check_timeout_s: given.healthCheckTimeoutS,
    // Empty options are left out, because they would replace those in the application's code with Ray's defaults.
    ray_actor_options: Object.values(actorOptions).some((value) => value !== undefined) ? actorOptions : undefined,
  };
}

function autoscaling(given: JsonObject | undefined, renamed: boolean): JsonObject | undefined {
  if (!given || Object.keys(given).length === 0) return undefined;
  const { target_num_ongoing_requests_per_replica: target, ...rest } = given;
  return renamed ? { target_ongoing_requests: target, ...rest } : given;
}

export function serveFieldsNotActedOn({ serveConfig: old, rayClusterConfig: { rayVersion } }: ServiceSpec): string[] {
  const takesStoreMemory = rayVersion !== undefined && isSingleApplication(rayVersion);
  return (old?.deployments ?? []).flatMap(({ numReplicas, autoscalingConfig, rayActorOptions }, index) => {
    const present = {
      numReplicas: numReplicas !== undefined && !isUnset(yamlValue(autoscalingConfig, "")),
      "rayActorOptions.objectStoreMemory": rayActorOptions?.objectStoreMemory !== undefined && !takesStoreMemory,
    };
    return Object.entries(present).flatMap(([path, set]) =>
      set ? [`spec.serveConfig.deployments[${index}].${path}`] : [],
    );
  });
}

/** Returns the options that a running Serve accepts but ignores, so that changing them needs a new cluster. */
export function startupOptions({ http_options, grpc_options, proxy_location }: ServeConfig): object {
  return { http_options, grpc_options, proxy_location };
}

/** Returns the config at a percentage of the capacity that it asks for. */
export function atCapacity(config: ServeConfig, percent: number): ServeConfig {
  return percent === 100
    ? config
    : { ...config, target_capacity: (Number(config.target_capacity ?? 100) * percent) / 100 };
}

const REBUILDS = "SLIPWAY_REBUILDS";

/**
 * Ray keeps an override that is removed from the config until it next builds the application from its code. Changing an
 * environment variable makes it do that, so a counter is raised in each application that lost an override.
 */
export function withRebuilds(wanted: ServeConfig, previous: ServeConfig | undefined): ServeConfig {
  const applications = wanted.applications.map((app) => {
    const before = previous?.applications.find(({ name }) => name === app.name);
    const kept = new Set(overridesIn(app));
    const count =
      Number(before?.runtime_env?.env_vars?.[REBUILDS] ?? 0) +
      Number(overridesIn(before).some((name) => !kept.has(name)));
    if (count === 0) return app;
    return {
      ...app,
      runtime_env: { ...app.runtime_env, env_vars: { ...app.runtime_env?.env_vars, [REBUILDS]: String(count) } },
    };
  });
  return { ...wanted, applications };
}

function overridesIn(app: Application | undefined): string[] {
  return (app?.deployments ?? []).flatMap(({ name, ...options }) => [
    ...Object.keys(options).map((option) => `${name}.${option}`),
    ...Object.keys(objectOrEmpty(options.autoscaling_config)).map((option) => `${name}.autoscaling_config.${option}`),
  ]);
}
