import type { Pod } from "../../../kube/api/pod.ts";
import { BASH } from "./autoscaler.ts";
import type { NodeGroup, ValidatedCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { TLS_MOUNT, TLS_VARIABLES } from "./feature-names.ts";
import type { ContainerTemplate } from "./kubernetes.ts";
import type { PodManifest } from "./pod.ts";
import { withMount, withRayContainer, withVolume } from "./pod-additions.ts";
import { isDead, isHead, isTerminating } from "./pod-state.ts";
import { envVars, fromField, withVariables } from "./variables.ts";

export type NodeType = NodeGroup["type"];

const WAIT_CONTAINER = "wait-for-tls-ip-san";

// Every Ray image has Python, but not openssl. In DER, an address among the names is its bytes after 0x87 and a length.
const WAIT_SCRIPT = `import base64, os, socket, time
address = os.environ["POD_IP"]
packed = socket.inet_pton(socket.AF_INET6 if ":" in address else socket.AF_INET, address)
print("Waiting for the certificate to name", address, flush=True)
while True:
    with open("${TLS_VARIABLES.RAY_TLS_SERVER_CERT}") as file:
        if bytes([0x87, len(packed)]) + packed in base64.b64decode(file.read().split("-----")[2]):
            break
    time.sleep(0.5)`;

export function usesTls({ spec }: RayCluster): boolean {
  return spec.tlsOptions?.enabled === true;
}

/** The name has a part of the uid, so that a new cluster never takes the authority of an old one with its name. */
export function authoritySecretName({ metadata: { name, uid = "" } }: RayCluster): string {
  return `${name}-ca-secret-${uid.slice(0, 8)}`;
}

export function nodeSecretName({ metadata }: RayCluster, type: NodeType): string {
  return `ray-${type}-secret-${metadata.name}`;
}

/** Gives the certificate to each container that speaks Ray's own protocol, and holds them until it names the pod. */
export function withTls(pod: PodManifest, { object, autoscales }: ValidatedCluster, { type }: NodeGroup): PodManifest {
  if (!usesTls(object)) return pod;
  const secured = (container: ContainerTemplate): ContainerTemplate =>
    withMount(withVariables(container, envVars(TLS_VARIABLES)), TLS_MOUNT);
  const securedIf = (name: string | false) => (one: ContainerTemplate) => (one.name === name ? secured(one) : one);
  const [ray, ...others] = pod.spec.containers;
  const spec: PodManifest["spec"] = {
    ...pod.spec,
    containers: [ray, ...others.map(securedIf(autoscales && type === "head" && "autoscaler"))],
    initContainers: [waitForAddress(ray), ...(pod.spec.initContainers ?? []).map(securedIf("wait-gcs-ready"))],
  };
  const volume = { name: TLS_MOUNT.name, secret: { secretName: nodeSecretName(object, type) } };
  return withVolume(withRayContainer({ ...pod, spec }, secured), volume);
}

/** Ray's nodes call each other by address, and each reads its certificate only once. */
function waitForAddress({ image, imagePullPolicy, securityContext }: ContainerTemplate): ContainerTemplate {
  const resources = { cpu: "50m", memory: "64Mi" };
  return {
    name: WAIT_CONTAINER,
    image,
    imagePullPolicy,
    securityContext,
    command: BASH,
    args: ['exec "`command -v python3 || command -v python`" -S -c "$0"', WAIT_SCRIPT],
    env: [fromField("POD_IP", "status.podIP")],
    volumeMounts: [TLS_MOUNT],
    resources: { limits: resources, requests: resources },
  };
}

/** Returns the pods of one type whose addresses its certificate must name. */
export function addressedPods(pods: Pod[], type: NodeType): Pod[] {
  return pods.filter((pod) => isHead(pod) === (type === "head") && pod.status?.podIP && !isDead(pod));
}

/** Returns every name and address by which a node of one type is called. */
export function hostsOf(cluster: ValidatedCluster, type: NodeType, pods: Pod[], clusterDomain: string): string[] {
  const { metadata, status } = cluster.object;
  const service = [cluster.headServiceName, metadata.namespace ?? "", "svc", clusterDomain];
  const ofService = [...service.map((_, index) => service.slice(0, index + 1).join(".")), status?.head?.serviceIP];
  const addresses = addressedPods(pods, type).map((pod) => pod.status?.podIP);
  const hosts = ["localhost", "127.0.0.1", ...(type === "head" ? ofService : []), ...addresses];
  return [...new Set(hosts.flatMap((host) => (host ? [host] : [])))];
}

/** Returns the pods that were made before TLS was turned on. The kubelet lists every init container once it has a pod. */
export function podsInTheClear(object: RayCluster, pods: Pod[]): Pod[] {
  if (!usesTls(object)) return [];
  return pods.filter((pod) => {
    const { containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
    const waited = initContainerStatuses.some(({ name }) => name === WAIT_CONTAINER);
    return containerStatuses.length > 0 && !waited && !isTerminating(pod);
  });
}
