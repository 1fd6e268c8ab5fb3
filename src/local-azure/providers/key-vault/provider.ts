import { ArmError, badRequest } from "../../../arm/errors.ts";
import { formatId, lastName, nameOf, parentOf } from "../../../arm/id.ts";
import { at, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { genericType } from "../../../arm/types/catalogue.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { nextTimestamps } from "../../arm/system-data.ts";
import { unsupportedFieldWarnings } from "../../arm/warnings.ts";
import type { ProviderContext } from "../context.ts";
import { hostsOf, localAuthority, publishEach } from "../shared/host-names.ts";
import { namedRecords, propertiesOf } from "../shared/named-records.ts";
import type { Envelope } from "../shared/records.ts";
import { type PolicyUpdate, updatePolicies } from "./access-policies.ts";
import { requireSettable } from "./data-plane.ts";
import { vaultFilter } from "./filter.ts";
import { accessPoliciesOf, usesRoles } from "./permissions.ts";
import {
  attributesOf,
  bodyFor,
  newVersion,
  SECRET_TYPE,
  type SecretState,
  settingsIn,
  VAULT_TYPE,
  type Vault,
  type VaultState,
  versionOf,
  versionsOf,
  withSettings,
} from "./secrets.ts";

const DEFAULTS = {
  accessPolicies: [],
  enabledForDeployment: false,
  enableSoftDelete: true,
  softDeleteRetentionInDays: 90,
  publicNetworkAccess: "Enabled",
};

const SUPPORT = {
  actedOn: ["tenantId", "sku", "accessPolicies", "enableRbacAuthorization", "enabledForTemplateDeployment"],
  defaults: { ...DEFAULTS, createMode: "default", networkAcls: { bypass: "AzureServices", defaultAction: "Allow" } },
  reasons: { networkAcls: "there is one network", publicNetworkAccess: "there is one network" },
};

/** Provides vaults and their secrets. No program has a vault's data plane, so this process answers it. */
export function keyVaultProvider(context: ProviderContext): ResourceHandler[] {
  const upstream = { acquire: () => Promise.resolve(undefined) };
  publishEach(context, VAULT_TYPE, (key, vault) => {
    const vhost = { hosts: hostsOf(context, "vault", key), filter: vaultFilter(context, key), upstream };
    return context.ingress.serve(
      key,
      vault ? [{ ...vhost, protocol: "http1", allowInsecure: false, visibleTo: () => true }] : [],
    );
  });
  return [vaults(context), secrets(context)];
}

function vaults(context: ProviderContext): ResourceHandler<Envelope, VaultState> {
  const uriOf = ({ id }: Vault): string => `https://${localAuthority(context, "vault", id)}/`;
  const records = namedRecords<VaultState>(context, {
    type: VAULT_TYPE,
    codes: ["VaultNameNotValid", "VaultAlreadyExists"],
    defaults: DEFAULTS,
    readOnly: ["vaultUri"],
    computed: (vault) => ({ vaultUri: uriOf(vault), enableRbacAuthorization: usesRoles(vault) }),
  });
  const deleted = "/subscriptions/[^/]+/providers/Microsoft\\.KeyVault(/locations/[^/]+)?/deletedVaults";
  return {
    ...records,
    // A deleted vault is never kept for recovery, so there is none to find, and a purge has nothing to do.
    routes: [
      ...(records.routes ?? []),
      [new RegExp(`^GET ${deleted}$`, "i"), () => ({ status: 200, body: { value: [] } })],
      [new RegExp(`^POST ${deleted}/[^/]+/purge$`, "i"), () => ({ status: 200 })],
    ],
    action(vault, path, { method, body }) {
      const update = /^PUT accessPolicies\/(add|replace|remove)$/i
        .exec(`${method} ${path.join("/")}`)?.[1]
        ?.toLowerCase();
      if (!update) return undefined;
      const sent = [at(body, "properties", "accessPolicies") ?? []].flat();
      const accessPolicies = updatePolicies(accessPoliciesOf(vault), update as PolicyUpdate, sent);
      // The vault's model must not change just because it now has a list of policies.
      const properties = { ...propertiesOf(vault), enableRbacAuthorization: usesRoles(vault), accessPolicies };
      context.resources.save({ ...vault, body: { ...vault.body, properties } });
      const type = `${VAULT_TYPE}/accessPolicies`;
      return { status: 200, body: { id: `${vault.id}/accessPolicies/`, type, properties: { accessPolicies } } };
    },
    report: (vault) => ({ urls: [uriOf(vault)], warnings: unsupportedFieldWarnings(propertiesOf(vault), SUPPORT) }),
  };
}

/** ARM and the data plane see the same secrets. ARM can set a value, and never reads one. */
function secrets(context: ProviderContext): ResourceHandler<Envelope, SecretState> {
  const { resources } = context;
  return {
    type: genericType(SECRET_TYPE),
    mergesPatches: true,
    omitsSucceeded: true,
    putStatus: 200,
    notFound: (id) => new ArmError(404, "ResourceNotFound", `The vault has no secret "${nameOf(id)}".`),
    accept(id, body, previous) {
      const [before, latest] = [previous ? versionsOf(previous) : [], versionOf(previous)];
      const value = textAt(body, "properties", "value") ?? latest?.value;
      if (value === undefined) throw badRequest("BadRequest", "A new secret needs properties.value.", "value");
      requireSettable(resources.get(parentOf(formatId(id))) as Vault, nameOf(id), value);
      const settings = settingsIn(objectOrEmpty(body));
      const versions =
        latest?.value === value
          ? [...before.slice(0, -1), withSettings(latest, settings)]
          : [...before, newVersion(value, settings)];
      return {
        provisioningState: "Succeeded",
        body: bodyFor(versions),
        state: { ...nextTimestamps(previous?.state), versions },
      };
    },
    present(secret) {
      const [vault, latest] = [parentOf(secret.id), versionOf(secret)];
      const secretUri = `https://${localAuthority(context, "vault", vault)}/secrets/${lastName(secret.id)}`;
      return {
        location: textAt(resources.get(vault)?.body, "location"),
        tags: latest?.tags,
        properties: {
          contentType: latest?.contentType,
          attributes: latest && attributesOf(latest),
          secretUri,
          secretUriWithVersion: `${secretUri}/${latest?.version ?? ""}`,
        },
      };
    },
  };
}
