import { ALIAS_TYPE, lastName } from "../../../arm/id.ts";
import { at, type JsonObject, objectOrEmpty, omit, textAt } from "../../../arm/json.ts";
import type { ResourceType } from "../../../arm/resource-type.ts";
import { typeNamed } from "../../../arm/types/catalogue.ts";
import { type AzureKind, apiVersionOf } from "../../../kind/azure-kind.ts";
import { builtInRoleId } from "../../../kind/built-in-roles.ts";
import type { KindDefinition } from "../../../kind/crd.ts";
import { idWithin } from "../../../kind/id-within.ts";
import { andThen, configValue, type Resolvable } from "../../../kind/lookup.ts";
import type { CustomObject, ObjectRef } from "../../../kind/object.ts";
import { withTraitsOf } from "../table/arm-shape.ts";
import type { KindEntry } from "../table/format.ts";
import { fromArm } from "../table/from-arm.ts";
import { type Version, versionOf } from "../table/table.ts";
import { hasEveryField, toArm } from "../table/to-arm.ts";
import { aliasId, LEFT_BY_ALIAS, scopeOfOwner } from "./alias.ts";
import { appliedVersion, creatorsVersion } from "./applied-version.ts";
import { asoDialect, azureNameOf } from "./dialect.ts";
import { resolversFor } from "./field-resolvers.ts";
import { type AsoSpec, OPERATOR_FIELDS } from "./fields.ts";
import { generatedName, NAMED_BY_GUID } from "./generated-names.ts";
import { requireFittingName } from "./name-rules.ts";
import { ownerIdAt, refTo } from "./references.ts";
import { tableDefinition } from "./table-definition.ts";
import { exportablesOf } from "./table-exports.ts";
import { rulesOf } from "./table-rules.ts";
import { withCreateMode } from "./vault.ts";

type AsoObject = CustomObject<AsoSpec>;

/** Defines a kind from the table. Nothing but its names is read until an object of it is met. */
export function tableKind(entry: KindEntry): AzureKind<AsoSpec> {
  const definition = tableDefinition(entry);
  const versions = new Map<string, AzureKind<AsoSpec>>();
  const inVersion = (name: string = entry.versions[0]): AzureKind<AsoSpec> => {
    const kind = versions.get(name) ?? kindInVersion(entry, definition, versionOf(entry, name));
    versions.set(name, kind);
    return kind;
  };
  return {
    api: "aso",
    definition,
    onRequest: true,
    forObject: (object) => inVersion(versionFor(entry, object)),
    get dialect() {
      return inVersion().dialect;
    },
    get type() {
      return inVersion().type;
    },
    get apiVersion() {
      return inVersion().apiVersion;
    },
    id: (object, subscription) => inVersion().id(object, subscription),
    body: (object, observed) => inVersion().body(object, observed),
    status: (resource, object) => inVersion().status(resource, object),
  };
}

/** The version that was applied counts, unless an edit through another has since set a field that it lacks. */
function versionFor(entry: KindEntry, object: AsoObject): string | undefined {
  const named = appliedVersion(object) ?? creatorsVersion(object);
  const applied = entry.versions.filter((name) => name === named);
  const fits = (name: string): boolean => hasEveryField(versionOf(entry, name).spec, fieldsForArm(object));
  return [...applied, ...entry.versions].find(fits) ?? applied[0];
}

function fieldsForArm({ spec }: AsoObject): JsonObject {
  return omit(objectOrEmpty(spec), [...OPERATOR_FIELDS, "azureNameFromConfig"]);
}

function kindInVersion(entry: KindEntry, definition: KindDefinition<AsoSpec>, version: Version): AzureKind<AsoSpec> {
  const kind: AzureKind<AsoSpec> = {
    api: "aso",
    definition,
    dialect: asoDialect({
      ownerOf: (object) => ownerOf(entry, object),
      nameToWrite: (object) =>
        version.fixedName || at(object.spec, "azureNameFromConfig") ? undefined : givenName(entry, object),
      exportables: exportablesOf(entry.type, version),
    }),
    type: typeOf(entry, version),
    apiVersion: version.apiVersion,
    undeletable: version.undeletable,
    leftBehind: entry.type === ALIAS_TYPE ? LEFT_BY_ALIAS : undefined,
    id(object) {
      if (entry.type === ALIAS_TYPE) return aliasId(azureNameOf(object));
      const ref = ownerOf(entry, object);
      const parent = ref
        ? andThen(ownerIdAt(object, ref, "spec.owner.name"), (id) => scopeOfOwner(ref, id))
        : (object.spec.owner?.armId ?? "");
      return andThen(parent, (id) => andThen(nameOf(entry, version, object), (name) => idWithin(id, entry.type, name)));
    },
    body(object, { id }) {
      requireFittingName(entry, object.spec, lastName(id));
      const wellKnown = (name: string): Resolvable<string> =>
        entry.kind === "RoleAssignment" ? builtInRoleId(id, name) : name;
      return {
        name: id.split("/").at(-1),
        ...toArm(version.spec, fieldsForArm(object), resolversFor(object, wellKnown)),
      };
    },
    status: (resource, object) => ({
      id: resource.id,
      ...objectOrEmpty(fromArm(version.status, resource)),
      armApiVersion: apiVersionOf(kind, object),
    }),
    statusHoldsResponse: true,
  };
  return entry.type === "Microsoft.KeyVault/vaults" ? withCreateMode(kind) : kind;
}

function typeOf({ type: name }: KindEntry, { spec }: Version): ResourceType {
  const type = typeNamed(name);
  return { ...type, ...rulesOf(name), shape: withTraitsOf(spec, type.shape) };
}

function ownerOf(entry: KindEntry, object: AsoObject): ObjectRef | undefined {
  const { owner } = object.spec;
  if (!owner?.name) return undefined;
  const [group, kind] =
    entry.owner === "any" ? [textAt(owner, "group"), textAt(owner, "kind")] : (entry.owner?.split("/") ?? []);
  return refTo(object, { group, kind, name: owner.name });
}

function givenName(entry: KindEntry, object: AsoObject): string {
  return !object.spec.azureName && NAMED_BY_GUID.includes(entry.kind)
    ? generatedName(entry, object)
    : azureNameOf(object);
}

function nameOf(entry: KindEntry, { fixedName }: Version, object: AsoObject): Resolvable<string> {
  const [name, key] = ["name", "key"].map((member) => textAt(object.spec, "azureNameFromConfig", member));
  if (fixedName) return fixedName;
  return name && key ? configValue(object.metadata.namespace, { name, key }) : givenName(entry, object);
}
