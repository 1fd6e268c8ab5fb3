import { shapeOf } from "../arm/shape.ts";
import { crdName, type KindDefinition, openApiOf } from "../kind/crd.ts";
import { didYouMean } from "../kind/suggest.ts";
import type { Schema } from "./admission.ts";

export class UnknownFieldError extends Error {}

type Described = Schema & { description?: string };

/** Describes a kind, or the field at `path` in it, in the layout of `kubectl explain`. */
export function explanation(definition: KindDefinition, version: string, path: string[]): string {
  const own = openApiOf(definition.forVersion?.(version) ?? definition) as Described;
  const passedOn = definition.passedOn?.(version);
  const root = passedOn ? filledIn(own, { properties: { spec: shapeOf(passedOn) } }) : own;
  const field = path.reduce((schema, name, depth) => {
    const members = membersOf(schema);
    if (Object.hasOwn(members, name)) return members[name] as Described;
    const holder = [crdName(definition), ...path.slice(0, depth)].join(".");
    throw new UnknownFieldError(
      `${holder} has no field "${name}" in ${version}.${didYouMean(name, Object.keys(members))}`,
    );
  }, root);
  const { required = [] } = innermost(field);
  const fields = Object.entries(membersOf(field))
    .sort(([a], [b]) => a.localeCompare(b))
    .flatMap(([name, member]) => [
      `  ${name} <${typeOf(member)}>${required.includes(name) ? " -required-" : ""}`,
      ...notesOn(member),
    ]);
  const notes = notesOn(field);
  return [
    `GROUP:    ${definition.group}`,
    `KIND:     ${definition.kind}`,
    `VERSION:  ${version}`,
    ...(path.length > 0 ? ["", `FIELD: ${path.at(-1)} <${typeOf(field)}>`] : []),
    ...(notes.length > 0 ? ["", "DESCRIPTION:", ...notes] : []),
    ...(fields.length > 0 ? ["", "FIELDS:", ...fields] : []),
  ].join("\n");
}

/** Adds to a CRD's schema the fields and types that it leaves to Azure. */
function filledIn(own: Schema | undefined, full: Schema): Described {
  if (!own?.type) return full;
  const members = Object.entries(full.properties ?? {}).map(
    ([name, member]) => [name, filledIn(own.properties?.[name], member)] as const,
  );
  return {
    ...own,
    items: own.items && filledIn(own.items, full.items ?? {}),
    properties: { ...own.properties, ...Object.fromEntries(members) },
  };
}

/** Returns the schema of the items of a list or the values of a map, or else the schema itself. */
function innermost(schema: Schema): Schema {
  const inner = schema.items ?? schema.additionalProperties;
  return inner ? innermost(inner) : schema;
}

function membersOf(schema: Schema): Record<string, Described> {
  return innermost(schema).properties ?? {};
}

function typeOf({ type, items, additionalProperties }: Schema): string {
  if (items) return `[]${typeOf(items)}`;
  if (additionalProperties) return `map[string]${typeOf(additionalProperties)}`;
  return type === undefined || type === "object" ? "Object" : type;
}

const LIMITS = ["enum", "pattern", "minLength", "maxLength", "minimum", "maximum"] as const;

function notesOn(schema: Described): string[] {
  const limits = LIMITS.flatMap((name) => {
    const limit = innermost(schema)[name];
    return limit === undefined ? [] : `${name}: ${[limit].flat().join(", ")}`;
  });
  return [...(schema.description ? [schema.description] : []), ...limits].map((line) => `    ${line}`);
}
