import { ownedMetadata } from "../../../kind/object.ts";
import { ingresses, type Manifest, type Resource } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import { type NodeGroup, portOf, type ValidatedCluster } from "./cluster.ts";
import type { ClusterSpec } from "./cluster-spec.ts";
import { KUBERAY_LABELS, LABELS } from "./names.ts";
import { denied, isDnsLabel } from "./network-policy-faults.ts";
import { isHead } from "./pod-state.ts";
import type { NetworkRules } from "./security-spec.ts";
import { servePort } from "./serve-proxy.ts";

export const networkPolicies: Resource = { ...ingresses, kind: "NetworkPolicy", plural: "networkpolicies" };

/** A cluster has this condition for as long as it may have policies, so that they go even after a restart. */
export const POLICIES_CONDITION = "NetworkPoliciesApplied";

const SUBMISSION_MODE = "ray.io/job-submission-mode";
/** The chart puts these labels on the operator's pods. */
const OPERATOR_LABELS = { "app.kubernetes.io/name": "slipway", "app.kubernetes.io/component": "operator" };

type IngressRule = NonNullable<NetworkRules["ingressRules"]>[number];

/** Returns one policy for the head and one for each group of workers, or none if the cluster asks for none. */
export function policiesOf(cluster: ValidatedCluster, pods: Pod[], operatorNamespace: string): Manifest[] {
  const { networkPolicy: options } = cluster.object.spec;
  if (!options) return [];
  const operator = {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": operatorNamespace } },
    podSelector: { matchLabels: OPERATOR_LABELS },
  };
  const policies = [cluster.head, ...cluster.workers].map((group) => {
    const ofGroup = options.workerGroups?.find(({ groupName }) => groupName === group.groupName);
    const { ingressRules = [], egressRules } =
      (group.type === "head" ? options.head : (ofGroup ?? options.worker)) ?? {};
    const added = [...submitterRule(cluster, group), ...allowing(operator, operatorPorts(cluster, group))];
    return policy(cluster, group, { ingressRules: [...added, ...ingressRules], egressRules });
  });
  // The pods of a group that has been taken out stay isolated until they have gone.
  const leaving = new Set(pods.flatMap((pod) => (isHead(pod) ? [] : (pod.metadata.labels?.[LABELS.group] ?? []))));
  for (const { groupName } of cluster.workers) leaving.delete(groupName);
  const nameable = [...leaving].filter(isDnsLabel);
  return [...policies, ...nameable.map((groupName) => policy(cluster, { type: "worker", groupName }, {}))];
}

function policy(
  { object }: ValidatedCluster,
  { type, groupName }: Pick<NodeGroup, "type" | "groupName">,
  { ingressRules = [], egressRules = [] }: NetworkRules,
): Manifest {
  const { name } = object.metadata;
  const denies = denied(object.spec);
  const [ofCluster, ofGroup] = [{ [LABELS.cluster]: name }, { [LABELS.group]: groupName }];
  const ownPods = [{ podSelector: { matchLabels: ofCluster } }];
  return {
    apiVersion: networkPolicies.apiVersion,
    kind: networkPolicies.kind,
    metadata: ownedMetadata(object, type === "head" ? `${name}-head` : `${name}-workers-${groupName}`, {
      labels: { ...KUBERAY_LABELS, ...ofCluster, ...ofGroup },
    }),
    spec: {
      podSelector: { matchLabels: { ...ofCluster, [LABELS.nodeType]: type, ...(type === "worker" && ofGroup) } },
      policyTypes: [...(denies.ingress ? ["Ingress"] : []), ...(denies.egress ? ["Egress"] : [])],
      ingress: denies.ingress ? [{ from: ownPods }, ...ingressRules] : undefined,
      egress: denies.egress ? [{ to: ownPods }, ...egressRules] : undefined,
    },
  };
}

/** A rule with no ports would open them all, so none is made. */
function allowing(peer: NonNullable<IngressRule["from"]>[number], ports: number[]): IngressRule[] {
  return ports.length > 0 ? [{ from: [peer], ports: ports.map((port) => ({ protocol: "TCP", port })) }] : [];
}

function owningJob({ object }: ValidatedCluster): string | undefined {
  return object.metadata.ownerReferences?.find(({ kind, controller }) => controller && kind === "RayJob")?.name;
}

function submitterRule(cluster: ValidatedCluster, group: NodeGroup): IngressRule[] {
  const job = owningJob(cluster);
  if (!job || group.type !== "head" || cluster.object.metadata.labels?.[SUBMISSION_MODE] !== "K8sJobMode") return [];
  const matchLabels = { [LABELS.originName]: job, [LABELS.originKind]: "RayJob" };
  return allowing({ podSelector: { matchLabels } }, [portOf(group, "dashboard-port")]);
}

/** Returns the ports that the operator calls. A service or a job whose cluster shut it out could never run. */
function operatorPorts(cluster: ValidatedCluster, group: NodeGroup): number[] {
  const [dashboard, metrics] = [portOf(group, "dashboard-port"), portOf(group, "metrics-export-port")];
  if (group.type === "worker") return cluster.serves ? [metrics] : [];
  if (cluster.serves) return [dashboard, portOf(group, "dashboard-agent-listen-port"), servePort(cluster), metrics];
  return owningJob(cluster) || admitsKubeRay(cluster.object.spec) ? [dashboard] : [];
}

/** A rule that was written for KubeRay's operator is meant for whichever operator runs the jobs. */
function admitsKubeRay({ networkPolicy }: ClusterSpec): boolean {
  return (networkPolicy?.head?.ingressRules ?? [])
    .flatMap(({ from = [] }) => from)
    .map(({ podSelector }) => podSelector?.matchLabels ?? {})
    .some((labels) => ["name", "component"].some((key) => labels[`app.kubernetes.io/${key}`] === "kuberay-operator"));
}

/** Returns what `slipway status` must say of a cluster's policies, since the embedded cluster only stores them. */
export function policyWarnings(spec: ClusterSpec | undefined): string[] {
  return spec?.networkPolicy ? ["This machine enforces no NetworkPolicy, so networkPolicy isolates nothing here."] : [];
}
