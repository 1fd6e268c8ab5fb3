import { isObject, type Json, type JsonObject, mapMembers, objectOrEmpty, own } from "../../../arm/json.ts";
import type { RecordFacts } from "./computed-kinds.ts";
import table from "./record-table.json";
import { withoutFields } from "./reply-fields.ts";

export function factsOf(type: string): RecordFacts {
  return own<RecordFacts>(table, type.toLowerCase()) ?? {};
}

/** Takes out the fields that ASO's table marks as secrets and, in any type, those named like `adminPassword`. */
export function withoutWriteOnly(type: string, shown: JsonObject): JsonObject {
  const { writeOnly = [] } = factsOf(type);
  const rest = writeOnly.reduce(withoutFields, shown);
  return { ...rest, properties: withoutPasswords(objectOrEmpty(rest.properties)) };
}

function withoutPasswords(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutPasswords);
  if (!isObject(value)) return value;
  return mapMembers(value, (member, name) =>
    typeof member === "string" && /.password$/i.test(name) ? undefined : withoutPasswords(member),
  );
}
