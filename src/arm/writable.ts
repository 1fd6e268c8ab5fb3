import { isObject, type Json, type JsonObject, own } from "./json.ts";
import { FILLED_EVERYWHERE, type ResourceType } from "./resource-type.ts";
import { isMap, memberShape, type Shape } from "./shape.ts";

/** The members beside `properties` that ARM fills in. Deeper down, the same names are settings like any other. */
export const ENVELOPE_FILLED = ["id", "name", "type", "etag", "systemdata"];

const IDENTITY_FILLED = ["principalId", "tenantId", "clientId"];

/** A reply without what ARM itself fills in for a resource of any type. */
export function withoutEnvelope(resource: JsonObject): JsonObject {
  const withoutIds = (value: Json | undefined): Json | undefined => {
    if (!isObject(value)) return value;
    const members = Object.entries(value).filter(([key]) => !IDENTITY_FILLED.includes(key));
    return Object.fromEntries(members.map(([key, member]) => [key, withoutIds(member)]));
  };
  const members = Object.entries(resource).filter(([key]) => !ENVELOPE_FILLED.includes(key.toLowerCase()));
  return Object.fromEntries(members.map(([key, member]) => [key, key === "identity" ? withoutIds(member) : member]));
}

export function isReadOnly({ filledByAzure }: ResourceType, parent: Shape, key: string): boolean {
  if (memberShape(parent, key).traits?.readOnly) return true;
  if (isMap(parent) || own(parent.properties, key)) return false;
  return key === "provisioningState" || (filledByAzure.includes(key) && !FILLED_EVERYWHERE.includes(key));
}

/** A part of a reply as it is sent back: without nulls, and without the members that only Azure sets. */
export function writable(type: ResourceType, shape: Shape, value: Json): Json {
  if (Array.isArray(value)) return value.map((item) => writable(type, shape.items ?? {}, item));
  if (!isObject(value)) return value;
  const members = Object.entries(value).flatMap(([key, member]): [string, Json][] =>
    member === null || member === undefined || isReadOnly(type, shape, key)
      ? []
      : [[key, writable(type, memberShape(shape, key), member)]],
  );
  return Object.fromEntries(members);
}
