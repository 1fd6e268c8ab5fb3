import type { ObjectMeta, Resource } from "../../../kube/api/object.ts";

/** These are the values of `--batch-scheduler`, which are KubeRay's. */
export const BATCH_SCHEDULERS = ["volcano", "yunikorn", "kai-scheduler", "scheduler-plugins"] as const;
export type BatchScheduler = (typeof BATCH_SCHEDULERS)[number];

export const BATCH_LABELS = {
  scheduler: "ray.io/scheduler-name",
  gang: "ray.io/gang-scheduling-enabled",
  priorityClass: "ray.io/priority-class-name",
  volcanoQueue: "volcano.sh/queue-name",
  topologyMode: "volcano.sh/network-topology-mode",
  topologyTier: "volcano.sh/network-topology-highest-tier-allowed",
  yunikornApp: "yunikorn.apache.org/app-id",
  yunikornQueue: "yunikorn.apache.org/queue",
  kaiQueue: "kai.scheduler/queue",
};

const READ_BY: Record<string, readonly BatchScheduler[]> = {
  [BATCH_LABELS.gang]: BATCH_SCHEDULERS,
  [BATCH_LABELS.priorityClass]: ["volcano"],
  [BATCH_LABELS.volcanoQueue]: ["volcano"],
  [BATCH_LABELS.topologyMode]: ["volcano"],
  [BATCH_LABELS.topologyTier]: ["volcano"],
  [BATCH_LABELS.yunikornApp]: ["yunikorn"],
  [BATCH_LABELS.yunikornQueue]: ["yunikorn"],
  [BATCH_LABELS.kaiQueue]: ["kai-scheduler"],
};

const podGroups = (apiVersion: string): Resource => ({
  apiVersion,
  kind: "PodGroup",
  plural: "podgroups",
  namespaced: true,
});

/** The other schedulers find a gang from its pods alone. */
export const POD_GROUPS: Partial<Record<BatchScheduler, Resource>> = {
  volcano: podGroups("scheduling.volcano.sh/v1beta1"),
  "scheduler-plugins": podGroups("scheduling.x-k8s.io/v1alpha1"),
};

export function batchSchedulerNamed(name: string | undefined): BatchScheduler | undefined {
  const found = BATCH_SCHEDULERS.find((known) => known === name);
  if (name && !found)
    throw new Error(`--batch-scheduler must be one of ${BATCH_SCHEDULERS.join(", ")}, not "${name}".`);
  return found;
}

/** Returns each label that asks for another scheduler than the `chosen` one, with the flag that would act on it. */
export function batchLabelsNotActedOn({ labels = {} }: ObjectMeta, chosen: BatchScheduler | undefined): string[] {
  const named = BATCH_SCHEDULERS.filter((name) => name === labels[BATCH_LABELS.scheduler]);
  return Object.entries({ [BATCH_LABELS.scheduler]: named, ...READ_BY })
    .filter(([label, readers]) => label in labels && !(chosen && readers.includes(chosen)))
    .map(([label, readers]) => {
      const flag = readers.length === 1 ? `--batch-scheduler ${readers.join()}` : "--batch-scheduler";
      return `metadata.labels[${label}] (${readers.length > 0 ? `it needs the operator's ${flag}` : "no such scheduler is known"})`;
    });
}
