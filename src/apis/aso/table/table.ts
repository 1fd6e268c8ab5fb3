import type { FieldType, GroupEntry, KindEntry, ObjectType, TableType, TypeRef, VersionEntry } from "./format.ts";
import groups from "./groups.json";
import kinds from "./kinds.json";

export const KIND_ENTRIES: KindEntry[] = kinds;

/** Returns the kind that is named as GROUP/KIND. */
export function kindEntry(name: string): KindEntry {
  const entry = KIND_ENTRIES.find(({ group, kind }) => name === `${group}/${kind}`);
  if (!entry) throw new Error(`The table lacks ${name}.`);
  return entry;
}

export type Version = VersionEntry<FieldType>;

/** A group is read when one of its kinds is first used. */
const read = new Map<string, { kinds: GroupEntry["kinds"]; types: FieldType[] }>();

export function versionOf({ group, kind }: KindEntry, version: string): Version {
  const { kinds: all, types } = read.get(group) ?? readGroup(group);
  const entry = all[kind]?.[version];
  if (!entry) throw new Error(`The table lacks ${kind} in ${group}/${version}.`);
  const azureName = entry.azureName === undefined ? undefined : typeAt(types, entry.azureName);
  return { ...entry, spec: typeAt(types, entry.spec), status: typeAt(types, entry.status), azureName };
}

function readGroup(name: string): { kinds: GroupEntry["kinds"]; types: FieldType[] } {
  const { kinds: all = {}, types: stored = [] } = groups[name] ?? {};
  const types: FieldType[] = [];
  // A type refers only to those before it.
  for (const type of stored) types.push(linked(type, types));
  read.set(name, { kinds: all, types });
  return { kinds: all, types };
}

function typeAt(types: FieldType[], ref: TypeRef): FieldType {
  return typeof ref === "number" ? (types[ref] ?? "any") : ref;
}

function linked(type: TableType, types: FieldType[]): FieldType {
  if ("scalar" in type) return type;
  if ("items" in type) return { ...type, items: typeAt(types, type.items) };
  if ("values" in type) return { values: typeAt(types, type.values) };
  const fields = Object.entries(type.fields).map(([name, ref]) => [name, typeAt(types, ref)] as const);
  return { ...type, fields: Object.fromEntries(fields) };
}

export function isObjectType(type: FieldType): type is ObjectType<FieldType> {
  return typeof type === "object" && "fields" in type;
}

/** Returns the path of a field in ARM, from the object that has it. It is empty for the alternatives of a `oneOf`. */
export function armPath({ wrapper, paths, oneOf }: ObjectType<FieldType>, field: string): string[] {
  if (oneOf?.values[field] !== undefined) return [];
  return paths?.[field]?.split(".") ?? (wrapper ? [wrapper, field] : [field]);
}
