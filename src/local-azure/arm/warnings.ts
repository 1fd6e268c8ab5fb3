import { at, canonical, isObject, isUnset, type Json, type JsonObject, mergePatch, own } from "../../arm/json.ts";

export type FieldCheck = [field: string, value: Json | undefined, why: string];

/** Returns a warning for each of the fields that is set. */
export function notActedOn(checks: FieldCheck[]): string[] {
  return checks.filter(([, value]) => !isUnset(value)).map(([field, , why]) => `${field} is not acted on: ${why}.`);
}

/** Says which fields of an open body, whose fields cannot be listed, are acted on. Paths are one or two names long. */
export interface FieldSupport {
  actedOn: string[];
  /** A value that equals its default, or a part of it, asks for nothing. */
  defaults: JsonObject;
  /** The reason that a field is not acted on is looked up by its path, and then by the path's first name. */
  reasons: Record<string, string>;
}

/** Returns a warning for each field that asks for something and is not acted on. */
export function unsupportedFieldWarnings(
  properties: object | undefined,
  { actedOn, defaults, reasons }: FieldSupport,
): string[] {
  const asks = (path: string[], value: Json | undefined): boolean => {
    const usual = at(defaults, ...path);
    if (value === undefined || actedOn.includes(path.join("."))) return false;
    if (usual === undefined) return !isUnset(value) && at(value, "enabled") !== false;
    const whole = isObject(value) ? mergePatch(usual, value) : value;
    return canonical(whole).toLowerCase() !== canonical(usual).toLowerCase();
  };
  return Object.entries((properties ?? {}) as JsonObject)
    .filter(([field, value]) => asks([field], value))
    .flatMap(([field, value]) => {
      const members = isObject(value) ? Object.keys(value).filter((key) => asks([field, key], value[key])) : undefined;
      return (members?.map((key) => `${field}.${key}`) ?? [field]).map(
        (path) => `${path} is not acted on: ${own(reasons, path) ?? own(reasons, field) ?? "it is only recorded"}.`,
      );
    });
}
