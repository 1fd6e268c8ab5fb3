import type { ReconcileRequest } from "../../../controller/request.ts";
import { timestamp } from "../../../kind/conditions.ts";
import { pods as podResource } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import { ignoreNotFound } from "../../../kube/client.ts";
import type { ValidatedCluster } from "../kinds/cluster.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { addressedPods, hostsOf, type NodeType } from "../kinds/tls.ts";
import { expiryOf, namedBy } from "./certificates.ts";
import type { RayDependencies } from "./dependencies.ts";
import { TlsSecrets } from "./tls-secrets.ts";

export interface TlsState {
  /** These were in each certificate when the Secrets were last read. */
  hosts?: Record<NodeType, Set<string>>;
  /** The pods that have these uids have been annotated, although the cache may not show it yet. */
  annotated?: Set<string | undefined>;
  warnedAt?: number;
}

/** On a pod, this says when the certificate that it started with expires. */
const EXPIRES = "slipway.dev/certificate-expires";
const DAY_MS = 86_400_000;
const WARNING_MS = 30 * DAY_MS;
const BATCH = 16;
const TYPES = ["head", "worker"] as const;

/** Issues and renews a cluster's certificates. Unless `recheck` is set, it sends a request only for a new address. */
export async function reconcileTls(
  { kube, pods: cache, clusterDomain }: RayDependencies,
  request: ReconcileRequest<RayCluster, TlsState>,
  cluster: ValidatedCluster,
  recheck: boolean,
): Promise<void> {
  const { state } = request;
  const pods = cache.of(cluster.object.metadata.uid);
  const wanted = (type: NodeType): string[] => hostsOf(cluster, type, pods, clusterDomain);
  const hosts = { head: wanted("head"), worker: wanted("worker") };
  const fresh = (type: NodeType): Pod[] =>
    addressedPods(pods, type).filter(
      ({ metadata }) => !metadata.annotations?.[EXPIRES] && !state.annotated?.has(metadata.uid),
    );
  const isCurrent = (type: NodeType): boolean =>
    fresh(type).length === 0 && hosts[type].every((host) => state.hosts?.[type].has(host));
  if (!recheck && TYPES.every(isCurrent)) return;

  const secrets = new TlsSecrets(kube, request, Date.now());
  const authority = await secrets.authority();
  if (authority.isNew) announceAuthority(request, pods);
  for (const type of TYPES) {
    const { pair, former } = await secrets.node(type, authority.pair, hosts[type]);
    const wasNamed = former ? namedBy(former) : () => false;
    // A change to a pod also makes the kubelet update its files at once, where it would otherwise take a minute.
    const annotate = (pod: Pod): Promise<unknown> => {
      const started = former && wasNamed(pod.status?.podIP ?? "") ? former : pair;
      const annotations = { [EXPIRES]: timestamp(expiryOf(started)) };
      return ignoreNotFound(kube.patch(podResource, pod.metadata, { metadata: { annotations } }));
    };
    const waiting = fresh(type);
    while (waiting.length > 0) await Promise.all(waiting.splice(0, BATCH).map(annotate));
  }
  state.hosts = { head: new Set(hosts.head), worker: new Set(hosts.worker) };
  state.annotated = new Set(TYPES.flatMap((type) => addressedPods(pods, type)).map(({ metadata }) => metadata.uid));
  warnOfExpiry(request, pods);
}

function announceAuthority(request: ReconcileRequest<RayCluster>, pods: Pod[]): void {
  const message =
    "The cluster has a new certificate authority. The pods that run do not trust it, so new ones cannot join them. Delete the cluster's pods.";
  request.event(
    pods.length > 0
      ? { type: "Warning", reason: "MTLSAuthorityReplaced", message }
      : { type: "Normal", reason: "MTLSPKIReady", message: "The cluster's certificate authority has been made." },
  );
}

function warnOfExpiry(request: ReconcileRequest<RayCluster, TlsState>, pods: Pod[]): void {
  const expires = ({ metadata }: Pod): string => metadata.annotations?.[EXPIRES] ?? "";
  const pod = pods.find((one) => Date.parse(expires(one)) - Date.now() < WARNING_MS);
  if (!pod || Date.now() - (request.state.warnedAt ?? 0) < DAY_MS / 24) return;
  request.state.warnedAt = Date.now();
  const message = `Pod ${pod.metadata.name} started with a certificate that expires at ${expires(pod)}, and Ray does not read a renewed one. Delete the pod before then.`;
  request.event({ type: "Warning", reason: "MTLSCertificateExpiringSoon", message });
}
