import * as z from "zod";
import { at, type JsonObject, mergePatch, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { location as armLocation, tags as armTags, defineType } from "../../../arm/resource-type.ts";
import { open } from "../../../arm/shape.ts";
import { caseless, defaulted, immutable, keyedList, openIdentity, resetting } from "../../../arm/types/traits.ts";
import { userAssignedIdentityType } from "../../../arm/types/user-assigned-identity.ts";
import { nameRule } from "../../../arm/types/validation.ts";
import { UNKNOWN } from "../../../arm/validation-context.ts";
import type { SeparateChildren } from "../../../kind/azure-kind.ts";
import { andThen, fromAzure, type Resolvable } from "../../../kind/lookup.ts";
import { fatalError, ReconcileError } from "../../../kind/reconcile-error.ts";
import { armIdIn } from "./arm-id.ts";
import { codec, ENABLED, identity, location, tags, wordOf, words } from "./codecs.ts";
import { defineMappedKinds } from "./define-mapped.ts";
import { IDENTITY_API_VERSION } from "./managed-identity.ts";
import { block, blocks, flag, fromArm, number, READ_ONLY, text, texts, toArm } from "./mapping.ts";
import { IDENTITY, resolveWithin } from "./references.ts";
import type { Managed } from "./spec.ts";

const API_VERSION = "2025-11-01";

const policy = open({ status: caseless });

const registryType = defineType({
  name: "Microsoft.ContainerRegistry/registries",
  body: open({
    location: armLocation,
    tags: armTags,
    identity: openIdentity,
    sku: open({ name: resetting(caseless, "tier") }),
    properties: open({
      zoneRedundancy: immutable(defaulted(caseless)),
      publicNetworkAccess: caseless,
      networkRuleSet: open({
        defaultAction: caseless,
        ipRules: keyedList(open({ value: z.string(), action: caseless }), "value"),
      }),
      policies: open({ quarantinePolicy: policy, retentionPolicy: policy, trustPolicy: policy, exportPolicy: policy }),
    }),
  }),
  filledByAzure: [
    "loginServer",
    "creationDate",
    "dataEndpointHostNames",
    "privateEndpointConnections",
    "lastUpdatedTime",
  ],
  validate: nameRule(/^[a-z\d]{5,50}$/i, "ResourceNameInvalid", "a registry", "Use 5 to 50 letters and digits."),
});

const POLICY_STATUS = words("enabled", "disabled");
const policyFlag = (name: string, description: string, initial?: boolean): ReturnType<typeof flag> =>
  flag(`properties.policies.${name}Policy.status`, description, { ...POLICY_STATUS, initial });

const replication = {
  location,
  tags,
  regionalEndpointEnabled: flag("properties.regionEndpointEnabled", "Whether requests are routed to it.", {
    initial: false,
  }),
  zoneRedundancyEnabled: flag("properties.zoneRedundancy", "Whether it spans availability zones.", {
    ...ENABLED,
    initial: false,
  }),
};

const mapping = {
  location,
  tags,
  sku: text("sku.name", "Basic, Standard or Premium."),
  identity: { ...identity("SystemAssigned, UserAssigned, or `SystemAssigned, UserAssigned`."), initial: {} },
  adminEnabled: flag("properties.adminUserEnabled", "Whether it has an admin user with a password.", {
    initial: false,
  }),
  anonymousPullEnabled: flag("properties.anonymousPullEnabled", "Whether anyone may pull from it.", { initial: false }),
  dataEndpointEnabled: flag("properties.dataEndpointEnabled", "Whether each region has a host name for layers.", {
    initial: false,
  }),
  publicNetworkAccessEnabled: flag("properties.publicNetworkAccess", "Whether it answers the internet.", {
    ...ENABLED,
    initial: true,
  }),
  zoneRedundancyEnabled: flag("properties.zoneRedundancy", "Whether it spans availability zones.", {
    ...ENABLED,
    initial: false,
  }),
  networkRuleBypassOption: text(
    "properties.networkRuleBypassOptions",
    "AzureServices lets those past the rules, and None does not.",
    { initial: "AzureServices" },
  ),
  networkRuleSet: block("properties.networkRuleSet", "Who may connect. It needs the sku Premium.", {
    defaultAction: text("defaultAction", "Allow or Deny, for an address that no rule names.", { initial: "Allow" }),
    ipRule: blocks("ipRules", "The addresses that may connect.", {
      action: text("action", "Allow."),
      ipRange: text("value", "A range, in CIDR form."),
    }),
  }),
  exportPolicyEnabled: policyFlag("export", "Whether images may be exported.", true),
  quarantinePolicyEnabled: policyFlag(
    "quarantine",
    "Whether a new image is held back until it has been scanned.",
    false,
  ),
  trustPolicyEnabled: policyFlag("trust", "Whether it takes signed images."),
  retentionPolicyInDays: number("properties.policies.retentionPolicy", "How long a manifest with no tag is kept.", {
    keepsZero: true,
    ...codec(
      (days) => (days ? { days, status: "enabled" } : { status: "disabled" }),
      (value) => (wordOf(at(value, "status")) === "enabled" ? at(value, "days") : undefined),
    ),
  }),
  encryption: block(
    "properties.encryption",
    "Encrypts it with a key of your own.",
    {
      keyVaultKeyId: text("keyVaultProperties.keyIdentifier", "The key's URL."),
      identityClientId: text("keyVaultProperties.identity", "The client id of the identity that reads the key."),
    },
    { toggle: ["status", "enabled", "disabled"] },
  ),
  georeplications: blocks(undefined, "Its replicas in other regions. They need the sku Premium.", replication),
  loginServer: text("properties.loginServer", "Its host name.", READ_ONLY),
  dataEndpointHostNames: texts("properties.dataEndpointHostNames", "The host names for layers.", READ_ONLY),
  adminUsername: text(undefined, "The admin user's name.", READ_ONLY),
};

export const crossplaneRegistries = defineMappedKinds({
  service: "containerregistry",
  kind: "Registry",
  plural: "registries",
  versions: ["v1beta2", "v1beta1"],
  listsInV1beta1: true,
  description: "An Azure Container Registry.",
  type: registryType,
  apiVersion: API_VERSION,
  mapping,
  required: ["location", "sku"],
  references: {
    "identity.identityIds": { ...IDENTITY, list: true },
    "encryption.identityClientId": { ...IDENTITY, value: "clientId" },
  },
  neverLateInitialised: ["encryption"],
  separateChildren: ({ georeplications }) => ({
    collection: "replications",
    wanted: [georeplications ?? []].flat().map(objectOrEmpty).map(replicationOf),
  }),
  observe: (resource) => ({
    ...fromArm(mapping, resource),
    adminUsername: hasAdmin(resource) ? resource.name : undefined,
  }),
  body(params, object) {
    const body = toArm(mapping, params);
    const withClientId = (identity: string | undefined): JsonObject =>
      mergePatch(body.properties, identity ? { encryption: { keyVaultProperties: { identity } } } : {});
    return { ...body, properties: andThen(keyReaderOf(params, object), withClientId) };
  },
  connectionDetails: (_params, _object, { id, actual }) =>
    hasAdmin(actual)
      ? fromAzure({ verb: "cachedPost", path: `${id}/listCredentials`, apiVersion: API_VERSION }, (answer) => ({
          admin_password: textAt([answer?.passwords].flat()[0], "value"),
        }))
      : {},
});

function replicationOf(params: JsonObject): SeparateChildren["wanted"][number] {
  const body: JsonObject = { tags: {}, ...toArm(replication, params, { isNew: true }) };
  const name = textAt(body, "location") ?? "";
  if (/^[a-z\d]+$/.test(name)) return { name, field: `georeplications[${name}]`, body };
  throw fatalError("Each of spec.forProvider.georeplications needs a location, such as eastus.");
}

function hasAdmin(registry: JsonObject): boolean {
  return at(registry, "properties", "adminUserEnabled") === true;
}

/** Without a cluster, no status has the client id that a Ref or Selector stands for, so Azure is asked for it. */
function keyReaderOf({ encryption = null }: JsonObject, object: Managed): Resolvable<string | undefined> {
  if (textAt(encryption, "identityClientId")) return undefined;
  const place = { object, target: IDENTITY, path: "spec.forProvider.encryption" };
  return andThen(resolveWithin(encryption, ["identityClientId"], place), (resolved) => {
    const id = textAt(objectOrEmpty(resolved), "identityClientId");
    if (!id) return undefined;
    const path = armIdIn("encryption.identityClientId", id, userAssignedIdentityType.name);
    return fromAzure({ verb: "cachedGet", path, apiVersion: IDENTITY_API_VERSION }, (found) => {
      if (found) return textAt(found, "properties", "clientId") ?? UNKNOWN;
      throw new ReconcileError("waiting", "ReferenceNotFound", `Azure has no ${path}, which is to read the key.`);
    });
  });
}
