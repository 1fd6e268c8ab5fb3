import type { Change } from "../arm/diff.ts";
import { idKey } from "../arm/id.ts";
import type { JsonObject } from "../arm/json.ts";
import { outcomeOf, provisioningState } from "../arm/resource-type.ts";
import { splitSecrets } from "../arm/secrets.ts";
import type { Session, Sessions } from "../arm-client/sessions.ts";
import { API_VERSION_ANNOTATION, type Policy } from "../kinds/azure-kind.ts";
import { type ArmQuery, resolve } from "../kinds/lookup.ts";
import { Problem } from "../kinds/problem.ts";
import { decide, wantedFrom } from "../lifecycle/decide.ts";
import { named } from "../lifecycle/notices.ts";
import type { LifecycleSettings } from "../lifecycle/ports.ts";
import { askAzure } from "../lifecycle/sources.ts";
import { chooseCredential, requireSameSubscription } from "../lifecycle/target.ts";
import { type Checked, SETTINGS } from "../manifests/check.ts";
import { inOrder } from "../manifests/order.ts";
import { expectedAnswer, idsNamedBy, requestOf, type Sketch, sketchOf } from "../manifests/sketch.ts";
import { type AzureEntry, isAzureEntry, UNKNOWN, World } from "../manifests/world.ts";
import { inTurn } from "./in-turn.ts";

/** How to reach Azure. Whatever credential a manifest names, only its subscription is kept. */
export interface Azure {
  settings: LifecycleSettings;
  sessions: Sessions;
}

export interface Step extends Sketch {
  policy: Policy;
  apiVersion: string;
  action: "create" | "update" | "replace" | "none";
  exists: boolean;
  /** The PUT, with its secrets. */
  request: JsonObject;
  changes: Change[];
}

export interface Plan {
  world: World;
  /** Each step, after those that it needs. */
  steps: Map<Step, Step[]>;
}

/** To delete, it is enough to know where each resource is and what it rests on. Its body need not be right. */
export type Depth = "bodies" | "places";

/** Works out what each manifest would do. It only reads, and with no `azure` takes every resource for absent. */
export async function makePlan(
  { entries, others }: Checked,
  azure: Azure | undefined,
  { depth, subscription = UNKNOWN }: { depth: Depth; subscription?: string },
): Promise<Plan> {
  const credentialOf = (
    ...[kind, object, sources]: Parameters<ConstructorParameters<typeof World>[2]>
  ): ReturnType<typeof chooseCredential> | undefined =>
    azure && chooseCredential({ kind, object, sources }, azure.settings);
  const world = new World(
    entries,
    others,
    async (...subject) => (await credentialOf(...subject))?.subscription ?? subscription,
  );
  const objects = new Map<string, { spec: unknown }>();
  const wanted = entries.filter(isAzureEntry);
  for (const entry of wanted) {
    const { id, object } = await world.place(entry);
    if (objects.has(idKey(id))) throw new Error(`Two manifests stand for ${id}. Take one out.`);
    objects.set(idKey(id), object);
  }

  const steps = await inTurn(wanted, async (entry) => {
    const { kind, object, id } = await world.place(entry);
    const credential = await credentialOf(kind, object, world.defined);
    if (credential && !id.includes(`/${UNKNOWN}/`)) requireSameSubscription(id, credential);
    const session = credential && azure?.sessions.for(credential);
    return stepFor({ world, objects, session, depth }, entry).catch((error: unknown) => {
      throw new Error(`${object.kind} ${object.metadata.name}: ${(error as Error).message}`, { cause: error });
    });
  });
  const byEntry = new Map(steps.map((step) => [step.entry, step]));
  const byId = new Map(steps.map((step) => [idKey(step.id), step]));
  const needs = (step: Step): Step[] =>
    [
      ...world.needsOf(step.entry).map((entry) => byEntry.get(entry)),
      ...idsNamedBy(step).map((key) => byId.get(key)),
    ].filter((need) => need !== undefined);
  return { world, steps: inOrder(steps, needs) };
}

interface Scope {
  world: World;
  objects: Map<string, { spec: unknown }>;
  session: Session | undefined;
  depth: Depth;
}

async function stepFor({ world, objects, session, depth }: Scope, entry: AzureEntry): Promise<Step> {
  const { kind, object, id } = await world.place(entry);
  const apiVersion = object.metadata.annotations?.[API_VERSION_ANNOTATION] ?? kind.apiVersion;
  const policy = await resolve(kind.dialect.policy(object, SETTINGS), world.defined);
  const found = await session?.client.get(id, apiVersion);
  const actual = found && splitSecrets(kind.type.shape, found).visible;
  const common = { policy, apiVersion, exists: actual !== undefined, changes: [] };
  if (!(actual ? policy.update : policy.create)) {
    if (session && depth === "bodies" && !actual && !policy.paused && !policy.foreign)
      throw new Problem("fatal", "AzureResourceNotFound", `Azure has no ${id}, and the policy forbids creating it.`);
    return { ...common, kind, object, id, entry, body: {}, request: {}, action: "none" };
  }

  // What the files themselves make may not be there yet, or not be finished. Keys are never asked for.
  const answer = async (query: ArmQuery): Promise<JsonObject | undefined> => {
    const planned = objects.get(idKey(query.path));
    if (!session || depth === "places" || query.verb === "post" || query.verb === "recallPost")
      return expectedAnswer(query, planned);
    const said = await askAzure(session, query);
    return planned && (!said || outcomeOf(provisioningState(said)) !== "succeeded")
      ? expectedAnswer(query, planned)
      : said;
  };
  const sources = world.sourcesOf(entry, answer);
  const sketch = await sketchOf(world, entry, sources, actual);
  if (depth === "places") return { ...common, ...sketch, request: {}, action: "none" };
  const step = { ...common, ...sketch, request: await requestOf(sketch, sources, actual) };
  return actual ? { ...step, ...compare(step, actual) } : { ...step, action: "create" };
}

function compare({ kind, body, policy }: Omit<Step, "action">, actual: JsonObject): Pick<Step, "action" | "changes"> {
  const hash = String;
  // Work that is under way will end, and what matters is how the resource differs then.
  const isBusy = outcomeOf(provisioningState(actual)) === "running";
  const settled = isBusy
    ? { ...actual, properties: { ...(actual.properties as JsonObject), provisioningState: undefined } }
    : actual;
  const decision = decide({
    type: kind.type,
    policy,
    allowReplace: true,
    wanted: wantedFrom(kind.type, body, hash, ""),
    actual: settled,
    memory: {},
    hash,
  });
  if (!("changes" in decision)) return { action: "none", changes: [] };
  const { action, changes } = decision;
  if (action === "refuse")
    throw new Error(
      `Azure cannot change ${named(kind, changes)} in place, and the policy forbids deleting it. Undo the change.`,
    );
  return { action: action === "replace" ? action : "update", changes };
}
