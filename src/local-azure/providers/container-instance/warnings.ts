import type { Container, ContainerGroupBody, Probe } from "../../../arm/types/container-group/body.ts";
import { allContainers } from "../../../arm/types/container-group/rules.ts";
import { type FieldCheck, notActedOn } from "../../arm/warnings.ts";
import { NO_CLUSTER } from "../../runtime/pod-runtime.ts";
import { registryAt } from "../container-registry/pulls.ts";
import type { ProviderContext } from "../context.ts";

/** Says why a group is stored but not run, if that is so. */
export function whyNotRun({ properties }: ContainerGroupBody, { runtime }: ProviderContext): string | undefined {
  if (!runtime) return NO_CLUSTER;
  return properties.osType === "Windows" ? "Windows containers cannot run here." : undefined;
}

/** Lists the fields that Azure would act on and the local Azure cannot. */
export function unactedFields({ zones, properties }: ContainerGroupBody, context: ProviderContext): string[] {
  const checks: FieldCheck[] = [
    ["zones", zones, "there is one machine"],
    ["sku", properties.sku !== "Standard" && properties.sku, "every group runs as Standard"],
    ["priority", properties.priority === "Spot", "no group is evicted"],
    ["diagnostics", properties.diagnostics, "logs are not sent anywhere"],
    ["encryptionProperties", properties.encryptionProperties, "nothing is encrypted"],
    ["subnetIds", properties.subnetIds, "all groups share one network"],
    ["networkProfile", properties.networkProfile, "all groups share one network"],
    ["ipAddress.ip", properties.ipAddress?.ip, "the address is chosen for you"],
    ...(properties.imageRegistryCredentials ?? []).map(
      ({ server, identity, identityUrl }): FieldCheck => [
        `imageRegistryCredentials[${server}].identity`,
        (identity || identityUrl) && !registryAt(context, server),
        "an identity opens only the local Azure's registries",
      ],
    ),
    ...allContainers(properties).flatMap(({ name, properties: { securityContext } }): FieldCheck[] => {
      const { privileged, capabilities, seccompProfile } = securityContext ?? {};
      const more = { privileged, add: capabilities?.add, seccompProfile };
      return [
        [`containers[${name}].securityContext`, more, "containers get no added privileges and no seccomp profile"],
      ];
    }),
    ...properties.containers.flatMap(containerChecks),
  ];
  return notActedOn(checks);
}

function containerChecks({ name, properties: { resources, livenessProbe, readinessProbe } }: Container): FieldCheck[] {
  const probeCheck = (field: string, probe?: Probe): FieldCheck => {
    const ways = [probe?.exec?.command?.length, probe?.httpGet].filter(Boolean).length;
    return ways === 2
      ? [`containers[${name}].${field}.httpGet`, true, "the probe's exec is used"]
      : [`containers[${name}].${field}`, ways === 0 && probe, "it has neither exec nor httpGet"];
  };
  return [
    [`containers[${name}].resources.requests.gpu`, resources.requests.gpu, "containers get no GPU"],
    [`containers[${name}].resources.limits`, resources.limits, "limits are not enforced"],
    probeCheck("livenessProbe", livenessProbe),
    probeCheck("readinessProbe", readinessProbe),
  ];
}
