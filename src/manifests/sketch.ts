import { idKey, parentId, parseId } from "../arm/id.ts";
import { type Json, type JsonObject, mergePatch, textAt } from "../arm/json.ts";
import { type ArmQuery, resolveDraft, type Sources } from "../kinds/lookup.ts";
import { type AzureEntry, type Placed, UNKNOWN, type World } from "./world.ts";

/** A resource as its manifest would have it. */
export interface Sketch extends Placed {
  entry: AzureEntry;
  /** What Azure would be compared with. */
  body: JsonObject;
}

export async function sketchOf(
  world: World,
  entry: AzureEntry,
  sources: Sources,
  actual?: JsonObject,
): Promise<Sketch> {
  const placed = await world.place(entry);
  return {
    ...placed,
    entry,
    body: await resolveDraft(placed.kind.body(placed.object, { id: placed.id, actual }), sources),
  };
}

/** The whole of the PUT that would be sent. */
export async function requestOf(
  { kind, object, id, body }: Sketch,
  sources: Sources,
  actual?: JsonObject,
): Promise<JsonObject> {
  return mergePatch(
    body,
    await resolveDraft(kind.additions?.(object, { id, actual, body, sent: () => false }) ?? {}, sources),
  );
}

/** What Azure will say of a resource once it is made, as far as other bodies ask. `object` is its manifest, if it has one. */
export function expectedAnswer({ verb }: ArmQuery, object?: { spec: unknown }): JsonObject {
  if (verb === "list") return { value: [] };
  if (verb === "post" || verb === "recallPost") return { primarySharedKey: UNKNOWN };
  const location = textAt(object?.spec, "forProvider", "location") ?? textAt(object?.spec, "location") ?? UNKNOWN;
  return { location, properties: { customerId: UNKNOWN } };
}

/** The ids that a resource is in or names, as keys, with all that those are in. */
export function idsNamedBy({ id, body }: Pick<Sketch, "id" | "body">): string[] {
  const lineage = (text: string): string[] => {
    const parsed = parseId(text);
    const parent = parsed && parentId(parsed);
    return parsed ? [idKey(parsed), ...(parent ? lineage(idKey(parent)) : [])] : [];
  };
  return [...new Set([id, ...textsIn(body)].flatMap(lineage))].filter((key) => key !== idKey(id));
}

/** With the keys, since identities are listed by their ids. */
export function textsIn(value: Json | undefined): string[] {
  return typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, member]) => [key, ...textsIn(member)])
    : [String(value)];
}
