import * as z from "zod";
import { type KindDefinition, openApiOf } from "../kind/crd.ts";
import type { Schema } from "./admission.ts";

const text: Schema = { type: "string" };
export const anything: Schema = { "x-kubernetes-preserve-unknown-fields": true };
const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const WORD = "[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";

const KEY = `^(${LABEL}(\\.${LABEL})*/)?${WORD}$`;
const keysAreQualified = (pattern: string): Pick<Schema, "x-kubernetes-validations"> => ({
  "x-kubernetes-validations": [
    {
      rule: `self.all(key, key.matches(${JSON.stringify(pattern)}))`,
      message: "a key must be a word of up to 63 characters, after an optional domain and slash",
    },
  ],
});

/** The API server demands this of any object's metadata, though no CRD says so. */
const metadata: Schema = {
  type: "object",
  required: ["name"],
  properties: {
    name: { ...text, maxLength: 253, pattern: `^${LABEL}(\\.${LABEL})*$` },
    namespace: { ...text, maxLength: 63, pattern: `^(${LABEL})?$` },
    labels: { type: "object", additionalProperties: { ...text, pattern: `^(${WORD})?$` }, ...keysAreQualified(KEY) },
    annotations: {
      type: "object",
      additionalProperties: text,
      ...keysAreQualified(KEY.replaceAll("a-z0-9]", "a-zA-Z0-9]")),
    },
    finalizers: { type: "array", items: text },
    ownerReferences: {
      type: "array",
      items: { ...anything, type: "object", required: ["apiVersion", "kind", "name", "uid"] },
    },
    managedFields: { type: "array", items: anything },
    generation: { type: "integer" },
    deletionGracePeriodSeconds: { type: "integer" },
    ...Object.fromEntries(
      "generateName uid resourceVersion selfLink creationTimestamp deletionTimestamp"
        .split(" ")
        .map((name) => [name, text]),
    ),
  },
};

/** Returns the schema of a built-in kind that has these fields beside apiVersion, kind and metadata. */
export function wholeObject(fields: Record<string, Schema>): Schema {
  return { type: "object", required: ["metadata"], properties: { apiVersion: text, kind: text, metadata, ...fields } };
}

const schemas = new WeakMap<KindDefinition, Schema>();

/** Returns a kind's schema for a whole manifest. Any status is accepted, since an exported object has one. */
export function objectSchema(definition: KindDefinition): Schema {
  let schema = schemas.get(definition);
  if (!schema) {
    const { description, spec, rules } = definition;
    const own = openApiOf({ description, spec, rules, status: z.unknown() }) as Schema;
    schema = { ...own, required: ["metadata", "spec"], properties: { ...own.properties, metadata, status: anything } };
    schemas.set(definition, schema);
  }
  return schema;
}
