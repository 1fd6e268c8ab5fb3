import * as z from "zod";
import { isObject, type JsonObject, objectOrEmpty } from "../arm/json.ts";
import { shapeOf } from "../arm/shape.ts";
import type { Resource } from "../kube/api/object.ts";

export interface ValidationRule {
  rule: string;
  message: string;
}

export interface Column {
  name: string;
  jsonPath: string;
  type?: "string" | "date";
  /** A wide column is shown only by `kubectl get -o wide`. */
  wide?: boolean;
}

/** A KindDefinition holds everything from which a kind's CRD is generated. */
export interface KindDefinition<Spec = unknown> {
  group: string;
  kind: string;
  plural: string;
  /** All the versions share one schema, and the first is the storage version. */
  versions: [string, ...string[]];
  namespaced: boolean;
  description: string;
  categories: string[];
  shortNames?: string[];
  /** These labels go on the CRD itself. */
  labels?: Record<string, string>;
  /** If this is set, `kubectl scale` can set the object's `spec.replicas`. */
  scalable?: boolean;
  /** The CRD only stands in for another project's. Where that project is installed, its CRD and controller are used. */
  standIn?: true;
  /** Upstream's CRD cannot be kept. Where it is installed, the kind is left to upstream and the others are served. */
  yieldsToUpstream?: true;
  spec: z.ZodType<Spec>;
  status: z.ZodType;
  /** These CEL rules are checked at the root of the object. */
  rules: ValidationRule[];
  columns: Column[];
  /** Where the versions differ, the schema is their union, and this returns the definition with one version's schema. */
  forVersion?(version: string): KindDefinition;
  /** Where the CRD passes fields on to Azure unchecked, this returns a spec's schema that has them, to explain them. */
  passedOn?(version: string): z.ZodType;
}

/** A ServedKind is any kind that Slipway serves, whichever controller reconciles it. */
export interface ServedKind<Spec = unknown> {
  /** This is the name of the kind's family, as `--apis` takes it. */
  api: string;
  definition: KindDefinition<Spec>;
  /** The operator serves the kind only if `--apis` has a pattern for it, or its name with its group. */
  onRequest?: true;
}

export function withRules<T extends z.ZodType>(schema: T, ...rules: ValidationRule[]): T {
  return schema.meta({ ...schema.meta(), "x-kubernetes-validations": rules });
}

export function conditionColumn(name: string, type: string, field: string): Column {
  return { name, jsonPath: `.status.conditions[?(@.type=='${type}')].${field}` };
}

const SCALE = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };

/** This title in the schema tells Slipway's CRDs from another operator's. */
export const SCHEMA_TITLE = "Served by Slipway";

/** `clusterctl move` carries only the kinds whose CRD has this label, and what it leaves behind is garbage-collected. */
export const CLUSTERCTL_LABEL = "clusterctl.cluster.x-k8s.io";
/** `clusterctl move` must carry Cluster API's own groups, and those whose kinds CAPZ's may embed. */
const MOVED_GROUPS = /(^|\.)cluster\.x-k8s\.io$|\.azure\.com$|^azure\.slipway\.dev$/;

export function crdName({ plural, group }: KindDefinition): string {
  return `${plural}.${group}`;
}

export function resourceOf({ group, versions, kind, plural, namespaced }: KindDefinition): Resource {
  return { apiVersion: `${group}/${versions[0]}`, kind, plural, namespaced };
}

export function openApiOf({
  description,
  spec,
  status,
  rules,
}: Pick<KindDefinition, "description" | "spec" | "status" | "rules">): JsonObject {
  return {
    type: "object",
    description,
    required: ["spec"],
    properties: {
      apiVersion: { type: "string" },
      kind: { type: "string" },
      metadata: { type: "object" },
      spec: structural(shapeOf(spec) as JsonObject, []),
      // The status has no constraints, because whatever Azure answers must be storable.
      status: structural(shapeOf(status) as JsonObject, ["required", "enum", "pattern", "minimum", "maximum"]),
    },
    "x-kubernetes-validations": rules.length > 0 ? rules.map((rule) => ({ ...rule })) : undefined,
  };
}

export function crdOf(definition: KindDefinition): {
  apiVersion: string;
  kind: string;
  metadata: { name: string; labels?: Record<string, string> };
  spec: JsonObject;
} {
  const { group, kind, plural, categories, shortNames, scalable } = definition;
  const labels = MOVED_GROUPS.test(group) ? { ...definition.labels, [CLUSTERCTL_LABEL]: "" } : definition.labels;
  const openAPIV3Schema = { title: SCHEMA_TITLE, ...openApiOf(definition) };
  const additionalPrinterColumns = definition.columns.map(({ wide, type = "string", ...column }) => ({
    ...column,
    type,
    priority: wide ? 1 : 0,
  }));
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: crdName(definition), labels },
    spec: {
      group,
      names: { kind, plural, singular: kind.toLowerCase(), listKind: `${kind}List`, categories, shortNames },
      scope: definition.namespaced ? "Namespaced" : "Cluster",
      versions: definition.versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources: { status: {}, scale: scalable ? SCALE : undefined },
        additionalPrinterColumns,
        schema: { openAPIV3Schema },
      })),
    },
  };
}

/** Reduces a JSON Schema to the structural subset that the API server accepts, without the keywords in `dropped`. */
function structural(schema: JsonObject, dropped: string[]): JsonObject {
  const { properties, items, additionalProperties, ...keywords } = schema;
  // zod bounds every integer by JavaScript's safe range, which is dropped because it tells a reader nothing.
  const kept = Object.entries(keywords).filter(
    ([keyword, value]) =>
      ![...dropped, "traits"].includes(keyword) && Math.abs(Number(value)) !== Number.MAX_SAFE_INTEGER,
  );
  const members = Object.entries(objectOrEmpty(properties)).map(
    ([name, member]) => [name, structural(objectOrEmpty(member), dropped)] as const,
  );
  return {
    ...Object.fromEntries(kept),
    ...(schema.type === undefined &&
      !schema["x-kubernetes-int-or-string"] && { "x-kubernetes-preserve-unknown-fields": true }),
    ...(members.length > 0 && { properties: Object.fromEntries(members) }),
    ...(isObject(items) && { items: structural(items, dropped) }),
    ...(isObject(additionalProperties) &&
      (properties
        ? { "x-kubernetes-preserve-unknown-fields": true }
        : { additionalProperties: structural(additionalProperties, dropped) })),
  };
}

/** Most objects' names must be a DNS subdomain. */
export const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);
