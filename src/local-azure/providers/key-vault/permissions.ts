import { idKey, lastName } from "../../../arm/id.ts";
import { at, type Json, stringsIn, textAt } from "../../../arm/json.ts";
import type { Resources } from "../../store/resources.ts";
import { isAllowed, type Permission } from "../authorization/access.ts";
import { isTrue, propertiesOf } from "../shared/named-records.ts";
import type { Vault } from "./secrets.ts";

const OFFICERS: Permission["roles"] = ["Key Vault Secrets Officer", "Key Vault Administrator"];
const READERS: Permission["roles"] = ["Key Vault Secrets User", "Key Vault Certificate User", ...OFFICERS];

function permission(action: string, roles: Permission["roles"]): Permission {
  return { action: `Microsoft.KeyVault/vaults/secrets/${action}`, isDataAction: true, roles };
}

/** The keys are the permissions of an access policy. */
const PERMISSIONS = {
  get: permission("getSecret/action", READERS),
  list: permission("readMetadata/action", [...READERS, "Key Vault Reader"]),
  set: permission("setSecret/action", OFFICERS),
  delete: permission("delete", OFFICERS),
  recover: permission("recover/action", OFFICERS),
  purge: permission("purge/action", OFFICERS),
};

export interface Attempt {
  principalId: string;
  operation: keyof typeof PERMISSIONS;
  /** A role may be assigned on one secret alone. */
  secret?: string;
}

export interface Denial {
  code: "ForbiddenByRbac" | "AccessDenied";
  /** This is the cause and the cure. */
  message: string;
}

/** Azure wants access policies for a vault without roles, so a vault that has neither setting has the newer default. */
export function usesRoles(vault: Pick<Vault, "body">): boolean {
  const { enableRbacAuthorization, accessPolicies } = propertiesOf(vault);
  return isTrue(enableRbacAuthorization ?? accessPolicies === undefined);
}

export function accessPoliciesOf(vault: Pick<Vault, "body">): Json[] {
  return [propertiesOf(vault).accessPolicies ?? []].flat();
}

/** Says why the vault refuses an attempt, if it does. As in Azure, owning the subscription opens no secret. */
export function denialOf(
  resources: Resources,
  vault: Vault,
  { principalId, operation, secret }: Attempt,
): Denial | undefined {
  const subject = `Principal ${principalId} may not ${operation} secrets in vault ${lastName(vault.id)}.`;
  if (usesRoles(vault)) {
    const needed = PERMISSIONS[operation];
    if (isAllowed(resources, principalId, secret ? `${vault.id}/secrets/${secret}` : vault.id, needed))
      return undefined;
    return { code: "ForbiddenByRbac", message: `${subject} Assign it the role ${needed.roles[0]}.` };
  }
  const granted = accessPoliciesOf(vault)
    .filter((policy) => idKey(textAt(policy, "objectId") ?? "") === idKey(principalId))
    .flatMap((policy) => stringsIn(at(policy, "permissions", "secrets")).map(idKey));
  if (granted.includes(operation) || (granted.includes("all") && operation !== "purge")) return undefined;
  return {
    code: "AccessDenied",
    message: `${subject} Give it an access policy with the secret permission ${operation}.`,
  };
}
