import { mergePatch, textAt } from "../../../../arm/json.ts";
import { containerAppType } from "../../../../arm/types/container-app/type.ts";
import type { ObservedResource, PendingWrite } from "../../../../kind/azure-kind.ts";
import { andThen, fromAzure, type Resolvable, type ResolvableJson } from "../../../../kind/lookup.ts";
import { fatalError } from "../../../../kind/reconcile-error.ts";
import type { ConnectionDetails } from "../connection.ts";
import { defineManagedKinds } from "../define.ts";
import { APP_API_VERSION } from "../environment.ts";
import { armIdentity } from "../identity.ts";
import { ENVIRONMENT, environmentIdIn, regionOf } from "../in-environment.ts";
import { externalName, type Managed } from "../spec.ts";
import { observeApp } from "./from-arm.ts";
import { type AppParameters, appParameters, observedApp } from "./parameters.ts";
import { secretOf, secretsHeld } from "./secrets.ts";
import { armConfiguration, armTemplate } from "./to-arm.ts";

const SUFFIX = ["properties", "template", "revisionSuffix"];

export const crossplaneContainerApps = defineManagedKinds<AppParameters>({
  service: "containerapp",
  kind: "ContainerApp",
  plural: "containerapps",
  versions: ["v1beta2", "v1beta1"],
  listsInV1beta1: true,
  // Upstream's own example of a namespaced CustomDomain has them, although its CRD does not.
  listsInTwin: true,
  description: "An Azure Container App.",
  type: containerAppType,
  apiVersion: APP_API_VERSION,
  parameters: appParameters,
  required: ["revisionMode", "template"],
  locatedBy: ["containerAppEnvironmentId"],
  references: { containerAppEnvironmentId: ENVIRONMENT },
  observed: observedApp,
  observe: observeApp,
  body,
  additions,
  connectionDetails,
  fieldNames: {
    managedEnvironmentId: "containerAppEnvironmentId",
    "configuration.activeRevisionsMode": "revisionMode",
    "configuration.ingress": "ingress",
  },
});

function body(params: AppParameters, object: Managed, observed: ObservedResource): ResolvableJson {
  const { template = {}, secret } = params;
  if (!params.template && !observed.actual) throw fatalError("spec.forProvider.template is a required parameter.");
  return {
    tags: params.tags,
    identity: params.identity && armIdentity(params.identity),
    properties: {
      managedEnvironmentId: environmentIdIn(params),
      workloadProfileName: params.workloadProfileName || undefined,
      configuration: {
        ...armConfiguration(params, externalName(object)),
        secrets: secret?.map((item) => secretOf(object, item)),
      },
      template: {
        ...armTemplate(template),
        revisionSuffix: desiredSuffix(template.revisionSuffix, externalName(object), observed),
      },
    },
  };
}

/** A suffix can name only one revision. Once that revision exists, Azure's current suffix is left as it is. */
function desiredSuffix(
  suffix: string | undefined,
  app: string,
  { id, actual }: ObservedResource,
): Resolvable<string | undefined> {
  const present = textAt(actual, ...SUFFIX);
  if (!suffix || !actual || suffix === present) return suffix || undefined;
  // A suffix that cannot be part of a path is not looked up, and is left for Azure to refuse.
  if (!/^[\w-]+$/.test(suffix)) return suffix;
  const query = { verb: "cachedGet", path: `${id}/revisions/${app}--${suffix}`, apiVersion: APP_API_VERSION } as const;
  return fromAzure(query, (taken) => (taken ? present : suffix));
}

const DEFAULTS = {
  identity: { type: "None" },
  properties: { template: { scale: { maxReplicas: 10, cooldownPeriod: 300, pollingInterval: 30 } } },
};

function additions(params: AppParameters, { actual, body }: PendingWrite): ResolvableJson {
  if (actual) {
    // Azure would refuse the current suffix as taken if it were sent again with a changed template.
    const isTaken = textAt(body, ...SUFFIX) === textAt(actual, ...SUFFIX);
    return { properties: { template: { revisionSuffix: isTaken ? null : undefined } } };
  }
  const configuration = {
    ingress: params.ingress && {
      external: false,
      allowInsecure: false,
      transport: "auto",
      corsPolicy: params.ingress.cors && { allowCredentials: false },
    },
    dapr: params.dapr && { appProtocol: "http" },
  };
  const defaults = mergePatch(DEFAULTS, { properties: { configuration } });
  return { ...mergePatch(defaults, body), location: regionOf(environmentIdIn(params)) };
}

function connectionDetails(
  params: AppParameters,
  object: Managed,
  { id, actual }: Required<ObservedResource>,
): Resolvable<ConnectionDetails> {
  return andThen(secretsHeld(object, id, params.secret), (known) => ({
    custom_domain_verification_id: textAt(actual, "properties", "customDomainVerificationId"),
    ...Object.fromEntries(
      known.flatMap((secret, index) =>
        ["name", "value"].map((part) => [`secret.${index}.${part}`, textAt(secret, part)] as const),
      ),
    ),
  }));
}
