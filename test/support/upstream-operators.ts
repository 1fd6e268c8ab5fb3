import { cpSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { writeBusyboxRoot } from "../../src/local-cluster/base-images.ts";
import { issue, openAuthority } from "../../src/local-cluster/certificates.ts";
import { writeImageArchive } from "../../src/local-cluster/image-archive.ts";
import { addressFlags, asoManifests, CAPZ, CLUSTER_API, KUBEADM, type PeerManifests } from "./peer-manifests.ts";
import { ASO_FILES, PEERS } from "./prerequisites.ts";
import { type Stack, scratch, succeeds } from "./stack.ts";

export const ASO_NAMESPACE = "azureserviceoperator-system";
export const ASO_DEPLOYMENT = "azureserviceoperator-controller-manager";

/** Loads an image whose one program is a peer's manager. `files` gives the peer's file for each further path in it. */
export async function loadManager(stack: Stack, manager: string, image: string, files = {}): Promise<void> {
  const folder = scratch();
  const root = join(folder, "root");
  await writeBusyboxRoot(root, (await stack.supervisor()).node.path);
  for (const [path, source] of Object.entries({ manager, ...files }))
    cpSync(resolve(PEERS, source), join(root, path), { recursive: true });
  const archive = await writeImageArchive(folder, [{ root, paths: ["."] }], {
    [image]: { Entrypoint: ["/manager"], Cmd: [], Env: [] },
  });
  await stack.slipway("image", "load", archive);
  rmSync(folder, { recursive: true });
}

interface Operator {
  namespace: string;
  name: string;
  image: string;
  args: string[];
  envFrom?: object[];
  /** With this, it runs on the node's network, which alone has the AKS clusters' API servers, and uses these ports. */
  hostPort?: number;
}

/** Returns the objects that run an operator with its webhooks, and the authority that its callers must trust. */
async function operatorObjects({ namespace, name, hostPort, ...container }: Operator) {
  const authority = await openAuthority(join(scratch(), "authority.json"), "Test");
  const { cert, key } = await issue(authority, { name, hosts: [`${name}.${namespace}.svc`] });
  const [metadata, labels] = [{ namespace, name }, { app: name }];
  const port = hostPort ?? 9443;
  const manager = {
    ...container,
    name: "manager",
    command: ["/manager", `--webhook-port=${port}`, ...(hostPort ? addressFlags(hostPort) : [])],
    env: [{ name: "POD_NAMESPACE", value: namespace }],
    readinessProbe: { tcpSocket: { port }, periodSeconds: 1 },
    volumeMounts: [{ name: "tls", mountPath: "/tmp/k8s-webhook-server/serving-certs" }],
  };
  const pod = {
    serviceAccountName: name,
    hostNetwork: hostPort !== undefined,
    containers: [manager],
    volumes: [{ name: "tls", secret: { secretName: name } }],
  };
  const objects = [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    { apiVersion: "v1", kind: "Secret", metadata, stringData: { "tls.crt": cert, "tls.key": key } },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: labels, ports: [{ port: 443, targetPort: port }] },
    },
    {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRoleBinding",
      metadata: { name },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
      subjects: [{ kind: "ServiceAccount", ...metadata }],
    },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    },
  ];
  return { objects, caBundle: btoa(authority.cert) };
}

/** This is ASO's settings Secret. It has no endpoints, because Azure's own names lead to the local Azure inside pods. */
export function asoSettings(stack: Stack, namespace: string, more = {}) {
  const { subscription, tenant, clientId, clientSecret } = stack.settings.directory;
  const stringData = {
    AZURE_SUBSCRIPTION_ID: subscription,
    AZURE_TENANT_ID: tenant,
    AZURE_CLIENT_ID: clientId,
    AZURE_CLIENT_SECRET: clientSecret,
    ...more,
  };
  return { apiVersion: "v1", kind: "Secret", metadata: { namespace, name: "aso-controller-settings" }, stringData };
}

export function installAso(stack: Stack, crdNames: string[]): Promise<void> {
  const operator = {
    namespace: ASO_NAMESPACE,
    name: ASO_DEPLOYMENT,
    image: "slipway.local/azureserviceoperator:v2.20.0",
    args: ["--crd-management=none", "--v=1"],
    envFrom: [{ secretRef: { name: "aso-controller-settings" } }],
  };
  return install(stack, ASO_FILES.manager, operator, asoManifests(crdNames), asoSettings(stack, ASO_NAMESPACE));
}

/** Runs core Cluster API, and kubeadm's bootstrap provider, which CAPZ and its ClusterClass need. */
export async function installClusterApi(stack: Stack): Promise<void> {
  const operator = (name) => ({
    namespace: `${name}-system`,
    name: `${name}-controller-manager`,
    image: `slipway.local/${name}:v1.14.0`,
    args: ["--feature-gates=ClusterTopology=true"],
  });
  await install(stack, "cluster-api/manager", { ...operator("capi"), hostPort: 9443 }, CLUSTER_API);
  await install(stack, "cluster-api/bootstrap/manager", operator("kubeadm"), KUBEADM);
}

export function installCapz(stack: Stack): Promise<void> {
  const operator = {
    namespace: "capz-system",
    name: "capz-controller-manager",
    image: "slipway.local/cluster-api-azure-controller:v1.26.0",
    args: [],
    hostPort: 9444,
  };
  return install(stack, "cluster-api-provider-azure/manager", operator, CAPZ);
}

async function install(stack: Stack, manager: string, operator: Operator, manifests: PeerManifests, ...more) {
  const { namespace, name, image } = operator;
  await loadManager(stack, manager, image);
  const { objects, caBundle } = await operatorObjects(operator);
  const { crds, webhooks } = manifests((path) => ({ caBundle, service: { namespace, name, path } }));
  await create(stack, ...crds);
  await stack.kubectl("wait", "--for=condition=Established", "crd", ...crds.map(({ metadata }) => metadata.name));
  await create(stack, objects[0], ...more, ...objects.slice(1), ...webhooks);
  await stack.kubectl("rollout", "status", "-n", namespace, `deployment/${name}`, "--timeout=180s");
}

/** Upstream's CRDs are too large for the annotation of an apply. */
export function create(stack: Stack, ...objects) {
  return succeeds(stack.tryKubectl(["create", "-f", "-"], objects.map((object) => JSON.stringify(object)).join("\n")));
}
