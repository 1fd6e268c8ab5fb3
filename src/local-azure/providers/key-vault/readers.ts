import { badRequest } from "../../../arm/errors.ts";
import { isIdOfType, lastName } from "../../../arm/id.ts";
import type { SecretReader } from "../../arm/deployments/inputs.ts";
import { principalOf } from "../../arm/identities.ts";
import type { Resources } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";
import { type IdentityHolder, identityNamed } from "../managed-identity/assigned.ts";
import { nameIn } from "../shared/host-names.ts";
import { isTrue, named, propertiesOf } from "../shared/named-records.ts";
import { denialOf } from "./permissions.ts";
import { secretIn, VAULT_TYPE, type Vault, versionOf } from "./secrets.ts";

export type VaultRead = { value: string; version: string } | { error: string; isLocal: boolean };

/** Reads the secret at a URL as one of the holder's identities, as Container Apps does for a `keyVaultUrl`. */
export function readVaultSecret(
  context: Pick<ProviderContext, "resources" | "domain">,
  holder: IdentityHolder,
  { keyVaultUrl = "", identity = "" }: { keyVaultUrl?: string; identity?: string },
): VaultRead {
  const { resources } = context;
  const [, authority = "", name = "", wanted] =
    /^https:\/\/([^/]+)\/+secrets\/([^/]+)\/?([^/]*)\/?$/i.exec(keyVaultUrl) ?? [];
  if (!name)
    return { error: "Its keyVaultUrl must be https://VAULT/secrets/NAME, with or without a version.", isLocal: false };
  const vault = named(resources, VAULT_TYPE, nameIn(context, "vault", authority) ?? "") as Vault | undefined;
  if (!vault)
    return { error: `The local Azure has no vault at ${authority}. Create one of that name.`, isLocal: false };
  const refusal = (error: string): VaultRead => ({ error, isLocal: true });
  const assigned = identityNamed(holder, identity);
  if (!assigned) return refusal(`The identity "${identity}" is not assigned to ${lastName(holder.id)}. Assign it.`);
  const denial = denialOf(resources, vault, {
    principalId: principalOf(assigned).principalId,
    operation: "get",
    secret: name,
  });
  if (denial) return refusal(`The identity ${lastName(assigned)} was refused. ${denial.message}`);
  const found = versionOf(secretIn(resources, vault, name), wanted);
  if (!found)
    return refusal(`Vault ${lastName(vault.id)} has no secret ${name}${wanted ? " of that version" : ""}. Set it.`);
  if (found.attributes?.enabled === false) return refusal(`The vault's secret ${name} is disabled. Enable it.`);
  return { value: found.value, version: found.version };
}

/** Reads the secret that a template's parameter refers to. */
export function secretForTemplate(resources: Resources): SecretReader {
  return ({ keyVault: { id }, secretName, secretVersion }) => {
    const vault = isIdOfType(id, VAULT_TYPE) ? resources.get(id) : undefined;
    if (!vault) throw badRequest("KeyVaultParameterReferenceNotFound", `The local Azure has no vault ${id}.`);
    const subject = `Vault ${lastName(vault.id)}`;
    if (!isTrue(propertiesOf(vault).enabledForTemplateDeployment))
      throw badRequest(
        "KeyVaultParameterReferenceSecretRetrieveFailed",
        `${subject} is closed to templates. Set its enabledForTemplateDeployment.`,
      );
    const found = versionOf(secretIn(resources, vault, secretName), secretVersion);
    if (found && found.attributes?.enabled !== false) return found.value;
    throw badRequest(
      "KeyVaultParameterReferenceSecretRetrieveFailed",
      `${subject} has no enabled secret ${secretName}.`,
    );
  };
}
