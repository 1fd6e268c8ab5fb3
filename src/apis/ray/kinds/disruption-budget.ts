import { ownedMetadata } from "../../../kind/object.ts";
import type { Manifest, Resource } from "../../../kube/api/object.ts";
import type { ValidatedCluster } from "./cluster.ts";
import { invalid } from "./kubernetes.ts";
import { LABELS } from "./names.ts";
import { originLabels } from "./networking.ts";
import { runsProxy } from "./serve-proxy.ts";
import type { RayService } from "./service-definition.ts";

export const disruptionBudgets: Resource = {
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  plural: "poddisruptionbudgets",
  namespaced: true,
};

const MIN_AVAILABLE = "slipway.dev/min-available-workers";

/** Kubernetes takes no percentage for pods whose owner has no scale subresource, so this is a count. */
export function minAvailableWorkers({ metadata }: RayService): number | undefined {
  const text = metadata.annotations?.[MIN_AVAILABLE];
  if (text === undefined || /^\d{1,9}$/.test(text)) return text === undefined ? undefined : Number(text);
  throw invalid(`The annotation ${MIN_AVAILABLE} must be a number of pods, such as "1", not "${text}".`);
}

/**
 * Returns the budgets of the clusters that get requests. The head has its own, because its loss stops the whole cluster
 * unless the workers can serve on without it, and because Kubernetes evicts no pod that two budgets select.
 */
export function budgetsFor(service: RayService, clusters: ValidatedCluster[]): Manifest[] {
  const workers = minAvailableWorkers(service);
  if (workers === undefined) return [];
  const budget = (type: string, covered: ValidatedCluster[], minAvailable: number): Manifest => ({
    apiVersion: disruptionBudgets.apiVersion,
    kind: disruptionBudgets.kind,
    metadata: ownedMetadata(service, `${service.metadata.name}-${type}`, { labels: originLabels(service) }),
    spec: {
      minAvailable,
      // A pod that is not ready takes no requests, so it need not hold up the drain of a node.
      unhealthyPodEvictionPolicy: "AlwaysAllow",
      selector: {
        matchLabels: { [LABELS.nodeType]: type },
        matchExpressions: [
          { key: LABELS.cluster, operator: "In", values: covered.map(({ object }) => object.metadata.name) },
        ],
      },
    },
  });
  const fragile = clusters.filter(
    (cluster) =>
      !cluster.usesRedis ||
      workers === 0 ||
      !cluster.workers.some((group) => group.wanted > 0 && runsProxy(cluster, group)),
  );
  return [
    ...(fragile.length > 0 ? [budget("head", fragile, fragile.length)] : []),
    ...(workers > 0 ? [budget("worker", clusters, workers)] : []),
  ];
}
