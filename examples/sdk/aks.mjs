// Creates an AKS cluster in an existing resource group, and prints its kubeconfig.
import { argv, stdout } from "node:process";
import { ContainerServiceClient } from "@azure/arm-containerservice";
import { connect } from "./sign-in.mjs";

const group = argv[2];
const { managedClusters } = connect(ContainerServiceClient);

await managedClusters.createOrUpdate(group, "fleet", {
  location: "westeurope",
  dnsPrefix: "fleet",
  identity: { type: "SystemAssigned" },
  agentPoolProfiles: [{ name: "system", mode: "System", count: 1, vmSize: "Standard_D2s_v5" }],
});
const { kubeconfigs } = await managedClusters.listClusterUserCredentials(group, "fleet");
stdout.write(kubeconfigs[0].value);
