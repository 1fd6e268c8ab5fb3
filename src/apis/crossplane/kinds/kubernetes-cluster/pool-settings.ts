import { type JsonObject, mapMembers, objectOrEmpty } from "../../../../arm/json.ts";
import { codec, tags } from "../codecs.ts";
import { flag, number, text, textMap, texts } from "../mapping.ts";
import { kubeletConfig, linuxOsConfig, nodeNetworkProfile } from "./node-config.ts";

export const AKS_API_VERSION = "2025-10-01";

const COUNT = { keepsZero: true } as const;
const OFF = { initial: false };
const OLDER = { older: true } as const;

/** AKS adds labels and taints with this prefix by itself, and refuses most of them in a request. */
export const isAddedByAks = (mark: string): boolean => mark.startsWith("kubernetes.azure.com/");

const OWN_LABELS = codec(
  (labels) => labels,
  (labels) => mapMembers(objectOrEmpty(labels), (value, name) => (isAddedByAks(name) ? undefined : value)),
);

export const upgradeSettings = {
  maxSurge: text("maxSurge", "How many nodes are added during an upgrade, as a number or a percentage."),
  drainTimeoutInMinutes: number("drainTimeoutInMinutes", "How long a node's pods may take to leave."),
  nodeSoakDurationInMinutes: number("nodeSoakDurationInMinutes", "How long to wait before the next node.", {
    ...COUNT,
    initial: 0,
  }),
  undrainableNodeBehavior: text("undrainableNodeBehavior", "Cordon or Schedule, for a node that cannot be drained."),
};

export const UPGRADES = "How its nodes are upgraded.";

/** A cluster's first pool and a pool of its own both have these. The paths start at the pool's settings in ARM. */
export const poolSettings = {
  vmSize: text("vmSize", "The size of each node."),
  nodeCount: number("count", "How many nodes. With autoscaling, only the number to begin with.", COUNT),
  enableAutoScaling: flag("enableAutoScaling", "The older name of autoScalingEnabled.", OLDER),
  autoScalingEnabled: flag("enableAutoScaling", "Whether Azure chooses the count.", OFF),
  minCount: number("minCount", "With autoscaling, the fewest nodes.", COUNT),
  maxCount: number("maxCount", "With autoscaling, the most nodes.", COUNT),
  scaleDownMode: text("scaleDownMode", "Delete or Deallocate, for a node that is no longer needed.", {
    initial: "Delete",
  }),
  maxPods: number("maxPods", "The most pods on one node."),
  orchestratorVersion: text("orchestratorVersion", "The nodes' version of Kubernetes."),
  zones: texts("availabilityZones", "The zones that the nodes are spread over."),
  nodeLabels: textMap("nodeLabels", "Labels for every node.", OWN_LABELS),
  tags,
  vnetSubnetId: text("vnetSubnetID", "The ARM id of the nodes' subnet."),
  podSubnetId: text("podSubnetID", "The ARM id of the pods' subnet."),
  enableNodePublicIp: flag("enableNodePublicIP", "The older name of nodePublicIpEnabled.", OLDER),
  nodePublicIpEnabled: flag("enableNodePublicIP", "Whether each node has a public address.", OFF),
  nodePublicIpPrefixId: text("nodePublicIPPrefixID", "The ARM id of the prefix that gives those."),
  osSku: text("osSKU", "The nodes' image, such as Ubuntu or AzureLinux."),
  osDiskSizeGb: number("osDiskSizeGB", "The size of each node's disk."),
  osDiskType: text("osDiskType", "Managed or Ephemeral.", { initial: "Managed" }),
  kubeletDiskType: text("kubeletDiskType", "OS or Temporary, for the disk that holds the pods' data."),
  ultraSsdEnabled: flag("enableUltraSSD", "Whether the nodes can use Ultra Disks.", OFF),
  enableHostEncryption: flag("enableEncryptionAtHost", "The older name of hostEncryptionEnabled.", OLDER),
  hostEncryptionEnabled: flag("enableEncryptionAtHost", "Whether the host encrypts the nodes' disks.", OFF),
  fipsEnabled: flag("enableFIPS", "Whether the nodes' image meets FIPS 140.", OFF),
  gpuDriver: text("gpuProfile.driver", "Install or None."),
  gpuInstance: text("gpuInstanceProfile", "How each GPU is partitioned, such as MIG1g."),
  workloadRuntime: text("workloadRuntime", "What runs the pods, such as OCIContainer."),
  snapshotId: text("creationData.sourceResourceId", "The ARM id of the snapshot that it is made from."),
  capacityReservationGroupId: text("capacityReservationGroupID", "The ARM id of its reserved capacity."),
  hostGroupId: text("hostGroupID", "The ARM id of its group of dedicated hosts."),
  proximityPlacementGroupId: text("proximityPlacementGroupID", "The ARM id of its proximity placement group."),
  temporaryNameForRotation: text(undefined, "It has no effect, because a pool is never rotated."),
  kubeletConfig,
  linuxOsConfig,
  nodeNetworkProfile,
};

/** Terraform takes limits of 0 for none where there is no autoscaling, and a count of 0 for none where there is. */
export function withoutUnusedCounts(pool: JsonObject): JsonObject {
  const unused = (pool.enableAutoScaling ?? pool.autoScalingEnabled) ? ["nodeCount"] : ["minCount", "maxCount"];
  return mapMembers(pool, (value, name) => (value === 0 && unused.includes(name) ? undefined : value));
}
