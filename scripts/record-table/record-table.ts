import type { FieldType } from "../../src/apis/aso/table/format.ts";
import { armPath, isObjectType, KIND_ENTRIES, versionOf } from "../../src/apis/aso/table/table.ts";
import { computedKindOf, type RecordFacts } from "../../src/local-azure/providers/shared/computed-kinds.ts";

/** ASO takes these from Secrets, but recordings show that Azure returns them. */
const RETURNED = new Set([
  "microsoft.apimanagement/service/authorizationproviders properties.oauth2.grantTypes.authorizationCode",
  "microsoft.apimanagement/service/loggers properties.credentials",
]);

/** Yields each field with its dotted path in ARM, in which the items of a list have the list's path. */
function* fieldsOf(
  type: FieldType,
  path: string[] = [],
  inList = false,
): Generator<{ path: string; type: FieldType; inList: boolean }> {
  yield { path: path.join("."), type, inList };
  if (typeof type === "object" && "items" in type) yield* fieldsOf(type.items, path, true);
  if (!isObjectType(type)) return;
  for (const [name, field] of Object.entries(type.fields))
    yield* fieldsOf(field, [...path, ...armPath(type, name)], inList);
}

function factsOf(armType: string): RecordFacts {
  const versions = KIND_ENTRIES.filter(({ type }) => type.toLowerCase() === armType).flatMap((entry) =>
    entry.versions.map((version) => versionOf(entry, version)),
  );
  const sent = versions.flatMap(({ spec }) => [...fieldsOf(spec)]);
  const sentPaths = new Set(sent.map(({ path }) => path.toLowerCase()));
  const secrets = sent.filter(
    ({ path, type }) => (type === "secret" || type === "secretMap") && !RETURNED.has(`${armType} ${path}`),
  );
  // What lies inside a setting is there only if that setting is, so only whole read-only properties count.
  const computed = versions
    .flatMap(({ status }) => [...fieldsOf(status)])
    .filter(({ path, type, inList }) => {
      const [wrapper, property, ...rest] = path.split(".");
      const isReadOnly = wrapper === "properties" && !sentPaths.has(`properties.${property}`.toLowerCase());
      return isReadOnly && typeof type === "string" && !inList && rest.length < 2 && computedKindOf(path) !== undefined;
    });
  const listed = (fields: { path: string }[]): string[] | undefined =>
    fields.length > 0 ? [...new Set(fields.map(({ path }) => path))].sort() : undefined;
  return { writeOnly: listed(secrets), computed: listed(computed) };
}

/** Returns what the local Azure's records need of ASO's table, by ARM type in lower case. */
export function recordTable(): Record<string, RecordFacts> {
  const types = [...new Set(KIND_ENTRIES.map(({ type }) => type.toLowerCase()))].sort();
  return Object.fromEntries(
    types.map((type) => [type, factsOf(type)] as const).filter(([, facts]) => facts.writeOnly ?? facts.computed),
  );
}
