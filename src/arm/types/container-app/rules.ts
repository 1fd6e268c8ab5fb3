import { type ArmError, badRequest } from "../../errors.ts";
import { idKey, nameOf, type ResourceId } from "../../id.ts";
import type { ValidationContext } from "../../validation-context.ts";
import { DNS_LABEL, errorsAt, repeated, type ValidationErrors } from "../validation.ts";
import type { ContainerAppBody, ScaleRule, Template } from "./body.ts";
import { validateCredentials } from "./credential-rules.ts";
import { environmentOf, validateInEnvironment } from "./environment-rules.ts";
import { NAME_RULE, SINGLE_HYPHENS, validateIngress } from "./ingress-rules.ts";
import { validateProbes } from "./probe-rules.ts";
import { allContainers, scaleOf, sizeOf } from "./template.ts";

const LIMITS = { name: 32, nameAndSuffix: 54, containerName: 46, replicas: 1000 };

export function validateApp(body: ContainerAppBody, id: ResourceId, { resources }: ValidationContext): ArmError[] {
  const { template, configuration = {} } = body.properties;
  return [
    ...validateNames(nameOf(id), template.revisionSuffix),
    ...validateEnvironmentId(body.properties),
    ...validateCredentials(body, environmentOf(body, resources)),
    ...validateContainers(template),
    ...validateVolumes(template),
    ...validateScale(template),
    ...validateIngress(configuration, nameOf(id)),
    ...validateInEnvironment(body, id, resources),
  ];
}

function* validateNames(name: string, suffix: string | undefined): ValidationErrors {
  if (!SINGLE_HYPHENS.test(name) || !/^[a-z]./.test(name) || name.length > LIMITS.name) {
    yield badRequest(
      "ContainerAppInvalidName",
      `"${name}" cannot be the name of an app. ${NAME_RULE} Start with a letter, and use 2 to ${LIMITS.name} characters.`,
    );
  }
  if (suffix && (!SINGLE_HYPHENS.test(suffix) || name.length + suffix.length > LIMITS.nameAndSuffix)) {
    yield badRequest(
      "ContainerAppInvalidRevisionName",
      `"${suffix}" cannot be a revision's suffix. ${NAME_RULE} With the app's name it has at most ${LIMITS.nameAndSuffix} characters.`,
      "template.revisionSuffix",
    );
  }
}

function* validateEnvironmentId({
  environmentId,
  managedEnvironmentId,
}: ContainerAppBody["properties"]): ValidationErrors {
  const named = new Set([environmentId, managedEnvironmentId].flatMap((id) => (id ? idKey(id) : [])));
  if (named.size === 1) return;
  yield badRequest(
    "InvalidEnvironmentId",
    "An app names one environment, in environmentId or managedEnvironmentId. If both are given, they must agree.",
    "environmentId",
  );
}

function* validateContainers(template: Template): ValidationErrors {
  const invalid = errorsAt("template.containers");
  const containers = allContainers(template);
  if (template.containers.length === 0) yield invalid("ContainerAppContainersRequired", "An app needs a container.");
  for (const name of repeated(containers.map((container) => container.name)))
    yield invalid("ContainerAppInvalidContainerName", `Two containers are named "${name}". Give each its own name.`);
  for (const container of containers) {
    const { name, image } = container;
    if (!DNS_LABEL.test(name) || name.length > LIMITS.containerName) {
      const rule = `Use up to ${LIMITS.containerName} lower-case letters, digits and inner hyphens.`;
      yield invalid("ContainerAppInvalidContainerName", `"${name}" cannot be the name of a container. ${rule}`);
    }
    if (!/^\S+$/.test(image))
      yield invalid(
        "ContainerAppInvalidImageFormat",
        `The image of container "${name}" is empty or has a space in it.`,
      );
    if (Number.isNaN(sizeOf(container).gibibytes))
      yield invalid(
        "ContainerAppInvalidResourceTotal",
        `Write the memory of container "${name}" in Gi, such as 0.5Gi.`,
      );
    yield* validateProbes(container);
  }
  if ((template.terminationGracePeriodSeconds ?? 0) < 0) {
    const message = "terminationGracePeriodSeconds cannot be negative. Use 0 to stop a replica at once.";
    yield badRequest("ContainerAppInvalidTerminationGracePeriod", message, "template.terminationGracePeriodSeconds");
  }
}

export function* validateVolumes(template: Template): ValidationErrors {
  const invalid = errorsAt("template.volumes");
  const { volumes = [] } = template;
  const names = volumes.map(({ name }) => name);
  for (const name of repeated(names)) yield invalid("ContainerAppInvalidVolume", `Two volumes are named "${name}".`);
  for (const { name, storageType, storageName } of volumes) {
    if (storageType?.endsWith("AzureFile") && !storageName)
      yield invalid(
        "ContainerAppInvalidVolume",
        `Volume "${name}" needs the storageName of one of the environment's storages.`,
      );
  }
  for (const { volumeName, mountPath } of allContainers(template).flatMap(({ volumeMounts = [] }) => volumeMounts)) {
    if (!names.includes(volumeName))
      yield invalid("ContainerAppVolumeNotFound", `A container mounts "${volumeName}". Add it to template.volumes.`);
    if (mountPath.includes(":"))
      yield invalid(
        "ContainerAppInvalidVolumeMount",
        `A container mounts at "${mountPath}". Use a path with no colon.`,
      );
  }
}

function* validateScale(template: Template): ValidationErrors {
  const invalid = (message: string): ArmError => badRequest("ContainerAppInvalidScaleSpec", message, "template.scale");
  const { minReplicas, maxReplicas, cooldownPeriod, pollingInterval } = scaleOf(template);
  if (minReplicas < 0 || minReplicas > maxReplicas || maxReplicas > LIMITS.replicas)
    yield invalid(
      `minReplicas is ${minReplicas} and maxReplicas ${maxReplicas}. They must be in that order, from 0 to ${LIMITS.replicas}.`,
    );
  if (cooldownPeriod < 0 || pollingInterval < 0)
    yield invalid("cooldownPeriod and pollingInterval cannot be negative.");
  if (template.scale?.maxReplicas === 0)
    yield invalid("maxReplicas must be at least 1. To let the app rest, set minReplicas to 0.");
  const rules = template.scale?.rules ?? [];
  for (const name of repeated(rules.map((rule) => rule.name))) yield invalid(`Two scale rules are named "${name}".`);
  for (const rule of rules) {
    const why = whyInvalidRule(rule);
    if (why) yield invalid(why);
  }
}

function whyInvalidRule({ name, http, tcp, azureQueue, custom }: ScaleRule): string | undefined {
  if ([http, tcp, azureQueue, custom].filter(Boolean).length !== 1)
    return `Scale rule "${name}" needs one of http, tcp, azureQueue and custom.`;
  if (azureQueue?.identity && !azureQueue.accountName)
    return `Scale rule "${name}" signs in with an identity, so it needs the queue's accountName.`;
  const { concurrentRequests, concurrentConnections } = (http ?? tcp)?.metadata ?? {};
  const valid = [concurrentRequests, concurrentConnections].every((limit) => !limit || /^[1-9]\d*$/.test(limit));
  return valid ? undefined : `The concurrency in scale rule "${name}" must be a whole number above 0.`;
}
