import type * as z from "zod";
import { isObject, own } from "../../../arm/json.ts";
import { type Shape, shapeOf } from "../../../arm/shape.ts";
import { withoutNulls } from "./kubernetes.ts";

/** Returns the path of each member that the API server kept although the schema lacks it. */
export function unknownFields(schema: z.ZodType, value: unknown, path: string): string[] {
  return value ? [...unknownMembers(shapeOf(schema), withoutNulls(value), path)] : [];
}

/** Returns a sentence for each member of the wrong type. A value that was stored under an earlier CRD may have any. */
export function typeFaults(schema: z.ZodType, value: unknown, path: string): string[] {
  if (value === undefined || value === null) return [];
  const issues = schema.safeParse(withoutNulls(value)).error?.issues ?? [];
  return issues.map((issue) => `${[path, ...issue.path].join(".")}: ${issue.message}.`);
}

function* unknownMembers({ items, properties }: Shape, value: unknown, path: string): Generator<string> {
  if (items && Array.isArray(value))
    for (const [index, item] of value.entries()) yield* unknownMembers(items, item, `${path}[${index}]`);
  if (!properties || !isObject(value)) return;
  for (const [name, member] of Object.entries(value)) {
    const shape = own(properties, name);
    if (shape) yield* unknownMembers(shape, member, `${path}.${name}`);
    else yield `${path}.${name}`;
  }
}
