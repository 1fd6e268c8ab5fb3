import { isObject, type Json, mapMembers } from "../../arm/json.ts";
import { isSecretName, withoutKnownSecrets, withoutLikelySecrets } from "../../arm/redact.ts";
import { MASK, maskerOf } from "../../arm/secrets.ts";
import type { Shape } from "../../arm/shape.ts";

/** A setting inside a text, as in a connection string, a command or a Serve config. */
const SETTING = /([\w-]{1,80})(["']?(?:=|: +))("[^"\n]*"|'[^'\n]*'|[^\s;&"']+)/g;
const PASSWORD_IN_URL = /(:\/\/[^\s/:@]{0,100}:)[^\s/@]+@/g;

/**
 * Masks the secrets in a manifest or in a reply of Azure's. It goes by the write-only fields of the resource's type, by
 * the values that are `known` to be secrets, and by names. A manifest may spell a field at another depth than ARM does,
 * so a write-only field is recognised by its own name and its holder's.
 */
export function masked(value: Json, shape: Shape = {}, known: string[] = []): Json {
  const writeOnly = new Set(writeOnlyFields(shape, ""));
  const withoutKnown = maskerOf(known);
  const walk = (node: Json, holder: string, isSecret: boolean): Json => {
    if (typeof node === "string") return isSecret && node ? MASK : maskedInText(withoutKnown(node));
    if (Array.isArray(node)) return node.map((item) => walk(item, holder, isSecret));
    if (!isObject(node) || isSelector(node)) return node;
    return mapMembers(node, (member, name) =>
      walk(member, name === "properties" ? holder : name, isSecret || writeOnly.has(`${holder}.${name}`)),
    );
  };
  return withoutLikelySecrets(withoutKnownSecrets(walk(value, "", false), known), "");
}

function maskedInText(text: string): string {
  return text
    .replace(PASSWORD_IN_URL, `$1${MASK}@`)
    .replace(SETTING, (whole, name: string, separator: string) =>
      isSecretName(name) ? name + separator + MASK : whole,
    );
}

/** A selector only says which key of which Secret holds the value. */
function isSelector(node: object): boolean {
  return ["key,name", "key,name,namespace"].includes(Object.keys(node).sort().join());
}

function writeOnlyFields({ properties = {}, items, additionalProperties }: Shape, holder: string): string[] {
  const members = Object.entries(properties).flatMap(([name, member]) =>
    member.traits?.writeOnly ? `${holder}.${name}` : writeOnlyFields(member, name === "properties" ? holder : name),
  );
  return [
    ...members,
    ...[items, additionalProperties].flatMap((inner) => (inner ? writeOnlyFields(inner, holder) : [])),
  ];
}
