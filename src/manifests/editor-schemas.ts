import { isObject, type Json, type JsonObject, objectOrEmpty } from "../arm/json.ts";
import type { KindDefinition } from "../kind/crd.ts";
import { objectSchema } from "./object-schema.ts";

const DRAFT = "http://json-schema.org/draft-07/schema#";

/**
 * Returns JSON Schemas by their paths: one for each kind and version, laid out as kubeconform looks for them, and
 * `all.json`, which chooses among them and accepts any other kind.
 */
export function editorSchemas(definitions: KindDefinition[]): Map<string, JsonObject> {
  const files = new Map<string, JsonObject>();
  const choices: JsonObject[] = [];
  for (const definition of definitions) {
    const { group, kind, versions } = definition;
    for (const version of versions) {
      const schema = closed(objectSchema(definition.forVersion?.(version) ?? definition) as JsonObject);
      const path = `${group}/${kind.toLowerCase()}_${version}.json`;
      const identity = { apiVersion: { const: `${group}/${version}` }, kind: { const: kind } };
      files.set(path, { $schema: DRAFT, ...schema, properties: { ...objectOrEmpty(schema.properties), ...identity } });
      choices.push({ if: { required: ["apiVersion", "kind"], properties: identity }, then: { $ref: path } });
    }
  }
  return files.set("all.json", { $schema: DRAFT, allOf: choices });
}

/** Makes a CRD's schema judge as Kubernetes does: unknown fields are refused, and an optional field may be null. */
function closed(schema: JsonObject, optional = false): JsonObject {
  const { properties, items, additionalProperties, type, required, ...rest } = schema;
  const needed = [required ?? []]
    .flat()
    .filter((name) => objectOrEmpty(objectOrEmpty(properties)[name as string]).default === undefined);
  const members = Object.entries(objectOrEmpty(properties)).map(([name, member]): [string, Json] => [
    name,
    closed(objectOrEmpty(member), !needed.includes(name)),
  ]);
  const isOpen = rest["x-kubernetes-preserve-unknown-fields"] === true || type !== "object";
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([keyword]) => !keyword.startsWith("x-"))),
    type: type && optional ? [type, "null"] : type,
    required: needed.length > 0 ? needed : undefined,
    properties: members.length > 0 ? Object.fromEntries(members) : undefined,
    items: isObject(items) ? closed(items) : undefined,
    additionalProperties: isObject(additionalProperties) ? closed(additionalProperties) : isOpen ? undefined : false,
  };
}
