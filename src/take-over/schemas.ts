import { at, isObject, type Json, mapMembers, objectOrEmpty } from "../arm/json.ts";
import type { CustomObject } from "../kind/object.ts";
import type { Crd } from "../kube/api/crd.ts";

export function schemaOf({ spec }: Crd, version: string): Json | undefined {
  return at(
    spec.versions.find(({ name }) => name === version),
    "schema",
    "openAPIV3Schema",
  );
}

/** Slipway takes a block of Crossplane's as an object or as a list of one, and each of upstream's versions takes one form. */
export function inVersion(crd: Crd, version: string, object: CustomObject): CustomObject {
  const converted = withBlocksOf(schemaOf(crd, version), object as unknown as Json) as unknown as CustomObject;
  return { ...converted, apiVersion: `${crd.spec.group}/${version}` };
}

function withBlocksOf(schema: Json | undefined, value: Json | undefined): Json | undefined {
  const { type, items, properties } = objectOrEmpty(schema);
  if (type === "object" && Array.isArray(value) && value.length <= 1) return withBlocksOf(schema, value[0]);
  if (type === "array" && isObject(value)) return withBlocksOf(schema, [value]);
  if (Array.isArray(value)) return value.map((item) => withBlocksOf(items, item) ?? null);
  if (!isObject(value) || !properties) return value;
  return mapMembers(value, (member, name) => withBlocksOf(at(properties, name), member));
}

/** Returns the paths of the fields that a schema would drop from a value. */
export function prunedFields(schema: Json | undefined, value: Json | undefined, path: string): string[] {
  const { items, properties, additionalProperties, ...keywords } = objectOrEmpty(schema);
  if (Array.isArray(value))
    return [...new Set(value.flatMap((item) => (items ? prunedFields(items, item, `${path}[]`) : [])))];
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([name, member]) => {
    const inner = at(properties, name) ?? additionalProperties;
    if (isObject(inner)) return prunedFields(inner, member, `${path}.${name}`);
    return inner || member === null || keywords["x-kubernetes-preserve-unknown-fields"] ? [] : [`${path}.${name}`];
  });
}
