import { idKey, lastName } from "../../../arm/id.ts";
import { textAt } from "../../../arm/json.ts";
import type { AzureKind } from "../../../kind/azure-kind.ts";
import { fromAzure, type Resolvable, type ResolvableJson } from "../../../kind/lookup.ts";
import { fatalError, ReconcileError } from "../../../kind/reconcile-error.ts";
import type { AsoSpec } from "./fields.ts";

/** A vault's `createMode` matters only when it is created, and two of ASO's values for it are not Azure's. */
export function withCreateMode(kind: AzureKind<AsoSpec>): AzureKind<AsoSpec> {
  return {
    ...kind,
    body(object, observed) {
      const body = kind.body(object, observed);
      return { ...body, properties: { ...(body.properties as ResolvableJson), createMode: undefined } };
    },
    additions({ spec }, { id, actual }) {
      const mode = textAt(spec, "properties", "createMode");
      if (actual || !mode) return {};
      const vault = { id, location: textAt(spec, "location") ?? "", apiVersion: kind.apiVersion };
      return { properties: { createMode: ["default", "recover"].includes(mode) ? mode : modeForAzure(mode, vault) } };
    },
  };
}

function modeForAzure(mode: string, vault: { id: string; location: string; apiVersion: string }): Resolvable<string> {
  const { id, location, apiVersion } = vault;
  const name = lastName(id);
  const path = `/subscriptions/${id.split("/")[2]}/providers/Microsoft.KeyVault/locations/${location}/deletedVaults/${name}`;
  return fromAzure({ verb: "get", path, apiVersion }, (deleted) => {
    const formerId = textAt(deleted, "properties", "vaultId");
    if (!formerId) return "default";
    if (mode === "purgeThenCreate") {
      const cure = `Run \`az keyvault purge --name ${name}\`, or set createMode to createOrRecover.`;
      const message = `A deleted vault has this name. Slipway does not purge one, as that cannot be undone. ${cure}`;
      throw new ReconcileError("retryable", "SoftDeletedVaultExists", message);
    }
    if (idKey(formerId) === idKey(id)) return "recover";
    throw fatalError(`The deleted vault of this name was ${formerId}, and can be recovered only in that group.`);
  });
}
