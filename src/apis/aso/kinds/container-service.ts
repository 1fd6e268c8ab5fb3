import * as z from "zod";
import { textAt } from "../../../arm/json.ts";
import { location, tags } from "../../../arm/resource-type.ts";
import { open } from "../../../arm/shape.ts";
import { fromAzure } from "../../../kind/lookup.ts";
import { flag, integer, text, textMap, texts } from "../../../kind/schema-fields.ts";
import { defineMappedKind } from "./define-mapped.ts";
import { type Exportable, property } from "./exports.ts";
import { azureName, reference } from "./fields.ts";

export const AKS_GROUP = "containerservice.azure.com";
const VERSIONS: [string, ...string[]] = ["v1api20250801", "v1api20240901", "v1api20231001"];
/** This api-version serves the requests that every version answers alike. */
const ANY_VERSION = "2024-09-01";

/** ASO has dropped v1api20231001, so the table lacks these fields of it. */
const OF_OLDEST_VERSION = ["applicationSecurityGroups", "nodeSelector"];

const pool = {
  count: integer("How many nodes. With autoscaling, only the number to begin with."),
  enableAutoScaling: flag("Whether Azure chooses the count."),
  minCount: integer("With autoscaling, the fewest nodes."),
  maxCount: integer("With autoscaling, the most nodes."),
  maxPods: integer("The most pods on one node."),
  mode: z
    .enum(["System", "User", "Gateway", "Machines", "ManagedSystem"])
    .describe("A cluster needs at least one System pool."),
  osType: z.enum(["Linux", "Windows"]).describe("The nodes' operating system."),
  vmSize: text("The size of each node."),
  orchestratorVersion: text("The nodes' version of Kubernetes."),
  availabilityZones: texts("The zones that the nodes are spread over."),
  nodeLabels: textMap("Labels for every node."),
  nodeTaints: texts("Taints for every node, as key=value:Effect."),
  vnetSubnetReference: reference.describe("The nodes' subnet, which is waited for."),
  tags,
};

export const asoManagedCluster = defineMappedKind({
  group: AKS_GROUP,
  kind: "ManagedCluster",
  versions: VERSIONS,
  description: "An AKS cluster.",
  required: { location },
  optional: {
    azureName: azureName.max(63).regex(/^[a-zA-Z0-9]([-\w]*[a-zA-Z0-9])?$/),
    tags,
    dnsPrefix: text("The start of the API server's host name."),
    kubernetesVersion: text("The control plane's version."),
    nodeResourceGroup: text("A name for the group in which Azure keeps the nodes."),
    disableLocalAccounts: flag("Whether only Entra users may sign in."),
    agentPoolProfiles: z
      .array(open({ name: text("The pool's name."), ...pool }))
      .describe("The pools that it is made with. Taking one out of this list does not delete it."),
  },
  closed: true,
  omitted: OF_OLDEST_VERSION,
  status: { fqdn: text("The API server's host name."), currentKubernetesVersion: text("The version that runs.") },
  exportables: {
    secrets: {
      adminCredentials: kubeconfig("An administrator's kubeconfig.", "listClusterAdminCredential"),
      userCredentials: kubeconfig("A user's kubeconfig.", "listClusterUserCredential"),
    },
    configMaps: {
      oidcIssuerProfile: property("The URL of its token issuer.", "properties", "oidcIssuerProfile", "issuerURL"),
      principalId: property("The object id of its system-assigned identity.", "identity", "principalId"),
    },
  },
});

export const asoAgentPool = defineMappedKind({
  group: AKS_GROUP,
  kind: "ManagedClustersAgentPool",
  versions: VERSIONS,
  description: "A pool of nodes in an AKS cluster.",
  optional: { azureName: azureName.regex(/^[a-z][a-z0-9]{0,11}$/), ...pool },
  closed: true,
  omitted: OF_OLDEST_VERSION,
  status: { count: integer("How many nodes it has.") },
});

function kubeconfig(description: string, action: string): Exportable {
  return {
    description,
    read: ({ id }) =>
      fromAzure({ verb: "cachedPost", path: `${id}/${action}`, apiVersion: ANY_VERSION }, (answer) => {
        const encoded = textAt([answer?.kubeconfigs].flat()[0], "value");
        return encoded && Buffer.from(encoded, "base64").toString();
      }),
  };
}
