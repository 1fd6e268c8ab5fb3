import { isObject, type Json, own, ownInAnyCase } from "../../../arm/json.ts";
import { coerce } from "../../../arm/read-body.ts";
import type { Shape } from "../../../arm/shape.ts";
import type { ResolvableValue } from "../../../kind/lookup.ts";
import type { FieldType } from "../../aso/table/format.ts";

/** An object whose only member has one of these names is a reference, and stands for a value kept elsewhere. */
const REFERENCE_KEYS = ["secretKeyRef", "configMapKeyRef", "armIdRef"] as const;
type ReferenceKey = (typeof REFERENCE_KEYS)[number];

/** `type` is that of the field whose value the reference gives. */
export type Readers = Record<
  ReferenceKey,
  (reference: Json | undefined, path: string, type: FieldType) => ResolvableValue
>;

function referenceKeyOf(value: Json | undefined): ReferenceKey | undefined {
  const [key, another] = isObject(value) ? Object.keys(value) : [];
  return another === undefined ? REFERENCE_KEYS.find((name) => name === key) : undefined;
}

export function isReference(value: Json): boolean {
  return referenceKeyOf(value) !== undefined;
}

/** Returns the body with each reference replaced by a lookup of its value. */
export function resolvableBody(value: Json, type: FieldType, readers: Readers, path: string): ResolvableValue {
  if (Array.isArray(value))
    return value.map((item, index) => resolvableBody(item, memberType(type, ""), readers, `${path}[${index}]`));
  if (!isObject(value)) return value;
  const reference = referenceKeyOf(value);
  if (reference) return readers[reference](value[reference], `${path}.${reference}`, type);
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      key,
      resolvableBody(member ?? null, memberType(type, key), readers, `${path}.${key}`),
    ]),
  );
}

function memberType(type: FieldType, key: string): FieldType {
  if (typeof type === "string" || "scalar" in type) return "any";
  if ("fields" in type) return ownInAnyCase(type.fields, key) ?? "any";
  return "items" in type ? type.items : type.values;
}

/** A ConfigMap holds only text, which would differ from the number or boolean that Azure shows for it. */
export function asType(type: FieldType, text: string): Json {
  const scalar = typeof type === "object" && "scalar" in type ? type.scalar : type;
  return scalar === "integer" || scalar === "number" || scalar === "boolean" ? coerce({ type: scalar }, text) : text;
}

/** Marks as write-only each field that the body takes from a Secret, so that it is never shown or compared. */
export function markSecrets(shape: Shape, body: Json | undefined): Shape {
  if (referenceKeyOf(body) === "secretKeyRef") return { ...shape, traits: { ...shape.traits, writeOnly: true } };
  if (Array.isArray(body)) {
    const items = body.reduce<Shape>(markSecrets, shape.items ?? EMPTY);
    return items === (shape.items ?? EMPTY) ? shape : { ...shape, items };
  }
  const marked = Object.entries(isObject(body) ? body : {}).flatMap(([key, member]): [string, Shape][] => {
    const before = own(shape.properties, key) ?? shape.additionalProperties ?? EMPTY;
    const after = markSecrets(before, member);
    return after === before ? [] : [[key, after]];
  });
  return marked.length > 0 ? { ...shape, properties: { ...shape.properties, ...Object.fromEntries(marked) } } : shape;
}

const EMPTY: Shape = {};
