import { isObject, type Json, type JsonObject, mapMembers, ownInAnyCase } from "../../../arm/json.ts";
import type { FieldType, ObjectType } from "./format.ts";
import { armPath } from "./table.ts";

/** Maps ARM's reply to a status. What ASO leaves out is left out here too, since some of that is secret. */
export function fromArm(type: FieldType, value: Json | undefined): Json | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof type === "string" || "scalar" in type) return value;
  if ("items" in type) return Array.isArray(value) ? value.map((item) => fromArm(type.items, item) ?? {}) : undefined;
  if (!isObject(value)) return undefined;
  return "values" in type ? mapMembers(value, (member) => fromArm(type.values, member)) : fieldsFrom(type, value);
}

function fieldsFrom(type: ObjectType<FieldType>, reply: JsonObject): JsonObject {
  const { fields, oneOf } = type;
  const isShown = (name: string): boolean => !oneOf?.values[name] || oneOf.values[name] === reply[oneOf.key];
  const members = Object.entries(fields).flatMap(([name, field]) => {
    const value = isShown(name) ? fromArm(field, armPath(type, name).reduce(memberOf, reply)) : undefined;
    return value === undefined ? [] : [[name, value] as const];
  });
  return Object.fromEntries(members);
}

/** Some services spell a member in another case than their specification does. */
function memberOf(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) ? ownInAnyCase(value, key) : undefined;
}
