import type * as z from "zod";
import { lastName } from "../../../arm/id.ts";
import { type JsonObject, textAt } from "../../../arm/json.ts";
import { readReply } from "../../../arm/read-body.ts";
import { tags } from "../../../arm/resource-type.ts";
import { environmentCertificateType } from "../../../arm/types/environment-certificate.ts";
import type { ObservedResource } from "../../../kind/azure-kind.ts";
import { andThen, type Resolvable, type ResolvableJson } from "../../../kind/lookup.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";
import { block, text } from "../../../kind/schema-fields.ts";
import type { ConnectionDetails } from "./connection.ts";
import { defineManagedKinds } from "./define.ts";
import { childOfEnvironment, ENVIRONMENT, environmentIdIn, parentIdOf, regionOf } from "./in-environment.ts";
import { IDENTITY } from "./references.ts";
import { readSecretKey, type Scope, type SecretKey, secretKey } from "./scope.ts";
import type { Managed } from "./spec.ts";

export interface CertificateFile {
  certificateBlobBase64?: string;
  certificatePasswordSecretRef?: SecretKey;
}

interface Parameters extends CertificateFile {
  containerAppEnvironmentId?: string;
  tags?: Record<string, string>;
  certificateKeyVault?: { identity?: string; keyVaultSecretId?: string };
}

export function certificateFile(scope: Scope): z.ZodRawShape {
  return {
    certificateBlobBase64: text("A PFX or PEM file with the certificate and its private key, in base64."),
    certificatePasswordSecretRef: secretKey(scope, "Where that file's password is kept."),
  };
}

export function passwordDetails(params: CertificateFile, object: Managed): Resolvable<ConnectionDetails> {
  const password = params.certificatePasswordSecretRef;
  return andThen(password && readSecretKey(object, password), (value) => ({ certificate_password: value }));
}

const settings = (): z.ZodRawShape => ({
  containerAppEnvironmentId: text("The ARM id of its environment, which also decides its region."),
  tags,
  certificateKeyVault: block("A certificate in a Key Vault, in place of a file.", {
    keyVaultSecretId: text("The URL of the certificate's secret."),
    identity: text("The ARM id of the environment's identity that reads it. The default is System."),
  }),
});

export const crossplaneEnvironmentCertificates = defineManagedKinds<Parameters>({
  ...childOfEnvironment(environmentCertificateType),
  kind: "EnvironmentCertificate",
  plural: "environmentcertificates",
  description: "A certificate that an environment's apps can serve under their custom domains.",
  parameters: (scope) => block("", { ...settings(), ...certificateFile(scope) }),
  required: [],
  references: {
    containerAppEnvironmentId: ENVIRONMENT,
    "certificateKeyVault.identity": IDENTITY,
    "certificateKeyVault.keyVaultSecretId": { service: "keyvault", kind: "Certificate", value: "versionlessSecretId" },
  },
  observed: () => ({
    ...settings(),
    subjectName: text("Whom it is for."),
    issuer: text("Who signed it."),
    issueDate: text("When it became valid."),
    expirationDate: text("When it expires."),
    thumbprint: text("Its SHA-1 hash."),
  }),
  observe,
  body,
  additions: (params, { id, actual }) =>
    actual ? {} : { name: lastName(id), location: regionOf(environmentIdIn(params)) },
  connectionDetails: passwordDetails,
  fieldNames: {
    value: "certificateBlobBase64",
    password: "certificatePasswordSecretRef",
    "certificateKeyVaultProperties.identity": "certificateKeyVault.identity",
    "certificateKeyVaultProperties.keyVaultUrl": "certificateKeyVault.keyVaultSecretId",
  },
});

function body(params: Parameters, object: Managed, { actual }: ObservedResource): ResolvableJson {
  const { certificateBlobBase64: file, certificatePasswordSecretRef: password, certificateKeyVault: vault } = params;
  if (file ? vault : !vault && !actual)
    throw fatalError("A certificate needs exactly one of certificateBlobBase64 and certificateKeyVault.");
  return {
    tags: params.tags,
    properties: {
      value: file || undefined,
      password: file ? password && readSecretKey(object, password) : undefined,
      certificateKeyVaultProperties: vault && {
        identity: vault.identity || "System",
        keyVaultUrl: vault.keyVaultSecretId,
      },
    },
  };
}

function observe(resource: JsonObject): JsonObject {
  const { tags, properties } = readReply(environmentCertificateType, resource);
  const vault = properties?.certificateKeyVaultProperties;
  const shown = ["subjectName", "issuer", "issueDate", "expirationDate", "thumbprint"];
  return {
    containerAppEnvironmentId: parentIdOf(resource),
    tags,
    certificateKeyVault: vault && { identity: vault.identity, keyVaultSecretId: vault.keyVaultUrl },
    ...Object.fromEntries(shown.map((name) => [name, textAt(resource, "properties", name)])),
  };
}
