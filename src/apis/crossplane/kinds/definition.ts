import * as z from "zod";
import { type Shape, shapeOf } from "../../../arm/shape.ts";
import { conditionsField } from "../../../kind/conditions.ts";
import { conditionColumn, type KindDefinition, type ValidationRule, withRules } from "../../../kind/crd.ts";
import { block, integer, text } from "../../../kind/schema-fields.ts";
import { immutableOnceCreated, storedStateField } from "../../../kind/stored-state.ts";
import { hasListsOfOne, isInGroup, type ManagedKind, referencesOf } from "./managed-kind.ts";
import { inEitherForm } from "./one-item-lists.ts";
import { type ReferenceTarget, referenceFields } from "./references.ts";
import { groupOf, type Scope } from "./scope.ts";
import { type ManagedSpec, managedSpec } from "./spec.ts";

export const RESOURCE_GROUP_NAME = "The resource group that holds it.";

// Either side may lack the field, because a manifest with a Ref may be applied again over the resolved value.
const IMMUTABLE_GROUP = immutableOnceCreated(
  "spec.forProvider.resourceGroupName",
  "!has(self.spec.forProvider.resourceGroupName) || !has(oldSelf.spec.forProvider.resourceGroupName) || " +
    "self.spec.forProvider.resourceGroupName == oldSelf.spec.forProvider.resourceGroupName",
);

/** The schemas are built when they are first needed, because most runs meet few of the kinds. */
export function definitionOf<Parameters>(scope: Scope, kind: ManagedKind<Parameters>): KindDefinition<ManagedSpec> {
  const conditions = ["Synced", "Ready", ...(kind.type.health ? ["Healthy"] : [])];
  let spec: z.ZodType<ManagedSpec> | undefined;
  let status: z.ZodType | undefined;
  return {
    group: groupOf(kind.service, scope),
    kind: kind.kind,
    plural: kind.plural,
    versions: scope === "cluster" ? kind.versions : ["v1beta1"],
    namespaced: scope === "namespaced",
    description: kind.description,
    categories: ["crossplane", "managed", "azure"],
    get spec() {
      return (spec ??= specOf(scope, kind));
    },
    get status() {
      return (status ??= statusOf(kind));
    },
    rules: isInGroup(kind) ? [IMMUTABLE_GROUP] : [],
    columns: [
      ...conditions.map((type) => conditionColumn(type, type, "status")),
      { name: "External-Name", jsonPath: ".metadata.annotations.crossplane\\.io/external-name" },
      { name: "Age", jsonPath: ".metadata.creationTimestamp", type: "date" },
      { ...conditionColumn("Message", "Synced", "message"), wide: true },
    ],
  };
}

/** Returns the members of `forProvider` with their Refs and Selectors, and every block as an object. */
export function forProviderFields<Parameters>(scope: Scope, kind: ManagedKind<Parameters>): z.ZodRawShape {
  const references = Object.entries(referencesOf(kind));
  const members = Object.entries<z.ZodType>(kind.parameters(scope).shape).map(([name, schema]): [string, z.ZodType] => {
    const within = references.filter(([path]) => path.startsWith(`${name}.`));
    const add = (shape: Shape, [path, target]: [string, ReferenceTarget]): Shape =>
      withReference(shape, path.split(".").slice(1), target, scope);
    return [name, within.length > 0 ? fromShape(within.reduce(add, shapeOf(schema))) : schema];
  });
  const own = references.filter(([path]) => !path.includes("."));
  const pointers = (isGroup: boolean): z.ZodRawShape =>
    referenceFields(Object.fromEntries(own.filter(([name]) => (name === "resourceGroupName") === isGroup)), scope);
  return {
    ...Object.fromEntries(members),
    ...pointers(false),
    ...(isInGroup(kind) && { resourceGroupName: text(RESOURCE_GROUP_NAME) }),
    ...pointers(true),
  };
}

function withReference(shape: Shape, [name = "", ...rest]: string[], target: ReferenceTarget, scope: Scope): Shape {
  if (shape.items) return { ...shape, items: withReference(shape.items, [name, ...rest], target, scope) };
  const added =
    rest.length > 0
      ? { [name]: withReference(shape.properties?.[name] ?? {}, rest, target, scope) }
      : shapeOf(z.object(referenceFields({ [name]: target }, scope))).properties;
  return { ...shape, properties: { ...shape.properties, ...added } };
}

function fromShape(shape: Shape): z.ZodType {
  return z.unknown().meta({ ...shape });
}

function specOf<Parameters>(scope: Scope, kind: ManagedKind<Parameters>): z.ZodType<ManagedSpec> {
  const strict = forProviderFields(scope, kind);
  const shapes = hasListsOfOne(scope, kind) ? shapeOf(z.object(strict)).properties : undefined;
  const eitherForm = Object.entries(shapes ?? {}).map(([name, shape]) => [name, inEitherForm(shape, name)] as const);
  const desired = { ...strict, ...Object.fromEntries(eitherForm.map(([name, shape]) => [name, fromShape(shape)])) };
  const notInitial = [...(isInGroup(kind) ? ["resourceGroupName"] : []), ...(kind.notInitial ?? [])];
  const initial = Object.entries(desired).filter(([name]) => !notInitial.includes(name.replace(/(Ref|Selector)$/, "")));
  // CEL cannot see a field that has no type, so the kind's `body` must ask for such a parameter.
  const typed = kind.required.filter((name) => !eitherForm.some(([other, { type }]) => other === name && !type));
  return withRules(managedSpec(scope, desired, Object.fromEntries(initial)), ...typed.map(requiredParameterRule));
}

function statusOf<Parameters>(kind: ManagedKind<Parameters>): z.ZodType {
  return z.object({
    atProvider: block("The resource as Azure last showed it.", {
      id: text("Its ARM id."),
      ...(isInGroup(kind) && { resourceGroupName: text(RESOURCE_GROUP_NAME) }),
      ...(typeof kind.observed === "function" ? kind.observed() : kind.observed),
    }),
    conditions: conditionsField,
    observedGeneration: integer("The generation that the operator last looked at."),
    lastHandledReconcileAt: text("The last value of crossplane.io/reconcile-requested-at that was acted on."),
    slipway: storedStateField,
  });
}

function requiredParameterRule(name: string): ValidationRule {
  const writes = "self.managementPolicies.exists(action, action in ['*', 'Create', 'Update'])";
  return {
    rule: `!${writes} || has(self.forProvider.${name}) || self.?initProvider.?${name}.hasValue()`,
    message: `spec.forProvider.${name} is a required parameter`,
  };
}
