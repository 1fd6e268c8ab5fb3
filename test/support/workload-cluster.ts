import { expect } from "vitest";
import { kubeconfigOf } from "../../src/kube/credentials.ts";
import { azureProxy } from "./azure-proxy.ts";

/**
 * A local Azure that only keeps records gives out no kubeconfig. This starts a proxy in front of it, through which
 * every AKS cluster has `credentials` as its kubeconfig.
 */
export async function azureWithKubeconfig(stack, credentials) {
  const proxy = await azureProxy(stack);
  const value = btoa(JSON.stringify(kubeconfigOf(credentials, "workload", "admin")));
  proxy.intercept = async ({ url }, forward) => {
    const reply = await forward();
    const givesKubeconfig = url.includes("/listClusterAdminCredential") && reply.status === 200;
    return givesKubeconfig ? { body: { kubeconfigs: [{ name: "clusterAdmin", value }] } } : reply;
  };
  return proxy;
}

/** Registers a ready Node, labelled as AKS labels one of this pool, and returns its provider id. */
export async function joinNode(stack, cluster, name, pool = "system") {
  const managedCluster = {
    apiVersion: "containerservice.azure.com/v1api20240901",
    kind: "ManagedCluster",
    metadata: { name: cluster },
  };
  const nodeGroup = async () => (await stack.get(managedCluster))?.status?.nodeResourceGroup;
  await expect.poll(nodeGroup).toBeDefined();
  const labels = { "kubernetes.azure.com/agentpool": pool, "kubernetes.azure.com/cluster": await nodeGroup() };
  const spec = { providerID: `azure:///virtualMachines/${name}` };
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  await stack.apply({ apiVersion: "v1", kind: "Node", metadata: { name, labels }, spec, status });
  return spec.providerID;
}
