import { SentFields } from "../arm/fields.ts";
import { idKey, lastName } from "../arm/id.ts";
import { isObject, type JsonObject, textAt } from "../arm/json.ts";
import { threeWayMerge } from "../arm/merge.ts";
import { outcomeOf, provisioningState } from "../arm/resource-type.ts";
import { genericType } from "../arm/types/catalogue.ts";
import type { Policy, ReconcileOutcome, SeparateChildren } from "../kind/azure-kind.ts";
import type { LookupSources } from "../kind/lookup.ts";
import { withChildren } from "../kind/stored-state.ts";
import type { ReconcileContext } from "./context.ts";
import { writeEvent } from "./events.ts";

/** A write that one child needs. With no body, it is a deletion. */
export interface ChildWrite {
  /** The path is relative to the parent's id, and the field is where the manifest declares the child. */
  path: string;
  field: string;
  body?: JsonObject;
  actual?: JsonObject;
}

interface Parent {
  id: string;
  apiVersion: string;
  policy: Policy;
  /** These are the paths of the children that the manifest has declared before. Only those are ever deleted. */
  known?: string[];
}

/** Returns the writes that bring the children in line with the manifest. It reads nothing if there never were any. */
export async function childWrites(
  children: SeparateChildren | undefined,
  { id, apiVersion, policy, known = [] }: Parent,
  sources: LookupSources,
): Promise<ChildWrite[]> {
  if (!children) return [];
  const { collection, wanted } = children;
  if (wanted.length === 0 && !known.some((path) => path.startsWith(`${idKey(collection)}/`))) return [];
  const writesBy = async (verb: "cachedGet" | "list"): Promise<ChildWrite[]> => {
    const reply = await sources.azure({ verb, path: `${id}/${collection}`, apiVersion });
    const writes = differences(children, [reply?.value].flat().filter(isObject), known);
    return writes.filter(
      ({ path, actual }) => policy.update || (policy.create && !actual && !known.includes(idKey(path))),
    );
  };
  // A reply that may be old can only confirm that nothing is to be done.
  return (await writesBy("cachedGet")).length > 0 ? writesBy("list") : [];
}

function differences({ collection, wanted }: SeparateChildren, listed: JsonObject[], known: string[]): ChildWrite[] {
  const shown = new Map(listed.map((actual) => [`${collection}/${lastName(textAt(actual, "id") ?? "")}`, actual]));
  const puts = wanted.map(({ name, field, body }) => {
    const path = `${collection}/${name}`;
    return { path, field, body, actual: [...shown].find(([other]) => idKey(other) === idKey(path))?.[1] };
  });
  const deletions = [...shown]
    .filter(([path]) => known.includes(idKey(path)) && !puts.some((put) => idKey(put.path) === idKey(path)))
    .map(([path, actual]) => ({ path, field: path, actual }));
  return [...deletions, ...puts.filter(({ body, actual }) => !actual || !matches(body, actual))];
}

function matches(wanted: JsonObject, actual: JsonObject): boolean {
  const { changes } = threeWayMerge(genericType(""), { wanted, actual, sent: new SentFields() });
  return changes.length === 0 && outcomeOf(provisioningState(actual)) === "succeeded";
}

/** Writes the children of a resource that is up to date. Returns an outcome only while Azure is still at work. */
export async function reconcileChildren(context: ReconcileContext): Promise<ReconcileOutcome | undefined> {
  const { kind, external, status, schedule, policy, sources } = context;
  const children = kind.separateChildren?.(status.object);
  if (!children) return undefined;
  const working = { state: "working", purpose: "update" } as const;
  for (const write of await childWrites(
    children,
    { ...external.address, policy, known: status.stored.children },
    sources,
  )) {
    if (write.actual && outcomeOf(provisioningState(write.actual)) === "running") {
      schedule.busySince ??= Date.now();
      schedule.schedulePoll(schedule.busySince, undefined, Date.now());
      return working;
    }
    const attempt = status.hash([write.path, write.body]);
    external.requireRetryDue(attempt);
    await external.writeChild(write, attempt);
    const changes = [{ path: write.field, immutable: false }];
    status.recordEvent(writeEvent(kind, status.object, { action: "update", changes }));
    if (status.stored.operation) return working;
  }
  if (!policy.update) return undefined;
  // A child that has been deleted is forgotten, so that one which someone else makes in its place is left alone.
  const prefix = `${idKey(children.collection)}/`;
  const others = status.stored.children?.filter((path) => !path.startsWith(prefix));
  const declared = children.wanted.map(({ name }) => prefix + idKey(name));
  status.stored = withChildren({ ...status.stored, children: others }, declared);
  return undefined;
}
