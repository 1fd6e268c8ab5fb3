import { isObject, type Json, own } from "../../../arm/json.ts";
import type { FieldType, ObjectType } from "./format.ts";
import { armPath } from "./table.ts";

/** ARM has these members of a tracked resource beside its `properties`. */
export const ENVELOPE = ["location", "tags", "sku", "identity", "extendedLocation", "kind", "zones", "etag"];
const ENVELOPE_OF_ITEM = ["id", "name", "type"];

const UNKNOWN: ObjectType<FieldType> = { fields: {} };
const REFERENCES: FieldType = { items: "reference" };

/** Returns the type by which a value is mapped. One that does not have its type's form is sent as it is written. */
export function typeForValue(type: FieldType, value: Json): FieldType {
  // Azure would take an object's name for an id, so a reference is refused unless it has the right form.
  if (type === "reference" || type === "config" || type === REFERENCES) return type;
  if (Array.isArray(value)) return type === "identities" || isA(type, "items") ? type : { items: UNKNOWN };
  if (!isObject(value)) return "any";
  return ["secret", "secretMap", "any"].includes(type as string) || isA(type, "fields") || isA(type, "values")
    ? type
    : UNKNOWN;
}

function isA(type: FieldType, sort: "items" | "fields" | "values"): boolean {
  return typeof type === "object" && sort in type;
}

/** Places a field that the table lacks by ASO's general rule: `xReference` stands for `xId`, and `xFromConfig` for `x`. */
export function placeByName(
  holder: ObjectType<FieldType>,
  [name, value]: [string, Json],
  isSpec: boolean,
): [FieldType, string[]] {
  const [type, inArm] = typeof value === "object" ? readName(name, value) : [UNKNOWN, name];
  if (own(holder.fields, inArm)) return [type, armPath(holder, inArm)];
  const [wrapper, outside] = isSpec
    ? ["properties", holder.fields.location ? ENVELOPE : []]
    : [holder.wrapper, ENVELOPE_OF_ITEM];
  return [type, wrapper && !outside.includes(inArm) ? [wrapper, inArm] : [inArm]];
}

function readName(name: string, value: Json): [FieldType, string] {
  if (name.endsWith("FromConfig")) return ["config", name.replace(/FromConfig$/, "")];
  const id = idNameOf(name);
  return id ? [Array.isArray(value) ? REFERENCES : "reference", id] : [UNKNOWN, name];
}

/** Returns ARM's usual name for a field that is named as a reference. */
export function idNameOf(name: string): string | undefined {
  const [, stem, plural = ""] = /^(.*?)(?:^r|R)eference(s?)$/.exec(name) ?? [];
  return stem === undefined ? undefined : `${stem ? `${stem}Id` : "id"}${plural}`;
}
