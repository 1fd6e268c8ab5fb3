import * as z from "zod";
import { identityType } from "../resource-type.ts";
import { open, withTraits } from "../shape.ts";

export const text = z.string();
export const flag = z.boolean();
export const textMap = z.record(text, text);
export const secret = withTraits(text, { writeOnly: true });

/** An ARM id, or a word from a list that Azure may extend. */
export const caseless = withTraits(text, { caseless: true });

/** A link to another resource. */
export const link = open({ id: caseless });

export const openIdentity = open({
  type: withTraits(identityType, { fallback: "None" }),
  userAssignedIdentities: withTraits(z.record(text, z.object({})), { caseless: true }),
});

export function immutable<T extends z.ZodType>(schema: T): T {
  return withTraits(schema, { immutable: true });
}

export function allImmutable<Members extends Record<string, z.ZodType>>(members: Members): Members {
  return Object.fromEntries(Object.entries(members).map(([key, schema]) => [key, immutable(schema)])) as Members;
}

/** A parent's list of its children, which are also resources of their own. */
export function childList<T extends z.ZodType>(item: T): z.ZodArray<T> {
  return withTraits(z.array(item), { keyedBy: ["name"], shared: true });
}
