import { ownedMetadata } from "../../../kind/object.ts";
import type { Manifest } from "../../../kube/api/object.ts";
import type { ServicePort } from "../../../kube/api/service.ts";
import { identityLabels, portOf, rayContainer, type ValidatedCluster } from "./cluster.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { parseKubernetesField, type ServiceTemplate, serviceTemplate } from "./kubernetes.ts";
import { ANNOTATIONS, inheritedAnnotations, isTrue, KUBERAY_LABELS, LABELS, truncateName } from "./names.ts";
import { servePort } from "./serve-proxy.ts";
import type { RayService } from "./service-definition.ts";

interface ServiceIdentity {
  owner: RayCluster | RayService;
  name: string;
  labels: Record<string, string>;
  /** If the user gave a Service in the spec, the manifest starts from it. */
  custom?: ServiceTemplate;
}

const INGRESS_CLASS = "kubernetes.io/ingress.class";

/** Returns the Services and the Ingress that a cluster owns. The head's Service comes first. */
export function clusterNetworking(cluster: ValidatedCluster): Manifest[] {
  const { object: owner, headServiceName: name, serves } = cluster;
  const labels = { ...KUBERAY_LABELS, ...identityLabels(owner, "head") };
  const manifests = [headService(cluster, { owner, name, labels, custom: serves ? undefined : cluster.headService })];
  if (cluster.workers.some(({ hosts }) => hosts > 1)) manifests.push(workersService(owner));
  if (!serves && isTrue(owner.metadata.annotations, ANNOTATIONS.serveService))
    manifests.push(serveService(cluster, serveIdentity(owner), {}));
  if (owner.spec.headGroupSpec.enableIngress) manifests.push(dashboardIngress(cluster, labels));
  return manifests;
}

/**
 * Returns the Services that keep their names through an upgrade. `custom` is the head's Service in the present spec,
 * and `serving` is the cluster that gets the serve Service's requests.
 */
export function stableServices(
  owner: RayService,
  active: ValidatedCluster,
  custom: ServiceTemplate | undefined,
  serving = active,
): Manifest[] {
  const usual = truncateName(`${owner.metadata.name}-head-svc`);
  const named = custom?.metadata?.name || usual;
  const labels = {
    ...originLabels(owner),
    [LABELS.nodeType]: "head",
    [LABELS.identifier]: truncateName(`${owner.metadata.name}-head`),
  };
  return [
    ...(named === usual ? [] : [headService(active, { owner, name: usual, labels })]),
    headService(active, { owner, name: named, labels, custom }),
    serveService(serving, serveIdentity(owner, customServeService(owner)), { [LABELS.serve]: "true" }),
  ];
}

/** Returns the Service through which an HTTPRoute reaches one of a RayService's clusters. */
export function clusterServeService(owner: RayService, cluster: ValidatedCluster): Manifest {
  const labels = { ...originLabels(owner), [LABELS.originName]: cluster.object.metadata.name };
  // Only the gateway calls it, so it needs no load balancer, whatever the head's serviceType.
  const custom = { spec: { type: "ClusterIP", ports: [{ name: "serve", port: servePort(cluster) }] } };
  const identity = { owner, name: clusterServeServiceName(cluster), labels, custom };
  return serveService(cluster, identity, { [LABELS.serve]: "true" });
}

export function clusterServeServiceName({ object }: ValidatedCluster): string {
  return truncateName(`${object.metadata.name}-serve-svc`);
}

export function customServeService({ spec }: RayService): ServiceTemplate | undefined {
  return spec.serveService && parseKubernetesField(serviceTemplate, spec.serveService, "spec.serveService");
}

export function originLabels({ kind, metadata }: RayCluster | RayService): Record<string, string> {
  return { [LABELS.originName]: metadata.name, [LABELS.originKind]: kind };
}

function serveIdentity(owner: RayCluster | RayService, custom?: ServiceTemplate): ServiceIdentity {
  const { name } = owner.metadata;
  const labels = { ...originLabels(owner), [LABELS.serve]: truncateName(`${name}-serve`) };
  return { owner, name: custom?.metadata?.name || truncateName(`${name}-serve-svc`), labels, custom };
}

function headPorts(cluster: ValidatedCluster): ServicePort[] {
  const { head } = cluster;
  const declared = (rayContainer(head).ports ?? []).map(({ name, containerPort: port, protocol }) => ({
    name: name || `${port}-port`,
    port,
    protocol,
  }));
  const usual = {
    client: 10001,
    dashboard: portOf(head, "dashboard-port"),
    "gcs-server": portOf(head, "port"),
    serve: servePort(cluster),
  };
  const ports = declared.length > 0 ? declared : Object.entries(usual).map(([name, port]) => ({ name, port }));
  return merged(ports, [{ name: "metrics", port: portOf(head, "metrics-export-port") }]);
}

/** Returns the first list, and those ports of the second whose names and numbers it does not use. */
function merged(first: ServicePort[], second: ServicePort[]): ServicePort[] {
  const clash = (a: ServicePort, b: ServicePort): boolean =>
    a.name === b.name || (a.port === b.port && (a.protocol ?? "TCP") === (b.protocol ?? "TCP"));
  // Kubernetes needs a name on every port of a Service that has several.
  const kept = first.map((port) => ({ ...port, name: port.name || `${port.port}-port` }));
  return [...kept, ...second.filter((port) => !kept.some((known) => clash(known, port)))];
}

function headService(cluster: ValidatedCluster, identity: ServiceIdentity): Manifest {
  const { headGroupSpec, headServiceAnnotations } = cluster.object.spec;
  const type = identity.custom?.spec?.type || headGroupSpec.serviceType || "ClusterIP";
  // A headless Service's name resolves to the head even before it is ready, and works on every port.
  const isHeadless = type === "ClusterIP" && !identity.custom;
  const ports = merged(
    headPorts(cluster),
    isHeadless ? [] : [{ name: "gcs-server", port: portOf(cluster.head, "port") }],
  );
  const spec = {
    type,
    // KubeRay's labels are left out, because a template may change them and a running head would keep the old ones.
    selector: identityLabels(cluster.object, "head"),
    ...(isHeadless && { clusterIP: "None", publishNotReadyAddresses: true }),
  };
  return service(
    identity,
    spec,
    ports.map((port) => ({ ...port, appProtocol: "tcp" })),
    headServiceAnnotations,
  );
}

function serveService(
  cluster: ValidatedCluster,
  identity: ServiceIdentity,
  selector: Record<string, string>,
): Manifest {
  const { metadata, spec } = cluster.object;
  const declared = headPorts(cluster).filter(({ name = "" }) => /^serve(-|$)/.test(name));
  const unstated = declared.length === 0 && !identity.custom?.spec?.ports?.length;
  const type = identity.custom?.spec?.type || spec.headGroupSpec.serviceType || "ClusterIP";
  const ports = unstated ? [{ name: "serve", port: servePort(cluster) }] : declared;
  return service(identity, { type, selector: { [LABELS.cluster]: metadata.name, ...selector } }, ports);
}

function service(
  { owner, name, labels, custom }: ServiceIdentity,
  spec: object,
  ports: ServicePort[],
  annotations?: Record<string, string>,
): Manifest {
  const { status, metadata: { creationTimestamp, ...given } = {}, ...rest } = custom ?? {};
  const metadata = {
    ...given,
    labels: { ...given.labels, ...labels },
    annotations: { ...given.annotations, ...annotations },
  };
  return {
    ...rest,
    apiVersion: "v1",
    kind: "Service",
    metadata: ownedMetadata(owner, name, metadata),
    spec: { ...custom?.spec, ...spec, ports: merged(custom?.spec?.ports ?? [], ports) },
  };
}

/** This Service gives each host of a replica a DNS name by which the others can find it. */
function workersService(owner: RayCluster): Manifest {
  const { name } = owner.metadata;
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: ownedMetadata(owner, truncateName(`${name}-headless`), {
      labels: { "ray.io/headless-worker-svc": name },
    }),
    spec: {
      clusterIP: "None",
      publishNotReadyAddresses: true,
      selector: { [LABELS.cluster]: name, [LABELS.nodeType]: "worker" },
    },
  };
}

function dashboardIngress(cluster: ValidatedCluster, labels: Record<string, string>): Manifest {
  const { object, head, headServiceName: name } = cluster;
  const { host, path = "/", pathType = "Prefix", tls } = object.spec.headGroupSpec.ingressOptions ?? {};
  const { [INGRESS_CLASS]: ingressClassName, ...annotations } = inheritedAnnotations(object);
  const number = headPorts(cluster).find((port) => port.name === "dashboard")?.port ?? portOf(head, "dashboard-port");
  const paths = [{ path, pathType, backend: { service: { name, port: { number } } } }];
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: ownedMetadata(object, truncateName(`${object.metadata.name}-head-ingress`, 50), { labels, annotations }),
    spec: { ingressClassName, tls, rules: [{ host, http: { paths } }] },
  };
}
