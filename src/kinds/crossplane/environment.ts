import type * as z from "zod";
import { nameOf, normalLocation, parseId } from "../../arm/id.ts";
import { at, type JsonObject, textAt } from "../../arm/json.ts";
import { readReply } from "../../arm/read-body.ts";
import { location, tags } from "../../arm/resource-type.ts";
import { managedEnvironmentType } from "../../arm/types/managed-environment.ts";
import { workspaceType } from "../../arm/types/workspace.ts";
import type { Write } from "../azure-kind.ts";
import { block, blocks, flag, number, text } from "../described.ts";
import { andThen, type DraftObject, fromAzure, type Later } from "../lookup.ts";
import { Problem } from "../problem.ts";
import { sharedKeys } from "../workspace-keys.ts";
import { armIdIn } from "./arm-id.ts";
import { defineManagedKinds } from "./define.ts";
import { armIdentity, identity, identityIn, observedIdentity } from "./identity.ts";
import { RESOURCE_GROUP } from "./references.ts";
import { type SecretKey, secretKey, valueAt } from "./scope.ts";
import { type Managed } from "./spec.ts";
import { WORKSPACE_API_VERSION } from "./workspace.ts";

export const APP_API_VERSION = "2025-07-01";

const settings = block("", {
  location,
  tags,
  identity,
  infrastructureResourceGroupName: text("A name for the group in which Azure keeps the environment's own parts."),
  infrastructureSubnetId: text("The ARM id of the subnet that it runs in."),
  internalLoadBalancerEnabled: flag("Whether it can be reached only from its network. Needs a subnet."),
  zoneRedundancyEnabled: flag("Whether it spans availability zones. Needs a subnet."),
  logAnalyticsWorkspaceId: text("The ARM id of the workspace that gets its logs."),
  logsDestination: text("log-analytics, which a workspace implies, or azure-monitor."),
  mutualTlsEnabled: flag("Whether traffic between its apps is encrypted and authenticated."),
  publicNetworkAccess: text("Enabled or Disabled."),
  workloadProfile: blocks("The kinds of machine that its apps may run on.", {
    name: text("What apps call it."),
    workloadProfileType: text("Consumption, or a size such as D4."),
    minimumCount: number("The fewest machines."),
    maximumCount: number("The most machines."),
  }),
});

type Parameters = z.infer<typeof settings> & { daprApplicationInsightsConnectionStringSecretRef?: SecretKey };

const LOGS = ["properties", "appLogsConfiguration"];

export const crossplaneEnvironments = defineManagedKinds<Parameters>({
  service: "containerapp",
  kind: "Environment",
  plural: "environments",
  versions: ["v1beta1"],
  description: "A Container Apps environment: the network and domain that some apps share.",
  type: managedEnvironmentType,
  apiVersion: APP_API_VERSION,
  parameters: (scope) =>
    settings.extend({
      daprApplicationInsightsConnectionStringSecretRef: secretKey(scope, "Where Dapr sends its telemetry.").optional(),
    }),
  required: ["location"],
  references: {
    infrastructureResourceGroupName: RESOURCE_GROUP,
    infrastructureSubnetId: { service: "network", kind: "Subnet", value: "id" },
    logAnalyticsWorkspaceId: { service: "operationalinsights", kind: "Workspace", value: "id" },
  },
  observed: {
    ...settings.shape,
    identity: observedIdentity,
    customDomainVerificationId: text("The value of the TXT record that proves a custom domain."),
    defaultDomain: text("The suffix of its apps' host names."),
    staticIpAddress: text("Its address."),
    dockerBridgeCidr: text("The range of its container bridge."),
    platformReservedCidr: text("The range that Azure keeps for itself."),
    platformReservedDnsIpAddress: text("Its DNS server's address."),
  },
  observe,
  neverFilledIn: ["logsDestination"],
  body,
  additions,
  connectionDetails({ daprApplicationInsightsConnectionStringSecretRef: reference }, object) {
    return andThen(reference && valueAt(object, reference), (value) => ({
      dapr_application_insights_connection_string: value,
    }));
  },
  fieldNames: {
    daprAIConnectionString: "daprApplicationInsightsConnectionStringSecretRef",
    infrastructureResourceGroup: "infrastructureResourceGroupName",
    "vnetConfiguration.infrastructureSubnetId": "infrastructureSubnetId",
    "vnetConfiguration.internal": "internalLoadBalancerEnabled",
    workloadProfiles: "workloadProfile",
    zoneRedundant: "zoneRedundancyEnabled",
    "appLogsConfiguration.destination": "logsDestination",
    "appLogsConfiguration.logAnalyticsConfiguration.customerId": "logAnalyticsWorkspaceId",
    "peerAuthentication.mtls.enabled": "mutualTlsEnabled",
    "peerTrafficConfiguration.encryption.enabled": "mutualTlsEnabled",
  },
});

function body(given: Parameters, object: Managed): DraftObject {
  const { daprApplicationInsightsConnectionStringSecretRef: dapr, workloadProfile = [] } = given;
  const mutualTls = { enabled: given.mutualTlsEnabled ?? false };
  return {
    location: given.location,
    tags: given.tags,
    identity: armIdentity(given.identity),
    properties: {
      appLogsConfiguration: logs(given),
      daprAIConnectionString: dapr && valueAt(object, dapr),
      infrastructureResourceGroup: given.infrastructureResourceGroupName || undefined,
      peerAuthentication: { mtls: mutualTls },
      peerTrafficConfiguration: { encryption: mutualTls },
      publicNetworkAccess: given.publicNetworkAccess || undefined,
      vnetConfiguration: {
        infrastructureSubnetId: given.infrastructureSubnetId || undefined,
        internal: given.internalLoadBalancerEnabled ?? false,
      },
      workloadProfiles: workloadProfile.length > 0 ? workloadProfile.map(armProfile) : undefined,
      zoneRedundant: given.zoneRedundancyEnabled ?? false,
    },
  };
}

/** Consumption has no machines to count, and upstream leaves its counts out. */
function armProfile(profile: NonNullable<Parameters["workloadProfile"]>[number]): JsonObject {
  const { name, workloadProfileType } = profile;
  return workloadProfileType === "Consumption" ? { name, workloadProfileType } : profile;
}

function logs({ logAnalyticsWorkspaceId: workspace, logsDestination }: Parameters): DraftObject | undefined {
  if (!workspace) return logsDestination ? { destination: logsDestination } : undefined;
  if (logsDestination && logsDestination !== "log-analytics")
    throw new Problem(
      "fatal",
      "Failed",
      `logAnalyticsWorkspaceId has no use with logsDestination ${logsDestination}. Take one out.`,
    );
  const path = armIdIn("logAnalyticsWorkspaceId", workspace, workspaceType.name);
  const customerId = fromAzure({ verb: "recall", path, apiVersion: WORKSPACE_API_VERSION }, (found) => {
    const id = textAt(found, "properties", "customerId");
    if (id) return id;
    throw new Problem(
      "retryable",
      "WorkspaceNotFound",
      `Azure has no ${path}. Create it, or correct logAnalyticsWorkspaceId.`,
    );
  });
  return { destination: "log-analytics", logAnalyticsConfiguration: { customerId } };
}

/** A PUT replaces everything, so it carries the workspace's key, and what was set up outside the manifest. */
function additions(given: Parameters, write: Write): DraftObject {
  const { id, actual, sent } = write;
  const parsed = parseId(id);
  const profilesKept = !given.workloadProfile?.length && !sent("workloadProfiles");
  const { workloadProfiles, vnetConfiguration = {} } = readReply(managedEnvironmentType, actual ?? {}).properties ?? {};
  const { infrastructureSubnetId, internal, ...addressRanges } = vnetConfiguration;
  return {
    name: parsed && nameOf(parsed),
    properties: {
      appLogsConfiguration: logsAdditions(given, write),
      vnetConfiguration: addressRanges,
      workloadProfiles: profilesKept ? workloadProfiles : undefined,
    },
  };
}

function logsAdditions(given: Parameters, { id, actual, sent }: Write): DraftObject | undefined {
  const keyOf = (workspace: string): Later<string | undefined> =>
    andThen(sharedKeys(workspace), ({ primary }) => primary);
  if (given.logAnalyticsWorkspaceId)
    return { logAnalyticsConfiguration: { sharedKey: keyOf(given.logAnalyticsWorkspaceId) } };
  const destination = textAt(actual, ...LOGS, "destination");
  const customerId = textAt(actual, ...LOGS, "logAnalyticsConfiguration", "customerId");
  if (!destination || (given.logsDestination ? given.logsDestination !== destination : sent("appLogsConfiguration")))
    return undefined;
  if (!customerId) return { destination };
  return {
    destination,
    logAnalyticsConfiguration: { customerId, sharedKey: andThen(workspaceWith(customerId, id), keyOf) },
  };
}

function workspaceWith(customerId: string, environmentId: string): Later<string> {
  const path = `/subscriptions/${parseId(environmentId)?.subscription ?? ""}/providers/${workspaceType.name}`;
  return fromAzure({ verb: "list", path, apiVersion: WORKSPACE_API_VERSION }, (answer) => {
    const workspaces = Array.isArray(answer?.value) ? answer.value : [];
    const id = textAt(
      workspaces.find((found) => at(found, "properties", "customerId") === customerId),
      "id",
    );
    if (id) return id;
    const cure = "Name it in logAnalyticsWorkspaceId, so that an update does not cut it off.";
    throw new Problem(
      "lasting",
      "WorkspaceNotFound",
      `The environment logs to a workspace outside its subscription. ${cure}`,
    );
  });
}

function observe(resource: JsonObject, given: Parameters): JsonObject {
  const { location, tags, properties = {} } = readReply(managedEnvironmentType, resource);
  const { vnetConfiguration: network = {}, appLogsConfiguration: logs = {} } = properties;
  return {
    location: location && normalLocation(location),
    tags,
    identity: identityIn(resource),
    infrastructureResourceGroupName: properties.infrastructureResourceGroup,
    infrastructureSubnetId: network.infrastructureSubnetId,
    internalLoadBalancerEnabled: network.internal ?? false,
    zoneRedundancyEnabled: properties.zoneRedundant ?? false,
    // Azure shows only the workspace's customer id, which is compared on every pass.
    logAnalyticsWorkspaceId: logs.logAnalyticsConfiguration?.customerId && given.logAnalyticsWorkspaceId,
    logsDestination: logs.destination,
    mutualTlsEnabled: properties.peerAuthentication?.mtls?.enabled ?? false,
    publicNetworkAccess: properties.publicNetworkAccess,
    workloadProfile: properties.workloadProfiles,
    customDomainVerificationId: textAt(
      resource,
      "properties",
      "customDomainConfiguration",
      "customDomainVerificationId",
    ),
    defaultDomain: textAt(resource, "properties", "defaultDomain"),
    staticIpAddress: textAt(resource, "properties", "staticIp"),
    dockerBridgeCidr: network.dockerBridgeCidr,
    platformReservedCidr: network.platformReservedCidr,
    platformReservedDnsIpAddress: network.platformReservedDnsIP,
  };
}
