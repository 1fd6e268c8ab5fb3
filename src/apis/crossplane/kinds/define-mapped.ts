import * as z from "zod";
import { type JsonObject } from "../../../arm/json.ts";
import type { PendingWrite } from "../../../kind/azure-kind.ts";
import { defineManagedKinds, type ManagedResourceKind } from "./define.ts";
import type { ManagedKind } from "./managed-kind.ts";
import { fromArm, type Mapping, resetsOf, schemasOf, toArm } from "./mapping.ts";

type Derived = "parameters" | "observed" | "observe" | "body";

interface MappedKind extends Omit<ManagedKind<JsonObject>, Derived>, Partial<Pick<ManagedKind<JsonObject>, Derived>> {
  mapping: Mapping;
}

/** Defines the kinds of a managed resource from its mapping. Whatever the definition gives outranks what follows from that. */
export function defineMappedKinds({ mapping, ...kind }: MappedKind): ManagedResourceKind[] {
  const isTrueByDefault = (name: string): boolean => mapping[name]?.initial === true;
  return defineManagedKinds<JsonObject>({
    onRequest: true,
    parameters: (scope) => z.object(schemasOf(mapping, scope)) as z.ZodObject & z.ZodType<JsonObject>,
    observed: () => schemasOf(mapping, "status"),
    observe: (resource) => fromArm(mapping, resource),
    body: (params) => toArm(mapping, params),
    additions: (params, write) => defaultsOf(mapping, params, write),
    trueByDefault: Object.keys(mapping).filter(isTrueByDefault),
    fieldNames: () => fieldNamesOf(mapping),
    ...kind,
  });
}

/** Returns upstream's defaults: all for a new resource, and otherwise those of the parameters that were taken out. */
export function defaultsOf(mapping: Mapping, params: JsonObject, { actual, body }: PendingWrite): JsonObject {
  return actual ? resetsOf(mapping, actual, body) : toArm(mapping, params, { isNew: true });
}

/** Messages name a field by its path in ARM's body, without the `properties` wrappers. */
function fieldNamesOf(mapping: Mapping, above = { arm: "", spec: "" }): Record<string, string> {
  const entries = Object.entries(mapping).flatMap(([name, { path, members, older, readOnly }]): [string, string][] => {
    if (path === undefined || older || readOnly) return [];
    const arm = [above.arm, ...path.split(".")].filter((step) => step && step !== "properties").join(".");
    const spec = above.spec + name;
    const own: [string, string][] = arm === spec || arm === above.arm ? [] : [[arm, spec]];
    return [...own, ...Object.entries(fieldNamesOf(members ?? {}, { arm, spec: `${spec}.` }))];
  });
  return Object.fromEntries(entries);
}
