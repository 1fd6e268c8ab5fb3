import { LABELS } from "../../apis/ray/kinds/names.ts";
import { type KubeObject, pods } from "../../kube/api/object.ts";
import { Informer } from "../../kube/informer.ts";
import { LEFT_OUT } from "../../local-cluster/ray-policy.ts";
import type { RayProxyDependencies } from "./listener.ts";
import { workloadKey } from "./report.ts";

/** Watches the pods that `rayOnOneMachinePolicy` has changed. The result returns what each cluster's pods have lost. */
export function watchLeftOut({ admin, log, signal }: RayProxyDependencies): () => Record<string, string[]> {
  const keep = ({ apiVersion, kind, metadata }: KubeObject): KubeObject => ({ apiVersion, kind, metadata });
  const options = { resource: pods, labelSelector: `${LEFT_OUT},${LABELS.cluster}`, keep, onChange: () => undefined };
  const changed = new Informer(admin, options, log, signal);
  return () => {
    const lost: Record<string, string[]> = {};
    for (const { namespace, labels, annotations } of changed.all().map(({ metadata }) => metadata)) {
      const key = workloadKey("RayCluster", namespace, labels?.[LABELS.cluster] ?? "");
      lost[key] = [...new Set([...(lost[key] ?? []), ...(annotations?.[LEFT_OUT]?.split(" ") ?? [])])].sort();
    }
    return lost;
  };
}
