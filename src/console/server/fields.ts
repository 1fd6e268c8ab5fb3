import { isObject, type Json } from "../../arm/json.ts";
import { labelledItems, memberPath, memberShape, type Shape } from "../../arm/shape.ts";
import type { Field } from "../api.ts";

/**
 * Lines up what a manifest asks of Azure with what Azure holds, field by field. `changed` has the paths of the plan's
 * changes. Only they count as differences, because Azure may spell a value in its own way or withhold it.
 */
export function fieldsOf(shape: Shape, sides: { wanted: Json; actual: Json }, changed: string[]): Field[] {
  const [wanted, actual] = [new Map(leaves(shape, sides.wanted, "")), new Map(leaves(shape, sides.actual, ""))];
  const isWithin = (path: string, outer: string): boolean =>
    path.startsWith(outer) && /^([.[]|$)/.test(path.slice(outer.length));
  const repeatsLabel = (path: string): boolean => path.endsWith("].name") && wanted.get(path) === actual.get(path);
  const paths = [...new Set([...wanted.keys(), ...actual.keys()])].filter((path) => !repeatsLabel(path));
  const unseen = changed.filter((change) => !paths.some((path) => isWithin(path, change)));
  return [...unseen, ...paths].map((path) => {
    const field = { path, wanted: wanted.get(path), actual: actual.get(path) };
    const isChanged = (change: string): boolean =>
      path === change || (isWithin(path, change) && field.wanted !== field.actual);
    return { ...field, differs: changed.some(isChanged) };
  });
}

/** The paths are those of the merge, which names a list's items and leaves out ARM's `properties`. */
function leaves(shape: Shape, value: Json | undefined, path: string): [path: string, json: string][] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value) && value.some(isObject))
    return [...labelledItems(shape, value)].flatMap(([label, item]) =>
      leaves(shape.items ?? {}, item, `${path}[${label}]`),
    );
  if (!isObject(value)) return [[path, JSON.stringify(value)]];
  return Object.entries(value).flatMap(([name, member]) =>
    leaves(memberShape(shape, name), member, memberPath(path, name, member)),
  );
}
