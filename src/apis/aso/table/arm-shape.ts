import type { Shape } from "../../../arm/shape.ts";
import type { FieldType, ObjectType } from "./format.ts";
import { armPath } from "./table.ts";

/** Adds to the shape of ARM's body the traits that a spec's type implies. Only the branches that have some are added. */
export function withTraitsOf(type: FieldType, shape: Shape): Shape {
  if (type === "secret") return { ...shape, traits: { ...shape.traits, writeOnly: true } };
  // Azure shows such a map as `{}` even if it has never had a key, so the map itself is no sign of a secret.
  if (type === "secretMap") return shape.traits?.writeOnly ? shape : withTraitsOf({ values: "secret" }, shape);
  if (typeof type === "string") return shape;
  if ("scalar" in type) return type.enum ? { ...shape, traits: { ...shape.traits, caseless: true } } : shape;
  if ("fields" in type) return withFields(type, shape);
  const [key, inner] =
    "items" in type ? (["items", type.items] as const) : (["additionalProperties", type.values] as const);
  // A shape with `additionalProperties` owns all its keys, so a map gets one only where a secret needs it.
  if (key === "additionalProperties" && !shape[key] && !holdsSecret(inner)) return shape;
  const before = shape[key] ?? EMPTY;
  const after = withTraitsOf(inner, before);
  return after === before ? shape : { ...shape, [key]: after };
}

const EMPTY: Shape = {};

function withFields(type: ObjectType<FieldType>, shape: Shape): Shape {
  const within = (outer: Shape, [key, ...rest]: string[], field: FieldType): Shape => {
    if (key === undefined) return withTraitsOf(field, outer);
    const before = outer.properties?.[key] ?? EMPTY;
    const after = within(before, rest, field);
    return after === before ? outer : { ...outer, properties: { ...outer.properties, [key]: after } };
  };
  return Object.entries(type.fields).reduce((outer, [name, field]) => within(outer, armPath(type, name), field), shape);
}

function holdsSecret(type: FieldType): boolean {
  if (typeof type === "string") return type === "secret" || type === "secretMap";
  if ("scalar" in type) return false;
  if ("fields" in type) return Object.values(type.fields).some(holdsSecret);
  return holdsSecret("items" in type ? type.items : type.values);
}
