import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type KubeObject, keyOf, nodes, services } from "../../kube/api/object.ts";
import { Informer } from "../../kube/informer.ts";
import { logError } from "../../kube/log-error.ts";
import { WorkQueue } from "../../kube/work-queue.ts";
import type { HostAddress, PortForward } from "../../local-azure/runtime/pod-runtime.ts";
import type { AddOnContext } from "./add-on.ts";

interface Service extends KubeObject {
  spec: {
    type?: string;
    loadBalancerClass?: string;
    ports?: { protocol: string; port: number; nodePort?: number }[];
    externalTrafficPolicy?: string;
  };
  status?: { loadBalancer?: { ingress?: object[] } };
}

interface Node extends KubeObject {
  status?: { addresses?: { type: string; address: string }[]; conditions?: { type: string; status: string }[] };
}

interface EndpointSlice {
  endpoints: { nodeName?: string; conditions?: { ready?: boolean } }[] | null;
}

const SLICES = { apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", plural: "endpointslices", namespaced: true };
/** The node that has a Service's pod is looked up this often, for a Service that takes traffic only there. */
const LOCAL_TRAFFIC_POLL_MS = 2000;

/** Gives each LoadBalancer Service an address on the host's loopback, which leads to the Service's node ports. */
export function publishLoadBalancers(context: AddOnContext): void {
  const { kube, log, signal } = context;
  const queue = new WorkQueue({
    concurrency: 1,
    handle: (key) =>
      reconcile(
        context,
        key,
        balanced().find(({ metadata }) => keyOf(metadata) === key),
        nodeCache.all(),
      ),
    onError: (key, error) => logError(log, { key }, error),
    signal,
  });
  const cache: Informer<Service> = new Informer<Service>(
    kube,
    { resource: services, onChange: (name) => queue.add(keyOf(name)) },
    log,
    signal,
  );
  const balanced = (): Service[] =>
    cache.all().filter(({ spec }) => spec.type === "LoadBalancer" && !spec.loadBalancerClass);
  const onChange = (): void => balanced().forEach(({ metadata }) => queue.add(keyOf(metadata)));
  const nodeCache: Informer<Node> = new Informer<Node>(kube, { resource: nodes, onChange }, log, signal);
}

async function reconcile(
  context: AddOnContext,
  key: string,
  service: Service | undefined,
  all: Node[],
): Promise<number | undefined> {
  const { kube, hostPorts, volumesFolder } = context;
  if (!service) {
    await hostPorts.publish(key, []);
    return undefined;
  }
  const address = addressFor(`${volumesFolder} ${key}`);
  const target = (await nodesFor(context, service, all))[0]?.status?.addresses?.find(
    ({ type }) => type === "InternalIP",
  )?.address;
  const forwards = (service.spec.ports ?? []).flatMap(({ protocol, port, nodePort }): PortForward[] =>
    nodePort && (protocol === "TCP" || protocol === "UDP")
      ? [{ protocol, address, port, target, targetPort: nodePort }]
      : [],
  );
  const opened = await hostPorts.publish(key, forwards);
  // With this mode, kube-proxy leaves the address alone, which means each pod's own loopback inside the cluster.
  const ingress = [{ ip: opened[0]?.address ?? address, ipMode: "Proxy" }];
  if (!isDeepStrictEqual(ingress, service.status?.loadBalancer?.ingress))
    await kube.replaceStatus(services, service, { loadBalancer: { ingress } });
  const moved = forwards.flatMap((forward, index) => movedPort(forward, opened[index] ?? forward));
  if (moved.length > 0)
    await context.warn({ ...service, apiVersion: "v1", kind: services.kind }, "PortMoved", moved.join(" "));
  return service.spec.externalTrafficPolicy === "Local" ? LOCAL_TRAFFIC_POLL_MS : undefined;
}

/** The address comes from a hash, so that it is the same after a restart. */
function addressFor(name: string): string {
  const [second = 0, third = 0, fourth = 0] = createHash("sha256").update(name).digest();
  return `127.${1 + (second % 240)}.${third}.${1 + (fourth % 254)}`;
}

async function nodesFor({ kube }: AddOnContext, { metadata, spec }: Service, all: Node[]): Promise<Node[]> {
  const ready = all.filter(({ status }) =>
    status?.conditions?.some((it) => it.type === "Ready" && it.status === "True"),
  );
  if (spec.externalTrafficPolicy !== "Local") return ready;
  const slices = await kube.list<EndpointSlice>(
    SLICES,
    metadata.namespace,
    `kubernetes.io/service-name=${metadata.name}`,
  );
  const serving = slices.flatMap(({ endpoints }) => endpoints ?? []).filter(({ conditions }) => conditions?.ready);
  return ready.filter((node) => serving.some(({ nodeName }) => nodeName === node.metadata.name));
}

function movedPort(wanted: PortForward, { address, port }: HostAddress): string[] {
  return port === wanted.port
    ? []
    : [`Port ${wanted.port} could not be opened on this machine, so it is at ${address}:${port}.`];
}
