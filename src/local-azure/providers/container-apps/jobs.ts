import { at, type Json, type JsonObject, objectOrEmpty } from "../../../arm/json.ts";
import { readReply } from "../../../arm/read-body.ts";
import { containerJobType, type JobBody } from "../../../arm/types/container-job.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { presentIdentity } from "../../arm/identities.ts";
import { endOperationsAtOnce } from "../../arm/reconcile.ts";
import { nextTimestamps, systemData, type Timestamps } from "../../arm/system-data.ts";
import type { StoredResource } from "../../store/resources.ts";
import { withOlderRecords } from "../shared/records.ts";
import type { HandlerDependencies } from "./actions.ts";
import { admit } from "./admission.ts";
import { eventStreamEndpoint, HOST_ADDRESS, listSecrets, presentSecrets } from "./present.ts";
import { profilesOf } from "./records.ts";
import { displayLocation, JOB_REPLIES } from "./replies.ts";

/** Handles jobs, which are checked and kept, and never started. */
export function jobs(deps: HandlerDependencies): ResourceHandler<JobBody, Timestamps> {
  endOperationsAtOnce(deps, containerJobType.name);
  return withOlderRecords<JobBody>(deps.directory, {
    type: containerJobType,
    ...JOB_REPLIES,
    busyCode: "ContainerAppsJobOperationInProgress",
    operationPrefix: "containerappsjob",
    putStatus: 201,
    asyncDelete: true,
    mergesPatches: true,

    accept(_id, body, previous) {
      admit(body.properties.environmentId, deps.records);
      return { provisioningState: "InProgress", state: nextTimestamps(previous?.state) };
    },

    present: (job) => presentJob(job, deps),
    action: ({ body }, path, request) =>
      listSecrets(readReply(containerJobType, body as JsonObject).properties?.configuration, path, request),
    report: () => ({ warnings: ["It is only a record: no execution of a job is started."] }),
  });
}

/** A job that an earlier release stored as a plain record may spell its fields in any case, so its body is read as a reply is. */
function presentJob(
  { id, body, state }: StoredResource<JobBody, Timestamps>,
  { directory, records }: HandlerDependencies,
): JsonObject {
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
