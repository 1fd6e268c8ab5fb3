import type { CheckWarning } from "../../../kind/check-hooks.ts";
import type { Fault } from "./api-rules/fault.ts";
import { hasForm, labelFaults, nameFaults } from "./api-rules/names.ts";
import { podFaults } from "./api-rules/pod.ts";
import { serviceFaults } from "./api-rules/service.ts";
import { type NodeGroup, type ValidatedCluster, validateCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { clusterWarnings, placedGroups } from "./cluster-warnings.ts";
import { invalid } from "./kubernetes.ts";
import { podName } from "./names.ts";
import { clusterNetworking, stableServices } from "./networking.ts";
import type { PodManifest } from "./pod.ts";
import { buildPodWithFeatures } from "./pod-features.ts";
import type { RayService } from "./service-definition.ts";

/**
 * Checks a cluster as `check` does, which has no API server to ask. Throws a ReconcileError if the cluster could never
 * work, and returns warnings otherwise. `path` is where the cluster's spec is in the object that the user wrote.
 */
export function checkCluster(object: RayCluster, path = "spec"): CheckWarning[] {
  const cluster = validateCluster(object, path);
  for (const [place, group] of placedGroups(cluster, path)) checkGroup(cluster, group, place, path);
  checkHeadService(cluster, `${path}.headGroupSpec`, path);
  return clusterWarnings(cluster, path).map((message) => ({ message }));
}

/** Throws a ReconcileError if the API server would refuse the pods of a template, which is at `path`. */
export function checkPodTemplate(template: object, path: string): void {
  refuseFirst(podFaults(template), (field) => `${path}.${field}`);
}

/** Throws a ReconcileError if the API server would refuse the Service that is made from a RayService's `serveService`. */
export function checkServeService(service: RayService, cluster: RayCluster): void {
  if (!service.spec.serveService) return;
  const serve = stableServices(service, validateCluster(cluster, "spec.rayClusterConfig"), undefined).at(-1);
  refuseFirst(serviceFaults(serve ?? {}), (field) => `spec.serveService.${field}`);
}

function refuseFirst([fault]: Iterable<Fault>, placeOf = (field: string) => field): void {
  if (fault) throw invalid(`${placeOf(fault.field)} ${fault.problem}`);
}

function checkGroup(cluster: ValidatedCluster, group: NodeGroup, place: string, path: string): void {
  const { groupName, labels, type } = group;
  refuseFirst(nameFaults(groupName, `${place}.groupName`, "labelValue"));
  const name = podName(`${cluster.object.metadata.name}${type === "head" ? "" : `-${groupName}`}`, type, "xxxxx");
  if (!hasForm(name, "subdomain"))
    throw invalid(
      `${place}.groupName would give its pods names such as ${name}. Use only letters, digits and hyphens.`,
    );
  refuseFirst(labelFaults(labels, `${place}.labels`));
  const pod = buildPodWithFeatures(cluster, { name, group }, { clusterDomain: "cluster.local", revision: "" });
  refuseFirst(
    podFaults(pod),
    (field) => addedContainerField(field, pod, group, path) ?? `${place}.template.${ownField(field, pod, group)}`,
  );
}

function containerAt(
  field: string,
  { spec }: PodManifest,
  list: "containers" | "initContainers",
): { name?: string; rest: string } | undefined {
  const [, index, rest = ""] = new RegExp(`^spec\\.${list}\\[(\\d+)\\](.*)`, "s").exec(field) ?? [];
  return index === undefined ? undefined : { name: spec[list]?.[Number(index)]?.name, rest };
}

/** The autoscaler's container and the collector's are made from their options, and not from the template. */
function addedContainerField(
  field: string,
  pod: PodManifest,
  { template }: NodeGroup,
  path: string,
): string | undefined {
  const found = containerAt(field, pod, "containers");
  if (!found || template.spec.containers.some(({ name }) => name === found.name)) return undefined;
  const options = found.name === "autoscaler" ? "autoscalerOptions" : "historyServerOptions.collectorOptions";
  // The operator's variables come first in these containers, so an index would not be the user's.
  return `${path}.${options}${found.rest.replace(/^\.env\[\d+\]/, ".env[]")}`;
}

/** Returns a field's path in the template. The operator may have put an init container before the user's. */
function ownField(field: string, pod: PodManifest, { template }: NodeGroup): string {
  const found = containerAt(field, pod, "initContainers");
  const index = template.spec.initContainers?.findLastIndex(({ name }) => name === found?.name) ?? -1;
  return found && index >= 0 ? `spec.initContainers[${index}]${found.rest}` : field;
}

/** A RayService gives the user's head Service to none of its clusters, but it is made in the same way. */
function checkHeadService(cluster: ValidatedCluster, place: string, path: string): void {
  const { metadata = {}, spec: { type, ports = [] } = {} } = cluster.headService ?? {};
  const headServiceName = metadata.name || cluster.headServiceName;
  const [service] = clusterNetworking({ ...cluster, serves: false, headServiceName });
  refuseFirst(serviceFaults(service ?? {}), (field) => {
    const port = /^spec\.ports\[(\d+)\]/.exec(field)?.[1];
    if (Number(port) >= ports.length) return `A port of ${place}.template, in the head's Service,`;
    if (field === "metadata.name" && !metadata.name) return "The name of the head's Service";
    if (field === "spec.type" && !type) return `${place}.serviceType`;
    if (field.startsWith("metadata.annotations") && !metadata.annotations) return `${path}.headServiceAnnotations`;
    return `${place}.headService.${field}`;
  });
}
