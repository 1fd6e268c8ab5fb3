import { at, type Json, type JsonObject, objectOrEmpty } from "../../../../arm/json.ts";
import { readReply } from "../../../../arm/read-body.ts";
import { containerJobType } from "../../../../arm/types/container-job.ts";
import { presentIdentity } from "../../../arm/identities.ts";
import { systemData } from "../../../arm/system-data.ts";
import type { HandlerDependencies } from "../actions.ts";
import { eventStreamEndpoint, HOST_ADDRESS, presentSecrets } from "../present.ts";
import { profilesOf } from "../records.ts";
import { displayLocation } from "../replies.ts";
import type { Execution, Job } from "./job.ts";

/** A job that an earlier release stored as a plain record may spell its fields in any case, so its body is read as a reply is. */
export function presentJob({ id, body, state }: Job, { directory, records }: HandlerDependencies): JsonObject {
  const { location = "", tags, properties = {} } = readReply(containerJobType, body as JsonObject);
  const { environmentId = "", configuration, template } = properties;
  const environment = records.environment(environmentId);
  return {
    location: displayLocation(location),
    tags,
    identity: presentIdentity(body.identity ?? { type: "None" }, id, directory.tenant),
    systemData: systemData(state, directory.clientId),
    properties: {
      environmentId,
      workloadProfileName:
        properties.workloadProfileName ?? (environment && profilesOf(environment.body) ? "Consumption" : undefined),
      outboundIpAddresses: [HOST_ADDRESS],
      eventStreamEndpoint: eventStreamEndpoint(id),
      configuration: { identitySettings: [], ...objectOrEmpty(configuration), secrets: presentSecrets(configuration) },
      template: {
        ...template,
        containers: template?.containers?.map(withSize),
        initContainers: template?.initContainers?.map(withSize),
      },
    },
  };
}

function withSize(container: JsonObject): Json {
  const resources = { cpu: 0.5, memory: "1Gi", ephemeralStorage: "", ...objectOrEmpty(at(container, "resources")) };
  return { ...container, resources };
}

export function presentExecution({ id }: Job, { name, status, startTime, endTime, template }: Execution): JsonObject {
  const [containers, initContainers] = [
    template.containers.map(withSize),
    template.initContainers?.map(withSize) ?? [],
  ];
  return {
    id: `${id}/executions/${name}`,
    name,
    type: `${containerJobType.name}/executions`,
    properties: { status, startTime, endTime, template: { containers, initContainers } },
  };
}
