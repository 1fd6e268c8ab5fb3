import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import { sharedLibraries, writeBusyboxRoot } from "../../src/local-cluster/base-images.ts";
import { writeImageArchive } from "../../src/local-cluster/image-archive.ts";
import { KUBERAY_SOURCE, PEERS } from "./prerequisites.ts";

export const KUBERAY_MANAGER = resolve(PEERS, "kuberay/manager");
export const KUBERAY_IMAGE = "slipway.local/kuberay:latest";

/** The suites have tests for these. Those for TLS and for a sidecar's restarts need cert-manager and Kubernetes 1.35. */
const FEATURE_GATES = "RayCronJob=true,GCSFaultToleranceEmbeddedStorage=true";

export function kuberayCrds() {
  const folder = resolve(PEERS, KUBERAY_SOURCE, "config/crd/bases");
  return readdirSync(folder).map((file) => parse(readFileSync(join(folder, file), "utf8")));
}

export function kuberayRules() {
  return parse(readFileSync(resolve(PEERS, KUBERAY_SOURCE, "config/rbac/role.yaml"), "utf8")).rules;
}

/** Writes an image of KubeRay's operator into `folder`, and returns the archive's path. */
export async function writeKuberayImage(folder: string, path: string): Promise<string> {
  const root = join(folder, "root");
  await writeBusyboxRoot(root, path);
  cpSync(KUBERAY_MANAGER, join(root, "manager"));
  for (const library of await sharedLibraries(KUBERAY_MANAGER))
    cpSync(library, join(root, library), { dereference: true });
  return writeImageArchive(folder, [{ root, paths: ["."] }], { [KUBERAY_IMAGE]: { Cmd: ["/manager"], Env: [] } });
}

/** Returns the objects that run KubeRay's operator, with the labels by which its tests find it. */
export function kuberayDeployment(replicas: number) {
  const name = "kuberay-operator";
  const metadata = { name, namespace: "default", labels: { "app.kubernetes.io/component": name } };
  const container = {
    name,
    image: KUBERAY_IMAGE,
    command: ["/manager"],
    args: ["--enable-leader-election=false", `--feature-gates=${FEATURE_GATES}`],
  };
  const template = {
    metadata: { labels: metadata.labels },
    spec: { serviceAccountName: name, containers: [container] },
  };
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRoleBinding",
      metadata: { name },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
      subjects: [{ kind: "ServiceAccount", name, namespace: metadata.namespace }],
    },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas, selector: { matchLabels: metadata.labels }, template },
    },
  ];
}
