import type { Configuration, Template } from "../../../arm/types/container-app/body.ts";
import { allContainers } from "../../../arm/types/container-app/template.ts";
import { notActedOn } from "../../arm/warnings.ts";
import { REGISTRY_TYPE } from "../container-registry/logins.ts";
import {
  type PullDependencies,
  type Puller,
  pullLogins,
  pullRefusal,
  type RegistrySetting,
  registryAt,
} from "../container-registry/pulls.ts";
import { readVaultSecret } from "../key-vault/readers.ts";
import { SECRET_TYPE, VAULT_TYPE } from "../key-vault/secrets.ts";
import type { IdentityHolder } from "../managed-identity/assigned.ts";
import { environmentKey, type Records, type VaultSecret } from "./records.ts";

/** An app or a job. */
export interface Workload extends IdentityHolder {
  body: { properties: { environmentId?: string; configuration?: Pick<Configuration, "secrets" | "registries"> } };
}

export type AccessDependencies = PullDependencies & { records: Records };

/** A change to a resource of one of these types may change what a workload can read or pull. */
export const ACCESS_TYPES = [
  "Microsoft.Authorization/roleAssignments",
  "Microsoft.Authorization/roleDefinitions",
  REGISTRY_TYPE,
  SECRET_TYPE,
  VAULT_TYPE,
];

export interface VaultSecrets {
  read: VaultSecret[];
  unreadable: { name: string; message: string }[];
  /** These name a vault that the local Azure does not hold, and have a `value` too, which is used. */
  standIns: string[];
}

/** Reads each of the workload's secrets that has a `keyVaultUrl`. */
export function vaultSecretsOf(deps: AccessDependencies, workload: Workload): VaultSecrets {
  const found: VaultSecrets = { read: [], unreadable: [], standIns: [] };
  for (const secret of workload.body.properties.configuration?.secrets ?? []) {
    const { name, value, keyVaultUrl } = secret;
    const result = keyVaultUrl && readVaultSecret(deps, workload, secret);
    if (!result) continue;
    if ("value" in result) found.read.push({ name, ...result });
    else if (value && !result.isLocal) found.standIns.push(name);
    else
      found.unreadable.push({
        name,
        message: `Unable to get the value of secret "${name}" from Key Vault. ${result.error}`,
      });
  }
  return found;
}

export function accessWarnings(deps: AccessDependencies, workload: Workload): string[] {
  const { unreadable, standIns } = vaultSecretsOf(deps, workload);
  return [
    ...unreadable.map(({ message }) => message),
    ...notActedOn(
      (workload.body.properties.configuration?.registries ?? []).map(({ server, identity }) => [
        `registries[${server}].identity`,
        identity && !registryAt(deps, server),
        "an identity opens only the local Azure's registries",
      ]),
    ),
    ...standIns.map(
      (name) =>
        `secrets[${name}].keyVaultUrl is not acted on: the local Azure has no such vault, so its value is used.`,
    ),
  ];
}

function pullerOf({ records }: AccessDependencies, workload: Workload, secrets: Map<string, string>): Puller {
  const registries = (workload.body.properties.configuration?.registries ?? []).map(
    ({ passwordSecretRef = "", ...setting }) => ({ ...setting, password: secrets.get(passwordSecretRef) }),
  );
  return {
    holder: workload,
    environment: registries.length > 0 ? records.environment(environmentKey(workload)) : undefined,
    registries,
  };
}

export function loginsOf(
  deps: AccessDependencies,
  workload: Workload,
  secrets: Map<string, string>,
): RegistrySetting[] {
  return pullLogins(deps, pullerOf(deps, workload, secrets));
}

export function imagesOf(template: Template): string[] {
  return allContainers(template).map(({ image }) => image);
}

/** Says why a local registry would refuse one of the template's images to the workload, if it would. */
export function imageRefusal(
  deps: AccessDependencies,
  workload: Workload,
  secrets: Map<string, string>,
  template: Template,
): string | undefined {
  return pullRefusal(deps, pullerOf(deps, workload, secrets), imagesOf(template));
}
