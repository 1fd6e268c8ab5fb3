import type * as z from "zod";
import { canonical, type Json } from "../../src/arm/json.ts";
import { shapeOf } from "../../src/arm/shape.ts";

/** A Field is one field of a schema, as the reference shows it. */
export interface Field {
  /** The name ends in `[]` if the members are those of each item, and in `.*` if they are those of each value. */
  name: string;
  type: string;
  description: string;
  required: boolean;
  members: Field[];
  /** This is equal for fields whose schemas have the same members, even after some of those are left out. */
  layout: string;
}

interface Schema {
  type?: string;
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  items?: Schema;
  required?: string[];
  enum?: string[];
  default?: Json;
  "x-kubernetes-int-or-string"?: boolean;
}

export function fieldFrom(name: string, schema: z.ZodType): Field {
  return fieldOf(name, shapeOf(schema), true);
}

function fieldOf(name: string, schema: Schema, required: boolean): Field {
  const { suffix, type, inner } = unwrapped(schema);
  const members = Object.entries(inner.properties ?? {}).map(([key, member]) =>
    fieldOf(key, member, inner.required?.includes(key) ?? false),
  );
  const isOpen = inner.properties !== undefined && inner.additionalProperties !== undefined;
  const description = [
    schema.description,
    inner.enum && `${inner === schema ? "One" : "Each is one"} of ${inner.enum.map(code).join(", ")}.`,
    isOpen && "It may have other fields.",
    defaultOf(schema),
  ];
  return {
    name: members.length > 0 ? name + suffix : name,
    type,
    description: description.filter(Boolean).join(" "),
    required,
    members,
    layout: canonical(members),
  };
}

/** Returns the schema of what a list or a map holds, at any depth. */
function unwrapped(schema: Schema): { suffix: string; type: string; inner: Schema } {
  const held = schema.type === "array" ? schema.items : schema.properties ? undefined : schema.additionalProperties;
  if (!held) {
    // A block that an older version has as a list of one has members and no type.
    const untyped = schema.properties ? "object" : "any";
    const type = schema["x-kubernetes-int-or-string"] ? "quantity" : (schema.type ?? untyped);
    return { suffix: "", type, inner: schema };
  }
  const { suffix, type, inner } = unwrapped(held);
  return schema.type === "array"
    ? { suffix: `[]${suffix}`, type: `list of ${type}`, inner }
    : { suffix: `.*${suffix}`, type: `map of ${type}`, inner };
}

/** An empty default is left out, because it tells a reader nothing. */
function defaultOf(schema: Schema): string | undefined {
  const text = typeof schema.default === "string" ? schema.default : canonical(schema.default);
  return ["null", "{}", "[]"].includes(text) ? undefined : `The default is ${code(text)}.`;
}

export function code(text: string): string {
  return `\`${text}\``;
}

/** Returns the field at a path of names. */
export function memberAt(field: Field | undefined, ...path: string[]): Field | undefined {
  return path.reduce((parent, name) => parent?.members.find((member) => member.name === name), field);
}

/**
 * Returns the field without the members that `other` has too, at any depth. `isSame` compares two of the same name. A
 * member that stays only to lead to others loses its description.
 */
export function less(field: Field, other: Field | undefined, isSame: (a: Field, b: Field) => boolean): Field {
  const members = field.members.flatMap((member) => {
    const counterpart = memberAt(other, member.name);
    if (!counterpart) return [member];
    const rest = less(member, counterpart, isSame);
    if (!isSame(member, counterpart)) return [rest];
    return rest.members.length > 0 ? [{ ...rest, description: "" }] : [];
  });
  return { ...field, members };
}

/** Returns the field with only the members at these dotted paths, and those that lead to them. */
export function only(field: Field, paths: string[]): Field {
  const members = field.members.flatMap((member) => {
    if (paths.includes(member.name)) return [member];
    const prefix = `${member.name}.`;
    const deeper = paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
    return deeper.length > 0 ? [only(member, deeper)] : [];
  });
  return { ...field, members };
}
