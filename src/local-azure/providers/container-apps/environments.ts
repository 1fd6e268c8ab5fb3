import { ArmError } from "../../../arm/errors.ts";
import { formatId, idKey, lastName, nameOf, normalLocation, type ResourceId } from "../../../arm/id.ts";
import type { JsonObject } from "../../../arm/json.ts";
import { type EnvironmentBody, managedEnvironmentType } from "../../../arm/types/managed-environment.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { presentIdentity, stableGuid } from "../../arm/identities.ts";
import { nextTimestamps, systemData } from "../../arm/system-data.ts";
import { notActedOn } from "../../arm/warnings.ts";
import type { HandlerDependencies } from "./actions.ts";
import { eventStreamEndpoint, HOST_ADDRESS, verificationId } from "./present.ts";
import { type Environment, type EnvironmentState, profilesOf } from "./records.ts";
import { displayLocation, ENVIRONMENT_REPLIES } from "./replies.ts";

/** An environment runs nothing. It gives its apps a DNS zone, and limits who can reach an internal ingress. */
export function environments(deps: HandlerDependencies): ResourceHandler<EnvironmentBody, EnvironmentState> {
  /** Azure invents a random zone. The environment's name is easier to type, so it is used unless it is taken. */
  const newZone = (id: ResourceId, { location }: EnvironmentBody): string => {
    const name = nameOf(id).toLowerCase();
    const zone = (label: string): string => `${label}.${normalLocation(location)}.azurecontainerapps`;
    const taken = deps.records.environments().some(({ state }) => state.zone === zone(name));
    return zone(taken ? `${name.slice(0, 50)}-${stableGuid(idKey(formatId(id))).slice(0, 8)}` : name);
  };

  return {
    type: managedEnvironmentType,
    ...ENVIRONMENT_REPLIES,
    busyCode: "ManagedEnvironmentOperationInProgress",
    operationPrefix: "managedEnvironment",
    putStatus: 201,
    asyncDelete: true,
    mergesPatches: true,

    accept: (id, body, previous) => ({
      provisioningState: previous ? "Updating" : "Waiting",
      state: { zone: previous?.state.zone ?? newZone(id, body), ...nextTimestamps(previous?.state) },
    }),

    refuseDelete({ id }) {
      const names = [...deps.records.appsIn(id), ...deps.records.jobsIn(id)].map(({ id }) => lastName(id));
      if (names.length === 0) return undefined;
      const message = `Environment ${lastName(id)} still has apps or jobs. Delete them first: ${names.join(", ")}.`;
      return new ArmError(409, "ManagedEnvironmentHasContainerApps", message);
    },

    present: (environment) => presentEnvironment(environment, deps),
    report: ({ body }) => ({ urls: [], warnings: unactedFields(body), current: true }),
  };
}

function presentEnvironment({ id, body, state }: Environment, { directory, domain }: HandlerDependencies): JsonObject {
  const { properties = {}, identity, location } = body;
  return {
    ...body,
    location: displayLocation(location),
    identity: identity && presentIdentity(identity, id, directory.tenant),
    systemData: systemData(state, directory.clientId),
    properties: {
      appLogsConfiguration: {},
      zoneRedundant: false,
      peerAuthentication: { mtls: { enabled: false } },
      peerTrafficConfiguration: { encryption: { enabled: false } },
      publicNetworkAccess: properties.vnetConfiguration?.internal ? "Disabled" : "Enabled",
      ...properties,
      workloadProfiles: profilesOf(body)?.map((profile) => ({ enableFips: false, ...profile })),
      daprConfiguration: { version: "1.13.6" },
      kedaConfiguration: { version: "2.16.1" },
      defaultDomain: `${state.zone}.${domain}`,
      staticIp: HOST_ADDRESS,
      eventStreamEndpoint: eventStreamEndpoint(id),
      customDomainConfiguration: {
        ...properties.customDomainConfiguration,
        customDomainVerificationId: verificationId(id),
      },
    },
  };
}

function unactedFields({ properties = {} }: EnvironmentBody): string[] {
  const dedicated = properties.workloadProfiles?.filter((profile) => profile.workloadProfileType !== "Consumption");
  return notActedOn([
    ["appLogsConfiguration", properties.appLogsConfiguration, "logs are not sent anywhere; `slipway logs` shows them"],
    ["customDomainConfiguration", properties.customDomainConfiguration, "apps are named under the default domain"],
    ["daprAIConnectionString", properties.daprAIConnectionString, "there is no Dapr"],
    ["daprAIInstrumentationKey", properties.daprAIInstrumentationKey, "there is no Dapr"],
    ["infrastructureResourceGroup", properties.infrastructureResourceGroup, "no such group is made"],
    ["peerAuthentication", properties.peerAuthentication, "replicas get no certificates"],
    ["peerTrafficConfiguration", properties.peerTrafficConfiguration, "traffic to replicas is not encrypted"],
    ["publicNetworkAccess", properties.publicNetworkAccess === "Disabled", "this machine still reaches external apps"],
    ["vnetConfiguration", properties.vnetConfiguration, "there is one network, and this machine is inside it"],
    ["workloadProfiles", dedicated, "every profile is this one machine"],
    ["zoneRedundant", properties.zoneRedundant, "there is one machine"],
  ]);
}
