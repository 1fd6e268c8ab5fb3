import { at, isObject, type Json, type JsonObject, objectOrEmpty, textAt } from "../arm/json.ts";
import { type KindDefinition, openApiOf, SCHEMA_TITLE } from "./crd.ts";

/** These are the parts of an installed CRD that decide whether Slipway can use it. */
export interface InstalledCrd {
  spec: {
    scope: string;
    conversion?: { strategy: string };
    versions: { name: string; served: boolean; storage: boolean; schema?: Json; subresources?: JsonObject }[];
  };
}

/** The schema's title decides this, because a label would survive another operator's apply over the CRD. */
export function isSlipways({ spec }: { spec: { versions: { schema?: unknown }[] } }): boolean {
  return textAt(spec.versions[0]?.schema, "openAPIV3Schema", "title") === SCHEMA_TITLE;
}

/** Returns why the operator cannot use another operator's CRD, or `undefined` if it can. */
export function incompatibility({ spec }: InstalledCrd, definition: KindDefinition): string | undefined {
  const [wanted] = definition.versions;
  const version = spec.versions.find(({ name, served }) => served && name === wanted);
  if (!version) return `it does not serve ${wanted}`;
  if ((spec.scope === "Namespaced") !== definition.namespaced) return `its scope is ${spec.scope}`;
  if (!version.storage && spec.conversion?.strategy === "Webhook")
    return `it needs the other operator's webhook to store ${wanted}`;
  const hasConditions = (root: unknown): boolean =>
    at(root, "properties", "status", "properties", "conditions") !== undefined;
  if (!hasConditions(openApiOf(definition))) return undefined;
  const holdsStatus = version.subresources?.status && hasConditions(at(version.schema, "openAPIV3Schema"));
  return holdsStatus ? undefined : "its status has no conditions";
}

/** Returns the fields of the spec that the CRD accepts and Slipway's own would refuse. */
export function unknownFields({ spec }: InstalledCrd, definition: KindDefinition): string[] {
  const theirs = spec.versions.find(({ name }) => name === definition.versions[0])?.schema;
  const [accepted, known] = [at(theirs, "openAPIV3Schema"), openApiOf(definition)].map((root) =>
    objectOrEmpty(at(root, "properties", "spec")),
  );
  return beyond(accepted ?? {}, known ?? {}, "spec");
}

function beyond(accepted: JsonObject, known: JsonObject, path: string): string[] {
  if (isObject(accepted.items)) return beyond(accepted.items, objectOrEmpty(known.items), path);
  if (!isObject(known.properties) || known["x-kubernetes-preserve-unknown-fields"]) return [];
  return Object.entries(objectOrEmpty(accepted.properties)).flatMap(([name, field]) => {
    const ours = at(known.properties, name);
    return isObject(ours) ? beyond(objectOrEmpty(field), ours, `${path}.${name}`) : [`${path}.${name}`];
  });
}
