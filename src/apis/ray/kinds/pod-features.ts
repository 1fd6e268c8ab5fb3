import type { ValidatedCluster } from "./cluster.ts";
import { withCollector } from "./collector.ts";
import { type Gang, scheduled } from "./gang.ts";
import { withRocksDb } from "./gcs-storage.ts";
import { buildPod, type NewPod, type PodManifest, type PodSettings } from "./pod.ts";
import { withTls } from "./tls.ts";

/** Returns a pod with all that the cluster's optional features add to it. */
export function buildPodWithFeatures(
  cluster: ValidatedCluster,
  pod: NewPod,
  settings: PodSettings & { gang?: Gang },
): PodManifest {
  const { group } = pod;
  const secured = withTls(withRocksDb(buildPod(cluster, pod, settings), cluster, group), cluster, group);
  const whole = withCollector(secured, cluster, group, settings.clusterDomain);
  return settings.gang ? scheduled(whole, settings.gang, group.groupName) : whole;
}
