import { normalLocation } from "../../../arm/id.ts";
import { at, type JsonObject, objectOrEmpty } from "../../../arm/json.ts";
import type { ContainerAppBody } from "../../../arm/types/container-app/body.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { inApiVersion } from "../../arm/present.ts";
import { editFields, fieldsSince, withNulls } from "../shared/reply-fields.ts";
import type { AppState } from "./records.ts";

const under = (parent: string, names: string): string => names.replaceAll(/\S+/g, `${parent}.$&`);

const ENVIRONMENT_NULLS = [
  under("properties", "daprAIInstrumentationKey daprAIConnectionString vnetConfiguration infrastructureResourceGroup"),
  under("properties", "appInsightsConfiguration openTelemetryConfiguration"),
  under("properties.appLogsConfiguration", "destination logAnalyticsConfiguration"),
  under(
    "properties.customDomainConfiguration",
    "dnsSuffix certificateKeyVaultProperties certificateValue certificatePassword thumbprint subjectName expirationDate",
  ),
].join(" ");

const environmentFields = fieldsSince({
  "2025-01-01": under(
    "properties",
    `appInsightsConfiguration openTelemetryConfiguration workloadProfiles.enableFips
    customDomainConfiguration.certificateKeyVaultProperties`,
  ),
  "2025-07-01": "properties.publicNetworkAccess",
});

const APP_NULLS = [
  under("properties.configuration", "secrets activeRevisionsMode registries dapr runtime service"),
  under(
    "properties.configuration.ingress",
    `fqdn exposedPort transport traffic customDomains ipSecurityRestrictions corsPolicy clientCertificateMode
    stickySessions additionalPortMappings`,
  ),
  under("properties.template", "revisionSuffix terminationGracePeriodSeconds serviceBinds scale"),
  under("properties.template.scale", "minReplicas rules"),
].join(" ");

const appFields = fieldsSince({
  "2025-01-01": under(
    "properties",
    "configuration.runtime configuration.identitySettings template.scale.cooldownPeriod template.scale.pollingInterval",
  ),
});

/** The reply to the PUT that creates an app has these as they were sent. Their values are decided afterwards. */
const DECIDED_LATER = under(
  "properties",
  `runningStatus latestRevisionName latestReadyRevisionName latestRevisionFqdn eventStreamEndpoint template
  configuration.activeRevisionsMode configuration.ingress.fqdn configuration.ingress.exposedPort
  configuration.ingress.transport configuration.ingress.traffic`,
);

/** An operation's status has no end time. */
const presentOperation: ResourceHandler["presentOperation"] = (_operation, _resource, usual) => ({
  ...usual,
  endTime: undefined,
});

export const ENVIRONMENT_REPLIES: Pick<ResourceHandler, "inApiVersion" | "presentOperation"> = {
  presentOperation,
  inApiVersion: (shown, apiVersion) => environmentFields(withNulls(shown, ENVIRONMENT_NULLS), apiVersion),
};

const JOB_NULLS = [
  under(
    "properties.configuration",
    "secrets manualTriggerConfig scheduleTriggerConfig eventTriggerConfig registries dapr",
  ),
  under("properties.template", "initContainers volumes"),
].join(" ");

const jobFields = fieldsSince({ "2025-01-01": "properties.configuration.identitySettings" });

export const JOB_REPLIES: Pick<ResourceHandler, "inApiVersion" | "presentOperation"> = {
  presentOperation,
  inApiVersion: (shown, apiVersion) => jobFields(withNulls(shown, JOB_NULLS), apiVersion),
};

type AppReplies = Pick<ResourceHandler<ContainerAppBody, AppState>, "inApiVersion" | "presentOperation" | "reply">;

export const APP_REPLIES: AppReplies = {
  presentOperation,
  inApiVersion: (shown, apiVersion) => appFields(withNulls(shown, APP_NULLS), apiVersion),
  reply(usual, { body, state }, request) {
    if (request.method !== "PUT" || state.createdAt !== state.lastModifiedAt) return usual;
    const asSent = (shown: JsonObject, path: string): JsonObject =>
      editFields(shown, path, () => at(body, ...path.split(".")));
    const shown = DECIDED_LATER.split(/\s+/).reduce(asSent, objectOrEmpty(usual.body));
    return { ...usual, body: inApiVersion(APP_REPLIES, shown, request) };
  },
};

/** Container Apps shows a region as the portal names it, such as `West US 2` for westus2. */
export function displayLocation(location: string): string {
  return normalLocation(location)
    .split(/(^new|southeast|northeast|north|south|east|west|central|\d+)/)
    .filter(Boolean)
    .map((word) =>
      /^(us|uk|uae|euap)$/.test(word) ? word.toUpperCase() : word.charAt(0).toUpperCase() + word.slice(1),
    )
    .join(" ");
}
