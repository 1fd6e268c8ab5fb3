import * as z from "zod";
import { closed } from "../../../arm/shape.ts";
import type { FieldType, Indirect, LimitedType, ObjectType, Scalar } from "./format.ts";

const text = z.string();
const keyOfObject = z.object({ name: text, key: text });

/** These have no CEL rules, whose estimated cost in an unbounded list the API server would refuse. */
const reference = closed({ group: text, kind: text, name: text, armId: text });

const SIMPLE: Record<Scalar | Indirect, z.ZodType> = {
  string: text,
  integer: z.int(),
  number: z.number(),
  boolean: z.boolean(),
  any: z.unknown(),
  reference,
  wellKnownReference: reference.extend({ wellKnownName: text.optional() }),
  secret: keyOfObject,
  secretMap: z.object({ name: text }),
  config: keyOfObject,
  identities: z.array(closed({ reference })),
};

/** JavaScript reads these parts of RE2's syntax in another way or not at all, so such a pattern is left to Azure. */
const ONLY_RE2 = /\(\?[a-zP]|\\[pPzA]|\[\[:|\\x\{/;

export function schemaOf(type: FieldType): z.ZodType {
  if (typeof type === "string") return SIMPLE[type];
  if ("scalar" in type) return limited(type);
  if ("values" in type) return z.record(text, schemaOf(type.values));
  if ("fields" in type) return z.object(membersOf(type));
  const { items, ...limits } = type;
  return z.array(schemaOf(items)).meta(limits);
}

export function membersOf({ fields, required = [] }: ObjectType<FieldType>): Record<string, z.ZodType> {
  const members = Object.entries(fields).map(([name, type]) => {
    const schema = schemaOf(type);
    return [name, required.includes(name) ? schema : schema.optional()] as const;
  });
  return Object.fromEntries(members);
}

function limited({ scalar, pattern, ...limits }: LimitedType): z.ZodType {
  const all = { ...limits, pattern: pattern && !ONLY_RE2.test(pattern) ? pattern : undefined };
  return SIMPLE[scalar].meta(Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)));
}
