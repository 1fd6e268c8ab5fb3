import * as z from "zod";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { lastName } from "../../../arm/id.ts";
import type { JsonObject } from "../../../arm/json.ts";
import { parseBody } from "../../arm/request-body.ts";
import { nextTimestamps } from "../../arm/system-data.ts";
import type { Resources } from "../../store/resources.ts";
import type { Attempt } from "./permissions.ts";
import {
  attributesOf,
  bodyFor,
  type DeletedSecret,
  deletedSecretIn,
  newVersion,
  SECRET_NAME,
  SECRET_TYPE,
  type Secret,
  type SecretVersion,
  seconds,
  secretIn,
  type Vault,
  versionOf,
  versionsOf,
  withSettings,
} from "./secrets.ts";

export interface VaultCall {
  resources: Resources;
  vault: Vault;
  /** The ids in a reply begin with the origin that the client addressed. */
  origin: string;
  name: string;
  version: string;
  body: Buffer;
}

/** Each pattern is matched against `METHOD /PATH`. An answer of nothing is a 204. */
type VaultRoute = [line: RegExp, operation: Attempt["operation"], answer: (call: VaultCall) => JsonObject | undefined];

const LARGEST_VALUE_BYTES = 25 * 1024;
const RETENTION_DAYS = 90;
const optional = <T extends z.ZodType>(type: T): z.ZodType<z.output<T> | undefined> =>
  type.nullish().transform((it) => it ?? undefined);
const settingsSchema = z.object({
  contentType: optional(z.string()),
  tags: optional(z.record(z.string(), z.string())),
  attributes: optional(
    z.object({ enabled: optional(z.boolean()), nbf: optional(z.number()), exp: optional(z.number()) }).partial(),
  ),
});
const setSchema = settingsSchema.extend({ value: z.string() });

export const VAULT_ROUTES: VaultRoute[] = [
  [/^GET \/secrets$/i, "list", listSecrets],
  [/^GET \/secrets\/([^/]+)\/versions$/i, "list", listVersions],
  [/^GET \/secrets\/([^/]+)(?:\/([^/]+))?$/i, "get", getSecret],
  [/^PUT \/secrets\/([^/]+)$/i, "set", setSecret],
  [/^PATCH \/secrets\/([^/]+)(?:\/([^/]+))?$/i, "set", updateSecret],
  [/^DELETE \/secrets\/([^/]+)$/i, "delete", deleteSecret],
  [
    /^GET \/deletedsecrets$/i,
    "list",
    (call) => page((call.vault.state.deletedSecrets ?? []).map((each) => presentDeleted(call, each))),
  ],
  [/^GET \/deletedsecrets\/([^/]+)$/i, "get", (call) => presentDeleted(call, requireDeleted(call))],
  [
    /^DELETE \/deletedsecrets\/([^/]+)$/i,
    "purge",
    (call) => {
      forget(call, requireDeleted(call));
      return undefined;
    },
  ],
  [/^POST \/deletedsecrets\/([^/]+)\/recover$/i, "recover", recoverSecret],
];

function page(value: JsonObject[]): JsonObject {
  return { value, nextLink: null };
}

function describe({ origin }: VaultCall, name: string, found: SecretVersion): JsonObject {
  const recovery = { recoveryLevel: "Recoverable+Purgeable", recoverableDays: RETENTION_DAYS };
  const { version, contentType, tags = {} } = found;
  return {
    id: `${origin}/secrets/${name}/${version}`,
    contentType,
    tags,
    attributes: { ...attributesOf(found), ...recovery },
  };
}

function listSecrets(call: VaultCall): JsonObject {
  const items = (call.resources.list(call.vault.id, SECRET_TYPE) as Secret[]).flatMap((secret) => {
    const [name, latest] = [lastName(secret.id), versionOf(secret)];
    return latest ? { ...describe(call, name, latest), id: `${call.origin}/secrets/${name}` } : [];
  });
  return page(items);
}

function listVersions(call: VaultCall): JsonObject {
  const secret = secretIn(call.resources, call.vault, call.name);
  return page(secret ? versionsOf(secret).map((version) => describe(call, lastName(secret.id), version)) : []);
}

function requireVersion({ resources, vault, name, version }: VaultCall): { secret: Secret; found: SecretVersion } {
  const secret = secretIn(resources, vault, name);
  const found = versionOf(secret, version);
  if (secret && found) return { secret, found };
  throw new ArmError(
    404,
    "SecretNotFound",
    `Vault ${lastName(vault.id)} has no secret ${name}${version && `/${version}`}.`,
  );
}

function getSecret(call: VaultCall): JsonObject {
  const { secret, found } = requireVersion(call);
  if (found.attributes?.enabled === false) throw new ArmError(403, "Forbidden", `Secret ${call.name} is disabled.`);
  return { value: found.value, ...describe(call, lastName(secret.id), found) };
}

function read<T>(schema: z.ZodType<T>, { body }: VaultCall): T {
  const parsed = schema.safeParse(parseBody(new Uint8Array(body).buffer, false));
  if (parsed.success) return parsed.data;
  throw badRequest(
    "BadParameter",
    `The body's ${parsed.error.issues[0]?.path.join(".") || "form"} is missing or of the wrong type.`,
  );
}

/** Throws unless a secret of this name and value can be set in the vault. */
export function requireSettable(vault: Vault, name: string, value: string): void {
  if (!SECRET_NAME.test(name))
    throw badRequest("BadParameter", "A secret's name must be up to 127 letters, digits and hyphens.");
  if (Buffer.byteLength(value) > LARGEST_VALUE_BYTES)
    throw badRequest("BadParameter", "A secret's value can be at most 25 KB.");
  if (deletedSecretIn(vault, name))
    throw new ArmError(409, "Conflict", `Secret ${name} is deleted but recoverable. Recover it or purge it first.`);
}

function save({ resources, vault }: VaultCall, name: string, versions: SecretVersion[]): void {
  const before = secretIn(resources, vault, name);
  const id = before?.id ?? `${vault.id}/secrets/${name}`;
  resources.save({
    id,
    body: bodyFor(versions),
    unknown: [],
    provisioningState: "Succeeded",
    state: { ...nextTimestamps(before?.state), versions },
  });
}

function setSecret(call: VaultCall): JsonObject {
  const { value, ...settings } = read(setSchema, call);
  requireSettable(call.vault, call.name, value);
  const [before, made] = [secretIn(call.resources, call.vault, call.name), newVersion(value, settings)];
  save(call, call.name, [...(before ? versionsOf(before) : []), made]);
  return { value, ...describe(call, call.name, made) };
}

function updateSecret(call: VaultCall): JsonObject {
  const { secret, found } = requireVersion(call);
  const changed = withSettings(found, read(settingsSchema, call));
  save(
    call,
    call.name,
    versionsOf(secret).map((each) => (each.version === found.version ? changed : each)),
  );
  return describe(call, lastName(secret.id), changed);
}

function presentDeleted(call: VaultCall, { name, versions, deletedDate }: DeletedSecret): JsonObject {
  const latest = versions.at(-1);
  return {
    ...(latest && describe(call, name, latest)),
    recoveryId: `${call.origin}/deletedsecrets/${name}`,
    deletedDate,
    scheduledPurgeDate: deletedDate + RETENTION_DAYS * 86_400,
  };
}

function deleteSecret(call: VaultCall): JsonObject {
  const [{ resources, vault }, { secret }] = [call, requireVersion(call)];
  const deleted = { name: lastName(secret.id), versions: versionsOf(secret), deletedDate: seconds() };
  resources.transaction(() => {
    resources.remove(secret);
    resources.save({
      ...vault,
      state: { ...vault.state, deletedSecrets: [...(vault.state.deletedSecrets ?? []), deleted] },
    });
  });
  return presentDeleted(call, deleted);
}

function requireDeleted({ vault, name }: VaultCall): DeletedSecret {
  const deleted = deletedSecretIn(vault, name);
  if (deleted) return deleted;
  throw new ArmError(404, "SecretNotFound", `Vault ${lastName(vault.id)} has no deleted secret ${name}.`);
}

function forget({ resources, vault }: VaultCall, deleted: DeletedSecret): void {
  const deletedSecrets = vault.state.deletedSecrets?.filter((each) => each !== deleted);
  resources.save({ ...vault, state: { ...vault.state, deletedSecrets } });
}

function recoverSecret(call: VaultCall): JsonObject {
  const deleted = requireDeleted(call);
  call.resources.transaction(() => {
    forget(call, deleted);
    save(call, deleted.name, deleted.versions);
  });
  return describe(call, deleted.name, requireVersion(call).found);
}
