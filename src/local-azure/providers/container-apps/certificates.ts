import { createHash, createPrivateKey, X509Certificate } from "node:crypto";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { idKey, lastName, normalLocation } from "../../../arm/id.ts";
import type { JsonObject } from "../../../arm/json.ts";
import { pkcs12ToPem } from "../../../arm/pkcs12.ts";
import { type CertificateBody, environmentCertificateType } from "../../../arm/types/environment-certificate.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { nextTimestamps, systemData } from "../../arm/system-data.ts";
import { notActedOn } from "../../arm/warnings.ts";
import type { HandlerDependencies } from "./actions.ts";
import { type App, type CertificateState, ingressOf } from "./records.ts";

/** Handles an environment's certificates, which its apps serve under their custom domains. */
export function certificates(deps: HandlerDependencies): ResourceHandler<CertificateBody, CertificateState> {
  return {
    type: environmentCertificateType,
    busyCode: "ManagedEnvironmentOperationInProgress",
    putStatus: 200,

    accept: (_id, body, previous) => ({
      provisioningState: "Succeeded",
      state: { pem: pemOf(body), ...nextTimestamps(previous?.state) },
    }),

    present: ({ body, state }) => ({
      ...body,
      location: normalLocation(body.location),
      systemData: systemData(state, deps.directory.clientId),
      properties: { ...body.properties, ...(state.pem && describe(new X509Certificate(state.pem.cert))) },
    }),

    refuseDelete(certificate) {
      const serves = (app: App): boolean =>
        (ingressOf(app)?.customDomains ?? []).some(
          ({ certificateId = "" }) => idKey(certificateId) === idKey(certificate.id),
        );
      const users = deps.records.appNames(serves);
      if (users.length === 0) return undefined;
      const message = `Certificate ${lastName(certificate.id)} is bound to a domain of ${users.join(", ")}. Unbind it first.`;
      return new ArmError(409, "CertificateInUse", message);
    },

    report: ({ body }) => ({
      urls: [],
      warnings: notActedOn([
        [
          "certificateKeyVaultProperties",
          body.properties.certificateKeyVaultProperties,
          "a local vault holds no certificates",
        ],
      ]),
      current: true,
    }),
  };
}

function pemOf({ properties: { value, password } }: CertificateBody): CertificateState["pem"] {
  try {
    return value ? readCertificateFile(Buffer.from(value, "base64"), password) : undefined;
  } catch {
    throw badRequest(
      "InvalidCertificate",
      "The value could not be read. It must be a PFX or PEM file in base64, holding a certificate and its private key, and the password must be its own.",
      "value",
    );
  }
}

/** Reads an uploaded PFX or PEM file, and puts the key's own certificate first. It throws if either is missing. */
function readCertificateFile(file: Buffer, password = ""): CertificateState["pem"] {
  const pem = file.includes("-----BEGIN") ? file.toString() : pkcs12ToPem(file.toString("base64"), password);
  const key = createPrivateKey({ key: pem, passphrase: password });
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  const certificates = blocks.map((block) => new X509Certificate(block));
  const own = certificates.find((certificate) => certificate.checkPrivateKey(key));
  if (!own) throw new Error("The file has no private key with its certificate.");
  const chain = [own, ...certificates.filter((certificate) => certificate !== own)];
  return { cert: chain.map(String).join(""), key: key.export({ type: "pkcs8", format: "pem" }).toString() };
}

function describe(certificate: X509Certificate): JsonObject {
  const [issued, expires] = [new Date(certificate.validFrom), new Date(certificate.validTo)];
  const publicKey = certificate.publicKey.export({ type: "spki", format: "der" });
  return {
    subjectName: certificate.subject,
    subjectAlternativeNames: certificate.subjectAltName?.match(/(?<=DNS:)[^,]+/g) ?? [],
    issuer: certificate.issuer,
    issueDate: issued.toISOString(),
    expirationDate: expires.toISOString(),
    thumbprint: certificate.fingerprint.replaceAll(":", ""),
    publicKeyHash: createHash("sha256").update(publicKey).digest("hex").toUpperCase(),
    valid: issued.getTime() <= Date.now() && Date.now() <= expires.getTime(),
  };
}
