import { isObject, type Json, type JsonObject, mapMembers, objectOrEmpty, own } from "../../../arm/json.ts";
import type { Shape } from "../../../arm/shape.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";

// In an older version of some kinds, every block is a list of one item. There is no webhook to convert between the
// versions, so their one schema gives such a block no type, and what the API server cannot check is checked here.

/** These are objects in every version. */
const POINTER = /(Refs?|Selector)$/;

/** Returns the shape of a parameter in which each block may also be a list. */
export function inEitherForm(shape: Shape, name: string): Shape {
  if (POINTER.test(name)) return shape;
  if (shape.items) return { ...shape, items: withMembersInEitherForm(shape.items) };
  return shape.properties ? { ...withMembersInEitherForm(shape), type: undefined } : shape;
}

function withMembersInEitherForm(shape: Shape): Shape {
  const members = Object.entries(shape.properties ?? {}).map(([key, member]) => [key, inEitherForm(member, key)]);
  return shape.properties ? { ...shape, properties: Object.fromEntries(members) as Shape["properties"] } : shape;
}

const WORDS = { object: "a block", array: "a list", string: "text", number: "a number", boolean: "true or false" };

/** Returns the parameters with every block as an object. Throws for a field that `shape` lacks or gives another type. */
export function withBlocksAsObjects(shape: Shape, parameters: JsonObject, path: string): JsonObject {
  const missing = shape.required?.find((name) => own(parameters, name) === undefined);
  if (missing) throw fatalError(`${path}.${missing} is required.`);
  return mapMembers(parameters, (value, name) => {
    const member = own(shape.properties, name) ?? shape.additionalProperties;
    if (!member) throw fatalError(`${path}.${name} is not a field of this kind. Correct it, or take it out.`);
    return checked(member, value, `${path}.${name}`);
  });
}

function checked(shape: Shape, value: Json | undefined, path: string): Json | undefined {
  if (value === null || value === undefined) return undefined;
  if (shape.properties && Array.isArray(value) && value.length <= 1) return checked(shape, value[0], `${path}[0]`);
  const expected = shape.type === "integer" ? "number" : shape.type;
  if (expected && expected !== (Array.isArray(value) ? "array" : typeof value))
    throw fatalError(`${path} must be ${WORDS[expected]}${shape.properties ? ", or a list of one" : ""}.`);
  if (Array.isArray(value))
    return value
      .map((item, index) => checked(shape.items ?? {}, item, `${path}[${index}]`))
      .filter((item) => item !== undefined);
  return isObject(value) && expected ? withBlocksAsObjects(shape, objectOrEmpty(value), path) : value;
}
