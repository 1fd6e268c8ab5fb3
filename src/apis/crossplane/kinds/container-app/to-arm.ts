import type { JsonObject } from "../../../../arm/json.ts";
import { fatalError } from "../../../../kind/reconcile-error.ts";
import type { AppParameters, IngressParameters } from "./parameters.ts";
import type { ContainerParameters, ProbeParameters, TemplateParameters } from "./template.ts";

// The defaults in the items of lists are those that upstream sends, so that a take-over makes no new revision. An empty
// string means "not set", as it does upstream.

export function armTemplate(params: TemplateParameters): JsonObject {
  return {
    containers: params.container?.map(container),
    initContainers: params.initContainer?.map(container),
    terminationGracePeriodSeconds: params.terminationGracePeriodSeconds || undefined,
    volumes: params.volume?.map(({ name, storageType, storageName, mountOptions }) => ({
      name,
      storageType: storageType || "EmptyDir",
      storageName: storageName || undefined,
      mountOptions: mountOptions || undefined,
    })),
    scale: {
      minReplicas: params.minReplicas || undefined,
      maxReplicas: params.maxReplicas,
      cooldownPeriod: params.cooldownPeriodInSeconds,
      pollingInterval: params.pollingIntervalInSeconds,
      rules: orAbsent(scaleRules(params)),
    },
  };
}

function container(params: ContainerParameters): JsonObject {
  const { name, image, command, args, cpu, memory } = params;
  const probes = [
    ...probesOf("Liveness", params.livenessProbe),
    ...probesOf("Readiness", params.readinessProbe),
    ...probesOf("Startup", params.startupProbe),
  ];
  return {
    name,
    image,
    command,
    args,
    resources: { cpu: cpu || undefined, memory: memory || undefined },
    env: params.env?.map(({ name, value = "", secretName }) =>
      secretName ? { name, secretRef: secretName } : { name, value },
    ),
    volumeMounts: params.volumeMounts?.map(({ name, path, subPath }) => ({
      volumeName: name,
      mountPath: path,
      subPath: subPath || undefined,
    })),
    probes: orAbsent(probes),
  };
}

function probesOf(type: "Liveness" | "Readiness" | "Startup", probes: ProbeParameters[] = []): JsonObject[] {
  return probes.map((params) => ({
    type,
    ...probeAction(type, params),
    initialDelaySeconds: (params.initialDelay ?? (type === "Liveness" ? 1 : 0)) || undefined,
    periodSeconds: (params.intervalSeconds ?? 10) || undefined,
    timeoutSeconds: (params.timeout ?? 1) || undefined,
    failureThreshold: (params.failureCountThreshold ?? 3) || undefined,
    successThreshold: type === "Readiness" ? (params.successCountThreshold ?? 3) || undefined : undefined,
  }));
}

function probeAction(type: string, { transport = "", port, host, path, header }: ProbeParameters): JsonObject {
  const scheme = transport.toUpperCase();
  if (scheme === "TCP") return { tcpSocket: { port, host: host || undefined } };
  if (scheme === "HTTP" || scheme === "HTTPS")
    return { httpGet: { scheme, port, host: host || undefined, path: path || undefined, httpHeaders: header } };
  throw fatalError(`The transport of a ${type.toLowerCase()}Probe must be TCP, HTTP or HTTPS, not "${transport}".`);
}

function scaleRules(params: TemplateParameters): JsonObject[] {
  const { azureQueueScaleRule = [], customScaleRule = [], httpScaleRule = [], tcpScaleRule = [] } = params;
  const auth = ({ authentication }: (typeof httpScaleRule)[number]): JsonObject[] | undefined =>
    authentication?.map(({ secretName, triggerParameter }) => ({ secretRef: secretName, triggerParameter }));
  const concurrency = (rule: (typeof httpScaleRule)[number]): JsonObject => ({
    metadata: { concurrentRequests: rule.concurrentRequests },
    auth: auth(rule),
  });
  return [
    ...azureQueueScaleRule.map((rule) => ({
      name: rule.name,
      azureQueue: { queueName: rule.queueName, queueLength: rule.queueLength, auth: auth(rule) },
    })),
    ...customScaleRule.map((rule) => ({
      name: rule.name,
      custom: {
        type: rule.customRuleType,
        metadata: rule.metadata,
        identity: rule.identityId || undefined,
        auth: auth(rule),
      },
    })),
    ...httpScaleRule.map((rule) => ({ name: rule.name, http: concurrency(rule) })),
    ...tcpScaleRule.map((rule) => ({ name: rule.name, tcp: concurrency(rule) })),
  ];
}

/** Returns the app's configuration without its secrets, which need lookups. */
export function armConfiguration(params: AppParameters, appName: string): JsonObject {
  const { dapr, ingress } = params;
  return {
    activeRevisionsMode: params.revisionMode,
    maxInactiveRevisions: params.maxInactiveRevisions || undefined,
    ingress: ingress && armIngress(ingress, appName),
    dapr: dapr && {
      enabled: true,
      appId: dapr.appId,
      appPort: dapr.appPort || undefined,
      appProtocol: dapr.appProtocol || undefined,
    },
    registries: armRegistries(params),
  };
}

export function armRegistries({ registry }: Pick<AppParameters, "registry">): JsonObject[] | undefined {
  return registry?.map(({ server, username, passwordSecretName, identity }) => ({
    server,
    username: username || undefined,
    passwordSecretRef: passwordSecretName || undefined,
    identity: identity || undefined,
  }));
}

function armIngress(params: IngressParameters, appName: string): JsonObject {
  const { cors, customDomain: domain } = params;
  return {
    external: params.externalEnabled,
    allowInsecure: params.allowInsecureConnections,
    targetPort: params.targetPort,
    exposedPort: params.exposedPort || undefined,
    transport: params.transport || undefined,
    clientCertificateMode: params.clientCertificateMode || undefined,
    ipSecurityRestrictions: params.ipSecurityRestriction,
    traffic: orAbsent(params.trafficWeight)?.map(
      ({ latestRevision = false, revisionSuffix, percentage = 0, label }) => ({
        latestRevision,
        revisionName: !latestRevision && revisionSuffix ? `${appName}--${revisionSuffix}` : undefined,
        weight: percentage,
        label: label || undefined,
      }),
    ),
    customDomains: domain && [
      {
        name: domain.name,
        certificateId: domain.certificateId || undefined,
        bindingType: domain.certificateBindingType || "Disabled",
      },
    ],
    corsPolicy: cors && {
      allowedOrigins: cors.allowedOrigins,
      allowedMethods: cors.allowedMethods,
      allowedHeaders: cors.allowedHeaders,
      exposeHeaders: cors.exposedHeaders,
      maxAge: cors.maxAgeInSeconds,
      allowCredentials: cors.allowCredentialsEnabled,
    },
  };
}

function orAbsent<T>(list: T[] | undefined): T[] | undefined {
  return list?.length ? list : undefined;
}
