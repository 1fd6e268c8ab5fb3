import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { managed } from "../support/crossplane-infrastructure.ts";
import { Stack, succeeds } from "../support/stack.ts";

const stack = new Stack();
afterAll(() => stack.destroy());

// The key `kubeconfig` is the one that provider-upjet-azure writes, and that provider-kubernetes and provider-helm read.
test("`up` turns on the kinds of a cluster and its pool, and the connection secret signs in to the cluster", async () => {
  const size = { vmSize: "Standard_D2s_v5", nodeCount: 1 };
  const secret = { namespace: "default", name: "aks" };
  const parameters = {
    resourceGroupNameRef: { name: "shop" },
    location: "westeurope",
    dnsPrefix: "aks",
    identity: { type: "SystemAssigned" },
    defaultNodePool: { name: "system", ...size },
  };
  await succeeds(
    stack.up([
      managed("ResourceGroup", "shop", { location: "westeurope" }),
      managed("KubernetesCluster", "aks", parameters, { version: "v1beta2", writeConnectionSecretToRef: secret }),
      managed("KubernetesClusterNodePool", "user", { kubernetesClusterIdRef: { name: "aks" }, ...size }),
    ]),
  );

  const { data } = await stack.get({ apiVersion: "v1", kind: "Secret", metadata: secret });
  expect(atob(data["kubeconfig.clustercacertificate"])).toContain("BEGIN CERTIFICATE");
  const file = join(stack.home, "..", "aks.kubeconfig");
  writeFileSync(file, atob(data.kubeconfig));
  const { items } = JSON.parse(await stack.kubectl("--kubeconfig", file, "get", "nodes", "-o", "json"));
  expect(items.map(({ metadata }) => metadata.labels.agentpool).sort()).toEqual(["system", "user"]);
});
