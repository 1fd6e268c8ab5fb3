import type { NodeGroup, ValidatedCluster } from "./cluster.ts";
import type { RayJob } from "./job-definition.ts";
import { type PodTemplate, parseKubernetesField, podTemplate } from "./kubernetes.ts";
import { formatBytes, formatCount, parseQuantity } from "./quantity.ts";

/** A Member is a number of pods that are made from one template. */
export interface Member extends Pick<NodeGroup, "groupName" | "template"> {
  count: number;
}

export const SUBMITTER_GROUP = "submittergroup";

const USUAL_SUBMITTER: PodTemplate = {
  spec: { containers: [{ resources: { requests: { cpu: "500m", memory: "200Mi" } } }] },
};

/** Returns the head and the workers, with each group at its `min` or at the size that is `wanted`. */
export function membersOf({ head, workers }: ValidatedCluster, size: "min" | "wanted"): Member[] {
  return [
    { ...head, count: 1 },
    ...workers.map((group) => ({ ...group, count: group.suspended ? 0 : group[size] * group.hosts })),
  ];
}

/** Returns the submitter of a job whose submitter still needs room, in a pod of its own or beside the head. */
export function submitterOf({ spec, status }: RayJob): Member[] {
  const { submissionMode = "K8sJobMode", submitterPodTemplate: own } = spec;
  const submitter = { groupName: SUBMITTER_GROUP, template: USUAL_SUBMITTER, count: 1 };
  // A container that has ended keeps its share of the pod, but a pod that has ended has none.
  if (submissionMode === "SidecarMode") return [submitter];
  if (submissionMode !== "K8sJobMode" || ["Complete", "Failed"].includes(status?.jobDeploymentStatus ?? "")) return [];
  return [
    own ? { ...submitter, template: parseKubernetesField(podTemplate, own, "spec.submitterPodTemplate") } : submitter,
  ];
}

/** Returns what all the members' containers request. As in Kubernetes, a limit stands in for a missing request. */
export function requestsOf(members: Pick<Member, "template" | "count">[]): Record<string, string> {
  const totals = new Map<string, number>();
  for (const { template, count } of members.filter((member) => member.count > 0))
    for (const { resources } of template.spec.containers)
      for (const [name, quantity] of Object.entries({ ...resources?.limits, ...resources?.requests }))
        totals.set(name, (totals.get(name) ?? 0) + (parseQuantity(quantity) ?? 0) * count);
  const format = (name: string): typeof formatCount =>
    /memory|storage|hugepages/.test(name) ? formatBytes : formatCount;
  return Object.fromEntries([...totals].map(([name, total]) => [name, format(name)(total)]));
}
