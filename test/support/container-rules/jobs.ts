import { at, INFERRED, location, rule, TERRAFORM } from "./common.ts";
import { ENVIRONMENT, environment } from "./environments.ts";

function job(configuration, { name = "nightly", env = undefined } = {}) {
  const properties = {
    environmentId: ENVIRONMENT,
    configuration: { triggerType: "Manual", replicaTimeout: 60, ...configuration },
    template: { containers: [{ name: "main", image: "busybox", env }] },
  };
  return [...environment(), [at(`App/jobs/${name}`), { location, properties }]];
}

export const JOB_RULES = {
  "A job": [
    rule(
      "name | Up to 32 lower-case letters, digits and single hyphens | ContainerAppInvalidName",
      TERRAFORM,
      (name) => job({}, { name }),
      ["a--b", "a".repeat(33)],
      ["1", "a".repeat(32)],
    ),
    rule(
      "secrets | Each has a value, or a `keyVaultUrl` and an identity | ContainerAppSecretInvalid",
      TERRAFORM,
      (secret) => job({ secrets: [{ name: "key", ...secret }] }),
      [{}, { keyVaultUrl: "https://v.vault.azure.net/secrets/key" }],
      [{ value: "hush" }],
    ),
    rule(
      "secretRef | One of the job's secrets | ContainerAppSecretRefNotFound",
      INFERRED,
      (secretRef) => job({ secrets: [{ name: "key", value: "hush" }] }, { env: [{ name: "KEY", secretRef }] }),
      ["other"],
      ["key"],
    ),
  ],
};
