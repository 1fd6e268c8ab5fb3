import { idKey } from "../arm/id.ts";
import { type JsonObject, own, stringsIn } from "../arm/json.ts";
import type { Change } from "../arm/merge.ts";
import { outcomeOf, type PendingChild, provisioningState } from "../arm/resource-type.ts";
import { withoutEnvelope } from "../arm/writable.ts";
import type { Session } from "../arm-client/sessions.ts";
import {
  type AzureKind,
  apiVersionOf,
  booleanAnnotation,
  DELETE_CONTENTS_ANNOTATION,
  type Policy,
  policyInForce,
} from "../kind/azure-kind.ts";
import { type ArmQuery, type LookupSources, resolve } from "../kind/lookup.ts";
import type { CustomObject } from "../kind/object.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { type StoredState, storedStateOf } from "../kind/stored-state.ts";
import { chooseCredential, requireSameSubscription } from "../lifecycle/credential-and-id.ts";
import {
  type Decision,
  type DesiredState,
  decide,
  desiredStateOf,
  mergeWithActual,
  type ObservedState,
  pendingChildren,
  withoutSecrets,
} from "../lifecycle/decide.ts";
import { listFields } from "../lifecycle/events.ts";
import type { Hasher } from "../lifecycle/hasher.ts";
import type { LifecycleSettings } from "../lifecycle/interfaces.ts";
import { parentForMerge } from "../lifecycle/parent.ts";
import { requestFor } from "../lifecycle/request.ts";
import { childWrites } from "../lifecycle/separate-children.ts";
import { askAzure } from "../lifecycle/sources.ts";
import { type CheckResult, DEFAULT_SETTINGS } from "../manifests/check.ts";
import { type DesiredResource, dependencyIds, desiredResource, predictedResponse } from "../manifests/desired.ts";
import { formatFinding } from "../manifests/manifest.ts";
import {
  type AzureEntry,
  isAzureEntry,
  ManifestSet,
  UNKNOWN,
  type UnresolvedReference,
} from "../manifests/manifest-set.ts";
import { mapConcurrently } from "./concurrency.ts";
import type { ArmConnection } from "./connection.ts";
import { topologicalOrder } from "./order.ts";
import { type DeployRecord, RecordStore, scopeOf } from "./record-store.ts";
import { hash, type SecretHashes, secretHashes, storedStateFrom } from "./records.ts";
import { withRetries } from "./retry.ts";

/** What a plan does about one Azure resource. */
export interface Step extends DesiredResource {
  policy: Policy;
  apiVersion: string;
  deletesContents: boolean;
  action: "create" | "update" | "replace" | "none";
  exists: boolean;
  desired: DesiredState;
  /** The body of the write, with its secrets. */
  request: JsonObject;
  changes: Change[];
  /** The fields for which Azure answered the last write with a value other than the manifest's. */
  ignored: Change[];
  /** The children that an update writes with requests of their own. */
  children?: PendingChild[];
  /** The fields that come from these references cannot be compared. */
  unresolved: UnresolvedReference[];
  /** An offline plan has no store. */
  store?: RecordStore;
  record?: DeployRecord;
  /** The slow hashes of the secrets are computed only if there is a record to compare them with. */
  hashes?: SecretHashes;
  /** The state from which the lifecycle starts, if the resource exists. */
  stored?: StoredState;
  /** The object is a cluster's, whose status takes the place of a record. */
  isLive?: boolean;
}

export interface Plan {
  manifests: ManifestSet;
  /** Each step with its dependencies, in an order that puts those first. */
  steps: Map<Step, Step[]>;
}

export interface PlanOptions {
  /** `ids` is for deleting, which needs only each resource's id and dependencies, so its body need not be right. */
  depth: "bodies" | "ids";
  subscription?: string;
  rewriteSecrets?: boolean;
  /** With this, a resource whose policy forbids updates has its differences as `changes` too. Its action is still none. */
  compareAll?: boolean;
  /** With this, the entries are a cluster's objects, and the plan is what its operator would do. */
  cluster?: { object: LookupSources["object"]; hash: Hasher };
}

/** Works out what each manifest would do, without writing. With no `azure`, every resource counts as absent. */
export async function makePlan(
  { entries, others, refusedIfNew }: Pick<CheckResult, "entries" | "others" | "refusedIfNew">,
  azure: ArmConnection | undefined,
  options: PlanOptions,
): Promise<Plan> {
  const subscriptionOf = async (kind: AzureKind, object: CustomObject, sources: LookupSources): Promise<string> => {
    if (!azure) return options.subscription ?? UNKNOWN;
    await requireSubscription(kind, object, sources, azure.settings);
    return (await chooseCredential({ kind, object, sources }, azure.settings)).subscription;
  };
  const manifests = new ManifestSet(entries, others, subscriptionOf, options.cluster?.object);
  const objects = new Map<string, { spec: unknown }>();
  const ids = new Set<string>();
  const azureEntries = entries.filter(isAzureEntry);
  for (const entry of azureEntries) {
    const { kind, id, object } = await manifests.resolveId(entry);
    ids.add(idKey(id));
    const policy = await resolve(kind.dialect.policy(object, azure?.settings ?? DEFAULT_SETTINGS), manifests.defined);
    if (!policy.create && !policy.update) continue;
    if (objects.has(idKey(id))) throw new Error(`Two manifests stand for ${id}. Take one out.`);
    objects.set(idKey(id), object);
  }

  const stores = new Map<string, RecordStore>();
  const steps = await mapConcurrently(azureEntries, async (entry) => {
    const { kind, object, id } = await manifests.resolveId(entry);
    const credential = azure && (await chooseCredential({ kind, object, sources: manifests.defined }, azure.settings));
    if (credential) requireSameSubscription(id, credential);
    const session = credential && azure.sessions.for(credential);
    // The record of a resource that is in no subscription is kept in the credential's.
    const scope = scopeOf(id) || `/subscriptions/${credential?.subscription}`;
    const store =
      session && !options.cluster ? (stores.get(idKey(scope)) ?? new RecordStore(session.client, scope)) : undefined;
    if (store) stores.set(idKey(store.scope), store);
    const context = { ...options, manifests, objects, ids, session, store, settings: azure?.settings };
    return withRetries(() => stepFor(context, entry)).catch((error: unknown) => {
      throw new Error(`${object.kind} ${object.metadata.name}: ${(error as Error).message}`, { cause: error });
    });
  });
  const byEntry = new Map(steps.map((step) => [step.entry, step]));
  if (options.depth === "bodies") requireCreatable(refusedIfNew, byEntry);
  const byId = new Map(steps.map((step) => [idKey(step.id), step]));
  const dependenciesOf = (step: Step): Step[] =>
    [
      ...manifests.dependenciesOf(step.entry).map((entry) => byEntry.get(entry)),
      ...dependencyIds(step).map((key) => byId.get(key)),
    ].filter((dependency) => dependency !== undefined);
  return { manifests, steps: topologicalOrder(steps, dependenciesOf) };
}

function requireCreatable(refusals: CheckResult["refusedIfNew"], steps: Map<AzureEntry, Step>): void {
  const standing = refusals.filter(({ entry }) => ["create", "replace"].includes(steps.get(entry)?.action ?? ""));
  const lines = standing.map(({ finding }) => formatFinding(finding));
  if (lines.length > 0)
    throw new Error(["Azure would refuse a new resource, so nothing was done.", ...lines].join("\n"));
}

/** Throws if a manifest names a credential that the files lack, lest the caller's subscription be used instead. */
async function requireSubscription(
  kind: AzureKind,
  object: CustomObject,
  sources: LookupSources,
  settings: LifecycleSettings,
): Promise<void> {
  try {
    await resolve(kind.dialect.subscription(object, settings), sources);
  } catch (error) {
    if (!(error instanceof ReconcileError)) throw error;
    const cure = "The files must hold its credential, of which only the subscription is needed.";
    const lead = `The subscription of ${object.kind} ${object.metadata.name} is not known, so nothing was done.`;
    throw new Error(`${lead} ${error.message} ${cure}`, { cause: error });
  }
}

interface StepContext extends PlanOptions {
  manifests: ManifestSet;
  /** The objects whose policy allows a write, by the keys of their ids. */
  objects: Map<string, { spec: unknown }>;
  /** The keys of all the ids that the files name. */
  ids: Set<string>;
  session: Session | undefined;
  store: RecordStore | undefined;
  settings: LifecycleSettings | undefined;
}

async function stepFor(context: StepContext, entry: AzureEntry): Promise<Step> {
  const { manifests, session, depth } = context;
  const { actual, ...observed } = await observe(context, entry);
  const { kind, object, id, apiVersion, policy } = observed;
  const mayWrite = actual ? policy.update : policy.create;
  if (!mayWrite && !(actual && context.compareAll)) return forbiddenStep(context, observed);

  const sources = manifests.sourcesOf(entry, (query) => queryAzure(context, query));
  const desiredGiven = async (found: JsonObject | undefined): Promise<DesiredState> =>
    desiredStateOf(
      kind.type,
      (await desiredResource(manifests, entry, sources, found)).body,
      hasherOf(context),
      idKey(id),
    );
  const desired = await desiredGiven(actual);
  const unresolved = manifests.unresolved.filter((reference) => reference.entry === entry);
  const draft = { ...observed, body: desired.body, desired, unresolved };
  const step = { ...draft, ...(actual && (await restoreState(context, draft))) };
  const address = { id, type: kind.type, apiVersion };
  const parent = session && (await parentForMerge({ address, session }, desired.body, actual));
  const hasObject = (other: string): boolean => context.ids.has(idKey(other));
  const state = { ...observedStateOf(step, hasherOf(context), actual), parent, hasObject };
  const { body, changes: differences, ignored } = mergeWithActual(state);
  if (depth === "ids" || !mayWrite)
    return { ...step, request: {}, action: "none", changes: differences.filter(isKnown) };

  const { action, changes: own, decision } = compare(step, state);
  const changes = [...own, ...(await childChanges({ ...step, action }, sources))];
  if (action === "none")
    return { ...step, action: changes.length > 0 ? "update" : action, changes, ignored, request: body };
  const basis = action === "replace" ? { ...state, desired: await desiredGiven(undefined) } : state;
  const request = await requestFor({ kind, object, sources, id, apiVersion }, basis, decision);
  return { ...step, action, changes, ignored, request: request.body, children: pendingChildren(state) };
}

function forbiddenStep({ session, depth }: StepContext, observed: Draft): Step {
  const { id, exists, policy } = observed;
  if (session && depth === "bodies" && !exists && !policy.paused && !policy.managedElsewhere)
    throw new ReconcileError(
      "fatal",
      "AzureResourceNotFound",
      `Azure has no ${id}, and the policy forbids creating it.`,
    );
  return { ...observed, request: {}, action: "none" };
}

async function childChanges(step: Draft & Pick<Step, "action">, sources: LookupSources): Promise<Change[]> {
  const children = step.exists && step.action !== "replace" ? step.kind.separateChildren?.(step.object) : undefined;
  const writes = await childWrites(
    children,
    { ...step, known: step.isLive ? step.stored?.children : step.record?.children },
    sources,
  );
  return writes.map(({ field, actual, body }) => ({
    path: field,
    from: actual && withoutEnvelope(actual),
    to: body,
    immutable: false,
  }));
}

/** Reads the resource and its record. The step has no body yet. */
async function observe(
  { manifests, session, store, settings, cluster }: StepContext,
  entry: AzureEntry,
): Promise<Draft & { actual?: JsonObject }> {
  const { kind, object, id } = await manifests.resolveId(entry);
  const apiVersion = apiVersionOf(kind, object);
  const declared = await resolve(kind.dialect.policy(object, settings ?? DEFAULT_SETTINGS), manifests.defined);
  const deletesContents = booleanAnnotation(object, DELETE_CONTENTS_ANNOTATION);
  const found = await session?.client.get(id, apiVersion);
  const record = found && (await store?.find(id));
  const inStatus = cluster && storedStateOf(object);
  const policy = policyInForce(declared, inStatus ?? { existed: record ? record.existed : found !== undefined });
  const desired = desiredStateOf(kind.type, {}, hash, idKey(id));
  const stored = inStatus ?? storedStateFrom(id, desired, record, () => false);
  const actual = found && withoutSecrets(kind.type, found, stored, hasherOf({ cluster }));
  const step = {
    kind,
    object,
    id,
    entry,
    policy,
    apiVersion,
    deletesContents,
    store,
    record,
    desired,
    isLive: Boolean(cluster),
  };
  return { ...step, actual, exists: actual !== undefined, body: {}, changes: [], ignored: [], unresolved: [] };
}

/** Predicts the response for a resource that the files create and that is not ready yet. Keys are never fetched. */
async function queryAzure({ objects, session, depth }: StepContext, query: ArmQuery): Promise<JsonObject | undefined> {
  const planned = objects.get(idKey(query.path));
  if (!session || depth === "ids" || query.verb === "post" || query.verb === "cachedPost")
    return predictedResponse(query, planned);
  const response = await askAzure(session, query);
  return planned && (!response || outcomeOf(provisioningState(response)) !== "succeeded")
    ? predictedResponse(query, planned)
    : response;
}

type Draft = Omit<Step, "action" | "request">;

/** With no record, each secret is sent once, except an immutable one, which is assumed to match. */
async function restoreState(
  { depth, rewriteSecrets, cluster }: StepContext,
  step: Draft,
): Promise<Pick<Step, "stored" | "hashes">> {
  if (cluster) return { stored: liveState(step, cluster.hash) };
  const { id, desired, record, unresolved } = step;
  const hashes = record && depth === "bodies" ? await secretHashes(desired, record) : undefined;
  const isCurrent = (path: string): boolean => {
    if (!record) return desired.fixed.has(path);
    if (unresolved.length > 0 && desired.secrets.get(path) === UNKNOWN) return true;
    return (!rewriteSecrets || desired.fixed.has(path)) && own(record.secrets, path) === own(hashes?.secrets, path);
  };
  return { hashes, stored: storedStateFrom(id, desired, record, isCurrent) };
}

/** A secret that only a list action would give is taken to be the one that was sent. */
function liveState({ object, desired }: Draft, hasher: Hasher): StoredState {
  const stored = storedStateOf(object);
  if (!stored.applied) return stored;
  const unknown = [...desired.secrets].flatMap(([path, value]) => (value === UNKNOWN ? hasher(path) : []));
  const assumed = Object.entries(desired.written.secrets).filter(([field]) => unknown.includes(field));
  return {
    ...stored,
    applied: { ...stored.applied, secrets: { ...stored.applied.secrets, ...Object.fromEntries(assumed) } },
  };
}

function hasherOf({ cluster }: Pick<PlanOptions, "cluster">): Hasher {
  return cluster?.hash ?? hash;
}

function observedStateOf(
  { kind, policy, desired, stored = {}, record }: Draft,
  hash: Hasher,
  actual?: JsonObject,
): ObservedState {
  // An operation in progress is ignored: the plan is about how the resource will differ once that ends.
  const isBusy = actual && outcomeOf(provisioningState(actual)) === "running";
  const settled = isBusy
    ? { ...actual, properties: { ...(actual.properties as JsonObject), provisioningState: undefined } }
    : actual;
  const secretPaths = Object.keys(record?.secrets ?? {});
  return { type: kind.type, policy, allowReplace: true, desired, actual: settled, stored, secretPaths, hash };
}

function compare(
  { kind, unresolved }: Draft,
  state: ObservedState,
): Pick<Step, "action" | "changes"> & { decision: Decision } {
  const decision = decide(state);
  if (!("changes" in decision)) return { action: state.actual ? "none" : "create", changes: [], decision };
  const changes = unresolved.length > 0 ? comparable(decision.changes) : decision.changes;
  if (changes.length === 0 && decision.changes.length > 0) return { action: "none", changes, decision };
  if (decision.action === "refuse")
    throw new Error(
      `Azure cannot change ${listFields(kind, changes)} in place, and the policy forbids deleting it. Undo the change.`,
    );
  return { action: decision.action === "replace" ? "replace" : "update", changes, decision };
}

function isKnown({ path, to }: Change): boolean {
  return !path.includes(`[${UNKNOWN}`) && !stringsIn(to).includes(UNKNOWN);
}

/** Drops changes to unknown values, and removals from a list in which the name of a desired item is unknown. */
function comparable(changes: Change[]): Change[] {
  const lists = changes.flatMap(({ path }) =>
    path.includes(`[${UNKNOWN}`) ? [path.slice(0, path.indexOf(`[${UNKNOWN}`) + 1)] : [],
  );
  const mayBeUnknownItem = ({ path, to }: Change): boolean =>
    to === undefined && lists.some((list) => path.startsWith(list));
  return changes.filter((change) => isKnown(change) && !mayBeUnknownItem(change));
}
