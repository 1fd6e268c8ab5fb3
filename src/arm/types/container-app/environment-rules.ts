import { ArmError, badRequest } from "../../errors.ts";
import { formatId, idKey, lastName, type ResourceId } from "../../id.ts";
import type { KnownResources } from "../../validation-context.ts";
import { ENVIRONMENT_TYPE, type EnvironmentBody, subnetOf } from "../environment-body.ts";
import { profileSize, profilesOf } from "../environment-profiles.ts";
import { holders, inOtherRegions, isPlaceholder, knownBody } from "../neighbours.ts";
import type { ValidationErrors } from "../validation.ts";
import { APP_TYPE, type AppIngress, type ContainerAppBody, type Template } from "./body.ts";
import { exposedPortOf, exposedPorts, externalPorts } from "./ports.ts";
import { sizeOf } from "./template.ts";

const CONSUMPTION_CORES = { withProfiles: 4, consumptionOnly: 2 };
const HTTP_PORTS = [80, 443];
const HEALTH_PORT = 36_985;

const holderOf = holders(APP_TYPE, (app: ContainerAppBody, id) => heldBy(app, id).map(({ key }) => key));

function environmentIdOf({ properties }: ContainerAppBody): string {
  return properties.environmentId || properties.managedEnvironmentId || "";
}

export function environmentOf(app: ContainerAppBody, resources: KnownResources): EnvironmentBody | undefined {
  return knownBody(resources, environmentIdOf(app), ENVIRONMENT_TYPE) as EnvironmentBody | undefined;
}

/** Returns what Azure refuses in an app because of its environment, or of the other apps there. */
export function* validateInEnvironment(
  app: ContainerAppBody,
  id: ResourceId,
  resources: KnownResources,
): ValidationErrors {
  const environment = environmentOf(app, resources);
  const ingress = app.properties.configuration?.ingress;
  yield* validateSize(app.properties, environment);
  if (environment) yield* validateFit(app, environment);
  if (ingress) yield* validateReservedPorts(ingress);
  if (isPlaceholder(environmentIdOf(app))) return;
  for (const { key, code, what, target } of heldBy(app, formatId(id))) {
    const other = holderOf(resources, key, id);
    if (other)
      yield new ArmError(409, code, `${other} already has ${what} in this environment. Choose another.`, { target });
  }
}

function* validateFit(app: ContainerAppBody, environment: EnvironmentBody): ValidationErrors {
  const { workloadProfileName: profile, configuration, template } = app.properties;
  const subject = `Environment ${lastName(environmentIdOf(app))}`;
  if (inOtherRegions(app.location, environment.location)) {
    const message = `${subject} is in ${environment.location}. Give the app the same location.`;
    yield badRequest("ContainerAppLocationMismatch", message, "location");
  }
  const names = profilesOf(environment)?.map(({ name }) => name) ?? ["Consumption"];
  if (profile && !names.some((name) => name.toLowerCase() === profile.toLowerCase())) {
    const message = `${subject} has no workload profile "${profile}". It has ${names.join(", ")}.`;
    yield badRequest("WorkloadProfileNotFound", message, "workloadProfileName");
  }
  if (subnetOf(environment)) return;
  if (externalPorts(configuration?.ingress).length > 0) {
    const message = `${subject} needs an infrastructureSubnetId for an external TCP port. Use one that has a subnet, or make the port internal.`;
    yield badRequest("ContainerAppTcpRequiresVnet", message, "configuration.ingress");
  }
  if (template.volumes?.some(({ storageType }) => storageType === "NfsAzureFile")) {
    const message = `${subject} needs an infrastructureSubnetId for an NFS share. Use one that has a subnet, or an AzureFile volume.`;
    yield badRequest("ContainerAppNfsRequiresVnet", message, "template.volumes");
  }
}

/** The Consumption profile has a few fixed sizes. Any other takes what fits on its node. */
export function* validateSize(
  { template, workloadProfileName: name }: ContainerAppBody["properties"],
  environment: EnvironmentBody | undefined,
): ValidationErrors {
  const [cpu, gibibytes] = [totalOf(template, "cpu"), totalOf(template, "gibibytes")];
  const invalid = (rule: string): ArmError =>
    badRequest(
      "ContainerAppInvalidResourceTotal",
      `The containers ask for ${cpu} CPU and ${gibibytes}Gi in all. ${rule}`,
      "template.containers",
    );
  const profiles = environment && profilesOf(environment);
  if (name && name.toLowerCase() !== "consumption") {
    const profile = profiles?.find((each) => each.name.toLowerCase() === name.toLowerCase());
    const [cores, memory] = (profile && profileSize(profile)) ?? [Infinity, Infinity];
    if (cpu > cores || gibibytes > memory)
      yield invalid(`Profile ${name} has ${cores} CPU and ${memory}Gi. Ask for less, or use a larger profile.`);
    return;
  }
  const cores = CONSUMPTION_CORES[environment && !profiles ? "consumptionOnly" : "withProfiles"];
  if (!isConsumptionSize(cpu, gibibytes, cores))
    yield invalid(
      `The total must be a multiple of 0.25 CPU, up to ${cores}, with twice as many Gi: 0.5 and 1Gi, for example.`,
    );
}

function isConsumptionSize(cpu: number, gibibytes: number, cores: number): boolean {
  return cpu > 0 && cpu <= cores && Number.isInteger(cpu * 4) && gibibytes === cpu * 2;
}

/** The total is rounded, because sums in floating point are not exact. */
function totalOf({ containers }: Template, measure: "cpu" | "gibibytes"): number {
  return Number(containers.reduce((sum, container) => sum + sizeOf(container)[measure], 0).toFixed(6));
}

/** An additional port that is internal may share its number with the environment's HTTP ingress. */
function* validateReservedPorts(ingress: AppIngress): ValidationErrors {
  const exclusive = [...(ingress.transport === "Tcp" ? [exposedPortOf(ingress)] : []), ...externalPorts(ingress)];
  const reserved =
    exclusive.find((port) => HTTP_PORTS.includes(port)) ??
    exposedPorts(ingress).find(({ port }) => port === HEALTH_PORT)?.port;
  if (!reserved) return;
  const use = reserved === HEALTH_PORT ? "its health checks" : "HTTP ingress";
  const message = `Port ${reserved} cannot be exposed over TCP, because the environment keeps it for ${use}. Set another exposedPort.`;
  yield badRequest("ContainerAppInvalidIngressPort", message, "configuration.ingress");
}

/** Returns the things that only one app of an environment can have. */
function heldBy(app: ContainerAppBody, id: string): { key: string; code: string; what: string; target?: string }[] {
  const ingress = app.properties.configuration?.ingress;
  const target = "configuration.ingress";
  return [
    { code: "ContainerAppNameConflictInCluster", what: `the name ${lastName(id)}` },
    ...externalPorts(ingress).map((port) => ({
      code: "ContainerAppTcpPortInUse",
      what: `the external port ${port}`,
      target,
    })),
    ...(ingress?.customDomains ?? []).map(({ name }) => ({
      code: "CustomHostNameInUse",
      what: `the domain ${name}`,
      target,
    })),
  ].map((held) => ({ ...held, key: idKey(`${environmentIdOf(app)} ${held.what}`) }));
}
