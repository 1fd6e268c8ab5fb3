import { isObject, isUnset, type Json, type JsonObject, objectOrEmpty, own } from "./json.ts";
import { labelledItems, memberPath, memberShape, type Shape } from "./shape.ts";

export interface SplitBody {
  /** This is the body as Azure would return it. */
  visible: JsonObject;
  /** These are the write-only values, by path. */
  secrets: Map<string, string>;
  /** These are the paths of the secrets that Azure cannot change in place. */
  fixed: Set<string>;
}

export interface SplitOptions {
  /** This text replaces each secret. Without it, secrets are left out. */
  mask?: string;
  /** Says whether a value is secret although the shape does not mark it so. */
  isSecret?: (path: string) => boolean;
}

/** Takes the write-only values out of a body. A map of them stays as `{}`, as it does in Azure's replies. */
export function splitSecrets(shape: Shape, body: JsonObject, { mask, isSecret }: SplitOptions = {}): SplitBody {
  const secrets = new Map<string, string>();
  const fixed = new Set<string>();
  const walk = (node: Shape, value: Json | undefined, path: string, hidden: boolean): Json | undefined => {
    const secret = hidden || node.traits?.writeOnly === true;
    if (Array.isArray(value)) {
      return [...labelledItems(node, value)].map(
        ([label, item]) => walk(node.items ?? {}, item, `${path}[${label}]`, secret) ?? null,
      );
    }
    if (isObject(value)) {
      const members = Object.entries(value).map(
        ([key, member]) => [key, walk(memberShape(node, key), member, memberPath(path, key, member), secret)] as const,
      );
      return Object.fromEntries(members.filter(([, member]) => member !== undefined));
    }
    if (!secret && !isSecret?.(path)) return value;
    if (value !== undefined && value !== null) secrets.set(path, String(value));
    if (node.traits?.immutable) fixed.add(path);
    return value === undefined ? value : mask;
  };
  return { visible: walk(shape, body, "", false) as JsonObject, secrets, fixed };
}

/** Takes the write-only values out of any part of a body. */
export function withoutSecrets(shape: Shape, value: Json | undefined): Json | undefined {
  return splitSecrets({ properties: { value: shape } }, { value }).visible.value;
}

/** Returns the paths of the write-only fields that lie in no list or map. */
export function writeOnlyPaths({ properties = {}, traits }: Shape, path = ""): string[] {
  if (traits?.writeOnly) return [path];
  return Object.entries(properties).flatMap(([key, member]) => writeOnlyPaths(member, memberPath(path, key, {})));
}

/**
 * Returns the paths of the write-only values that a PUT of `body` would erase. They belong to parts of the resource
 * that `wanted` does not set, and so were read from Azure, which leaves the values out.
 */
export function secretsLost(shape: Shape, body: Json | undefined, wanted: Json | undefined, path = ""): string[] {
  if (Array.isArray(body)) {
    const stated = labelledItems(shape, Array.isArray(wanted) ? wanted : []);
    return [...labelledItems(shape, body)].flatMap(([label, item]) =>
      secretsLost(shape.items ?? {}, item, stated.get(label), `${path}[${label}]`),
    );
  }
  if (!isObject(body)) return [];
  const stated = objectOrEmpty(wanted);
  return Object.entries(shape.properties ?? {}).flatMap(([key, member]) => {
    const [value, at] = [own(body, key), memberPath(path, key, own(body, key))];
    const { writeOnly, heldWith, heldUnless } = member.traits ?? {};
    if (!writeOnly) return secretsLost(member, value, own(stated, key), at);
    const isHeld =
      heldWith === undefined
        ? isObject(value) && own(stated, key) === undefined
        : !isUnset(own(body, heldWith)) && own(stated, heldWith) === undefined;
    const hasOtherSource = heldUnless !== undefined && own(body, heldUnless) !== undefined;
    return isHeld && !hasOtherSource && typeof value !== "string" && isUnset(value) ? [at] : [];
  });
}

export const MASK = "***";

/** A shorter value would blank out ordinary words, so it is masked only where it stands in quotes. */
const SHORTEST_BARE = 4;
/** A message may quote only a part of a long secret. A run of this many of its characters is no coincidence. */
const SHORTEST_PART = 12;
/** A secret that was cut short is known by its start and the dots after it. */
const CUT_SHORT = /[^\s'"`]{4,}?(?=\.\.\.|…)/g;

/** Masks secrets in text from elsewhere, which may quote one whole or in part, escaped, encoded or decoded. */
export function scrub(text: string, secrets: Iterable<string>): string {
  const forms = [...new Set([...secrets].flatMap(formsOf))];
  const hidden = new Array<boolean>(text.length).fill(false);
  const hideAll = (needle: string, margin: number): void => {
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1))
      hidden.fill(true, at + margin, at + needle.length - margin);
  };
  for (const form of forms) {
    if (form.length >= SHORTEST_BARE) hideAll(form, 0);
    else for (const quote of "'\"`") hideAll(quote + form + quote, 1);
  }
  const long = forms.filter((form) => form.length > SHORTEST_PART);
  for (let at = 0; long.length > 0 && at + SHORTEST_PART <= text.length; at += 1) {
    const run = text.slice(at, at + SHORTEST_PART);
    if (long.some((form) => form.includes(run))) hidden.fill(true, at, at + SHORTEST_PART);
  }
  for (const { 0: start, index } of text.matchAll(CUT_SHORT))
    if (forms.some((form) => form.startsWith(start))) hidden.fill(true, index, index + start.length);
  return hidden.map((isHidden, at) => (isHidden ? (hidden[at - 1] ? "" : MASK) : text[at])).join("");
}

/** Masking a shorter value in every line of a log would blank out ordinary words and numbers. */
const SHORTEST_IN_LOG = 6;

/**
 * Returns a function that masks each line of these secrets, as it is, escaped, encoded or decoded. Unlike `scrub` it
 * looks for no parts, so that it is quick enough for a long log.
 */
export function maskerOf(secrets: Iterable<string>): (text: string) => string {
  const lines = [...secrets].flatMap(formsOf).flatMap((form) => form.split("\n").map((line) => line.trim()));
  const hidden = [...new Set(lines)].filter(({ length }) => length >= SHORTEST_IN_LOG);
  hidden.sort((a, b) => b.length - a.length);
  return (text) => hidden.reduce((shown, secret) => shown.replaceAll(secret, MASK), text);
}

function formsOf(secret: string): string[] {
  const value = secret.trim();
  if (!value) return [];
  const inForm = new URLSearchParams({ value }).toString().slice(6);
  const escaped = [JSON.stringify(value).slice(1, -1), inForm, inForm.replaceAll("+", "%20")];
  const encoded = [secret, value].map((text) => Buffer.from(text).toString("base64"));
  const decoded = /^[\w+/]{8,}={0,2}$/.test(value) ? Buffer.from(value, "base64").toString().trim() : "";
  return [value, ...escaped, ...encoded, ...(decoded ? [decoded] : [])];
}
