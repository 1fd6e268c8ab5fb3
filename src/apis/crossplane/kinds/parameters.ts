import { isObject, isUnset, type Json, type JsonObject, objectOrEmpty, own } from "../../../arm/json.ts";
import { isMap, memberShape, type Shape } from "../../../arm/shape.ts";
import type { ManagedSpec } from "./spec.ts";

/** These parameters refer to something in the cluster, so Azure cannot show them. */
const REFERENCE_FIELD = /^secret$|(Refs?|Selector)$/;

/**
 * Merges `forProvider` over `initProvider`, with lists merged by position. Once the resource exists, a value that only
 * `initProvider` sets is taken from `observed`, so that it never counts as drift and no update undoes it.
 */
export function effectiveParameters({ forProvider, initProvider }: ManagedSpec, observed?: JsonObject): JsonObject {
  const merge = (desired: Json | undefined, initial: Json | undefined, seen: Json | undefined): Json | undefined => {
    if (initial === undefined) return desired;
    if (desired === undefined) return observed ? seen : initial;
    if (Array.isArray(desired) && Array.isArray(initial)) {
      const items = Array.from({ length: Math.max(desired.length, initial.length) }, (_, index) =>
        merge(desired[index], initial[index], counterpart(seen, desired[index] ?? initial[index], index)),
      );
      return items.filter((item) => item !== undefined);
    }
    if (!isObject(desired) || !isObject(initial)) return desired;
    const members = Object.entries(initial).map(([key, member]): [string, Json | undefined] => [
      key,
      REFERENCE_FIELD.test(key)
        ? (own(desired, key) ?? member)
        : merge(own(desired, key), member, own(objectOrEmpty(seen), key)),
    ]);
    return { ...desired, ...Object.fromEntries(members) };
  };
  return objectOrEmpty(merge(forProvider, initProvider, observed));
}

/** Azure need not keep a list's order, so an item is found by its name if it has one. */
function counterpart(seen: Json | undefined, item: Json | undefined, index: number): Json | undefined {
  if (!Array.isArray(seen)) return undefined;
  const { name } = objectOrEmpty(item);
  return name === undefined ? seen[index] : seen.find((other) => objectOrEmpty(other).name === name);
}

/**
 * Returns the observed parameters that the spec does not set. Like upstream, it does not look inside a block that is
 * set. Empty values are skipped, except a false whose absence would mean true.
 */
export function unsetParameters(
  { forProvider, initProvider = {} }: ManagedSpec,
  observed: JsonObject,
  trueByDefault: string[] = [],
): JsonObject {
  const isSet = (key: string): boolean =>
    [key, `${key}Ref`, `${key}Refs`, `${key}Selector`].some((name) => name in forProvider || name in initProvider);
  const matters = (key: string, value: Json | undefined): boolean =>
    !isUnset(value) || (value === false && trueByDefault.includes(key));
  return Object.fromEntries(
    Object.entries(observed).filter(([key, value]) => !isSet(key) && matters(key, value) && !REFERENCE_FIELD.test(key)),
  );
}

/** Returns the part of an observation that a spec of this shape can hold. */
export function pruneToShape(shape: Shape, value: Json | undefined): Json | undefined {
  if (shape.type === undefined) return value;
  if (Array.isArray(value)) return shape.items && value.map((item) => pruneToShape(shape.items ?? {}, item) ?? null);
  if (!isObject(value) || isMap(shape)) return value;
  const members = Object.entries(value)
    .filter(([key]) => own(shape.properties, key))
    .map(([key, member]) => [key, pruneToShape(memberShape(shape, key), member)] as const);
  return Object.fromEntries(members.filter(([, member]) => member !== undefined));
}
