import { normalLocation } from "../../../../arm/id.ts";
import { at, type JsonObject, mergePatch, textAt } from "../../../../arm/json.ts";
import { type Reply, readReply } from "../../../../arm/read-body.ts";
import { containerJobType, type JobBody } from "../../../../arm/types/container-job.ts";
import type { ObservedResource } from "../../../../kind/azure-kind.ts";
import type { ResolvableJson } from "../../../../kind/lookup.ts";
import { fatalError } from "../../../../kind/reconcile-error.ts";
import { observeRegistries, observeTemplate } from "../container-app/from-arm.ts";
import { observeSecrets, secretOf, secretValueDetails } from "../container-app/secrets.ts";
import { armRegistries, armTemplate } from "../container-app/to-arm.ts";
import { defineManagedKinds } from "../define.ts";
import { APP_API_VERSION } from "../environment.ts";
import { armIdentity, identityIn } from "../identity.ts";
import { ENVIRONMENT, environmentIdIn } from "../in-environment.ts";
import { IDENTITY } from "../references.ts";
import type { Managed } from "../spec.ts";
import { type JobParameters, type JobScale, jobParameters, observedJob, type Replicas } from "./parameters.ts";

const DEFAULTS = { identity: { type: "None" }, properties: { configuration: { replicaRetryLimit: 0 } } };

export const crossplaneContainerJobs = defineManagedKinds<JobParameters>({
  service: "containerapp",
  kind: "ContainerJob",
  plural: "containerjobs",
  versions: ["v1beta1"],
  onRequest: true,
  description: "A Container Apps job: containers that run to their end.",
  type: containerJobType,
  apiVersion: APP_API_VERSION,
  parameters: jobParameters,
  required: ["location", "replicaTimeoutInSeconds", "template"],
  locatedBy: ["containerAppEnvironmentId"],
  references: {
    containerAppEnvironmentId: ENVIRONMENT,
    "identity.identityIds": { ...IDENTITY, list: true },
    "secret.keyVaultSecretId": { service: "keyvault", kind: "Secret", value: "id" },
  },
  observed: observedJob,
  observe,
  body,
  additions: (_params, { actual, body }) => (actual ? {} : mergePatch(DEFAULTS, body)),
  connectionDetails: secretValueDetails,
  fieldNames: {
    environmentId: "containerAppEnvironmentId",
    "configuration.replicaTimeout": "replicaTimeoutInSeconds",
  },
});

function body(params: JobParameters, object: Managed, { actual }: ObservedResource): ResolvableJson {
  const { containers, initContainers, volumes } = armTemplate(params.template ?? {});
  const triggers = armTriggers(params);
  if (triggers.length > 1 || (triggers.length === 0 && !actual))
    throw fatalError("A job needs exactly one of manualTriggerConfig, scheduleTriggerConfig and eventTriggerConfig.");
  return {
    location: params.location && normalLocation(params.location),
    tags: params.tags,
    identity: params.identity && armIdentity(params.identity),
    properties: {
      environmentId: environmentIdIn(params),
      workloadProfileName: params.workloadProfileName || undefined,
      configuration: {
        ...triggers[0],
        replicaTimeout: params.replicaTimeoutInSeconds,
        replicaRetryLimit: params.replicaRetryLimit,
        registries: armRegistries(params),
        secrets: params.secret?.map((item) => secretOf(object, item)),
      },
      template: { containers, initContainers, volumes },
    },
  };
}

/** A trigger always has upstream's defaults, because it may be new to a job that exists. */
function armTriggers(params: JobParameters): JsonObject[] {
  const { manualTriggerConfig: manual, scheduleTriggerConfig: schedule, eventTriggerConfig: event } = params;
  const replicas = ({ parallelism = 1, replicaCompletionCount = 1 }: Replicas): JsonObject => ({
    parallelism,
    replicaCompletionCount,
  });
  if ((event?.scale?.length ?? 0) > 1)
    throw fatalError("eventTriggerConfig.scale takes one item. Put every rule in it.");
  return [
    manual && { triggerType: "Manual", manualTriggerConfig: replicas(manual) },
    schedule && {
      triggerType: "Schedule",
      scheduleTriggerConfig: { ...replicas(schedule), cronExpression: schedule.cronExpression },
    },
    event && { triggerType: "Event", eventTriggerConfig: { ...replicas(event), scale: event.scale?.map(armScale)[0] } },
  ].filter((trigger) => trigger !== undefined);
}

function armScale({ minExecutions, maxExecutions = 100, pollingIntervalInSeconds = 30, rules }: JobScale): JsonObject {
  return {
    minExecutions: minExecutions || undefined,
    maxExecutions,
    pollingInterval: pollingIntervalInSeconds,
    rules: rules?.map(({ name, customRuleType, metadata, identityId, authentication }) => ({
      name,
      type: customRuleType,
      metadata,
      identity: identityId || undefined,
      auth: authentication?.map(({ secretName, triggerParameter }) => ({ secretRef: secretName, triggerParameter })),
    })),
  };
}

function observe(resource: JsonObject): JsonObject {
  const { location, tags, properties = {} } = readReply(containerJobType, resource);
  const { configuration = {}, template = {} } = properties;
  const { container, initContainer, volume } = observeTemplate(template);
  const event = configuration.eventTriggerConfig;
  return {
    location: location && normalLocation(location),
    tags,
    identity: identityIn(resource),
    containerAppEnvironmentId: properties.environmentId,
    workloadProfileName: properties.workloadProfileName,
    replicaTimeoutInSeconds: configuration.replicaTimeout,
    replicaRetryLimit: configuration.replicaRetryLimit ?? 0,
    manualTriggerConfig: configuration.manualTriggerConfig,
    scheduleTriggerConfig: configuration.scheduleTriggerConfig,
    eventTriggerConfig: event && { ...event, scale: event.scale && [observeScale(event.scale)] },
    registry: observeRegistries(configuration.registries),
    secret: observeSecrets(configuration.secrets),
    template: { container, initContainer, volume },
    eventStreamEndpoint: textAt(resource, "properties", "eventStreamEndpoint"),
    outboundIpAddresses: at(resource, "properties", "outboundIpAddresses") ?? undefined,
  };
}

type ArmScale = NonNullable<NonNullable<JobBody["properties"]["configuration"]["eventTriggerConfig"]>["scale"]>;

function observeScale({ minExecutions = 0, maxExecutions, pollingInterval, rules }: Reply<ArmScale>): JsonObject {
  return {
    minExecutions,
    maxExecutions,
    pollingIntervalInSeconds: pollingInterval,
    rules: rules?.map(({ name, type, metadata = {}, identity, auth }) => ({
      name,
      customRuleType: type,
      // ARM takes any JSON here, and the manifest only text.
      metadata: Object.fromEntries(
        Object.entries(metadata).map(([key, value]) => [
          key,
          typeof value === "string" ? value : JSON.stringify(value),
        ]),
      ),
      identityId: identity,
      authentication: auth?.map(({ secretRef, triggerParameter }) => ({ secretName: secretRef, triggerParameter })),
    })),
  };
}
