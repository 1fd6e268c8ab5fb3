const VARIABLES = {
  CLUSTER_NAME: "capz",
  CLUSTER_CLASS_NAME: "aks",
  BUILD_PROVENANCE: "test",
  JOB_NAME: "test",
  TIMESTAMP: "now",
  AZURE_LOCATION: "eastus",
  KUBERNETES_VERSION: "v1.33.2",
  AZURE_NODE_MACHINE_TYPE: "Standard_D2s_v3",
  ASO_CREDENTIAL_SECRET_NAME: "aso",
};

/** Fills in a template's variables as clusterctl does, for a cluster named capz. */
export function filledTemplate(text) {
  return text.replace(/\$\{(\w+)(?::=(\w+))?\}/g, (_, name, usual) => VARIABLES[name] ?? usual);
}
