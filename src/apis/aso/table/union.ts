import { own } from "../../../arm/json.ts";
import type { FieldType, LimitedType, ObjectType } from "./format.ts";
import { armPath } from "./table.ts";

/** Returns a type that takes every value of either. A field that both have keeps the first's path in ARM. */
export function unionOf(a: FieldType, b: FieldType): FieldType {
  if (a === b) return a;
  if (typeof a === "string" || typeof b === "string") return scalarOf(a) === scalarOf(b) ? scalarOf(a) : "any";
  if ("scalar" in a && "scalar" in b) return a.scalar === b.scalar ? limitsOfBoth(a, b) : "any";
  if ("items" in a && "items" in b) return { ...shared(a, b), items: unionOf(a.items, b.items) };
  if ("values" in a && "values" in b) return { values: unionOf(a.values, b.values) };
  return "fields" in a && "fields" in b ? fieldsOfBoth(a, b) : "any";
}

function scalarOf(type: FieldType): Extract<FieldType, string> {
  if (typeof type === "string") return type;
  return "scalar" in type ? type.scalar : "any";
}

function shared<T extends object>(a: T, b: T): Partial<T> {
  return Object.fromEntries(Object.entries(a).filter(([key, value]) => b[key as keyof T] === value)) as Partial<T>;
}

function limitsOfBoth(a: LimitedType, b: LimitedType): LimitedType {
  return { ...shared(a, b), scalar: a.scalar, enum: a.enum && b.enum && [...new Set([...a.enum, ...b.enum])] };
}

function fieldsOfBoth(a: ObjectType<FieldType>, b: ObjectType<FieldType>): ObjectType<FieldType> {
  const fields = Object.entries({ ...b.fields, ...a.fields }).map(
    ([name, type]) => [name, unionOf(type, b.fields[name] ?? type)] as const,
  );
  const added = Object.keys(b.fields).filter((name) => !own(a.fields, name));
  return {
    fields: Object.fromEntries(fields),
    required: a.required?.filter((name) => b.required?.includes(name)),
    wrapper: a.wrapper,
    paths: { ...a.paths, ...Object.fromEntries(added.map((name) => [name, armPath(b, name).join(".")])) },
  };
}
