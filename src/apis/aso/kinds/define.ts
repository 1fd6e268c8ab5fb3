import * as z from "zod";
import { childId, groupId, type ResourceId } from "../../../arm/id.ts";
import { isObject, type Json, type JsonObject, objectOrEmpty, omit } from "../../../arm/json.ts";
import { coerce } from "../../../arm/read-body.ts";
import type { ResourceType } from "../../../arm/resource-type.ts";
import { isMap, memberShape, type Shape, shapeOf } from "../../../arm/shape.ts";
import { typeNamed } from "../../../arm/types/catalogue.ts";
import type { AzureKind } from "../../../kind/azure-kind.ts";
import { conditionsField } from "../../../kind/conditions.ts";
import { type Column, conditionColumn, type KindDefinition } from "../../../kind/crd.ts";
import { andThen, type Resolvable, type ResolvableJson } from "../../../kind/lookup.ts";
import type { CustomObject } from "../../../kind/object.ts";
import { text } from "../../../kind/schema-fields.ts";
import { immutableOnceCreated, storedStateField } from "../../../kind/stored-state.ts";
import { sharedSpecOf } from "../table/shared-spec.ts";
import { kindEntry } from "../table/table.ts";
import { toArm } from "../table/to-arm.ts";
import { asoDialect, azureNameOf } from "./dialect.ts";
import type { Exportables } from "./exports.ts";
import { resolversFor } from "./field-resolvers.ts";
import { type AsoSpec, OPERATOR_FIELDS } from "./fields.ts";
import { ownerId, ownerRef, type readyId } from "./references.ts";

/** This adds to a kind of the table what the table cannot say: descriptions, rules, and where its exports are. */
export interface AsoKind<Spec>
  extends Pick<KindDefinition, "group" | "kind" | "description">,
    Pick<AzureKind<Spec>, "additions"> {
  /** These come before the table's versions, which they need not be among. The first is stored, and is the default. */
  versions: [string, ...string[]];
  /** Returns the CRD's schema. It is not called until that is needed. */
  spec(): z.ZodType<Spec>;
  /** These status fields are added to those that every ASO kind has. */
  status: z.ZodRawShape;
  /** If this is true, the status also has every field of Azure's response that the schema does not list. */
  keepsUnknownStatus?: boolean;
  exportables?: Exportables;
  /** Finds the id for a reference. By default it waits until the target is Ready. */
  idOf?: typeof readyId;
  /** Returns the ARM body, if `mapped` does not give all of it. */
  body?(object: CustomObject<Spec>, mapped: (spec: Spec) => ResolvableJson): ResolvableJson;
}

const effectiveName = (object: string): string =>
  `(${object}.spec.?azureName.orValue('') != '' ? ${object}.spec.azureName : self.metadata.name)`;

export const IMMUTABLE_NAME = immutableOnceCreated(
  "spec.azureName",
  `${effectiveName("self")} == ${effectiveName("oldSelf")}`,
);
export const IMMUTABLE_OWNER = immutableOnceCreated("spec.owner", "self.spec.owner == oldSelf.spec.owner");

/** Returns the ARM api-version that one of ASO's versions is named after, as v1api20211001 is after 2021-10-01. */
export function armVersion(version: string): string {
  return version.replace(/^v(?:1api)?(\d{4})(\d\d)(\d\d)/, "$1-$2-$3").replace(/preview$/, "-preview");
}

export function asoCategories(group: string): string[] {
  return ["azure", group.replace(".azure.com", "").replaceAll(".", "")];
}

export function asoColumns({ health }: ResourceType): Column[] {
  return [
    conditionColumn("Ready", "Ready", "status"),
    ...(health ? [conditionColumn("Healthy", "Healthy", "status")] : []),
    conditionColumn("Severity", "Ready", "severity"),
    conditionColumn("Reason", "Ready", "reason"),
    conditionColumn("Message", "Ready", "message"),
  ];
}

/** Defines a kind that is on by default. Its names, its versions and its mapping to ARM are the table's. */
export function defineAsoKind<Spec extends AsoSpec>(kind: AsoKind<Spec>): AzureKind<Spec> {
  const { group, description } = kind;
  const entry = kindEntry(`${group}/${kind.kind}`);
  const [type, owner] = [typeNamed(entry.type), entry.owner === undefined ? undefined : kindEntry(entry.owner)];
  const versions: typeof kind.versions = [
    ...kind.versions,
    ...entry.versions.filter((name) => !kind.versions.includes(name)),
  ];
  const status = (kind.keepsUnknownStatus ? z.looseObject : z.object)({
    id: text("The resource's ARM id."),
    name: text("Its name in Azure."),
    type: text("Its ARM type."),
    ...kind.status,
  });
  let spec: z.ZodType<Spec> | undefined;
  let statusShape: Shape | undefined;
  const id = (object: CustomObject<Spec>, subscription: string): Resolvable<ResourceId> =>
    owner
      ? andThen(ownerId(object, owner), (parent) => childId(parent, type.name, azureNameOf(object)))
      : groupId(subscription, azureNameOf(object));

  return {
    api: "aso",
    definition: {
      group,
      kind: kind.kind,
      plural: entry.plural,
      versions,
      description,
      namespaced: true,
      categories: asoCategories(group),
      get spec() {
        return (spec ??= kind.spec());
      },
      status: status.extend({ conditions: conditionsField, slipway: storedStateField }),
      rules: owner ? [IMMUTABLE_NAME, IMMUTABLE_OWNER] : [IMMUTABLE_NAME],
      columns: asoColumns(type),
    },
    dialect: asoDialect({
      ownerOf: (object) => owner && ownerRef(object, owner),
      nameToWrite: azureNameOf,
      exportables: kind.exportables ?? {},
    }),
    additions: kind.additions,
    type,
    ...requestsIn(kind, versions[0]),
    id,
    status(resource) {
      statusShape ??= shapeOf(status);
      return objectOrEmpty(coerce(statusShape, flatten(statusShape, resource)));
    },
  };
}

/** Returns the api-version and the body for one of a kind's versions. */
export function requestsIn<Spec extends AsoSpec>(
  { group, kind, idOf, body }: Pick<AsoKind<Spec>, "group" | "kind" | "idOf" | "body">,
  version: string,
): Pick<AzureKind<Spec>, "apiVersion" | "body"> {
  return {
    apiVersion: armVersion(version),
    body(object) {
      const type = sharedSpecOf(`${group}/${kind}`, version);
      const resolvers = resolversFor(object, (name) => name, idOf);
      const mapped = (spec: Spec): ResolvableJson =>
        toArm(type, omit(objectOrEmpty(spec), OPERATOR_FIELDS), resolvers, { passesOn: true });
      return { name: azureNameOf(object), ...(body?.(object, mapped) ?? mapped(object.spec)) };
    },
  };
}

/** ASO lifts the members of each `properties` into their parent, unless the kind's schema keeps the wrapper. */
function flatten(shape: Shape, value: Json): Json {
  if (Array.isArray(value)) return value.map((item) => flatten(shape.items ?? {}, item));
  if (!isObject(value) || isMap(shape)) return value;
  const { properties, ...outer } = value;
  // An agent pool has a `type` on both levels.
  const inner = Object.entries(objectOrEmpty(properties)).map(
    ([key, member]) => [key in outer ? `properties_${key}` : key, member] as const,
  );
  const lifted: JsonObject =
    shape.properties?.properties || !isObject(properties) ? value : { ...Object.fromEntries(inner), ...outer };
  return Object.fromEntries(
    Object.entries(lifted).map(([key, member]) => [key, flatten(memberShape(shape, key), member ?? null)]),
  );
}
