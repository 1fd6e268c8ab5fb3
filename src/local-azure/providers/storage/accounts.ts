import { randomBytes } from "node:crypto";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { lastName, nameOf, normalLocation } from "../../../arm/id.ts";
import { type JsonObject, mergePatch, objectOrEmpty, textAt } from "../../../arm/json.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { operationUrl, RETRY_SOON } from "../../arm/operations.ts";
import type { ArmReply } from "../../arm/request.ts";
import { nextTimestamps, type Timestamps } from "../../arm/system-data.ts";
import { unsupportedFieldWarnings } from "../../arm/warnings.ts";
import type { Servers } from "../../runtime/servers/servers.ts";
import type { Resources } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";
import { nameAvailability, named } from "../shared/named-records.ts";
import { presentEnvelope } from "../shared/records.ts";
import { fieldsSince } from "../shared/reply-fields.ts";
import { serverHooks, serverReport } from "../shared/servers.ts";
import { accountSas } from "./account-sas.ts";
import { defaultService } from "./children.ts";
import { type Account, type AccountState, type StorageAccountBody, storageAccountType } from "./types.ts";

/** Azure does not show these defaults. */
const ALSO_BY_DEFAULT = { allowSharedKeyAccess: true, publicNetworkAccess: "Enabled", dnsEndpointType: "Standard" };

const SUPPORT = {
  actedOn: [],
  reasons: { networkAcls: "there is one network", allowSharedKeyAccess: "keys always open the account" },
};

const BLOB_SERVICES = ["blob", "dfs", "table"];
const DATA_SERVICES = [...BLOB_SERVICES, "file", "queue", "web"];

function defaults({ createdAt }: Timestamps): JsonObject {
  const encrypted = { keyType: "Account", enabled: true, lastEnabledTime: createdAt };
  return {
    accessTier: "Hot",
    supportsHttpsTrafficOnly: true,
    minimumTlsVersion: "TLS1_2",
    allowBlobPublicAccess: false,
    allowCrossTenantReplication: false,
    allowCrossTenantDelegationSas: false,
    networkAcls: {
      bypass: "AzureServices",
      defaultAction: "Allow",
      virtualNetworkRules: [],
      ipRules: [],
      ipv6Rules: [],
    },
    encryption: { keySource: "Microsoft.Storage", services: { blob: encrypted, file: encrypted } },
  };
}

/** Serves storage accounts. Azurite answers for their blobs, queues and tables, and containers can mount their shares. */
export function storageAccounts(
  context: ProviderContext,
  azurite: Servers | undefined,
): ResourceHandler<StorageAccountBody, AccountState> {
  const { resources, directory, domain, ingressPort } = context;
  // The names are local, so that a key is never sent to a stranger's account of the same name.
  const endpointOf = (id: string, service: string): string =>
    `https://${lastName(id)}.${service}.core.${domain}:${ingressPort}/`;
  return {
    type: storageAccountType,
    ...serverHooks(context, azurite),
    routes: [nameAvailability(resources, storageAccountType.name)],
    busyCode: "StorageAccountOperationInProgress",
    mergesPatches: true,
    inApiVersion: fieldsSince({
      "2023-01-01": "properties.networkAcls.ipv6Rules",
      "2025-06-01": "properties.allowCrossTenantDelegationSas",
    }),

    /** A creation is answered with no body, and with a Location to poll. */
    reply(usual, account, request) {
      const { operation } = account;
      if (usual.status !== 201 || !operation) return usual;
      const location = operationUrl({ ...account, operation }, request, "asyncoperations");
      return { status: 202, headers: { location, ...RETRY_SOON } };
    },

    accept(id, _body, previous) {
      if (!previous && accountNamed(resources, nameOf(id))) {
        const message = `Another resource group has a storage account named "${nameOf(id)}". Choose another name.`;
        throw new ArmError(409, "StorageAccountAlreadyTaken", message);
      }
      const keys = previous?.state.keys ?? { key1: newKey(), key2: newKey() };
      const state = { ...previous?.state, ...nextTimestamps(previous?.state), keys };
      return { provisioningState: previous ? "Succeeded" : "Creating", state };
    },

    present(account) {
      const { id, body, state } = account;
      const services = body.kind?.toLowerCase() === "blobstorage" ? BLOB_SERVICES : DATA_SERVICES;
      const endpoints = services.map((name) => [name, endpointOf(id, name)] as const);
      return {
        kind: "StorageV2",
        tags: {},
        ...presentEnvelope(account, directory),
        systemData: undefined,
        sku: { name: body.sku.name, tier: body.sku.name.split("_")[0] },
        properties: {
          ...mergePatch(defaults(state), objectOrEmpty(body.properties)),
          keyCreationTime: keyTimes(state),
          privateEndpointConnections: [],
          primaryEndpoints: Object.fromEntries(endpoints),
          primaryLocation: normalLocation(body.location),
          statusOfPrimary: "available",
          creationTime: state.createdAt,
        },
      };
    },

    action(account, path, { method, body, query }) {
      const line = `${method} ${path.join("/")}`.toLowerCase();
      if (method === "GET") return defaultService(context, account, path);
      if (line === "post listkeys") return keysOf(account.state, query);
      if (line === "post listaccountsas") return { status: 200, body: { accountSasToken: accountSas(account, body) } };
      if (line !== "post regeneratekey") return undefined;
      const name = textAt(body, "keyName");
      if (name !== "key1" && name !== "key2")
        throw badRequest("InvalidRequestContent", "keyName must be key1 or key2.");
      const regeneratedAt = { ...account.state.regeneratedAt, [name]: new Date().toISOString() };
      const state = { ...account.state, keys: { ...account.state.keys, [name]: newKey() }, regeneratedAt };
      resources.save({ ...account, state });
      return keysOf(state, query);
    },

    report: ({ id, body, state }) =>
      serverReport(context, azurite, id, {
        urls: ["blob", "queue", "table"].map((service) => endpointOf(id, service)),
        warnings: unsupportedFieldWarnings(body.properties, {
          ...SUPPORT,
          defaults: { ...defaults(state), ...ALSO_BY_DEFAULT },
        }),
      }),
  };
}

/** Any key opens an account that the local Azure does not hold, so that manifests written for a real one still run. */
export function requireAccountKey(resources: Resources, name: string, key: string | undefined): void {
  const account = accountNamed(resources, name);
  if (!account || Object.values(account.state.keys).includes(key ?? "")) return;
  throw badRequest(
    "CannotAccessStorageAccount",
    `The key is not one of storage account "${name}". Read it with listKeys.`,
  );
}

export function accountNamed(resources: Resources, name: string): Account | undefined {
  return named(resources, storageAccountType.name, name) as Account | undefined;
}

function newKey(): string {
  return randomBytes(64).toString("base64");
}

function keyTimes({ createdAt, regeneratedAt }: AccountState): Record<string, string> {
  return { key1: createdAt, key2: createdAt, ...regeneratedAt };
}

function keysOf(state: AccountState, query: URLSearchParams): ArmReply {
  const [{ keys }, times] = [state, keyTimes(state)];
  // Many public templates still read the first api-versions' `key1`.
  if (query.get("api-version")?.startsWith("2015")) return { status: 200, body: keys };
  const listed = Object.entries(keys).map(([keyName, value]) => ({
    creationTime: times[keyName],
    keyName,
    value,
    permissions: "FULL",
  }));
  return { status: 200, body: { keys: listed } };
}
