import type { TestContext } from "vitest";
import { check } from "../../src/manifests/check.ts";
import { recordings } from "./recordings.ts";

const GROUP = {
  apiVersion: "resources.azure.com/v1api20200601",
  kind: "ResourceGroup",
  metadata: { name: "aso-sample-rg", namespace: "default" },
  spec: { location: "westus2" },
};

/** Gives each folder of ASO's samples, with the group that they all name, and what ASO exchanged with Azure for it. */
export function asoSamples(context: TestContext) {
  return recordings(context).map(({ name, manifests, exchanges }) => {
    const hasGroup = manifests.some(({ kind, metadata }) => kind === GROUP.kind && metadata.name === "aso-sample-rg");
    return { name, manifests: hasGroup ? manifests : [GROUP, ...manifests], recorded: manifests, exchanges };
  });
}

export function checkObjects(objects, options = {}) {
  const text = objects.map((object) => JSON.stringify(object)).join("\n");
  return check([{ file: "objects.yaml", bytes: Buffer.from(text) }], options);
}

/** These samples are refused, by their reason. */
export const REFUSED_SAMPLES = {
  "ASO's own schema lacks a field, or spells it in another case": [
    "alertsmanagement_v1api20210401: SmartDetectorAlertRule",
    "alertsmanagement_v20210401: SmartDetectorAlertRule",
    "apimanagement_v1api20230501preview: Api",
    "apimanagement_v20240501: AuthorizationProvidersAuthorization",
    "signalrservice_v1api20240301: CustomCertificate",
    "signalrservice_v1api20240301: CustomDomain",
    "sql_v20211101: ServersEncryptionProtector",
    "sql_v20250101: ServersEncryptionProtector",
  ],
  "Kubernetes allows no object such a name": ["dbformariadb_v1api: Configuration"],
  "It is not an ARM resource": ["entra_v1: SecurityGroup"],
};
