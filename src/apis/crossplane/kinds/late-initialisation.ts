import { at, canonical, isObject, type Json, type JsonObject, objectOrEmpty, own, textAt } from "../../../arm/json.ts";
import { LAST_APPLIED_ANNOTATION } from "../../../kind/object.ts";
import { allows } from "./policies.ts";
import type { Managed } from "./spec.ts";

const FIELD_MANAGER = "slipway";
const POINTERS = ["Ref", "Refs", "Selector"];

/**
 * Returns the parameters that the operator copied into the spec from Azure, and that no user has set since. They are
 * not the manifest's, so they follow Azure and are never written back to it.
 */
export function lateInitialisedParameters(object: Managed): string[] {
  if (!allows(object, "LateInitialize")) return [];
  const { metadata, spec } = object;
  const setBy = (ours: boolean): string[] =>
    (metadata.managedFields ?? [])
      .filter((entry) => isOperatorEntry(entry) === ours)
      .flatMap((entry) => Object.keys(objectOrEmpty(at(entry, "fieldsV1", "f:spec", "f:forProvider"))))
      .map((field) => field.slice("f:".length));
  const written = setBy(true).filter((name) => name in spec.forProvider);
  if (written.length === 0) return [];
  // A client-side apply sends nothing for a value that the object already has, so only its annotation shows it.
  const stated = [...setBy(false), ...lastAppliedParameters(metadata.annotations?.[LAST_APPLIED_ANNOTATION])];
  const isResolved = (name: string): boolean =>
    POINTERS.some((suffix) => name + suffix in spec.forProvider) || holdsPointer(spec.forProvider[name]);
  return written.filter((name) => !stated.includes(name) && !isResolved(name) && !isPointer(name));
}

function isPointer(name: string): boolean {
  return POINTERS.some((suffix) => name.endsWith(suffix));
}

/** The operator comes to own a whole list by resolving a reference in it, and the list is the manifest's all the same. */
function holdsPointer(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.some(holdsPointer);
  return Object.entries(objectOrEmpty(value)).some(
    ([name, member]) => typeof member === "object" && (isPointer(name) || holdsPointer(member)),
  );
}

/** The operator patches a spec and never applies one, so an apply is a user's, whatever its manager's name. */
function isOperatorEntry(entry: unknown): boolean {
  return textAt(entry, "manager") === FIELD_MANAGER && textAt(entry, "operation") !== "Apply";
}

function lastAppliedParameters(annotation = "{}"): string[] {
  try {
    return Object.keys(objectOrEmpty(at(JSON.parse(annotation), "spec", "forProvider")));
  } catch {
    return [];
  }
}

/** Returns a merge patch of `forProvider` that updates the late-initialised parameters to what Azure has. */
export function refreshPatch({ spec }: Managed, copied: string[], observed: JsonObject): JsonObject {
  const stale = copied.filter((name) => canonical(own(spec.forProvider, name)) !== canonical(own(observed, name)));
  return Object.fromEntries(
    stale.map((name) => [name, replacementPatch(own(spec.forProvider, name), own(observed, name))]),
  );
}

function replacementPatch(before: Json | undefined, after: Json | undefined): Json {
  if (!isObject(before) || !isObject(after)) return after ?? null;
  const keys = Object.keys({ ...before, ...after });
  return Object.fromEntries(keys.map((key) => [key, replacementPatch(own(before, key), own(after, key))]));
}
