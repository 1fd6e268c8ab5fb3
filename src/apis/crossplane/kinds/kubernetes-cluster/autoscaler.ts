import { FLAG_AS_TEXT, NUMBER_AS_TEXT } from "../codecs.ts";
import { block, flag, number, text } from "../mapping.ts";

export const autoScalerProfile = block("properties.autoScalerProfile", "The settings of its cluster autoscaler.", {
  balanceSimilarNodeGroups: flag("balance-similar-node-groups", "Whether similar pools are kept the same size.", {
    ...FLAG_AS_TEXT,
    initial: false,
  }),
  daemonsetEvictionForEmptyNodesEnabled: flag(
    "daemonset-eviction-for-empty-nodes",
    "Whether DaemonSets' pods are evicted from an empty node.",
    { initial: false },
  ),
  daemonsetEvictionForOccupiedNodesEnabled: flag(
    "daemonset-eviction-for-occupied-nodes",
    "Whether they are evicted from any other.",
    { initial: true },
  ),
  ignoreDaemonsetsUtilizationEnabled: flag(
    "ignore-daemonsets-utilization",
    "Whether they are left out of a node's use.",
    { initial: false },
  ),
  emptyBulkDeleteMax: text("max-empty-bulk-delete", "The most empty nodes that are removed at once."),
  expander: text("expander", "How the pool to grow is chosen: least-waste, most-pods, priority or random.", {
    initial: "random",
  }),
  maxGracefulTerminationSec: text("max-graceful-termination-sec", "How long pods may take to end."),
  maxNodeProvisioningTime: text("max-node-provision-time", "How long a new node is waited for.", { initial: "15m" }),
  maxUnreadyNodes: number("ok-total-unready-count", "It goes on while at most this many nodes are not ready.", {
    ...NUMBER_AS_TEXT,
    keepsZero: true,
    initial: 3,
  }),
  maxUnreadyPercentage: number("max-total-unready-percentage", "The same, as a percentage.", {
    ...NUMBER_AS_TEXT,
    keepsZero: true,
    initial: 45,
  }),
  newPodScaleUpDelay: text("new-pod-scale-up-delay", "How old a pending pod must be to count."),
  scaleDownDelayAfterAdd: text("scale-down-delay-after-add", "How long no node is removed after one was added."),
  scaleDownDelayAfterDelete: text("scale-down-delay-after-delete", "The same, after one was removed."),
  scaleDownDelayAfterFailure: text("scale-down-delay-after-failure", "The same, after a removal failed."),
  scaleDownUnneeded: text("scale-down-unneeded-time", "How long a node must be unneeded before it goes."),
  scaleDownUnready: text("scale-down-unready-time", "The same, for a node that is not ready."),
  scaleDownUtilizationThreshold: text(
    "scale-down-utilization-threshold",
    "The share of use below which a node is unneeded.",
  ),
  scanInterval: text("scan-interval", "How often it looks."),
  skipNodesWithLocalStorage: flag("skip-nodes-with-local-storage", "Whether a node whose pods have local data stays.", {
    ...FLAG_AS_TEXT,
    initial: false,
  }),
  skipNodesWithSystemPods: flag("skip-nodes-with-system-pods", "Whether a node with pods of kube-system stays.", {
    ...FLAG_AS_TEXT,
    initial: true,
  }),
});
