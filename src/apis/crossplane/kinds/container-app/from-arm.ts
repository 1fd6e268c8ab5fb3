import { normalLocation } from "../../../../arm/id.ts";
import { at, type JsonObject, textAt } from "../../../../arm/json.ts";
import { type Reply, readReply } from "../../../../arm/read-body.ts";
import type {
  AppContainer,
  AppIngress,
  AppProbe,
  ScaleRule,
  Template,
} from "../../../../arm/types/container-app/body.ts";
import { containerAppType } from "../../../../arm/types/container-app/type.ts";
import { identityIn } from "../identity.ts";

/** Converts ARM's app to the manifest's parameters. Sending the result back to Azure would change nothing. */
export function observeApp(resource: JsonObject): JsonObject {
  const { location, tags, properties = {} } = readReply(containerAppType, resource);
  const { configuration = {}, template } = properties;
  const { dapr, ingress } = configuration;
  const fqdn = textAt(resource, "properties", "configuration", "ingress", "fqdn");
  return {
    location: location && normalLocation(location),
    tags,
    identity: identityIn(resource),
    containerAppEnvironmentId: properties.managedEnvironmentId ?? properties.environmentId,
    workloadProfileName: properties.workloadProfileName,
    revisionMode: configuration.activeRevisionsMode ?? "Single",
    maxInactiveRevisions: configuration.maxInactiveRevisions,
    dapr: dapr?.enabled ? { appId: dapr.appId, appPort: dapr.appPort, appProtocol: dapr.appProtocol } : undefined,
    ingress: ingress && { ...observeIngress(ingress), fqdn },
    registry: observeRegistries(configuration.registries),
    secret: configuration.secrets?.map(({ identity, keyVaultUrl }) => ({ identity, keyVaultSecretId: keyVaultUrl })),
    template: template && observeTemplate(template),
    latestRevisionName: textAt(resource, "properties", "latestRevisionName"),
    latestRevisionFqdn: textAt(resource, "properties", "latestRevisionFqdn"),
    outboundIpAddresses: at(resource, "properties", "outboundIpAddresses") ?? undefined,
  };
}

export function observeRegistries(registries: JsonObject[] | undefined): JsonObject[] | undefined {
  return registries?.map(({ passwordSecretRef, ...rest }) => ({ ...rest, passwordSecretName: passwordSecretRef }));
}

function observeIngress(ingress: Reply<AppIngress>): JsonObject {
  const { corsPolicy: cors } = ingress;
  return {
    externalEnabled: ingress.external ?? false,
    allowInsecureConnections: ingress.allowInsecure ?? false,
    targetPort: ingress.targetPort,
    exposedPort: ingress.exposedPort,
    transport: ingress.transport?.toLowerCase(),
    clientCertificateMode: ingress.clientCertificateMode?.toLowerCase(),
    ipSecurityRestriction: ingress.ipSecurityRestrictions,
    trafficWeight: ingress.traffic?.map(({ latestRevision = false, revisionName, weight = 0, label }) => ({
      latestRevision,
      revisionSuffix: revisionName?.replace(/^.*?--/, ""),
      percentage: weight,
      label,
    })),
    customDomain: ingress.customDomains?.map(({ bindingType, ...rest }) => ({
      ...rest,
      certificateBindingType: bindingType,
    })),
    cors: cors && {
      allowedOrigins: cors.allowedOrigins,
      allowedMethods: cors.allowedMethods,
      allowedHeaders: cors.allowedHeaders,
      exposedHeaders: cors.exposeHeaders,
      maxAgeInSeconds: cors.maxAge,
      allowCredentialsEnabled: cors.allowCredentials,
    },
  };
}

export function observeTemplate({ scale = {}, ...template }: Reply<Template>): JsonObject {
  return {
    revisionSuffix: template.revisionSuffix,
    terminationGracePeriodSeconds: template.terminationGracePeriodSeconds,
    container: template.containers?.map(observeContainer),
    initContainer: template.initContainers?.map(observeContainer),
    volume: template.volumes?.map(({ secrets, ...volume }) => volume),
    minReplicas: scale.minReplicas ?? 0,
    maxReplicas: scale.maxReplicas,
    cooldownPeriodInSeconds: scale.cooldownPeriod,
    pollingIntervalInSeconds: scale.pollingInterval,
    ...observeRules(scale.rules ?? []),
  };
}

function observeContainer(container: Reply<AppContainer>): JsonObject {
  const { name, image, command, args, env, resources, volumeMounts, probes } = container;
  const ofType = (wanted: AppProbe["type"]): JsonObject[] | undefined => {
    const probe = probes?.find(({ type }) => type === wanted);
    return probe && [observeProbe(probe)];
  };
  return {
    name,
    image,
    command,
    args,
    ...resources,
    env: env?.map(({ secretRef, ...variable }) => ({ ...variable, secretName: secretRef })),
    volumeMounts: volumeMounts?.map(({ volumeName, mountPath, subPath }) => ({
      name: volumeName,
      path: mountPath,
      subPath,
    })),
    livenessProbe: ofType("Liveness"),
    readinessProbe: ofType("Readiness"),
    startupProbe: ofType("Startup"),
  };
}

/** A number that Azure lacks becomes 0, because an absent one would stand for upstream's default. */
function observeProbe({ httpGet, tcpSocket, ...probe }: Reply<AppProbe>): JsonObject {
  const isReadiness = probe.type === "Readiness";
  return {
    transport: httpGet ? (httpGet.scheme ?? "HTTP") : "TCP",
    port: (httpGet ?? tcpSocket)?.port,
    host: (httpGet ?? tcpSocket)?.host,
    path: httpGet?.path,
    header: httpGet?.httpHeaders,
    initialDelay: probe.initialDelaySeconds ?? 0,
    intervalSeconds: probe.periodSeconds ?? 0,
    timeout: probe.timeoutSeconds ?? 0,
    failureCountThreshold: probe.failureThreshold ?? 0,
    ...(isReadiness
      ? { successCountThreshold: probe.successThreshold ?? 0 }
      : { terminationGracePeriodSeconds: probe.terminationGracePeriodSeconds }),
  };
}

function observeRules(rules: Reply<ScaleRule>[]): JsonObject {
  const ofType = <Type extends "http" | "tcp" | "azureQueue" | "custom">(
    type: Type,
    members: (trigger: NonNullable<Reply<ScaleRule>[Type]>) => JsonObject,
  ): JsonObject[] | undefined => {
    const found = rules.flatMap((rule) => {
      const trigger = rule[type];
      if (!trigger) return [];
      const authentication = trigger.auth?.map(({ secretRef, triggerParameter }) => ({
        secretName: secretRef,
        triggerParameter,
      }));
      return [{ name: rule.name, authentication, ...members(trigger) }];
    });
    return found.length > 0 ? found : undefined;
  };
  return {
    httpScaleRule: ofType("http", ({ metadata }) => ({ concurrentRequests: metadata?.concurrentRequests })),
    tcpScaleRule: ofType("tcp", ({ metadata }) => ({
      concurrentRequests: metadata?.concurrentRequests ?? metadata?.concurrentConnections,
    })),
    azureQueueScaleRule: ofType("azureQueue", ({ queueName, queueLength }) => ({ queueName, queueLength })),
    customScaleRule: ofType("custom", ({ type, metadata, identity }) => ({
      customRuleType: type,
      metadata,
      identityId: identity,
    })),
  };
}
