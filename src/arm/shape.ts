import * as z from "zod";
import { isObject, type Json, ownInAnyCase, textAt } from "./json.ts";

/** Traits say how ARM treats a field, beyond its type. They drive comparison and the three-way merge. */
export interface Traits {
  /** The field is a secret, which Azure accepts and never returns. */
  writeOnly?: true;
  /** If Azure shows the named sibling, it also has this secret, which a PUT without the secret would erase. */
  heldWith?: string;
  /** If the named member is set, it takes this secret's place. */
  heldUnless?: string;
  /** What Azure shows here is never sent back. */
  readOnly?: true;
  /** A change to the field, or to anything in it, needs a new resource. */
  immutable?: true;
  /** Azure never defaults the field, and it is removed whole. In a list that the manifest sets, an added value is drift. */
  removable?: true;
  /**
   * Azure always has a value, which it chooses if it is given none, 0 or "". So a manifest or a reply that leaves
   * the field out does not count as a difference.
   */
  defaulted?: true;
  /** This is the fixed default: a body that leaves the field out is the same as one that has this value. */
  fallback?: Json;
  /** Azure shows the fallback only if it was sent when the resource was made, and refuses it afterwards. */
  shownIfSent?: true;
  /** These sibling members depend on the field, so they are removed when it changes, unless the manifest sets them. */
  resets?: string[];
  /** The value is compared without regard to case or spaces. On a map, this applies to its keys. */
  caseless?: true;
  /** Text that matches this regular expression means nothing, and Azure may add it or leave it out. */
  ignoring?: string;
  /** The value is a number and a unit, so `1Gi` and `1.0Gi` are the same. */
  quantity?: true;
  /** The object only names another resource, so `{}` stands for none. */
  link?: true;
  /** The list holds plain values, and its order means nothing. */
  unordered?: true;
  /** The list's order means nothing, and its items are told apart by these members. */
  keyedBy?: string[];
  /** Others add to the list or map, so an entry is ours only if we sent it. An empty one clears it. */
  shared?: true;
  /** The items of the shared list are resources of their own, so an empty list does not clear it. */
  children?: true;
  /** Azure adds the keys or items that match this regular expression by itself, and they always stay. */
  azureAdds?: string;
  /** Azure keeps this collection if a PUT leaves it out, so it is cleared by sending it empty. */
  sentEmpty?: true;
  /** Azure keeps the items that a PUT leaves out, and they are never sent back. */
  keptIfOmitted?: true;
  /** The list can change in place, but not between empty and not empty. */
  immutablePresence?: true;
}

/** A schema as a plain tree, for the code that walks any body: reading, comparing and hiding secrets. */
export interface Shape {
  type?: "object" | "array" | "string" | "number" | "integer" | "boolean";
  properties?: Record<string, Shape>;
  additionalProperties?: Shape;
  items?: Shape;
  enum?: string[];
  required?: string[];
  traits?: Traits;
}

export function withTraits<T extends z.ZodType>(schema: T, traits: Traits): T {
  const meta = schema.meta();
  return schema.meta({ ...meta, traits: { ...(meta?.traits as Traits | undefined), ...traits } });
}

type AllOptional<Members extends z.ZodRawShape> = { [Key in keyof Members]: z.ZodOptional<Members[Key]> };

/** Builds an object from its required members and its optional ones. */
export function fields<Required extends z.ZodRawShape, Optional extends z.ZodRawShape>(
  required: Required,
  optional: Optional,
): z.ZodObject<Required & AllOptional<Optional>> {
  return z.object({ ...required, ...z.object(optional).partial().shape }) as never;
}

/** Builds an object with these optional members, and no others. */
export function closed<Members extends z.ZodRawShape>(members: Members): z.ZodObject<AllOptional<Members>> {
  return z.object(members).partial();
}

/** Builds an object with these optional members, and any others. */
export function open<Members extends z.ZodRawShape>(
  members: Members,
): z.ZodObject<AllOptional<Members>, z.core.$loose> {
  return z.looseObject(members).partial();
}

export function shapeOf(schema: z.ZodType): Shape {
  return z.toJSONSchema(schema, { target: "openapi-3.0", io: "input" }) as Shape;
}

/** ARM reads the names of members in any case. */
export function memberShape(shape: Shape, key: string): Shape {
  return ownInAnyCase(shape.properties, key) ?? shape.additionalProperties ?? {};
}

/** A map has only arbitrary keys. An open object, which also has named members, is not one. */
export function isMap(shape: Shape): boolean {
  return shape.additionalProperties !== undefined && shape.properties === undefined;
}

/** Paths read as a manifest does, without ARM's `properties` wrappers: `containers[web].image`. */
export function memberPath(path: string, key: string, value: Json | undefined): string {
  if (key === "properties" && isObject(value)) return path;
  return path ? `${path}.${key}` : key;
}

/** Returns each item by the label that it has in a path: its keys if the list is keyed, else its name or position. */
export function labelledItems(shape: Shape, list: Json[]): Map<string, Json> {
  const items = new Map<string, Json>();
  for (const [index, item] of list.entries()) {
    const keys = shape.traits?.keyedBy?.map((key) =>
      keyText(memberShape(shape.items ?? {}, key), isObject(item) ? item[key] : undefined),
    );
    const label = keys?.join("/") || (textAt(item, "name") ?? String(index));
    items.set(items.has(label) ? `${label}#${index}` : label, item);
  }
  return items;
}

function keyText(shape: Shape, value: Json | undefined): string {
  const key = value ?? shape.traits?.fallback ?? "";
  const text = typeof key === "string" ? key : JSON.stringify(key);
  return isCaseless(shape) ? foldCase(text) : text;
}

export function isCaseless(shape: Shape): boolean {
  return shape.enum !== undefined || shape.traits?.caseless === true;
}

export function foldCase(text: string): string {
  return text.replaceAll(" ", "").toLowerCase();
}
