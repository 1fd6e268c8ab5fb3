import * as z from "zod";
import { lastName } from "../../../../arm/id.ts";
import { at, type Json, type JsonObject, mergePatch, textAt } from "../../../../arm/json.ts";
import { typeNamed } from "../../../../arm/types/catalogue.ts";
import type { ObservedResource } from "../../../../kind/azure-kind.ts";
import { fromAzure, type Resolvable } from "../../../../kind/lookup.ts";
import { fatalError } from "../../../../kind/reconcile-error.ts";
import { codec, ENABLED, eachAs, edgeZone, identity, location, tags } from "../codecs.ts";
import type { ConnectionDetails } from "../connection.ts";
import { defineMappedKinds } from "../define-mapped.ts";
import {
  block,
  blocks,
  flag,
  fromArm,
  type Mapping,
  number,
  READ_ONLY,
  schemasOf,
  text,
  texts,
  toArm,
} from "../mapping.ts";
import { SUBNET } from "../references.ts";
import type { Managed } from "../spec.ts";

export const STORAGE_API_VERSION = "2025-01-01";
export const ACCOUNT_TYPE = "Microsoft.Storage/storageAccounts";

const ON = { initial: true };
const OFF = { initial: false };

const wordsOf = (value: Json): string[] => (typeof value === "string" ? value.split(/,\s*/) : []);
const COMMA_SEPARATED = codec(
  (words) =>
    [words]
      .flat()
      .filter((word) => typeof word === "string")
      .join(", ") || "None",
  wordsOf,
);
const hostOf = (url: Json): Json | undefined =>
  typeof url === "string" && URL.canParse(url) ? new URL(url).host : undefined;

const endpoints: Mapping = Object.fromEntries(
  ["Blob", "Dfs", "File", "Queue", "Table", "Web"].flatMap((service) => {
    const path = `properties.primaryEndpoints.${service.toLowerCase()}`;
    return [
      [`primary${service}Endpoint`, text(path, `The URL of its ${service} service.`, READ_ONLY)],
      [`primary${service}Host`, text(path, "The host of that URL.", { ...READ_ONLY, ...codec((url) => url, hostOf) })],
    ];
  }),
);

const networkRules = block("properties.networkAcls", "Who may reach it.", {
  defaultAction: text("defaultAction", "Allow or Deny, for whatever no rule allows."),
  bypass: texts("bypass", "What is always let in: AzureServices, Logging, Metrics or None.", COMMA_SEPARATED),
  ipRules: texts("ipRules", "The public addresses and ranges that are let in.", eachAs("value")),
  virtualNetworkSubnetIds: texts("virtualNetworkRules", "The ARM ids of the subnets that are let in.", eachAs("id")),
  privateLinkAccess: blocks("resourceAccessRules", "The resources that are let in.", {
    endpointResourceId: text("resourceId", "The resource's ARM id."),
    endpointTenantId: text("tenantId", "Its tenant."),
  }),
});

const keyType = (service: string): Mapping[string] =>
  text(`properties.encryption.services.${service}.keyType`, `Service or Account: whose key encrypts its ${service}s.`, {
    createOnly: true,
  });

const mapping: Mapping = {
  location,
  tags,
  edgeZone,
  identity: identity("SystemAssigned, UserAssigned, or `SystemAssigned, UserAssigned`."),
  accountTier: text(undefined, "Standard or Premium."),
  accountReplicationType: text(undefined, "LRS, ZRS, GRS, RAGRS, GZRS or RAGZRS."),
  provisionedBillingModelVersion: text(undefined, "V2, for file shares that are billed in that way."),
  accountKind: text("kind", "StorageV2, FileStorage, BlockBlobStorage, BlobStorage or Storage.", {
    initial: "StorageV2",
  }),
  accessTier: text("properties.accessTier", "Hot, Cool, Cold or Premium."),
  allowNestedItemsToBePublic: flag("properties.allowBlobPublicAccess", "Whether a container may be made public.", ON),
  allowedCopyScope: text("properties.allowedCopyScope", "AAD or PrivateLink: where data may be copied from."),
  crossTenantReplicationEnabled: flag(
    "properties.allowCrossTenantReplication",
    "Whether it replicates to other tenants.",
    OFF,
  ),
  defaultToOauthAuthentication: flag(
    "properties.defaultToOAuthAuthentication",
    "Whether the portal signs in with Entra ID.",
    OFF,
  ),
  dnsEndpointType: text("properties.dnsEndpointType", "Standard or AzureDnsZone.", { initial: "Standard" }),
  httpsTrafficOnlyEnabled: flag("properties.supportsHttpsTrafficOnly", "Whether it refuses plain HTTP.", ON),
  infrastructureEncryptionEnabled: flag(
    "properties.encryption.requireInfrastructureEncryption",
    "Whether data is encrypted twice.",
  ),
  isHnsEnabled: flag("properties.isHnsEnabled", "Whether it has a hierarchical namespace.", OFF),
  largeFileShareEnabled: flag("properties.largeFileSharesState", "Whether a share may hold 100 TiB.", ENABLED),
  localUserEnabled: flag("properties.isLocalUserEnabled", "Whether it may have users of its own.", ON),
  minTlsVersion: text("properties.minimumTlsVersion", "The oldest TLS that it takes.", { initial: "TLS1_2" }),
  nfsv3Enabled: flag("properties.isNfsV3Enabled", "Whether its blobs can be mounted over NFS.", OFF),
  publicNetworkAccessEnabled: flag("properties.publicNetworkAccess", "Whether the internet can reach it.", {
    ...ENABLED,
    ...ON,
  }),
  sftpEnabled: flag("properties.isSftpEnabled", "Whether it serves SFTP.", OFF),
  sharedAccessKeyEnabled: flag("properties.allowSharedKeyAccess", "Whether its keys work.", ON),
  queueEncryptionKeyType: keyType("queue"),
  tableEncryptionKeyType: keyType("table"),
  networkRules,
  customDomain: block("properties.customDomain", "A host name of your own for its blobs.", {
    name: text("name", "The host name."),
    useSubdomain: flag("useSubDomainName", "Whether it is proved by the record asverify."),
  }),
  immutabilityPolicy: block(
    "properties.immutableStorageWithVersioning",
    "How long new blobs cannot be changed.",
    {
      periodSinceCreationInDays: number("immutabilityPolicy.immutabilityPeriodSinceCreationInDays", "That time."),
      state: text("immutabilityPolicy.state", "Disabled, Unlocked or Locked."),
      allowProtectedAppendWrites: flag(
        "immutabilityPolicy.allowProtectedAppendWrites",
        "Whether they may still be appended to.",
      ),
    },
    { toggle: ["enabled", true, false] },
  ),
  routing: block("properties.routingPreference", "Which network carries its traffic.", {
    choice: text("routingChoice", "InternetRouting or MicrosoftRouting.", { initial: "MicrosoftRouting" }),
    publishInternetEndpoints: flag("publishInternetEndpoints", "Whether it has endpoints for the first.", OFF),
    publishMicrosoftEndpoints: flag("publishMicrosoftEndpoints", "Whether it has endpoints for the second.", OFF),
  }),
  sasPolicy: block("properties.sasPolicy", "How long a shared access signature should last.", {
    expirationPeriod: text("sasExpirationPeriod", "That time, as DD.HH:MM:SS."),
    expirationAction: text("expirationAction", "Log or Block.", { initial: "Log" }),
  }),
  primaryLocation: text("properties.primaryLocation", "The region of its first copy.", READ_ONLY),
  ...endpoints,
};

/** All but the first are other resources in ARM, or are set through the account's own endpoints. */
const NOT_ACTED_ON = [
  "azureFilesAuthentication",
  "blobProperties",
  "queueProperties",
  "shareProperties",
  "staticWebsite",
];

const SKU = ["accountTier", "provisionedBillingModelVersion", "accountReplicationType"];

export const crossplaneStorageAccounts = defineMappedKinds({
  service: "storage",
  kind: "Account",
  plural: "accounts",
  versions: ["v1beta2", "v1beta1"],
  listsInV1beta1: true,
  description: "A storage account.",
  type: typeNamed(ACCOUNT_TYPE),
  apiVersion: STORAGE_API_VERSION,
  mapping,
  parameters: (scope) =>
    z.object({
      ...schemasOf(mapping, scope),
      ...Object.fromEntries(NOT_ACTED_ON.map((name) => [name, z.unknown().describe("It is not acted on.").optional()])),
      customerManagedKey: z.unknown().describe("It is refused.").optional(),
    }) as z.ZodObject & z.ZodType<JsonObject>,
  required: ["accountReplicationType", "accountTier", "location"],
  // ARM has one name for the three, so a change to one needs the others.
  locatedBy: SKU,
  notActedOn: NOT_ACTED_ON,
  references: { "networkRules.virtualNetworkSubnetIds": { ...SUBNET, list: true } },
  observe(resource) {
    const [, ...parts] = /^(Standard|Premium)(V\d)?_(\w+)$/.exec(textAt(resource, "sku", "name") ?? "") ?? [];
    return { ...fromArm(mapping, resource), ...Object.fromEntries(SKU.map((name, index) => [name, parts[index]])) };
  },
  body,
  connectionDetails,
});

function body(params: JsonObject): JsonObject {
  // Going on without the key would store the data under another key than the one that was asked for.
  if ([params.customerManagedKey ?? []].flat().length > 0)
    throw fatalError("Slipway cannot set customerManagedKey. Use ASO's StorageAccount, or take the field out.");
  const [tier, version = "", replication] = SKU.map((name) => textAt(params, name));
  const sku = tier && replication ? { name: `${tier}${version}_${replication}` } : undefined;
  return mergePatch(toArm(mapping, params), { sku });
}

function connectionDetails(
  _params: JsonObject,
  _object: Managed,
  { id, actual }: Required<ObservedResource>,
): Resolvable<ConnectionDetails> {
  const name = lastName(id);
  const { primaryBlobEndpoint: blobs, primaryBlobHost, primaryFileHost } = fromArm(endpoints, actual);
  const suffix = /\.(?:blob|file)\.(.+)$/.exec(textAt(primaryBlobHost ?? primaryFileHost) ?? "")?.[1];
  const secondBlobs = textAt(actual, "properties", "secondaryEndpoints", "blob");
  const details = (which: string, key: string | undefined, endpoint: Json | undefined): ConnectionDetails => {
    const account = `AccountName=${name};AccountKey=${key ?? ""}`;
    return {
      [`${which}_access_key`]: key,
      [`${which}_connection_string`]:
        key && suffix && `DefaultEndpointsProtocol=https;${account};EndpointSuffix=${suffix}`,
      [`${which}_blob_connection_string`]:
        key && typeof endpoint === "string"
          ? `DefaultEndpointsProtocol=https;BlobEndpoint=${endpoint};${account}`
          : undefined,
    };
  };
  return fromAzure({ verb: "cachedPost", path: `${id}/listKeys`, apiVersion: STORAGE_API_VERSION }, (answer) => {
    const [first, second] = [at(answer, "keys") ?? []].flat().map((key) => textAt(key, "value"));
    return { ...details("primary", first, blobs), ...details("secondary", second, secondBlobs) };
  });
}
