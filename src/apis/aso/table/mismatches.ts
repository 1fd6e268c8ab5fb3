import { isObject, type Json, type JsonObject, own, ownInAnyCase } from "../../../arm/json.ts";
import { foldCase } from "../../../arm/shape.ts";
import { didYouMean } from "../../../kind/suggest.ts";
import type { FieldType, LimitedType, ObjectType, Scalar } from "./format.ts";

type Path = (string | number)[];

/** A value differs from its type in one of these ways. `message` never quotes the value, which may be a secret. */
export type Mismatch = { path: Path; message: string; hint: string } & (
  | { of: "type" | "enum" }
  | { of: "field"; field: string; known: string[] }
);

export interface Reading {
  /** ARM reads the names of members in any case, and Kubernetes does not. */
  anyCase: boolean;
  /** Says whether a value only stands for another, which is not known yet. */
  isPlaceholder?(value: Json): boolean;
}

const IDENTITIES: FieldType = { items: { fields: { reference: "reference" } } };
const LONGEST_ENUM_SHOWN = 12;

/** Compares a value with its type as leniently as ARM reads it: enums in any case, and numbers and booleans as text. */
export function mismatches(root: FieldType, whole: Json, start: Path, reading: Reading): Mismatch[] {
  const walk = (given: FieldType, value: Json | undefined, path: Path): Mismatch[] => {
    if (value === null || value === undefined || reading.isPlaceholder?.(value)) return [];
    const type = given === "identities" ? IDENTITIES : given;
    if (typeof type === "string") return inScalar({ scalar: type as Scalar }, value, path);
    if ("scalar" in type) return inScalar(type, value, path);
    if ("items" in type)
      return Array.isArray(value)
        ? value.flatMap((item, index) => walk(type.items, item, [...path, index]))
        : [wrongType(path, "a list")];
    if (!isObject(value)) return [wrongType(path, "names and values")];
    return "fields" in type
      ? inObject(type, value, path)
      : Object.entries(value).flatMap(([key, member]) => walk(type.values, member, [...path, key]));
  };
  const inObject = ({ fields }: ObjectType<FieldType>, value: JsonObject, path: Path): Mismatch[] =>
    Object.entries(value).flatMap(([field, member]): Mismatch[] => {
      const type = (reading.anyCase ? ownInAnyCase : own)(fields, field);
      if (type) return walk(type, member, [...path, field]);
      const [known, message] = [Object.keys(fields), `${label(path)} has no field "${field}"`];
      return [{ of: "field", path: [...path, field], field, known, message, hint: didYouMean(field, known) }];
    });
  return walk(root, whole, start);
}

const SCALARS: Partial<Record<string, { words: string; pattern: RegExp }>> = {
  string: { words: "text", pattern: /^/ },
  integer: { words: "a whole number", pattern: /^\s*([-+]?\d+(\.0*)?)?\s*$/ },
  number: { words: "a number", pattern: /^\s*([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)?\s*$/i },
  boolean: { words: "true or false", pattern: /^\s*(true|false|0|1)?\s*$/i },
};

function inScalar({ scalar, enum: allowed }: LimitedType, value: Json, path: Path): Mismatch[] {
  const form = SCALARS[scalar];
  if (!form) return [];
  if (typeof value === "object" || !form.pattern.test(String(value))) return [wrongType(path, form.words)];
  const [text, names] = [String(value), allowed?.map(String)];
  // Generated clients send an empty string for an enum that was not set.
  if (!names || text === "" || names.some((name) => foldCase(name) === foldCase(text))) return [];
  const listed = names.length > LONGEST_ENUM_SHOWN ? "" : `: ${names.join(", ")}`;
  const message = `${label(path)} is none of the values that Slipway knows${listed}`;
  return [{ of: "enum", path, message, hint: didYouMean(text, names) }];
}

function wrongType(path: Path, words: string): Mismatch {
  return { of: "type", path, message: `${label(path)} must be ${words}`, hint: "" };
}

function label(path: Path): string {
  return path
    .reduce<string>((text, step) => (typeof step === "number" ? `${text}[${step}]` : `${text}.${step}`), "")
    .slice(1);
}
