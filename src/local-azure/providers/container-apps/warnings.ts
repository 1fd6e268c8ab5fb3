import type { AppContainer, AppIngress, Template } from "../../../arm/types/container-app/body.ts";
import { type FieldCheck, notActedOn } from "../../arm/warnings.ts";
import { type AccessDependencies, accessWarnings } from "./access.ts";
import { DEFAULT_PORT } from "./pod.ts";
import { type App, activeTemplates, type InEnvironment, isSingleMode, type Records, secretsOf } from "./records.ts";
import { eventRules, unevaluatedRules } from "./scale-rule-poller.ts";
import { targetOf, trafficOf } from "./traffic.ts";

/** Lists the settings of the app and its active revisions that Azure acts on or refuses, but that are ignored here. */
export function appWarnings(app: App, deps: AccessDependencies): string[] {
  const { records } = deps;
  const { dapr, ingress } = app.body.properties.configuration ?? {};
  const warnings = [
    ...notActedOn([
      ["dapr", dapr?.enabled, "there is no Dapr sidecar"],
      ...(ingress ? ingressChecks(app, ingress, records) : []),
      ...activeTemplates(app).flatMap((template) => templateChecks(app, template, records)),
    ]),
    ...(ingress && !ingress.targetPort ? [`ingress.targetPort is not detected here, so ${DEFAULT_PORT} is used.`] : []),
    ...accessWarnings(deps, app),
    ...activeTemplates(app).flatMap((template) =>
      unevaluatedRules(deps, { rules: eventRules(template), template, secrets: secretsOf(app) }),
    ),
  ];
  return [...new Set(warnings)];
}

function ingressChecks(app: App, ingress: AppIngress, records: Records): FieldCheck[] {
  const tcp = ingress.transport === "Tcp";
  return [
    ["ingress.stickySessions", tcp && ingress.stickySessions?.affinity === "sticky", "TCP has no cookies"],
    ["ingress.exposedPort", !tcp && ingress.exposedPort, "it is for TCP ingress"],
    ["ingress.customDomains", tcp && ingress.customDomains, "they are served for HTTP ingress only"],
    ...trafficOf(app).flatMap((entry): FieldCheck[] => [
      [
        `ingress.traffic[${entry.revisionName ?? ""}]`,
        !entry.latestRevision && !targetOf(app, entry) && Boolean(entry.weight || entry.label),
        `no such revision is active, so ${isSingleMode(app) ? "the latest takes the traffic" : "the others share its weight"}`,
      ],
      [`ingress.traffic[${entry.label ?? ""}].label`, tcp && entry.label, "a TCP connection does not name its host"],
    ]),
    ...(ingress.customDomains ?? []).map(
      ({ name, certificateId, bindingType }): FieldCheck => [
        `ingress.customDomains[${name}].${certificateId ? "certificateId" : "bindingType"}`,
        bindingType !== "Disabled" &&
          Boolean(certificateId || bindingType) &&
          !records.certificate(app, certificateId)?.state.pem,
        "the environment has no uploaded certificate for it, and none is issued",
      ],
    ),
  ];
}

export function templateChecks(
  app: InEnvironment,
  { containers, volumes = [], scale }: Template,
  records: Records,
): FieldCheck[] {
  return [
    ...containers.flatMap(probeChecks),
    ...volumes.flatMap(({ name, storageType, storageName, mountOptions }): FieldCheck[] => [
      [`volumes[${name}].mountOptions`, mountOptions, "a share is a folder that every user may write to"],
      [
        `volumes[${name}].storageName`,
        storageType?.endsWith("AzureFile") && !records.storage(app, storageName),
        `the environment has no storage "${storageName ?? ""}", so an empty folder is mounted. Azure would refuse this`,
      ],
    ]),
    ...(scale?.rules ?? []).map(
      ({ name, http, tcp }): FieldCheck => [
        `scale.rules[${name}].auth`,
        (http ?? tcp)?.auth,
        "traffic is counted without credentials",
      ],
    ),
  ];
}

function probeChecks({ name, probes = [] }: AppContainer): FieldCheck[] {
  return probes.map(({ type, httpGet, tcpSocket }): FieldCheck => {
    const host = (httpGet ?? tcpSocket)?.host;
    return [
      `containers[${name}].probes[${type}].host`,
      host !== "localhost" && host,
      "a probe goes to its own replica",
    ];
  });
}
