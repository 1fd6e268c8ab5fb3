import { own } from "../../../arm/json.ts";
import type { FieldType, KindEntry, ObjectType } from "./format.ts";
import { armPath, isObjectType, KIND_ENTRIES, type Version, versionOf } from "./table.ts";
import { unionOf } from "./union.ts";

export interface ArmBody {
  type: FieldType;
  /** If the table lacks the api-version, the type is the union of those that it has. */
  isExact: boolean;
}

/** ARM takes these members in the body of any resource, and ASO leaves some of them out. */
const ENVELOPE = ["id", "name", "type", "location", "tags", "etag", "systemData"];

const built = new Map<string, ArmBody>();

/** Returns the type of the body that ARM takes for a resource, or `undefined` if the table lacks the resource's type. */
export function armBodyOf(typeName: string, apiVersion: string): ArmBody | undefined {
  const entry = KIND_ENTRIES.find(({ type }) => type.toLowerCase() === typeName.toLowerCase());
  if (!entry) return undefined;
  const all = entry.versions.map((name) => versionOf(entry, name));
  const exact = all.find((version) => version.apiVersion === apiVersion.toLowerCase());
  const key = `${entry.type}@${exact?.apiVersion ?? ""}`;
  const body = built.get(key) ?? { type: bodyIn(entry, exact ? [exact] : all), isExact: exact !== undefined };
  built.set(key, body);
  return body;
}

function bodyIn({ type }: KindEntry, versions: Version[]): FieldType {
  const written = versions.map(({ spec }) => inArm(spec)).reduce(unionOf);
  // ASO leaves out of a parent the children that are kinds of their own.
  const children = KIND_ENTRIES.filter(
    (child) => child.type.replace(/\/\w+$/, "").toLowerCase() === type.toLowerCase(),
  );
  const properties = anyOf(children.map((child) => child.type.split("/").at(-1) ?? ""));
  const usual = { fields: { ...anyOf(ENVELOPE).fields, ...(children.length > 0 && { properties }) } };
  return [...versions.map(({ status }) => inArm(status)), usual].reduce(withNamesOf, written);
}

function anyOf(names: string[]): ObjectType<FieldType> {
  return { fields: Object.fromEntries(names.map((name) => [name, "any"])) };
}

const INDIRECT: Record<string, FieldType> = {
  reference: "string",
  wellKnownReference: "string",
  secret: "string",
  config: "any",
  secretMap: { values: "string" },
  identities: { values: "any" },
};

/** Turns the type of a spec or a status into that of the same values in ARM. */
function inArm(type: FieldType): FieldType {
  if (typeof type === "string") return own(INDIRECT, type) ?? type;
  if ("scalar" in type) return type;
  if ("items" in type) return { items: inArm(type.items) };
  // Azure's specifications call a value an object where they mean any JSON.
  if ("values" in type) return type.values === "any" ? "any" : { values: inArm(type.values) };
  return type.fields.additionalProperties ? "any" : objectInArm(type);
}

function objectInArm(type: ObjectType<FieldType>): FieldType {
  const fields = Object.entries(type.fields);
  const placed = ([name, field]: [string, FieldType]): FieldType =>
    armPath(type, name).reduceRight((inner, key) => ({ fields: { [key]: inner } }), inArm(field));
  // A value from a ConfigMap shares its place with a plain field, which tells its type.
  const plain = fields.filter(([, field]) => field !== "config").map(placed);
  const all = fields.filter(([, field]) => field === "config").map(placed);
  const merged = all.reduce(withNamesOf, plain.reduce(unionOf, { fields: {} }));
  // ASO keeps only the id of an embedded resource, where Azure takes all of it.
  return isObjectType(merged) && Object.keys(merged.fields).every((name) => name === "id") ? "any" : merged;
}

/** Adds the fields that only `other` has. Azure ignores those that are read-only, so their values are not judged. */
function withNamesOf(type: FieldType, other: FieldType): FieldType {
  if (typeof type === "string" || typeof other === "string") return type;
  if ("items" in type && "items" in other) return { items: withNamesOf(type.items, other.items) };
  if ("values" in type && "values" in other) return { values: withNamesOf(type.values, other.values) };
  if (!("fields" in type && "fields" in other)) return type;
  const added = Object.entries(other.fields).map(
    ([name, field]) => [name, withNamesOf(own(type.fields, name) ?? "any", field)] as const,
  );
  return { fields: { ...type.fields, ...Object.fromEntries(added) } };
}
