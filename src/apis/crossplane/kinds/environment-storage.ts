import type * as z from "zod";
import type { JsonObject } from "../../../arm/json.ts";
import { readReply } from "../../../arm/read-body.ts";
import { environmentStorageType } from "../../../arm/types/environment-storage.ts";
import { andThen, type ResolvableJson } from "../../../kind/lookup.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";
import { block, text } from "../../../kind/schema-fields.ts";
import { defineManagedKinds } from "./define.ts";
import { childOfEnvironment, ENVIRONMENT, parentIdOf } from "./in-environment.ts";
import { readSecretKey, type SecretKey, secretKey } from "./scope.ts";
import type { Managed } from "./spec.ts";

interface Parameters {
  containerAppEnvironmentId?: string;
  accessMode?: string;
  shareName?: string;
  accountName?: string;
  accessKeySecretRef?: SecretKey;
  nfsServerUrl?: string;
}

const settings = (): z.ZodRawShape => ({
  containerAppEnvironmentId: text("The ARM id of its environment."),
  accessMode: text("ReadOnly or ReadWrite."),
  shareName: text("The file share. Over NFS, it is written /ACCOUNT/SHARE."),
  accountName: text("The storage account, for a share that is mounted over SMB."),
  nfsServerUrl: text("The server, such as ACCOUNT.file.core.windows.net, for a share that is mounted over NFS."),
});

export const crossplaneEnvironmentStorages = defineManagedKinds<Parameters>({
  ...childOfEnvironment(environmentStorageType),
  kind: "EnvironmentStorage",
  plural: "environmentstorages",
  description: "A file share that an environment's apps and jobs can mount.",
  parameters: (scope) =>
    block("", { ...settings(), accessKeySecretRef: secretKey(scope, "Where the account's key is kept.") }),
  required: ["accessMode"],
  // These two say whether the share is mounted over SMB or NFS, and so where every other parameter goes.
  locatedBy: ["containerAppEnvironmentId", "accountName", "nfsServerUrl"],
  references: {
    containerAppEnvironmentId: ENVIRONMENT,
    accountName: { service: "storage", kind: "Account", value: "name" },
    shareName: { service: "storage", kind: "Share", value: "name" },
  },
  observed: settings,
  observe,
  body,
  connectionDetails: ({ accessKeySecretRef: key }, object) =>
    andThen(key && readSecretKey(object, key), (value) => ({ access_key: value })),
  fieldNames: {
    "azureFile.accountKey": "accessKeySecretRef",
    "azureFile.accountName": "accountName",
    "azureFile.accessMode": "accessMode",
    "azureFile.shareName": "shareName",
    "nfsAzureFile.accessMode": "accessMode",
    "nfsAzureFile.server": "nfsServerUrl",
    "nfsAzureFile.shareName": "shareName",
  },
});

function body(params: Parameters, object: Managed): ResolvableJson {
  const { accessMode, shareName, accountName, accessKeySecretRef: key, nfsServerUrl: server } = params;
  if (server && !accountName && !key) return { properties: { nfsAzureFile: { accessMode, shareName, server } } };
  if (accountName && key && !server)
    return {
      properties: { azureFile: { accessMode, shareName, accountName, accountKey: readSecretKey(object, key) } },
    };
  throw fatalError("A storage needs either accountName and accessKeySecretRef, or nfsServerUrl.");
}

function observe(resource: JsonObject): JsonObject {
  const { azureFile, nfsAzureFile } = readReply(environmentStorageType, resource).properties ?? {};
  const { accessMode, shareName } = azureFile ?? nfsAzureFile ?? {};
  return {
    containerAppEnvironmentId: parentIdOf(resource),
    accessMode,
    shareName,
    accountName: azureFile?.accountName,
    nfsServerUrl: nfsAzureFile?.server,
  };
}
