import type { FieldType, ObjectType } from "./format.ts";
import { isObjectType, kindEntry, versionOf } from "./table.ts";
import { unionOf } from "./union.ts";

const built = new Map<string, FieldType>();

/**
 * Returns the type of a spec whose stable versions all take each other's fields. A preview has those and its own. The
 * kind is named as GROUP/KIND, and the table need not have the version.
 */
export function sharedSpecOf(kind: string, version: string): ObjectType<FieldType> {
  const key = `${kind}/${version}`;
  const type = built.get(key) ?? build(kind, version);
  built.set(key, type);
  return isObjectType(type) ? type : { fields: {} };
}

function build(kind: string, version: string): FieldType {
  const entry = kindEntry(kind);
  const named = entry.versions.filter((name) => name === version);
  const stable = entry.versions.filter((name) => name !== version && !name.endsWith("preview"));
  return [...named, ...stable].map((name) => versionOf(entry, name).spec).reduce(unionOf);
}
