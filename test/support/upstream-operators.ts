import { cpSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import { writeBusyboxRoot } from "../../src/local-cluster/base-images.ts";
import { issue, openAuthority } from "../../src/local-cluster/certificates.ts";
import { writeImageArchive } from "../../src/local-cluster/image-archive.ts";
import { ASO_FILES, PEERS } from "./prerequisites.ts";
import { type Stack, scratch, succeeds } from "./stack.ts";

export const ASO_NAMESPACE = "azureserviceoperator-system";
export const ASO_DEPLOYMENT = "azureserviceoperator-controller-manager";

/** Loads an image whose one program is a peer's manager. */
export async function loadManager(stack: Stack, manager: string, image: string): Promise<void> {
  const folder = scratch();
  const root = join(folder, "root");
  await writeBusyboxRoot(root, (await stack.supervisor()).node.path);
  cpSync(resolve(PEERS, manager), join(root, "manager"));
  const archive = await writeImageArchive(folder, [{ root, paths: ["."] }], {
    [image]: { Cmd: ["/manager"], Env: [] },
  });
  await stack.slipway("image", "load", archive);
  rmSync(folder, { recursive: true });
}

interface Operator {
  namespace: string;
  name: string;
  image: string;
  args: string[];
  env?: object[];
  envFrom?: object[];
  /** This is the name of its webhooks' Service. */
  service: string;
}

/** Returns the objects that run an operator with its webhooks, and the authority that its callers must trust. */
export async function operatorObjects({ namespace, name, service, ...container }: Operator) {
  const authority = await openAuthority(join(scratch(), "authority.json"), "Test");
  const { cert, key } = await issue(authority, { name, hosts: [`${service}.${namespace}.svc`] });
  const [metadata, labels] = [{ namespace, name }, { app: name }];
  const manager = {
    ...container,
    name: "manager",
    command: ["/manager"],
    readinessProbe: { tcpSocket: { port: 9443 }, periodSeconds: 1 },
    volumeMounts: [{ name: "tls", mountPath: "/tmp/k8s-webhook-server/serving-certs" }],
  };
  const pod = {
    serviceAccountName: name,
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
      metadata: { namespace, name: service },
      spec: { selector: labels, ports: [{ port: 443, targetPort: 9443 }] },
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

/** Runs the real ASO for these CRDs, with its conversion webhook and its admission webhooks for each version. */
export async function installAso(stack: Stack, crdNames: string[]): Promise<void> {
  const [image, service] = ["slipway.local/azureserviceoperator:v2.20.0", "azureserviceoperator-webhook-service"];
  await loadManager(stack, ASO_FILES.manager, image);
  const { objects, caBundle } = await operatorObjects({
    namespace: ASO_NAMESPACE,
    name: ASO_DEPLOYMENT,
    image,
    service,
    args: ["--crd-management=none", "--v=1"],
    env: [{ name: "POD_NAMESPACE", value: ASO_NAMESPACE }],
    envFrom: [{ secretRef: { name: "aso-controller-settings" } }],
  });
  const crds = crdNames.map((name) => parse(readFileSync(resolve(PEERS, ASO_FILES.crds, `${name}.yaml`), "utf8")));
  for (const crd of crds) {
    crd.spec.conversion.webhook.clientConfig.caBundle = caBundle;
    crd.metadata.labels["serviceoperator.azure.com/version"] = "v2.20.0";
  }
  const configurations = Object.entries({ Mutating: "mutate", Validating: "validate" }).map(([kind, verb]) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: `${kind}WebhookConfiguration`,
    metadata: { name: "azureserviceoperator" },
    webhooks: crds.flatMap(({ spec: { group, names, versions } }) =>
      versions
        .filter(({ name }) => !name.endsWith("storage"))
        .map(({ name }) => ({
          name: `${verb}.${name}.${names.plural}.${group}`,
          admissionReviewVersions: ["v1"],
          sideEffects: "None",
          matchPolicy: "Exact",
          clientConfig: {
            caBundle,
            service: {
              namespace: ASO_NAMESPACE,
              name: service,
              path: `/${verb}-${group.replaceAll(".", "-")}-${name}-${names.singular}`,
            },
          },
          rules: [
            { apiGroups: [group], apiVersions: [name], operations: ["CREATE", "UPDATE"], resources: [names.plural] },
          ],
        })),
    ),
  }));
  await create(stack, ...crds);
  await stack.kubectl("wait", "--for=condition=Established", "crd", ...crdNames);
  await create(stack, objects[0], asoSettings(stack, ASO_NAMESPACE), ...objects.slice(1), ...configurations);
  await stack.kubectl("rollout", "status", "-n", ASO_NAMESPACE, `deployment/${ASO_DEPLOYMENT}`, "--timeout=180s");
}

/** Upstream's CRDs are too large for the annotation of an apply. */
export function create(stack: Stack, ...objects) {
  return succeeds(stack.tryKubectl(["create", "-f", "-"], objects.map((object) => JSON.stringify(object)).join("\n")));
}
