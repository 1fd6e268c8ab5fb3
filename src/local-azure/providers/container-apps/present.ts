import { createHash } from "node:crypto";
import { lastName, parseId } from "../../../arm/id.ts";
import type { JsonObject } from "../../../arm/json.ts";
import type { Reply } from "../../../arm/read-body.ts";
import type { Configuration } from "../../../arm/types/container-app/body.ts";
import { withDefaults } from "../../../arm/types/container-app/template.ts";
import { containerAppType } from "../../../arm/types/container-app/type.ts";
import type { ContainerStatus } from "../../../kube/api/pod.ts";
import { presentIdentity } from "../../arm/identities.ts";
import type { ArmReply, ArmRequest } from "../../arm/request.ts";
import { systemData } from "../../arm/system-data.ts";
import type { ProviderContext } from "../context.ts";
import { type App, type Environment, ingressOf, profilesOf, type Revision } from "./records.ts";
import type { Replica } from "./replica.ts";
import { displayLocation } from "./replies.ts";
import type { RevisionStatus } from "./revision-status.ts";
import { hostOf, splitOf, trafficOf } from "./traffic.ts";

/** The host reaches every environment at this address. */
export const HOST_ADDRESS = "127.0.0.1";

/** As on Azure, the domain verification id is the same throughout a subscription. */
export function verificationId(id: string): string {
  const subscription = parseId(id)?.subscription.toLowerCase() ?? "";
  return createHash("sha256").update(`domains ${subscription}`).digest("hex").toUpperCase();
}

/** az parses this URL to find the log stream. There is none here, so it names a host that cannot exist. */
export function eventStreamEndpoint(id: string): string {
  return `https://azurecontainerapps.invalid${id.replace(/\/providers\/[^/]+/i, "")}/eventstream`;
}

/** Returns an app as Container Apps does, with the defaults that Azure fills in and clients rely on. */
export function presentApp(app: App, environment: Environment | undefined, context: ProviderContext): JsonObject {
  const { directory, domain, runtime } = context;
  const { id, body, state } = app;
  const { properties } = body;
  const latest = state.revisions.at(-1);
  // Terraform sends the suffix once, and expects it back for as long as its revision is the latest.
  const revisionSuffix = properties.template.revisionSuffix || latest?.template.revisionSuffix;
  return {
    ...body,
    location: displayLocation(body.location),
    identity: presentIdentity(body.identity ?? { type: "None" }, id, directory.tenant),
    systemData: systemData(state, directory.clientId),
    properties: {
      workloadProfileName: environment && profilesOf(environment.body) ? "Consumption" : undefined,
      ...properties,
      runningStatus: state.stopped ? "Stopped" : runtime ? "Running" : "Suspended",
      outboundIpAddresses: [HOST_ADDRESS],
      latestRevisionName: latest?.name,
      latestReadyRevisionName: state.revisions.findLast(({ proven }) => proven)?.name ?? "",
      latestRevisionFqdn: (latest && fqdnOf(app, latest.name, domain)) ?? "",
      customDomainVerificationId: verificationId(id),
      eventStreamEndpoint: eventStreamEndpoint(id),
      delegatedIdentities: [],
      configuration: presentConfiguration(app, domain),
      template: withDefaults({ ...properties.template, revisionSuffix }),
    },
  };
}

type HasSecrets = Reply<Pick<Configuration, "secrets">>;

/** Terraform sends an empty string for what is unset, and sees a change if one comes back. */
export function presentSecrets({ secrets }: HasSecrets = {}): JsonObject[] | undefined {
  return secrets?.map(({ name, value, keyVaultUrl, identity }) => ({
    name,
    value: value || undefined,
    keyVaultUrl: keyVaultUrl || undefined,
    identity: identity || undefined,
  }));
}

/** Answers the action listSecrets, and no other. */
export function listSecrets(
  holder: HasSecrets | undefined,
  path: string[],
  { method }: ArmRequest,
): ArmReply | undefined {
  if (method !== "POST" || path.join("/").toLowerCase() !== "listsecrets") return undefined;
  return { status: 200, body: { value: presentSecrets(holder) ?? [] } };
}

function presentConfiguration(app: App, domain: string): JsonObject {
  const { configuration } = app.body.properties;
  return {
    activeRevisionsMode: "Single",
    maxInactiveRevisions: 100,
    identitySettings: [],
    ...configuration,
    secrets: presentSecrets(configuration),
    ingress: configuration?.ingress && {
      external: false,
      targetPort: 0,
      exposedPort: 0,
      transport: "Auto",
      allowInsecure: false,
      ...configuration.ingress,
      traffic: trafficOf(app),
      fqdn: fqdnOf(app, lastName(app.id), domain),
    },
  };
}

function fqdnOf(app: App, name: string, domain: string): string | undefined {
  return ingressOf(app) && hostOf(app, name, domain);
}

export function presentRevision(
  app: App,
  { name, createdTime, lastActiveTime, active, template }: Revision,
  observed: RevisionStatus & { replicas: number },
  domain: string,
): JsonObject {
  return {
    id: `${app.id}/revisions/${name}`,
    name,
    type: `${containerAppType.name}/revisions`,
    properties: {
      createdTime,
      lastActiveTime,
      fqdn: fqdnOf(app, name, domain),
      template: withDefaults(template),
      active,
      trafficWeight: (ingressOf(app) && splitOf(app).get(name)) ?? 0,
      ...observed,
    },
  };
}

export function presentReplica(app: App, revision: Revision, replica: Replica): JsonObject {
  const container = ({ name, ready, restartCount, state }: ContainerStatus): JsonObject => ({
    name,
    ready,
    started: state?.running !== undefined,
    restartCount,
    runningState: state?.running ? "Running" : state?.terminated ? "Terminated" : "Waiting",
    runningStateDetails: (state?.waiting ?? state?.terminated)?.reason,
  });
  return {
    id: `${app.id}/revisions/${revision.name}/replicas/${replica.name}`,
    name: replica.name,
    type: `${containerAppType.name}/revisions/replicas`,
    properties: {
      createdTime: replica.pod.metadata.creationTimestamp,
      runningState: replica.ready ? "Running" : "NotRunning",
      runningStateDetails: replica.pullFailure ?? replica.runFailure,
      containers: replica.containers.map(container),
      initContainers: replica.initContainers.map(container),
    },
  };
}
