import { readFileSync } from "node:fs";
import { parseAllDocuments } from "yaml";

/** The Cluster, AzureASOManagedCluster, control plane, MachinePool and pool of examples/aks, under another name. */
export function aksExample(name) {
  const text = readFileSync("examples/aks/cluster.yaml", "utf8").replaceAll("demo", name);
  return parseAllDocuments(text).map((document) => document.toJS());
}
