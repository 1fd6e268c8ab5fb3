import { isObject, type Json, type JsonObject, own } from "../arm/json.ts";
import type { Shape } from "../arm/shape.ts";
import { celInput, ruleHolds } from "../cel/evaluate.ts";
import type { ValidationRule } from "../kind/crd.ts";
import { didYouMean } from "../kind/suggest.ts";
import { formatPath, type Path } from "./manifest.ts";

/** An OpenAPI schema, as a CRD has it. */
export interface Schema extends Shape {
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  items?: Schema;
  default?: Json;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
  "x-kubernetes-validations"?: ValidationRule[];
}

export interface Violation {
  path: Path;
  message: string;
}

/**
 * Does to a value what the API server does when it is created: drops its nulls, fills in its defaults and checks it.
 * Messages never quote the given value, since it may be a secret.
 */
export function admit(schema: Schema, value: Json, path: Path, violations: Violation[]): Json {
  const reject = (message: string): Json => {
    violations.push({ path, message: `${formatPath(path)} ${message}` });
    return value;
  };
  const hint = unfilledHint(value);
  if (schema.type && !isOfType(value, schema.type)) return reject(typeMismatch(schema.type, value) + hint);
  const before = violations.length;
  const { items } = schema;
  let admitted = value;
  if (isObject(value)) admitted = admitMembers(schema, value, path, violations);
  else if (Array.isArray(value) && items)
    admitted = value.map((item, index) => admit(items, item, [...path, index], violations));
  for (const message of outOfBounds(schema, value)) reject(message + hint);

  // CEL rules run only on a value that passed the schema, because they may assume that it did.
  const rules = violations.length === before ? (schema["x-kubernetes-validations"] ?? []) : [];
  for (const { rule, message } of rules.filter(({ rule }) => !rule.includes("oldSelf"))) {
    if (!ruleHolds(rule, celInput(schema, admitted)))
      violations.push({ path, message: `${formatPath(path)}: ${message}.` });
  }
  return admitted;
}

export function unfilledHint(value: Json): string {
  return typeof value === "string" && /\$\{[^}$]+\}/.test(value) ? " It holds a variable that was not filled in." : "";
}

function admitMembers(schema: Schema, given: JsonObject, path: Path, violations: Violation[]): JsonObject {
  const { properties = {}, required = [] } = schema;
  const members = new Map<string, Json>();
  for (const [name, member] of Object.entries(properties))
    if (member.default !== undefined) members.set(name, member.default);
  const misspelt = new Set<string>();
  for (const [name, value = null] of Object.entries(given)) {
    const isKnown = own(properties, name) ?? schema.additionalProperties;
    if (isKnown && value === null) continue;
    if (isKnown || schema["x-kubernetes-preserve-unknown-fields"]) members.set(name, value);
    else {
      const hint = didYouMean(name, Object.keys(properties));
      misspelt.add(hint);
      violations.push({
        path: [...path, name],
        message: `${formatPath(path) || "The object"} has no field "${name}".${hint}`,
      });
    }
  }
  // A misspelt required field is reported once, and not also as missing.
  for (const name of required.filter((each) => !members.has(each) && !misspelt.has(didYouMean(each, [each]))))
    violations.push({ path, message: `${formatPath([...path, name])} is required.` });
  const admitted = [...members].map(([name, value]) => {
    const member = own(properties, name) ?? schema.additionalProperties;
    return [name, member ? admit(member, value, [...path, name], violations) : value] as const;
  });
  return Object.fromEntries(admitted);
}

const TYPE_WORDS = {
  object: "names and values",
  array: "a list",
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
};

function isOfType(value: Json, type: keyof typeof TYPE_WORDS): boolean {
  if (type === "integer") return Number.isSafeInteger(value);
  if (type === "array") return Array.isArray(value);
  return type === "object" ? isObject(value) : typeof value === type;
}

function typeMismatch(type: keyof typeof TYPE_WORDS, value: Json): string {
  const [actual] = Object.entries(TYPE_WORDS)
    .find(([each]) => isOfType(value, each as typeof type))
    ?.slice(1) ?? ["empty"];
  const needsQuotes = type === "string" && (typeof value === "number" || typeof value === "boolean");
  return `must be ${TYPE_WORDS[type]}, and YAML reads it as ${actual ?? ""}.${needsQuotes ? " Put it in quotes." : ""}`;
}

function* outOfBounds(schema: Schema, value: Json): Generator<string> {
  if (typeof value === "number") yield* range(value, [schema.minimum, schema.maximum], (bound) => `be ${bound}`);
  if (Array.isArray(value))
    yield* range(value.length, [schema.minItems, schema.maxItems], (bound) => `have ${bound} items`);
  if (typeof value !== "string") return;
  yield* range(Array.from(value).length, [schema.minLength, schema.maxLength], (bound) => `have ${bound} characters`);
  if (schema.enum && !schema.enum.includes(value))
    yield `must be one of: ${schema.enum.join(", ")}.${didYouMean(value, schema.enum)}`;
  if (schema.pattern && !new RegExp(schema.pattern).test(value)) yield `must match ${schema.pattern}.`;
}

function* range(
  amount: number,
  [least = -Infinity, most = Infinity]: (number | undefined)[],
  words: (bound: string) => string,
): Generator<string> {
  if (amount < least) yield `must ${words(`at least ${least}`)}.`;
  if (amount > most) yield `must ${words(`at most ${most}`)}.`;
}
