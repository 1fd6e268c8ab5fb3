import type * as z from "zod";
import { type JsonObject, mergePatch } from "../../../arm/json.ts";
import { readReply } from "../../../arm/read-body.ts";
import { daprComponentType } from "../../../arm/types/dapr-component.ts";
import { block, blocks, flag, text, texts } from "../../../kind/schema-fields.ts";
import type { SecretParameters } from "./container-app/parameters.ts";
import {
  namedSecrets,
  observedSecrets,
  observeSecrets,
  secretOf,
  secretValueDetails,
} from "./container-app/secrets.ts";
import { defineManagedKinds } from "./define.ts";
import { childOfEnvironment, ENVIRONMENT, parentIdOf } from "./in-environment.ts";

interface Parameters {
  containerAppEnvironmentId?: string;
  componentType?: string;
  version?: string;
  ignoreErrors?: boolean;
  initTimeout?: string;
  metadata?: { name?: string; value?: string; secretName?: string }[];
  scopes?: string[];
  secret?: SecretParameters[];
}

const SECRETS = "The secrets that its metadata may name.";
const DEFAULTS = { properties: { ignoreErrors: false, initTimeout: "5s" } };

const settings = (): z.ZodRawShape => ({
  containerAppEnvironmentId: text("The ARM id of its environment."),
  componentType: text("What it is, such as state.azure.blobstorage."),
  version: text("The version of that type, such as v1."),
  ignoreErrors: flag("Whether a sidecar starts although the component does not."),
  initTimeout: text("How long it may take to start. The default is 5s."),
  metadata: blocks("Its settings.", {
    name: text("The setting's name."),
    value: text("Its value."),
    secretName: text("One of the component's secrets, in place of a value."),
  }),
  scopes: texts("The Dapr ids of the apps that load it. With none, all do."),
});

export const crossplaneDaprComponents = defineManagedKinds<Parameters>({
  ...childOfEnvironment(daprComponentType),
  kind: "EnvironmentDaprComponent",
  plural: "environmentdaprcomponents",
  description: "A Dapr component, such as a state store, for an environment's apps.",
  parameters: (scope) => block("", { ...settings(), secret: namedSecrets(scope, SECRETS) }),
  required: ["componentType", "version"],
  references: { containerAppEnvironmentId: ENVIRONMENT },
  observed: () => ({ ...settings(), secret: observedSecrets(SECRETS) }),
  observe,
  body: ({ componentType, version, ignoreErrors, initTimeout, metadata, scopes, secret }, object) => ({
    properties: {
      componentType,
      version,
      ignoreErrors,
      initTimeout: initTimeout || undefined,
      scopes,
      metadata: metadata?.map(({ name, value, secretName }) => ({
        name,
        value: value || undefined,
        secretRef: secretName || undefined,
      })),
      secrets: secret?.map((item) => secretOf(object, item)),
    },
  }),
  additions: (_params, { actual, body }) => (actual ? {} : mergePatch(DEFAULTS, body)),
  connectionDetails: secretValueDetails,
});

function observe(resource: JsonObject): JsonObject {
  const { properties = {} } = readReply(daprComponentType, resource);
  const { componentType, version, ignoreErrors = false, initTimeout, metadata, scopes, secrets } = properties;
  return {
    containerAppEnvironmentId: parentIdOf(resource),
    componentType,
    version,
    ignoreErrors,
    initTimeout,
    scopes,
    metadata: metadata?.map(({ secretRef, ...setting }) => ({ ...setting, secretName: secretRef })),
    secret: observeSecrets(secrets),
  };
}
