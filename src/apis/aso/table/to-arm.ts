import { isObject, type Json, type JsonObject, objectOrEmpty, own } from "../../../arm/json.ts";
import { Lookup, type ResolvableJson, type ResolvableValue } from "../../../kind/lookup.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";
import type { FieldType, Indirect, ObjectType } from "./format.ts";
import { placeByName, typeForValue } from "./passing-on.ts";
import { armPath, isObjectType } from "./table.ts";

/** Gives the value that a field of an indirect type stands for. `path` is the field's place, for messages. */
export type Resolvers = Record<Indirect, (value: Json, path: string) => ResolvableValue>;

/**
 * Maps a spec, less the operator's own fields, to ARM's body. Throws if the type has no place for one of its fields,
 * unless the kind `passesOn` such fields.
 */
export function toArm(
  type: FieldType,
  spec: JsonObject,
  resolvers: Resolvers,
  { passesOn = false } = {},
): ResolvableJson {
  const convert = (given: FieldType, value: Json, path: string): ResolvableValue => {
    const of = passesOn ? typeForValue(given, value) : given;
    if (typeof of === "string") return own(resolvers, of)?.(value, path) ?? value;
    if ("scalar" in of) return value;
    if ("items" in of) return [value].flat().map((item, index) => convert(of.items, item, `${path}[${index}]`));
    if ("fields" in of) return object(of, objectOrEmpty(value), path);
    return Object.fromEntries(setMembers(value).map(([key, it]) => [key, convert(of.values, it, `${path}.${key}`)]));
  };

  const object = (of: ObjectType<FieldType>, value: JsonObject, path: string): ResolvableJson => {
    const [body, members, placed] = [{}, setMembers(value), new Map<string, string>()];
    for (const [name, member] of members) {
      const known = own(of.fields, name);
      const [field, place] =
        !known && passesOn ? placeByName(of, [name, member], value === spec) : [known, armPath(of, name)];
      if (!field) throw fatalError(`${path}.${name} is not in the version of this object. Name a version that has it.`);
      const rival = placed.get(place.join("."));
      if (rival) throw fatalError(`${path} has both ${rival} and ${name}. Give only one of them.`);
      placed.set(place.join("."), name);
      put(body, place, convert(field, member, `${path}.${name}`));
    }
    return body;
  };

  return isObjectType(type) ? object(type, spec, "spec") : {};
}

/** Says whether a type has a place for every field that a value sets. */
export function hasEveryField(type: FieldType, value: Json): boolean {
  if (typeof type === "string" || "scalar" in type) return isFor(type, value);
  if ("items" in type) return Array.isArray(value) && value.every((item) => hasEveryField(type.items, item));
  if (!isObject(value)) return false;
  return setMembers(value).every(([name, member]) => {
    const field = "values" in type ? type.values : own(type.fields, name);
    return field !== undefined && hasEveryField(field, member);
  });
}

/** A field may be text in one version and name a Secret in the next. */
function isFor(type: Extract<FieldType, string | { scalar: string }>, value: Json): boolean {
  if (typeof type !== "string") return type.enum?.includes(value as string) ?? typeof value !== "object";
  return type === "any" || ["string", "integer", "number", "boolean"].includes(type) === (typeof value !== "object");
}

function setMembers(value: Json): [string, Json][] {
  return Object.entries(objectOrEmpty(value)).flatMap(([key, member]) =>
    member === null || member === undefined ? [] : [[key, member]],
  );
}

function put(target: ResolvableJson, [key, ...rest]: string[], value: ResolvableValue): void {
  if (key === undefined) Object.assign(target, value);
  else if (rest.length === 0) target[key] = value;
  else {
    const inner = target[key];
    put(isObject(inner) && !(inner instanceof Lookup) ? inner : (target[key] = {}), rest, value);
  }
}
