import { badRequest } from "../../errors.ts";
import { DNS_LABEL, errorsAt, repeated, type ValidationErrors } from "../validation.ts";
import type { AppIngress, Configuration } from "./body.ts";
import { exposedPorts } from "./ports.ts";

/** In a host name, two hyphens set off a revision's suffix and three a label, so a name can have only single ones. */
export const SINGLE_HYPHENS = /^[a-z0-9]+(-[a-z0-9]+)*$/;
export const NAME_RULE = "Use lower-case letters and digits, with single hyphens between them.";
const MAX_LABEL_LENGTH = 64;
const MAX_ADDITIONAL_PORTS = 5;

export function* validateIngress({ ingress, activeRevisionsMode }: Configuration, appName: string): ValidationErrors {
  if (!ingress) return;
  yield* validatePorts(ingress);
  if (ingress.transport === "Tcp") yield* validateTcp(ingress);
  if (ingress.stickySessions?.affinity === "sticky" && activeRevisionsMode === "Multiple") {
    const message = "Session affinity needs the revision mode Single. Use that mode, or set affinity to none.";
    yield badRequest(
      "ContainerAppInvalidIngressStickySessionRevisionMode",
      message,
      "configuration.ingress.stickySessions",
    );
  }
  yield* validateAdditionalPorts(ingress);
  yield* validateTraffic(ingress, appName);
  yield* validateIpRules(ingress);
  yield* validateDomains(ingress);
}

function* validatePorts(ingress: AppIngress): ValidationErrors {
  const ports = [ingress, ...(ingress.additionalPortMappings ?? [])].flatMap(({ targetPort = 0, exposedPort = 0 }) => [
    targetPort,
    exposedPort,
  ]);
  if (ports.some((port) => port < 0 || port > 65_535))
    yield badRequest("ContainerAppInvalidIngressPort", "A port is a number from 1 to 65535.", "configuration.ingress");
}

function* validateTcp({ targetPort, corsPolicy, stickySessions, customDomains }: AppIngress): ValidationErrors {
  const target = "configuration.ingress";
  if (!targetPort) yield badRequest("ContainerAppInvalidIngressPort", "TCP ingress needs a targetPort.", target);
  const forHttp = [
    ["corsPolicy", corsPolicy, "ContainerAppInvalidIngressCORSPolicyForTcpApp"],
    ["stickySessions", stickySessions?.affinity === "sticky", "ContainerAppInvalidIngressStickySessionForTcpApp"],
    ["customDomains", customDomains?.length, "ContainerAppInvalidIngressCustomDomainForTcpApp"],
  ] as const;
  for (const [field, used, code] of forHttp)
    if (used)
      yield badRequest(code, `TCP ingress cannot have ${field}. Remove that, or use HTTP.`, `${target}.${field}`);
}

function* validateAdditionalPorts(ingress: AppIngress): ValidationErrors {
  const { external, targetPort, additionalPortMappings: mappings = [] } = ingress;
  const invalid = errorsAt("configuration.ingress.additionalPortMappings");
  const code = "ContainerAppInvalidIngressAdditionalPortMappings";
  if (mappings.length > MAX_ADDITIONAL_PORTS)
    yield invalid(code, `An app has at most ${MAX_ADDITIONAL_PORTS} additional ports. Remove some.`);
  if (!external && mappings.some((mapping) => mapping.external))
    yield invalid(code, "An additional port can be external only if the ingress is. Make both external, or neither.");
  for (const port of repeated([targetPort, ...mappings.map((mapping) => mapping.targetPort)].map(String)))
    yield invalid(code, `Target port ${port} is used twice. Expose each once.`);
  for (const port of repeated(exposedPorts(ingress).map((exposed) => String(exposed.port))))
    yield invalid(code, `Port ${port} is exposed twice. Give each target port its own exposedPort.`);
}

function* validateTraffic({ traffic = [] }: AppIngress, appName: string): ValidationErrors {
  const target = "configuration.ingress.traffic";
  const weights = traffic.map(({ weight = 0 }) => weight);
  if (traffic.length > 0 && (weights.reduce((sum, weight) => sum + weight) !== 100 || Math.min(...weights) < 0)) {
    const message = `The traffic weights are ${weights.join(", ")}. They must total 100, and none can be negative.`;
    yield badRequest("ContainerAppInvalidTrafficWeight", message, target);
  }
  for (const { revisionName = "", latestRevision, label } of traffic) {
    const suffix = revisionName.startsWith(`${appName}--`) ? revisionName.slice(appName.length + 2) : "";
    if (latestRevision ? revisionName !== "" : !SINGLE_HYPHENS.test(suffix)) {
      const message = `Each traffic entry has either latestRevision or a revisionName such as ${appName}--v1, and one has "${revisionName}".`;
      yield badRequest("ContainerAppInvalidRevisionName", message, target);
    }
    if (label && (!SINGLE_HYPHENS.test(label) || !/^[a-z]/.test(label) || label.length > MAX_LABEL_LENGTH)) {
      const message = `"${label}" cannot be a label. ${NAME_RULE} Start with a letter, and use at most ${MAX_LABEL_LENGTH} characters.`;
      yield badRequest("ContainerAppInvalidLabel", message, target);
    }
  }
  for (const label of repeated(traffic.flatMap((entry) => entry.label || [])))
    yield badRequest("ContainerAppInvalidLabel", `Label "${label}" is used twice. It names one revision.`, target);
}

function* validateIpRules({ ipSecurityRestrictions: rules = [] }: AppIngress): ValidationErrors {
  const [code, target] = ["ContainerAppInvalidIpSecurityRestriction", "configuration.ingress.ipSecurityRestrictions"];
  if (new Set(rules.map(({ action }) => action)).size > 1)
    yield badRequest(code, "IP rules must be all Allow or all Deny.", target);
  for (const { name, ipAddressRange } of rules) {
    const [, address, bits = "32"] = /^((?:\d{1,3}\.){3}\d{1,3})(?:\/(\d{1,2}))?$/.exec(ipAddressRange) ?? [];
    if (!address || address.split(".").some((octet) => Number(octet) > 255) || Number(bits) > 32)
      yield badRequest(code, `IP rule "${name}" needs an IPv4 address or range, such as 192.0.2.0/24.`, target);
  }
}

export function* validateDomains({ customDomains = [] }: AppIngress): ValidationErrors {
  const target = "configuration.ingress.customDomains";
  for (const { name, bindingType, certificateId } of customDomains) {
    const labels = name.toLowerCase().replace(/^\*\./, "").split(".");
    if (labels.length < 2 || !labels.every((label) => DNS_LABEL.test(label)))
      yield badRequest("InvalidCustomHostName", `"${name}" is not a host name such as www.example.com.`, target);
    if (bindingType === "SniEnabled" && !certificateId)
      yield badRequest("CertificateMissing", `${name} is SniEnabled, so it needs a certificateId.`, target);
  }
}
