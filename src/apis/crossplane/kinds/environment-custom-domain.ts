import type * as z from "zod";
import { textAt } from "../../../arm/json.ts";
import { ONLY_PART } from "../../../arm/parts.ts";
import { environmentDomainType } from "../../../arm/types/custom-domains.ts";
import { idWithin } from "../../../kind/id-within.ts";
import { block, text } from "../../../kind/schema-fields.ts";
import { defineManagedKinds } from "./define.ts";
import { type CertificateFile, certificateFile, passwordDetails } from "./environment-certificate.ts";
import { childOfEnvironment, ENVIRONMENT, environmentIdIn, parentIdOf } from "./in-environment.ts";
import { readSecretKey } from "./scope.ts";
import { EXTERNAL_NAME } from "./spec.ts";

interface Parameters extends CertificateFile {
  containerAppEnvironmentId?: string;
  dnsSuffix?: string;
}

const settings = (): z.ZodRawShape => ({
  containerAppEnvironmentId: text("The ARM id of the environment."),
  dnsSuffix: text("The suffix of its apps' host names, such as apps.example.com."),
});

export const crossplaneEnvironmentCustomDomains = defineManagedKinds<Parameters>({
  ...childOfEnvironment(environmentDomainType),
  kind: "EnvironmentCustomDomain",
  plural: "environmentcustomdomains",
  description: "An environment's own DNS suffix, with its wildcard certificate.",
  parameters: (scope) => block("", { ...settings(), ...certificateFile(scope) }),
  required: ["certificateBlobBase64", "certificatePasswordSecretRef", "dnsSuffix"],
  id({ containerAppEnvironmentId: stated }, { metadata }) {
    const containerAppEnvironmentId = stated || metadata.annotations?.[EXTERNAL_NAME];
    return idWithin(environmentIdIn({ containerAppEnvironmentId }), environmentDomainType.name, ONLY_PART);
  },
  namedById: "parent",
  notInitial: [],
  references: { containerAppEnvironmentId: ENVIRONMENT },
  observed: settings,
  observe: (resource) => ({
    // Upstream shows the environment's own id.
    id: parentIdOf(resource),
    containerAppEnvironmentId: parentIdOf(resource),
    dnsSuffix: textAt(resource, "properties", "dnsSuffix"),
  }),
  body: ({ dnsSuffix, certificateBlobBase64, certificatePasswordSecretRef: password }, object) => ({
    properties: {
      dnsSuffix,
      certificateValue: certificateBlobBase64,
      certificatePassword: password && readSecretKey(object, password),
    },
  }),
  connectionDetails: passwordDetails,
  fieldNames: { certificateValue: "certificateBlobBase64", certificatePassword: "certificatePasswordSecretRef" },
});
