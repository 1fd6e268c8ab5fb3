import * as z from "zod";
import type { Json } from "../../../arm/json.ts";
import { typeNamed } from "../../../arm/types/catalogue.ts";
import type { AzureKind } from "../../../kind/azure-kind.ts";
import { conditionsField } from "../../../kind/conditions.ts";
import { conditionColumn, type KindDefinition, type ValidationRule } from "../../../kind/crd.ts";
import { idWithin } from "../../../kind/id-within.ts";
import { andThen, configValue, type Resolvable, type ResolvableJson, secretValue } from "../../../kind/lookup.ts";
import type { CustomObject, ObjectRef } from "../../../kind/object.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";
import { rawObject, text } from "../../../kind/schema-fields.ts";
import { immutableOnceCreated, storedStateField } from "../../../kind/stored-state.ts";
import { secretKey } from "../../aso/kinds/fields.ts";
import { ownerIdAt, readyIdAt } from "../../aso/kinds/references.ts";
import { armIdentity } from "../../crossplane/kinds/identity.ts";
import { asType, markSecrets, type Readers, resolvableBody } from "./body.ts";
import { bodyFindings, knownBodyOf } from "./body-findings.ts";
import { slipwayDialect } from "./dialect.ts";
import { type ArmResourceSpec, armResourceSpec, objectReference, SLIPWAY_GROUP, typeNameOf } from "./spec.ts";

type ArmResource = CustomObject<ArmResourceSpec>;

function immutable(field: string, read: (object: string) => string): ValidationRule {
  return immutableOnceCreated(field, `${read("self")} == ${read("oldSelf")}`);
}

const definition: KindDefinition<ArmResourceSpec> = {
  group: SLIPWAY_GROUP,
  kind: "ArmResource",
  plural: "armresources",
  versions: ["v1alpha1"],
  namespaced: true,
  description: "An Azure resource of any type, given as its ARM body.",
  categories: ["azure"],
  spec: armResourceSpec,
  status: z.object({
    id: text("The resource's ARM id."),
    output: rawObject("Azure's latest answer, without secrets."),
    conditions: conditionsField,
    slipway: storedStateField,
  }),
  rules: [
    immutable("the type in spec.type", (object) => `${object}.spec.type.split('@')[0].lowerAscii()`),
    immutable("spec.name", (object) => `(has(${object}.spec.name) ? ${object}.spec.name : self.metadata.name)`),
    immutable("spec.parentId", (object) => `(has(${object}.spec.parentId) ? ${object}.spec.parentId : '')`),
    immutable("spec.parentRef", (object) => `(has(${object}.spec.parentRef) ? ${object}.spec.parentRef.name : '')`),
  ],
  columns: [
    { name: "Type", jsonPath: ".spec.type" },
    conditionColumn("Ready", "Ready", "status"),
    conditionColumn("Healthy", "Healthy", "status"),
    conditionColumn("Reason", "Ready", "reason"),
    conditionColumn("Message", "Ready", "message"),
  ],
};

/** A reference may name any of `knownKinds` without giving its group. */
export function defineArmResource(knownKinds: KindDefinition[]): AzureKind<ArmResourceSpec> {
  const refTo = ({ metadata }: ArmResource, reference: z.infer<typeof objectReference>): ObjectRef => {
    const { name, kind = definition.kind, apiVersion } = reference;
    const group =
      reference.group ??
      apiVersion?.split("/")[0] ??
      [definition, ...knownKinds].find((known) => known.kind === kind)?.group ??
      "";
    // The group is restricted, or a tenant could make the operator read and watch any kind in the cluster.
    if (group === SLIPWAY_GROUP || /^[a-z0-9.]*(\.azure\.com|azure\.m\.upbound\.io)$/.test(group))
      return { group, kind, namespace: metadata.namespace, name };
    throw fatalError(`${kind} ${name} must be of an Azure kind. Give its group, such as network.azure.com.`);
  };
  const parentOf = (object: ArmResource): ObjectRef | undefined =>
    object.spec.parentRef && refTo(object, object.spec.parentRef);

  const base: AzureKind<ArmResourceSpec> = {
    api: "slipway",
    definition,
    dialect: slipwayDialect(parentOf),
    type: typeNamed("Microsoft.Resources/resources"),
    apiVersion: "",
    id(object, subscription): Resolvable<string> {
      const { spec, metadata } = object;
      const ref = parentOf(object);
      const parent = ref
        ? ownerIdAt(object, ref, "spec.parentRef")
        : (spec.parentId ?? `/subscriptions/${subscription}`);
      return andThen(parent, (known) => idWithin(known, typeNameOf(spec), spec.name ?? metadata.name));
    },
    body(object) {
      const { body = {}, location, tags, identity } = object.spec;
      const readers: Readers = {
        secretKeyRef: (reference, path) =>
          secretValue(object.metadata.namespace, parseReference(secretKey, reference, path)),
        configMapKeyRef: (reference, path, type) =>
          andThen(configValue(object.metadata.namespace, parseReference(secretKey, reference, path)), (text) =>
            asType(type, text),
          ),
        armIdRef: (reference, path) =>
          readyIdAt(object, refTo(object, parseReference(objectReference, reference, path))),
      };
      const envelope = {
        ...(location && { location }),
        ...(tags && { tags }),
        ...(identity && { identity: armIdentity(identity) }),
      };
      const known = knownBodyOf(object)?.type ?? "any";
      return { ...(resolvableBody(body, known, readers, "spec.body") as ResolvableJson), ...envelope };
    },
    status: (resource) => ({ id: resource.id, output: resource }),
    statusHoldsResponse: true,
    checkFields: bodyFindings,
  };
  return {
    ...base,
    forObject({ spec }) {
      const type = typeNamed(typeNameOf(spec));
      return {
        ...base,
        type: { ...type, shape: markSecrets(type.shape, spec.body) },
        apiVersion: spec.type.split("@")[1] ?? "",
      };
    },
  };
}

function parseReference<T>(schema: z.ZodType<T>, reference: Json | undefined, path: string): T {
  const parsed = schema.safeParse(reference);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw fatalError(`${[path, ...(issue?.path ?? [])].join(".")}: ${issue?.message ?? ""}.`);
}
