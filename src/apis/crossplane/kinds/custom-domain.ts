import type * as z from "zod";
import { isIdOfType } from "../../../arm/id.ts";
import type { JsonObject } from "../../../arm/json.ts";
import { readReply } from "../../../arm/read-body.ts";
import { APP_TYPE } from "../../../arm/types/container-app/body.ts";
import { appDomainType } from "../../../arm/types/custom-domains.ts";
import { environmentCertificateType } from "../../../arm/types/environment-certificate.ts";
import { idWithin } from "../../../kind/id-within.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";
import { block, text } from "../../../kind/schema-fields.ts";
import { armIdIn } from "./arm-id.ts";
import { defineManagedKinds } from "./define.ts";
import { APP_API_VERSION } from "./environment.ts";
import { parentIdOf } from "./in-environment.ts";
import { externalName } from "./spec.ts";

interface Parameters {
  containerAppId?: string;
  containerAppEnvironmentCertificateId?: string;
  certificateBindingType?: string;
}

const settings = (): z.ZodRawShape => ({
  containerAppId: text("The ARM id of the app, which must have ingress."),
  containerAppEnvironmentCertificateId: text("The ARM id of one of the environment's certificates."),
  certificateBindingType: text("SniEnabled, Auto or Disabled. A certificate needs one."),
});

export const crossplaneCustomDomains = defineManagedKinds<Parameters>({
  service: "containerapp",
  kind: "CustomDomain",
  plural: "customdomains",
  versions: ["v1beta1"],
  onRequest: true,
  description: "A host name of your own for a Container App. The external name is that host name.",
  type: appDomainType,
  apiVersion: APP_API_VERSION,
  parameters: () => block("", settings()),
  required: [],
  id: ({ containerAppId }, object) =>
    idWithin(armIdIn("containerAppId", containerAppId, APP_TYPE), appDomainType.name, externalName(object)),
  locatedBy: ["containerAppId"],
  notInitial: ["containerAppId"],
  references: {
    containerAppId: { service: "containerapp", kind: "ContainerApp", value: "id" },
    containerAppEnvironmentCertificateId: { service: "containerapp", kind: "EnvironmentCertificate", value: "id" },
  },
  observed: () => ({
    ...settings(),
    containerAppEnvironmentManagedCertificateId: text("The ARM id of the certificate that Azure manages for it."),
  }),
  observe,
  body(
    { containerAppEnvironmentCertificateId: certificateId, certificateBindingType: bindingType },
    _object,
    { actual },
  ) {
    if (certificateId && !bindingType && !actual)
      throw fatalError("containerAppEnvironmentCertificateId needs a certificateBindingType, such as SniEnabled.");
    // A managed certificate is bound by other means, once the domain is there. So with no certificate, the binding is
    // left to Azure, unless it is Auto, which needs none.
    if (!certificateId) return { properties: { bindingType: bindingType === "Auto" ? bindingType : undefined } };
    return { properties: { bindingType, certificateId } };
  },
  additions: (_params, { body }) => ({
    properties: { bindingType: readReply(appDomainType, body).properties?.bindingType ?? "Disabled" },
  }),
  fieldNames: { bindingType: "certificateBindingType", certificateId: "containerAppEnvironmentCertificateId" },
});

function observe(resource: JsonObject): JsonObject {
  const { bindingType, certificateId = "" } = readReply(appDomainType, resource).properties ?? {};
  const isUploaded = isIdOfType(certificateId, environmentCertificateType.name);
  return {
    containerAppId: parentIdOf(resource),
    certificateBindingType: bindingType,
    containerAppEnvironmentCertificateId: isUploaded ? certificateId : undefined,
    containerAppEnvironmentManagedCertificateId: (!isUploaded && certificateId) || undefined,
  };
}
