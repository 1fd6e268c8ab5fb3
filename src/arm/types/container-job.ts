import * as z from "zod";
import { badRequest } from "../errors.ts";
import { nameOf } from "../id.ts";
import { defineType, location, managedIdentity, tags } from "../resource-type.ts";
import { closed, fields, withTraits } from "../shape.ts";
import { environmentId, registries, secrets, template, trigger } from "./container-app/body.ts";
import { environmentOf, validateSize } from "./container-app/environment-rules.ts";
import { NAME_RULE, SINGLE_HYPHENS } from "./container-app/ingress-rules.ts";
import { secretsListedAt } from "./container-app/listed-secrets.ts";
import { validateVolumes } from "./container-app/rules.ts";
import { secretsUsedBy } from "./container-app/template.ts";
import { APP_API_VERSIONS } from "./managed-environment.ts";
import { caseless, keyedList, removable, resetting, text } from "./traits.ts";
import type { ValidationErrors } from "./validation.ts";

const LONGEST_NAME = 32;

const replicas = { parallelism: z.int(), replicaCompletionCount: z.int() };

const scale = closed({
  minExecutions: withTraits(z.int(), { fallback: 0 }),
  maxExecutions: withTraits(z.int(), { fallback: 100 }),
  pollingInterval: withTraits(z.int(), { fallback: 30 }),
  rules: removable(
    keyedList(closed({ name: text, type: text, metadata: z.record(text, z.unknown()), ...trigger }), "name"),
  ),
});

const triggers = {
  manualTriggerConfig: removable(closed(replicas)),
  scheduleTriggerConfig: removable(fields({ cronExpression: text }, replicas)),
  eventTriggerConfig: removable(closed({ ...replicas, scale })),
};

const configuration = fields(
  {
    triggerType: resetting(z.enum(["Event", "Manual", "Schedule"]), ...Object.keys(triggers)),
    replicaTimeout: z.int(),
  },
  {
    ...triggers,
    replicaRetryLimit: z.int(),
    secrets,
    registries,
    identitySettings: keyedList(
      fields({ identity: caseless }, { lifecycle: z.enum(["All", "Init", "Main", "None"]) }),
      "identity",
    ),
  },
);

const body = fields(
  {
    location,
    properties: fields(
      {
        environmentId,
        configuration,
        template: template.pick({ containers: true, initContainers: true, volumes: true }),
      },
      { workloadProfileName: text },
    ),
  },
  { tags, identity: managedIdentity },
);

export type JobBody = z.infer<typeof body>;

export const containerJobType = defineType({
  name: "Microsoft.App/jobs",
  apiVersions: APP_API_VERSIONS,
  body,
  filledByAzure: ["outboundIpAddresses", "eventStreamEndpoint", "runningState"],
  immutableCode: "ContainerAppEnvironmentMismatch",
  listedSecrets: secretsListedAt("properties", "configuration", "secrets"),
  stateTracksCreation: true,
  *validate({ location, properties: { configuration, ...properties } }, id, { resources }) {
    const name = nameOf(id);
    if (!SINGLE_HYPHENS.test(name) || name.length > LONGEST_NAME) {
      const rule = `${NAME_RULE} Use at most ${LONGEST_NAME} characters.`;
      yield badRequest("ContainerAppInvalidName", `"${name}" cannot be the name of a job. ${rule}`);
    }
    yield* validateSecrets({ configuration, ...properties });
    yield* validateVolumes(properties.template);
    yield* validateSize(properties, environmentOf({ location, properties }, resources));
  },
});

function* validateSecrets({ configuration, template }: JobBody["properties"]): ValidationErrors {
  const { secrets = [], registries = [], eventTriggerConfig } = configuration;
  for (const { name } of secrets.filter(({ value, keyVaultUrl, identity }) => !value && !(keyVaultUrl && identity))) {
    const message = `Secret "${name}" needs a value, or a keyVaultUrl and an identity.`;
    yield badRequest("ContainerAppSecretInvalid", message, `configuration.secrets[${name}]`);
  }
  const used = [
    ...secretsUsedBy(template),
    ...registries.flatMap(({ passwordSecretRef }) => passwordSecretRef || []),
    ...(eventTriggerConfig?.scale?.rules ?? []).flatMap(({ auth = [] }) => auth.map(({ secretRef }) => secretRef)),
  ];
  for (const name of new Set(used)) {
    if (secrets.some((secret) => secret.name === name)) continue;
    const message = `The job uses a secret named "${name}" and has none. Add it to configuration.secrets.`;
    yield badRequest("ContainerAppSecretRefNotFound", message, "configuration.secrets");
  }
}
