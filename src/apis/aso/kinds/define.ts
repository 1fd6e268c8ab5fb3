import * as z from "zod";
import { childId, groupId, type ResourceId } from "../../../arm/id.ts";
import { isObject, type Json, type JsonObject, objectOrEmpty } from "../../../arm/json.ts";
import { coerce } from "../../../arm/read-body.ts";
import type { ResourceType } from "../../../arm/resource-type.ts";
import { isMap, memberShape, type Shape, shapeOf } from "../../../arm/shape.ts";
import type { AzureKind, ObservedResource } from "../../../kind/azure-kind.ts";
import { conditionsField } from "../../../kind/conditions.ts";
import { type Column, conditionColumn, type KindDefinition } from "../../../kind/crd.ts";
import { andThen, type Resolvable, type ResolvableJson } from "../../../kind/lookup.ts";
import type { CustomObject } from "../../../kind/object.ts";
import { text } from "../../../kind/schema-fields.ts";
import { immutableOnceCreated, storedStateField } from "../../../kind/stored-state.ts";
import { asoDialect, azureNameOf } from "./dialect.ts";
import type { Exportables } from "./exports.ts";
import type { AsoSpec } from "./fields.ts";
import { type OwnerKind, ownerId, ownerRef } from "./references.ts";

export interface AsoKind<Spec>
  extends Pick<KindDefinition<Spec>, "group" | "kind" | "plural" | "versions" | "description" | "spec">,
    Pick<AzureKind<Spec>, "additions"> {
  type: ResourceType;
  /** Resources of this kind are created inside one of the owner's. Only the resource group has no owner. */
  owner?: OwnerKind;
  /** These status fields are added to those that every ASO kind has. */
  status: z.ZodRawShape;
  /** If this is true, the status also has every field of Azure's response that the schema does not list. */
  keepsUnknownStatus?: boolean;
  exportables?: Exportables;
  /** Returns the ARM body, to which the resource's name is then added. */
  body(object: CustomObject<Spec>, observed: ObservedResource): ResolvableJson;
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
  return version.replace(/^v(?:1api)?(\d{4})(\d\d)(\d\d)/, "$1-$2-$3");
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

/** Defines an ASO kind that has its own schema and body. Its first version gives the default ARM api-version. */
export function defineAsoKind<Spec extends AsoSpec>(kind: AsoKind<Spec>): AzureKind<Spec> {
  const { group, plural, versions, description, spec, type, owner } = kind;
  const status = (kind.keepsUnknownStatus ? z.looseObject : z.object)({
    id: text("The resource's ARM id."),
    name: text("Its name in Azure."),
    type: text("Its ARM type."),
    ...kind.status,
  });
  const statusShape = shapeOf(status);
  const id = (object: CustomObject<Spec>, subscription: string): Resolvable<ResourceId> =>
    owner
      ? andThen(ownerId(object, owner), (parent) => childId(parent, type.name, azureNameOf(object)))
      : groupId(subscription, azureNameOf(object));

  return {
    api: "aso",
    definition: {
      group,
      kind: kind.kind,
      plural,
      versions,
      description,
      namespaced: true,
      categories: asoCategories(group),
      spec,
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
    apiVersion: armVersion(versions[0]),
    id,
    body: (object, observed) => ({ name: azureNameOf(object), ...kind.body(object, observed) }),
    status: (resource) => objectOrEmpty(coerce(statusShape, flatten(statusShape, resource))),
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
