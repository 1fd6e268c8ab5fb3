import type { ObjectMeta } from "./api/object.ts";

interface Fields {
  [name: string]: Fields | undefined;
}

interface ManagedFieldsEntry {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  time?: string;
  fieldsV1?: Fields;
}

/** Returns the entries of `managedFields` that concern the spec, cut to this many levels below it. */
export function specManagers({ managedFields = [] }: ObjectMeta, levels: number): ManagedFieldsEntry[] {
  const cut = (fields: Fields, depth: number): Fields =>
    Object.fromEntries(
      Object.entries(fields).map(([name, inner = {}]) => [name, depth > 1 ? cut(inner, depth - 1) : {}]),
    );
  return (managedFields as ManagedFieldsEntry[]).flatMap(({ manager, operation, apiVersion, time, fieldsV1 }) => {
    const spec = fieldsV1?.["f:spec"];
    return spec ? [{ manager, operation, apiVersion, time, fieldsV1: { "f:spec": cut(spec, levels) } }] : [];
  });
}

/**
 * Returns the keys of the labels or annotations that `manager` has set by a create or a patch, and nobody has changed
 * since. Kubernetes counts a server-side apply under the same name as another manager's, and so does this.
 */
export function keysManagedBy(
  manager: string,
  { managedFields = [] }: ObjectMeta,
  map: "labels" | "annotations",
): string[] {
  return (managedFields as ManagedFieldsEntry[])
    .filter((entry) => entry.manager === manager && entry.operation === "Update")
    .flatMap(({ fieldsV1 }) => Object.keys(fieldsV1?.["f:metadata"]?.[`f:${map}`] ?? {}))
    .flatMap((field) => (field.startsWith("f:") ? [field.slice(2)] : []));
}
