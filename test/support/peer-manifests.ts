import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parse, parseAllDocuments } from "yaml";
import { ASO_FILES, PEERS } from "./prerequisites.ts";

/** Says how the API server reaches a path of an operator's webhooks. */
export type ClientConfig = (path: string) => object;

/** These are what an operator needs in a cluster, whether it runs as a pod or beside the API server. */
export type PeerManifests = (clientConfig: ClientConfig) => { crds: object[]; webhooks: object[] };

const conversionBy = (clientConfig: ClientConfig) => ({
  strategy: "Webhook",
  webhook: { conversionReviewVersions: ["v1"], clientConfig: clientConfig("/convert") },
});

/** Reads the folder `config` of a provider of Cluster API, and adds what kustomize and `clusterctl init` would. */
export function providerManifests(name: string, config: string, labels = {}): PeerManifests {
  const read = (...path) => readFileSync(resolve(PEERS, config, ...path), "utf8");
  return (clientConfig) => ({
    crds: readdirSync(resolve(PEERS, config, "crd/bases")).map((file) => {
      const crd = parse(read("crd/bases", file));
      crd.metadata.labels = { "clusterctl.cluster.x-k8s.io": "", ...labels };
      // CAPZ's two versions have one shape.
      if (crd.spec.versions.length > 1 && !file.includes("_azure")) crd.spec.conversion = conversionBy(clientConfig);
      return crd;
    }),
    webhooks: parseAllDocuments(read("webhook/manifests.yaml")).map((document) => {
      const { webhooks, ...configuration } = document.toJS();
      const reached = webhooks.map((it) => ({ ...it, clientConfig: clientConfig(it.clientConfig.service.path) }));
      return { ...configuration, metadata: { name }, webhooks: reached };
    }),
  });
}

/** Gives a provider of Cluster API ports of its own, beside that of its webhooks. */
export function addressFlags(port: number): string[] {
  return [
    `--health-addr=127.0.0.1:${port + 100}`,
    `--diagnostics-address=127.0.0.1:${port + 200}`,
    "--insecure-diagnostics",
  ];
}

export const CLUSTER_API = providerManifests("capi", "cluster-api/config");
export const KUBEADM = providerManifests("kubeadm", "cluster-api/bootstrap/config", {
  "cluster.x-k8s.io/v1beta2": "v1beta2",
});
export const CAPZ = providerManifests("capz", "cluster-api-provider-azure/config", {
  "cluster.x-k8s.io/v1beta1": "v1beta1",
});

/** ASO installs these CRDs when CAPZ brings it. */
export const ASO_CRDS_OF_CAPZ = asoCrdNames(`resourcegroups.resources extensions.kubernetesconfiguration
  fleetsmembers.containerservice maintenanceconfigurations.containerservice managedclusters.containerservice
  managedclustersagentpools.containerservice bastionhosts.network natgateways.network privateendpoints.network
  virtualnetworks.network virtualnetworkssubnets.network`);

export function asoCrdNames(text: string): string[] {
  return text.split(/\s+/).map((name) => `${name}.azure.com`);
}

/** Gives these CRDs of ASO's, with its conversion webhook and its admission webhooks for each version. */
export function asoManifests(crdNames: string[]): PeerManifests {
  return (clientConfig) => {
    const crds = crdNames.map((name) => parse(readFileSync(resolve(PEERS, ASO_FILES.crds, `${name}.yaml`), "utf8")));
    for (const crd of crds) {
      crd.spec.conversion = conversionBy(clientConfig);
      crd.metadata.labels["serviceoperator.azure.com/version"] = "v2.20.0";
    }
    const webhooks = Object.entries({ Mutating: "mutate", Validating: "validate" }).map(([kind, verb]) => ({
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
            clientConfig: clientConfig(`/${verb}-${group.replaceAll(".", "-")}-${name}-${names.singular}`),
            rules: [
              { apiGroups: [group], apiVersions: [name], operations: ["CREATE", "UPDATE"], resources: [names.plural] },
            ],
          })),
      ),
    }));
    return { crds, webhooks };
  };
}
