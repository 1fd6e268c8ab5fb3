import * as z from "zod";
import { closed } from "../../../arm/shape.ts";
import { typeNamed } from "../../../arm/types/catalogue.ts";
import { conditionsField } from "../../../kind/conditions.ts";
import { type KindDefinition, type ValidationRule } from "../../../kind/crd.ts";
import { text } from "../../../kind/schema-fields.ts";
import { immutableOnceCreated, storedStateField } from "../../../kind/stored-state.ts";
import type { FieldType, KindEntry } from "../table/format.ts";
import { membersOf, schemaOf } from "../table/schema.ts";
import { isObjectType, type Version, versionOf } from "../table/table.ts";
import { unionOf } from "../table/union.ts";
import { asoCategories, asoColumns, IMMUTABLE_NAME, IMMUTABLE_OWNER } from "./define.ts";
import { operatorSpecWith } from "./exports.ts";
import { type AsoSpec, owner, reference } from "./fields.ts";
import { NAMED_BY_GUID, WITH_NAMING_CONVENTION } from "./generated-names.ts";
import { exportablesOf } from "./table-exports.ts";

const status = z.looseObject({
  id: text("The resource's ARM id."),
  armApiVersion: text("The api-version in which Azure was last asked about the resource."),
  conditions: conditionsField,
  slipway: storedStateField,
});

/** The operator writes a name that is not the object's own into the spec, and a manifest may go on leaving it out. */
const IMMUTABLE_IF_GIVEN = immutableOnceCreated(
  "spec.azureName",
  "!has(self.spec.azureName) || !has(oldSelf.spec.azureName) || self.spec.azureName == oldSelf.spec.azureName",
);

/**
 * Defines a kind from the table, which is not read until the schema is needed. The CRD has the union of all versions,
 * because with no webhook a write through one version would otherwise prune the fields of the others.
 */
export function tableDefinition(entry: KindEntry, names: string[] = entry.versions): KindDefinition<AsoSpec> {
  const { group, kind, plural, versions } = entry;
  const used = (): Version[] => names.map((name) => versionOf(entry, name));
  const single = new Map<string, KindDefinition<AsoSpec>>();
  let spec: z.ZodType<AsoSpec> | undefined;
  return {
    group,
    kind,
    plural,
    versions,
    description: `A resource of the ARM type ${entry.type}.`,
    namespaced: true,
    categories: asoCategories(group),
    get spec() {
      return (spec ??= specSchema(entry, used()));
    },
    status,
    get rules() {
      return [...nameRules(entry, used()), ...(entry.owner ? [IMMUTABLE_OWNER] : [])];
    },
    get columns() {
      return asoColumns(typeNamed(entry.type));
    },
    forVersion: (name) =>
      single.get(name) ?? (single.set(name, tableDefinition(entry, [name])).get(name) as KindDefinition),
  };
}

function nameRules({ kind }: KindEntry, versions: Version[]): ValidationRule[] {
  if (versions.every(({ fixedName }) => fixedName)) return [];
  const isChosen = NAMED_BY_GUID.includes(kind) || versions.some(({ nameFromConfig }) => nameFromConfig);
  return [isChosen ? IMMUTABLE_IF_GIVEN : IMMUTABLE_NAME];
}

function specSchema(entry: KindEntry, versions: Version[]): z.ZodType<AsoSpec> {
  const all = versions.map(({ spec }) => spec).reduce(unionOf);
  const names = versions.flatMap(({ azureName }): FieldType[] => (azureName === undefined ? [] : [azureName]));
  const exportables = versions.map((version) => exportablesOf(entry.type, version));
  const merged = (field: "secrets" | "configMaps"): (typeof exportables)[number]["secrets"] =>
    exportables.map((each) => each[field]).reduce((a, b) => (a ?? b) && { ...a, ...b });
  const namingConvention = z.enum(["stable", "random"]).describe("How the GUID is chosen if there is no azureName.");
  const operatorSpec = operatorSpecWith(
    { secrets: merged("secrets"), configMaps: merged("configMaps") },
    WITH_NAMING_CONVENTION.includes(entry.kind) ? closed({ namingConvention }).shape : {},
  );
  return z.object({
    ...(isObjectType(all) && membersOf(all)),
    ...(names.length > 0 && { azureName: schemaOf(names.reduce(unionOf)).optional() }),
    ...(versions.some(({ nameFromConfig }) => nameFromConfig) && {
      azureNameFromConfig: schemaOf("config").optional(),
    }),
    ...(entry.owner && { owner: entry.owner === "any" ? reference.describe("What the resource applies to.") : owner }),
    operatorSpec: operatorSpec.optional(),
  }) as z.ZodType<AsoSpec>;
}
