import { type Json, type JsonObject, own } from "../arm/json.ts";
import { type AnyObject, describeRef, type ObjectRef } from "./object.ts";
import { Problem } from "./problem.ts";

/**
 * A value that depends on another object: which object, and a pure function from it to the value.
 * Kinds declare these; the lifecycle fetches the objects, and the operator watches them.
 * `read` throws a Problem when the object will not do, and may lead on to another lookup.
 */
export class Lookup<T> {
  constructor(
    readonly ref: ObjectRef,
    readonly read: (found: AnyObject | undefined) => Later<T>,
  ) {}
}

export type Later<T> = T | Lookup<T>;

export function andThen<T, U>(value: Later<T>, next: (known: T) => Later<U>): Later<U> {
  return value instanceof Lookup ? new Lookup(value.ref, (found) => andThen(value.read(found), next)) : next(value);
}

export function all<T>(values: Later<T>[]): Later<T[]> {
  return values.reduce<Later<T[]>>(
    (earlier, value) => andThen(earlier, (known) => andThen(value, (last) => [...known, last])),
    [],
  );
}

/** JSON in which some values are still to be looked up. */
export type Draft = Json | Lookup<Json | undefined> | Draft[] | DraftObject;
export interface DraftObject {
  [key: string]: Draft | undefined;
}

/** Follows a value's lookups with objects from `fetch`. */
export async function resolve<T>(
  value: Later<T>,
  fetch: (ref: ObjectRef) => Promise<AnyObject | undefined>,
): Promise<T> {
  let current = value;
  while (current instanceof Lookup) current = current.read(await fetch(current.ref));
  return current;
}

export async function resolveDraft(
  draft: DraftObject,
  fetch: (ref: ObjectRef) => Promise<AnyObject | undefined>,
): Promise<JsonObject> {
  const walk = async (node: Draft | undefined): Promise<Json | undefined> => {
    if (node instanceof Lookup) return resolve(node, fetch);
    if (typeof node !== "object" || node === null) return node;
    const entries: [string, Json][] = [];
    // In order, so that the same problem is reported each time.
    for (const [key, member] of Object.entries<Draft | undefined>(node as DraftObject)) {
      const value = await walk(member);
      if (value !== undefined) entries.push([key, value]);
    }
    return Array.isArray(node) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
  };
  return (await walk(draft)) as JsonObject;
}

export function secretRef(namespace: string | undefined, name: string): ObjectRef {
  return { group: "", kind: "Secret", namespace, name };
}

export function secretValue(
  namespace: string | undefined,
  { name, key }: { name: string; key: string },
): Lookup<string> {
  const ref = secretRef(namespace, name);
  return new Lookup(ref, (secret) => {
    if (!secret)
      throw new Problem(
        "waiting",
        "SecretNotFound",
        `${describeRef(ref)} does not exist. Create it with the key "${key}".`,
      );
    if (own(secret.binaryData, key) !== undefined) {
      throw new Problem(
        "waiting",
        "SecretNotFound",
        `Key "${key}" of ${describeRef(ref)} is not UTF-8 text, which is all that Azure takes. Encode it.`,
      );
    }
    const value = own(secret.data, key);
    if (value === undefined)
      throw new Problem("waiting", "SecretNotFound", `${describeRef(ref)} has no key "${key}". Add it.`);
    return value;
  });
}
