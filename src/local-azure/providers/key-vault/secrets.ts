import { randomUUID } from "node:crypto";
import { idKey } from "../../../arm/id.ts";
import { at, type JsonObject, mergePatch, objectOrEmpty, textAt } from "../../../arm/json.ts";
import type { Timestamps } from "../../arm/system-data.ts";
import type { Resources, StoredResource } from "../../store/resources.ts";
import type { Envelope } from "../shared/records.ts";

export const VAULT_TYPE = "Microsoft.KeyVault/vaults";
export const SECRET_TYPE = `${VAULT_TYPE}/secrets`;
export const SECRET_NAME = /^[a-z0-9-]{1,127}$/i;

/** A client may change these without making a new version. Times are in seconds. */
export interface SecretSettings {
  contentType?: string;
  tags?: Record<string, string>;
  attributes?: { enabled?: boolean; nbf?: number; exp?: number };
}

export interface SecretVersion extends SecretSettings {
  version: string;
  value: string;
  created: number;
  updated: number;
}

export interface SecretState extends Timestamps {
  /** The oldest is first. A secret that was stored as a plain record has its one value in its body instead. */
  versions?: SecretVersion[];
}

export interface DeletedSecret {
  name: string;
  versions: SecretVersion[];
  deletedDate: number;
}

export interface VaultState extends Timestamps {
  deletedSecrets?: DeletedSecret[];
}

export type Vault = StoredResource<Envelope, VaultState>;
export type Secret = StoredResource<Envelope, SecretState>;

export function seconds(milliseconds = Date.now()): number {
  return Math.floor(milliseconds / 1000);
}

export function secretIn(resources: Resources, vault: Pick<Vault, "id">, name: string): Secret | undefined {
  return SECRET_NAME.test(name) ? (resources.get(`${vault.id}/secrets/${name}`) as Secret | undefined) : undefined;
}

export function deletedSecretIn({ state }: Vault, name: string): DeletedSecret | undefined {
  return state.deletedSecrets?.find((deleted) => idKey(deleted.name) === idKey(name));
}

export function versionsOf({ body, state }: Secret): SecretVersion[] {
  if (state.versions) return state.versions;
  const [created, value] = [seconds(Date.parse(state.createdAt)), textAt(body, "properties", "value") ?? ""];
  return [{ ...settingsIn(objectOrEmpty(body)), version: "0".repeat(32), value, created, updated: created }];
}

/** Returns the version that is named, or the latest if the name is empty. */
export function versionOf(secret: Secret | undefined, name = ""): SecretVersion | undefined {
  return secret && versionsOf(secret).findLast(({ version }) => name === "" || version === name.toLowerCase());
}

/** The stored body has no value, which a later PATCH would set again. It names the version, so that what-if sees a change. */
export function bodyFor(versions: SecretVersion[]): Envelope & JsonObject {
  return { properties: { version: versions.at(-1)?.version } };
}

export function newVersion(value: string, settings: SecretSettings): SecretVersion {
  return { ...settings, version: randomUUID().replaceAll("-", ""), value, created: seconds(), updated: seconds() };
}

export function withSettings(version: SecretVersion, { contentType, tags, attributes }: SecretSettings): SecretVersion {
  return {
    ...version,
    contentType: contentType ?? version.contentType,
    tags: tags ?? version.tags,
    attributes: mergePatch(version.attributes, { ...attributes }),
    updated: seconds(),
  };
}

export function attributesOf({ attributes, created, updated }: SecretVersion): JsonObject {
  return { ...attributes, enabled: attributes?.enabled ?? true, created, updated };
}

/** Reads the settings in ARM's body of a secret. */
export function settingsIn(body: JsonObject): SecretSettings {
  const attribute = (name: string): unknown => at(body, "properties", "attributes", name);
  const time = (name: string): number | undefined => Number(attribute(name)) || undefined;
  return {
    contentType: textAt(body, "properties", "contentType"),
    tags: body.tags as SecretSettings["tags"],
    attributes: { enabled: attribute("enabled") !== false, nbf: time("nbf"), exp: time("exp") },
  };
}
