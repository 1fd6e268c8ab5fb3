import { ownedMetadata } from "../../../kind/object.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import { BATCH_LABELS, type BatchScheduler, POD_GROUPS } from "./batch-scheduler.ts";
import type { ValidatedCluster } from "./cluster.ts";
import { membersOf, requestsOf, SUBMITTER_GROUP, submitterOf } from "./gang-size.ts";
import type { RayJob } from "./job-definition.ts";
import { invalid, type PodTemplate } from "./kubernetes.ts";
import { inheritedAnnotations } from "./names.ts";

/** A Gang is the pods that a batch scheduler starts together: a cluster's, and the submitter of the job that owns it. */
export interface Gang {
  scheduler: BatchScheduler;
  cluster: ValidatedCluster;
  job?: RayJob;
}

/** These are what a scheduler needs on each pod. */
interface Marks {
  schedulerName: string;
  labels: Record<string, string | undefined>;
  annotations?: Record<string, string | undefined>;
}

const TASK_GROUPS = "yunikorn.apache.org/task-groups";

const labelsOf = ({ cluster }: Gang): Record<string, string | undefined> => cluster.object.metadata.labels ?? {};

/** As in KubeRay, the label's value does not matter. */
const asksForGang = (gang: Gang): boolean => BATCH_LABELS.gang in labelsOf(gang);

function podGroupName({ scheduler, cluster, job }: Gang): string {
  return scheduler === "volcano" ? `ray-${(job ?? cluster.object).metadata.name}-pg` : cluster.object.metadata.name;
}

const MARKS: Record<BatchScheduler, (gang: Gang, groupName: string) => Marks> = {
  volcano: (gang, groupName) => ({
    schedulerName: "volcano",
    labels: {
      [BATCH_LABELS.volcanoQueue]: labelsOf(gang)[BATCH_LABELS.volcanoQueue],
      [BATCH_LABELS.priorityClass]: labelsOf(gang)[BATCH_LABELS.priorityClass],
    },
    annotations: { "scheduling.k8s.io/group-name": podGroupName(gang), "volcano.sh/task-spec": groupName },
  }),
  yunikorn: (gang, groupName) => ({
    schedulerName: "yunikorn",
    // Every release of YuniKorn reads these two older names.
    labels: {
      applicationId: labelsOf(gang)[BATCH_LABELS.yunikornApp],
      queue: labelsOf(gang)[BATCH_LABELS.yunikornQueue],
    },
    annotations: asksForGang(gang)
      ? { [TASK_GROUPS]: taskGroups(gang), "yunikorn.apache.org/task-group-name": groupName }
      : {},
  }),
  "kai-scheduler": (gang) => ({
    schedulerName: "kai-scheduler",
    labels: { [BATCH_LABELS.kaiQueue]: labelsOf(gang)[BATCH_LABELS.kaiQueue] },
  }),
  "scheduler-plugins": (gang, groupName) => ({
    schedulerName: "scheduler-plugins-scheduler",
    labels: {
      "scheduling.x-k8s.io/pod-group":
        asksForGang(gang) && groupName !== SUBMITTER_GROUP ? podGroupName(gang) : undefined,
    },
  }),
};

/** Hands a pod of the group `groupName`, or a template of one, to the gang's scheduler. */
export function scheduled<
  T extends Pick<PodTemplate, "spec"> & { metadata?: Pick<Marks, "annotations"> & Partial<Pick<Marks, "labels">> },
>(pod: T, gang: Gang, groupName: string): T {
  const { schedulerName, labels, annotations = {} } = MARKS[gang.scheduler](gang, groupName);
  const set = (values: Marks["labels"]): object =>
    Object.fromEntries(Object.entries(values).filter(([, value]) => value));
  return {
    ...pod,
    metadata: {
      ...pod.metadata,
      labels: { ...pod.metadata?.labels, ...set(labels) },
      annotations: { ...pod.metadata?.annotations, ...set(annotations) },
    },
    spec: { ...pod.spec, schedulerName },
  };
}

/** Returns the template of a job's submitter as the operator's batch scheduler, if it has one, needs it. */
export function scheduledSubmitter(
  template: PodTemplate,
  { scheduler, cluster, job }: Omit<Gang, "scheduler"> & { scheduler: BatchScheduler | undefined; job: RayJob },
): PodTemplate {
  // KAI cannot add a pod to a gang that has started, and a cluster that the job only selects has its own gang.
  const joins = scheduler && scheduler !== "kai-scheduler" && !Object.keys(job.spec.clusterSelector ?? {}).length;
  return joins ? scheduled(template, { scheduler, cluster, job }, SUBMITTER_GROUP) : template;
}

function taskGroups({ cluster, job }: Gang): string {
  const given = cluster.object.metadata.annotations?.[TASK_GROUPS];
  if (given) return given;
  // YuniKorn holds a place for each member, and a sidecar would never take its own.
  const submitter = job && job.spec.submissionMode !== "SidecarMode" ? submitterOf(job) : [];
  const groups = [...membersOf(cluster, "min"), ...submitter].map(({ groupName, count, template }) => ({
    name: groupName,
    minMember: count,
    minResource: requestsOf([{ template, count: 1 }]),
    nodeSelector: template.spec.nodeSelector,
    tolerations: template.spec.tolerations,
    affinity: template.spec.affinity,
  }));
  return JSON.stringify(groups);
}

/** Returns the gang's PodGroup, if its scheduler needs one. */
export function podGroupOf(gang: Gang): Manifest | undefined {
  const { scheduler, cluster, job } = gang;
  const resource = POD_GROUPS[scheduler];
  const isVolcano = scheduler === "volcano";
  if (!resource || !(isVolcano || asksForGang(gang))) return undefined;
  const members = membersOf(cluster, cluster.autoscales ? "min" : "wanted");
  const annotations = isVolcano ? inheritedAnnotations(cluster.object) : undefined;
  return {
    apiVersion: resource.apiVersion,
    kind: resource.kind,
    metadata: ownedMetadata(cluster.object, podGroupName(gang), { annotations }),
    spec: {
      // The submitter is made only once the cluster runs, so the gang keeps room for it but cannot wait for it.
      minMember: members.reduce((sum, { count }) => sum + count, 0),
      minResources: requestsOf([...members, ...(job && isVolcano ? submitterOf(job) : [])]),
      ...(isVolcano && volcanoOptions(labelsOf(gang))),
    },
  };
}

function volcanoOptions(labels: Marks["labels"]): object {
  const [mode, tier] = [labels[BATCH_LABELS.topologyMode], labels[BATCH_LABELS.topologyTier]];
  if (mode !== undefined && tier !== undefined && !/^\d+$/.test(tier))
    throw invalid(`The label ${BATCH_LABELS.topologyTier} is "${tier}". It must be a whole number.`);
  return {
    queue: labels[BATCH_LABELS.volcanoQueue] || undefined,
    priorityClassName: labels[BATCH_LABELS.priorityClass] || undefined,
    networkTopology: mode === undefined ? undefined : { mode, highestTierAllowed: tier && Number(tier) },
  };
}
