import { type Json, type JsonObject, own } from "../arm/json.ts";
import { type AnyObject, describeRef, type ObjectRef, type ObjectSelector } from "./object.ts";
import { ReconcileError } from "./reconcile-error.ts";

/** A query is a request to ARM that changes nothing. A `list` returns `{value: [...]}` with every page's items. */
export interface ArmQuery {
  /**
   * The cached verbs may be answered with a response that is some minutes old. So may `issue`, which is a long-running
   * POST for a credential, and has no answer until that has ended.
   */
  verb: "get" | "cachedGet" | "list" | "post" | "cachedPost" | "issue";
  path: string;
  apiVersion: string;
}

/** Lookups read the values that a manifest refers to from these sources. Each gives `undefined` if there is none. */
export interface LookupSources {
  object(ref: ObjectRef): Promise<AnyObject | undefined>;
  /** Returns the matching objects, sorted by name. */
  list(selector: ObjectSelector): Promise<AnyObject[]>;
  file(path: string): Promise<string | undefined>;
  azure(query: ArmQuery): Promise<JsonObject | undefined>;
}

/** An ObjectReader reads objects and files: from the cluster in the operator, from the manifests in `deploy`. */
export type ObjectReader = Omit<LookupSources, "azure">;

/**
 * A Lookup is a value that depends on something outside its object: one read, and a pure function of the result. That
 * function may return another Lookup, and throws a ReconcileError if the result is unusable. Kinds only declare
 * lookups. The lifecycle does the reads, and the operator watches the objects that were read.
 */
export class Lookup<T> {
  constructor(readonly follow: (sources: LookupSources) => Promise<Resolvable<T>>) {}
}

/** A Resolvable is a value that is either known already or still to be looked up. `resolve` gives the value. */
export type Resolvable<T> = T | Lookup<T>;

export function fromObject<T>(ref: ObjectRef, read: (found: AnyObject | undefined) => Resolvable<T>): Lookup<T> {
  return new Lookup(async (sources) => read(await sources.object(ref)));
}

export function fromList<T>(selector: ObjectSelector, read: (found: AnyObject[]) => Resolvable<T>): Lookup<T> {
  return new Lookup(async (sources) => read(await sources.list(selector)));
}

export function fromFile<T>(path: string, read: (text: string | undefined) => Resolvable<T>): Lookup<T> {
  return new Lookup(async (sources) => read(await sources.file(path)));
}

export function fromAzure<T>(query: ArmQuery, read: (answer: JsonObject | undefined) => Resolvable<T>): Lookup<T> {
  return new Lookup(async (sources) => read(await sources.azure(query)));
}

export function andThen<T, U>(value: Resolvable<T>, next: (known: T) => Resolvable<U>): Resolvable<U> {
  return value instanceof Lookup ? new Lookup(async (sources) => next(await resolve(value, sources))) : next(value);
}

export function all<T>(values: Resolvable<T>[]): Resolvable<T[]> {
  return values.reduce<Resolvable<T[]>>(
    (earlier, value) => andThen(earlier, (known) => andThen(value, (last) => [...known, last])),
    [],
  );
}

/** This is JSON in which some values are still to be looked up. */
export type ResolvableValue = Json | Lookup<Json | undefined> | ResolvableValue[] | ResolvableJson;
export interface ResolvableJson {
  [key: string]: ResolvableValue | undefined;
}

export async function resolve<T>(value: Resolvable<T>, sources: LookupSources): Promise<T> {
  let current = value;
  while (current instanceof Lookup) current = await current.follow(sources);
  return current;
}

export async function resolveJson(draft: ResolvableJson, sources: LookupSources): Promise<JsonObject> {
  const walk = async (node: ResolvableValue | undefined): Promise<Json | undefined> => {
    if (node instanceof Lookup) return resolve(node, sources);
    if (typeof node !== "object" || node === null) return node;
    const entries: [string, Json][] = [];
    // Members are resolved one at a time, so that each reconcile reports the same first error.
    for (const [key, member] of Object.entries<ResolvableValue | undefined>(node as ResolvableJson)) {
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

/** This matches a value that SOPS has encrypted, which the API server accepts like any other. */
export const CIPHERTEXT = /^\s*ENC\[[^\]]*\]\s*$/;

interface KeySelector {
  name: string;
  key: string;
}

export function secretValue(namespace: string | undefined, { name, key }: KeySelector): Lookup<string> {
  const ref = secretRef(namespace, name);
  const unusable = (message: string): ReconcileError => new ReconcileError("waiting", "SecretNotFound", message);
  return fromObject(ref, (secret) => {
    if (!secret) throw unusable(`${describeRef(ref)} does not exist. Create it with the key "${key}".`);
    if (own(secret.binaryData, key) !== undefined)
      throw unusable(
        `Key "${key}" of ${describeRef(ref)} is not UTF-8 text, which is all that Azure takes. Encode it.`,
      );
    const value = own(secret.data, key);
    if (value === undefined) throw unusable(`${describeRef(ref)} has no key "${key}". Add it.`);
    if (CIPHERTEXT.test(value))
      throw unusable(`Key "${key}" of ${describeRef(ref)} is still encrypted with SOPS. Apply it decrypted.`);
    return value;
  });
}

export function configValue(namespace: string | undefined, { name, key }: KeySelector): Lookup<string> {
  const ref = { group: "", kind: "ConfigMap", namespace, name };
  return fromObject(ref, (found) => {
    const value = own(found?.data, key);
    if (value !== undefined) return value;
    const message = `${describeRef(ref)} ${found ? "has no" : "does not exist. Create it with the"} key "${key}".`;
    throw new ReconcileError("waiting", "ConfigMapNotFound", message);
  });
}
