import * as z from "zod";
import { location, tags } from "../../../../arm/resource-type.ts";
import { withRules } from "../../../../kind/crd.ts";
import { block, blocks, flag, number, text, texts } from "../../../../kind/schema-fields.ts";
import { identity, observedIdentity } from "../identity.ts";
import { type Scope, type SecretKey, secretKey } from "../scope.ts";
import { observedTemplate, template } from "./template.ts";

const customDomain = {
  name: text("The host name."),
  certificateId: text("The ARM id of one of the environment's certificates."),
  certificateBindingType: text("SniEnabled, or Disabled, which is the default."),
};

const INGRESS = "How the app is reached.";
const ingressSettings = {
  externalEnabled: flag("Whether it can be reached from outside its environment."),
  targetPort: number("The port that the container listens on."),
  exposedPort: number("For TCP: the port that clients use."),
  transport: text("auto, which is the default, http, http2 or tcp."),
  allowInsecureConnections: flag("Whether plain HTTP is served, and not redirected to HTTPS."),
  clientCertificateMode: text("ignore, accept or require."),
  trafficWeight: blocks("How requests are shared among revisions. The percentages total 100.", {
    latestRevision: flag("Whether this share follows the newest revision."),
    revisionSuffix: text("Otherwise, the suffix of the revision that gets it."),
    percentage: number("The share."),
    label: text("Gives the revision a host name of its own, APP---LABEL."),
  }),
  ipSecurityRestriction: blocks("Who may connect. All rules allow, or all deny.", {
    name: text("The rule's name."),
    action: text("Allow or Deny."),
    ipAddressRange: text("An address or a CIDR range."),
    description: text("A note."),
  }),
  cors: block("What pages from other origins may do.", {
    allowedOrigins: texts("The origins."),
    allowedMethods: texts("The methods that they may use."),
    allowedHeaders: texts("The headers that they may send."),
    exposedHeaders: texts("The headers that they may read."),
    maxAgeInSeconds: number("How long a browser may remember the answer."),
    allowCredentialsEnabled: flag("Whether they may send cookies."),
  }),
};
const ingress = block(INGRESS, {
  ...ingressSettings,
  customDomain: block("A host name of your own. Any that were bound by other means are kept.", customDomain),
});

export const common = {
  containerAppEnvironmentId: text("The ARM id of its environment, which also decides its region."),
  revisionMode: text("Single, where a new revision replaces the old, or Multiple."),
  maxInactiveRevisions: number("How many old revisions are kept."),
  workloadProfileName: text("One of the environment's workload profiles."),
  tags,
  dapr: block("Its Dapr sidecar.", {
    appId: text("The app's name in Dapr."),
    appPort: number("The port that Dapr calls it on."),
    appProtocol: text("http, which is the default, or grpc."),
  }),
  registry: blocks("How to sign in to the registries of its images.", {
    server: text("The registry's host."),
    username: text("A user."),
    passwordSecretName: text("The app's secret that holds the password."),
    identity: text("A managed identity, in place of a user."),
  }),
};

const SECRETS = "The secrets that its variables, registries and scale rules may name.";
export const vault = {
  keyVaultSecretId: text("The URL of a Key Vault secret, in place of a value."),
  identity: text("The managed identity that reads it, or System."),
};

export interface SecretParameters {
  name?: string;
  nameSecretRef?: SecretKey;
  valueSecretRef?: SecretKey;
  keyVaultSecretId?: string;
  identity?: string;
}

const settings = block("", { ...common, identity, ingress, template });

export type AppParameters = z.infer<typeof settings> & { secret?: SecretParameters[] };
export type IngressParameters = z.infer<typeof ingress>;

export function appParameters(scope: Scope): z.ZodObject & z.ZodType<AppParameters> {
  const secret = block("", {
    name: text("The secret's name in the app. Slipway's own addition."),
    nameSecretRef: secretKey(scope, "Where that name is kept, in place of `name`."),
    valueSecretRef: secretKey(scope, "Where its value is kept."),
    ...vault,
  });
  const named = {
    rule: "has(self.name) != has(self.nameSecretRef)",
    message: "a secret needs name or nameSecretRef, and not both",
  };
  return settings.extend({ secret: z.array(withRules(secret, named)).describe(SECRETS).optional() });
}

export const observedApp = {
  ...common,
  location,
  identity: observedIdentity,
  template: observedTemplate,
  ingress: block(INGRESS, {
    ...ingressSettings,
    fqdn: text("The app's host name."),
    customDomain: blocks("Its other host names.", customDomain),
  }),
  secret: blocks(SECRETS, vault),
  latestRevisionName: text("The newest revision."),
  latestRevisionFqdn: text("That revision's host name."),
  outboundIpAddresses: texts("The addresses that its requests come from."),
};
