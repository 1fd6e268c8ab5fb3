import { ownedMetadata } from "../../../kind/object.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import { rayContainer, type ValidatedCluster } from "./cluster.ts";
import { type ContainerTemplate, type EnvVar } from "./kubernetes.ts";
import { accountName, KUBERAY_LABELS, LABELS, RAY_GROUP } from "./names.ts";
import { authVariables, CLUSTER_VARIABLES, envVars, fromField } from "./variables.ts";

export const BASH = ["/bin/bash", "-c", "--"];

const COMMAND =
  "ray kuberay-autoscaler --cluster-name $(RAY_CLUSTER_NAME) --cluster-namespace $(RAY_CLUSTER_NAMESPACE)";
const RESOURCES = { cpu: "500m", memory: "512Mi" };

/** Ray's autoscaler needs these rules, and the operator must hold them itself in order to grant them. */
export const AUTOSCALER_RULES = [
  { apiGroups: [""], resources: ["pods"], verbs: ["get", "list", "watch", "patch"] },
  { apiGroups: [""], resources: ["pods/resize"], verbs: ["patch"] },
];

export function autoscalerContainer({ object, head }: ValidatedCluster): ContainerTemplate {
  const { version, idleTimeoutSeconds, upscalingMode, env = [], ...overrides } = object.spec.autoscalerOptions ?? {};
  const own = env as EnvVar[];
  const usual = [
    ...CLUSTER_VARIABLES,
    fromField("RAY_HEAD_POD_NAME", "metadata.name"),
    ...envVars({ KUBERAY_CRD_VER: "v1", KUBERAY_GEN_AUTOSCALER_START_CMD: COMMAND }),
    ...authVariables(object),
  ];
  return {
    name: "autoscaler",
    image: rayContainer(head).image,
    imagePullPolicy: "IfNotPresent",
    resources: { limits: RESOURCES, requests: RESOURCES },
    ...(overrides as ContainerTemplate),
    command: overrides.command?.length ? overrides.command : BASH,
    args: overrides.args?.length ? overrides.args : [COMMAND],
    // A variable can refer only to those before it. So the user's replace ours where they stand, and the rest follow.
    env: [...new Map([...usual, ...own].map((variable) => [variable.name, variable])).values()],
  };
}

export function headAccount({ object, head }: ValidatedCluster): string {
  return head.template.spec.serviceAccountName || accountName(object.metadata.name);
}

/** Returns the head's ServiceAccount, unless the user names one, and a role that lets it scale only this cluster. */
export function autoscalerAccess(cluster: ValidatedCluster): Manifest[] {
  const { object, head } = cluster;
  const { name, namespace } = object.metadata;
  const metadata = ownedMetadata(object, accountName(name), { labels: { ...KUBERAY_LABELS, [LABELS.cluster]: name } });
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const scaling = {
    apiGroups: [RAY_GROUP],
    resources: ["rayclusters"],
    resourceNames: [name],
    verbs: ["get", "patch"],
  };
  return [
    ...(head.template.spec.serviceAccountName ? [] : [{ apiVersion: "v1", kind: "ServiceAccount", metadata }]),
    { apiVersion, kind: "Role", metadata, rules: [...AUTOSCALER_RULES, scaling] },
    {
      apiVersion,
      kind: "RoleBinding",
      metadata,
      subjects: [{ kind: "ServiceAccount", name: headAccount(cluster), namespace }],
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: metadata.name },
    },
  ];
}
