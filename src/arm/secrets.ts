import { isObject, type Json, type JsonObject } from "./json.ts";
import { labelledItems, memberPath, memberShape, type Shape } from "./shape.ts";

export interface SplitBody {
  /** The body as Azure returns it. */
  visible: JsonObject;
  /** Each write-only value, by path. */
  secrets: Map<string, string>;
  /** The paths of those that Azure cannot change in place. */
  fixed: Set<string>;
}

/** Takes the write-only values out of a body, or puts `mask` in their place. A map of them stays as `{}`, as it does in Azure's replies. */
export function splitSecrets(shape: Shape, body: JsonObject, mask?: string): SplitBody {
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
    if (!secret) return value;
    if (value !== undefined && value !== null) secrets.set(path, String(value));
    if (node.traits?.immutable) fixed.add(path);
    return value === undefined ? value : mask;
  };
  return { visible: walk(shape, body, "", false) as JsonObject, secrets, fixed };
}

/** Shorter values would blank out ordinary words, and so give themselves away. */
const SHORTEST_SCRUBBED = 4;

/** For text that came from elsewhere and may quote a secret. */
export function scrub(text: string, secrets: Iterable<string>): string {
  return [...secrets]
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= SHORTEST_SCRUBBED)
    .sort((a, b) => b.length - a.length)
    .reduce((scrubbed, secret) => scrubbed.replaceAll(secret, "***"), text);
}
