import { childCollections, declaredChildren } from "../arm/children.ts";
import type { JsonObject } from "../arm/json.ts";
import type { Change } from "../arm/merge.ts";
import { outcomeOf, type PendingChild, provisioningState } from "../arm/resource-type.ts";
import { splitSecrets } from "../arm/secrets.ts";
import type { ListUse } from "../arm-client/list-cache.ts";
import { ALLOW_REPLACE_ANNOTATION, booleanAnnotation, type Policy, type ReconcileOutcome } from "../kind/azure-kind.ts";
import { conditionOf, hasCurrentConditions } from "../kind/conditions.ts";
import { resolveJson } from "../kind/lookup.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { keptAcrossWrites, type StoredState, withChildren, withClaim } from "../kind/stored-state.ts";
import type { ReconcileContext } from "./context.ts";
import {
  type Decision,
  type DesiredState,
  decide,
  desiredBeforeChild,
  desiredStateOf,
  isTag,
  mergeWithActual,
  nextChild,
  type ObservedState,
  overriddenByAzure,
  withoutSecrets,
} from "./decide.ts";
import { requireDeletable } from "./deletion.ts";
import { adoptionEvent, listFields, notAppliedMessage, writeEvent } from "./events.ts";
import { parentForMerge, requireNoObstacle, requireParentReady } from "./parent.ts";
import { requestFor, withListedSecrets } from "./request.ts";
import type { RequeueSchedule } from "./requeue-schedule.ts";
import { isOverdue, overdueError } from "./retry.ts";
import { reconcileChildren } from "./separate-children.ts";
import type { StatusWriter } from "./status-writer.ts";

interface UpdateContext extends ReconcileContext, Pick<ObservedState, "creationFields"> {
  /** This is the name of another object that has a prior claim to the same resource, if there is one. */
  priorClaimant: string | undefined;
  listUse: ListUse;
  /** Patches the spec's unset fields from the resource, if the kind has late initialisation. */
  lateInitialise(resource: JsonObject): Promise<void>;
}

/** Takes one step towards the spec: polls a running operation, or else observes the resource, decides and acts. */
export async function createOrUpdate(initial: UpdateContext): Promise<ReconcileOutcome> {
  const { external, status, schedule } = initial;
  const wasSettled = isSettled(status);
  const context = { ...initial, creationFields: (await desiredStateAtCreation(initial))?.written.fields };

  const running = await external.pollOperation();
  if (running) {
    if (context.kind.type.health && schedule.healthIsDue(Date.now())) await external.read();
    return { state: "working", purpose: running === "delete" ? "update" : running };
  }

  const confirmed = wasSettled ? await confirmedWithoutGet(context) : undefined;
  if (confirmed) return settle(context, confirmed);

  const actual = await external.read();
  if (actual) context.policy = policyForExisting(context);
  // An object that imports a resource may not have a complete body until it is late-initialised.
  if (actual && !status.stored.applied) await context.lateInitialise(actual);
  const observed = await observe(context, actual);
  // Azure sets some values only as its operation ends.
  if (actual && hasJustWritten(context, observed.desired)) recordOverrides(status, overriddenByAzure(observed, actual));
  return act(context, { ...observed, stored: status.stored });
}

/** The claim is saved before a creation is sent, so a resource that is found with no claim is not this object's work. */
function policyForExisting({ policy, status }: UpdateContext): Policy {
  if (!policy.ifExists || status.stored.claim?.held) return policy;
  status.store({ existed: true });
  const effect = policy.ifExists.update ? "will not be deleted with this object" : "is only read";
  status.recordEvent({
    type: "Normal",
    reason: "AlreadyExists",
    message: `Azure already had the resource, so it ${effect}.`,
  });
  return policy.ifExists;
}

function confirmedWithoutGet(context: UpdateContext): Promise<ObservedState | undefined> {
  return context.schedule.healthIsDue(Date.now()) ? confirmedByParent(context) : confirmedByList(context);
}

/** The reply for a parent may only confirm that nothing has changed, and then it gives the health too. */
async function confirmedByParent(context: UpdateContext): Promise<ObservedState | undefined> {
  const { kind, external, status } = context;
  const shown = await external.unchangedInParent();
  if (!shown) return undefined;
  const observed = await observe(context, shown);
  if (decide(observed).action !== "none") return undefined;
  status.listed = shown;
  status.health = kind.type.health?.(shown);
  return observed;
}

/** A list may only confirm that the resource is up to date. Any difference is checked with a GET before a write. */
async function confirmedByList(context: UpdateContext): Promise<ObservedState | undefined> {
  if (!context.policy.update) return undefined;
  const listed = await context.external.readFromList(context.listUse);
  if (!listed || !context.status.matchesListed(listed)) return undefined;
  // The next health poll may be a long way off, and a list does show whether an app has been stopped or started.
  const reasons = [context.kind.type.health?.(listed).reason, conditionOf(context.status.object, "Healthy")?.reason];
  if (reasons.includes("Stopped") && reasons[0] !== reasons[1]) return undefined;
  const observed = await observe(context, listed);
  if (decide(observed).action !== "none") return undefined;
  context.status.listed = listed;
  return observed;
}

async function observe(context: UpdateContext, actual: JsonObject | undefined): Promise<ObservedState> {
  const { kind, policy, status, creationFields, claims } = context;
  const allowReplace = booleanAnnotation(status.object, ALLOW_REPLACE_ANNOTATION);
  const desired = await desiredStateFor(context, actual);
  const parent = await parentForMerge(context.external, desired.body, actual);
  const { stored, hash } = status;
  const hasObject = (id: string): boolean => claims.isNamed(id);
  return { type: kind.type, policy, allowReplace, desired, actual, parent, stored, creationFields, hasObject, hash };
}

/** Returns whether this reconcile saw a write of the same body succeed. */
function hasJustWritten(context: UpdateContext, desired: DesiredState): boolean {
  const { completed } = context.external;
  return completed !== undefined && completed.purpose !== "delete" && completed.attempt === attemptOf(context, desired);
}

/** Azure would override a second write in the same way, so these differences are no reason for one. */
function recordOverrides(status: StatusWriter, overridden: Change[]): void {
  // Tags can be changed at any time, so a difference in them may be someone else's doing.
  const hashes = overridden.filter(({ path }) => !isTag(path)).map(status.hash);
  if (hashes.length > 0) status.store({ respelt: [...new Set([...(status.stored.respelt ?? []), ...hashes])] });
}

function isSettled({ stored: { applied, operation, intent, failure }, object }: StatusWriter): boolean {
  return applied !== undefined && !operation && !intent && !failure && hasCurrentConditions(object);
}

async function desiredStateFor(context: ReconcileContext, actual: JsonObject | undefined): Promise<DesiredState> {
  const { kind, sources, policy, status } = context;
  const { id } = context.external.address;
  const writes = policy.update || (policy.create && !actual);
  const body = writes ? await resolveJson(kind.body(status.object, { id, actual }), sources) : {};
  const desired = desiredStateOf(kind.type, body, status.hash, id.toLowerCase());
  status.addSecretsOf(desired);
  return desired;
}

/**
 * Stores the late-initialised fields, which are those that a creation's body has and an update's lacks. The bodies are
 * built anew, once for each generation, because late initialisation may just have changed the spec.
 */
export async function recordLateInitialised(context: ReconcileContext, actual: JsonObject): Promise<void> {
  const { status } = context;
  const { generation = 0 } = status.object.metadata;
  if (!context.policy.update || status.stored.copied?.generation === generation) return;
  const [created, updated] = [await desiredStateFor(context, undefined), await desiredStateFor(context, actual)];
  const fields = created.written.fields.filter((path) => !updated.written.fields.includes(path));
  status.store({ copied: { generation, fields } });
}

/**
 * Before a deletion, learns the secrets to mask in Azure's messages, and the children that the body declares, which the
 * upstream operator's status lacks. Errors are ignored, since what the spec refers to may have been deleted first.
 */
export async function loadSpecForDeletion(context: ReconcileContext): Promise<void> {
  const { status, external } = context;
  const { id } = external.address;
  const mayDeclare = childCollections(id).some(({ declaredIn }) => declaredIn);
  if (!mayDeclare && Object.keys(status.stored.applied?.secrets ?? {}).length === 0) return;
  const desired = await desiredStateFor(context, undefined).catch(() => undefined);
  if (desired && !status.stored.children)
    status.stored = withChildren(status.stored, declaredChildren(id, desired.body));
}

/** This must run before any request for the resource, so that the secrets in Azure's messages can be masked. */
async function desiredStateAtCreation(context: UpdateContext): Promise<DesiredState | undefined> {
  const { status, external, schedule } = context;
  try {
    return await desiredStateFor(context, undefined);
  } catch (error) {
    // An object that has yet to be late-initialised may not have a complete body.
    const isFatal = error instanceof ReconcileError && error.classification === "fatal";
    if (isFatal && context.kind.lateInitialise && !status.stored.applied) return undefined;
    // A missing Secret does not stop a running workload, so Healthy is still kept up to date.
    if (status.stored.id && schedule.healthIsDue(Date.now())) await external.read();
    throw error;
  }
}

async function act(context: UpdateContext, observed: ObservedState): Promise<ReconcileOutcome> {
  const { external, schedule } = context;
  const decision = decide(observed);
  if (decision.action === "busy") return waitWhileBusy(schedule, provisioningState(observed.actual ?? {}));
  if (decision.action === "none") return settle(context, observed);
  schedule.busySince = undefined;
  if (decision.action === "missing") {
    const message = `Azure has no ${external.address.id}, and the object's policy forbids creating it.`;
    throw new ReconcileError("waiting", "AzureResourceNotFound", message);
  }
  if (context.priorClaimant) {
    const message = `${context.priorClaimant} manages the same Azure resource, and wants it otherwise. Make the two agree, or give this one another name in Azure.`;
    throw new ReconcileError("waiting", "ManagedElsewhere", message);
  }
  if ((decision.action === "refuse" || decision.action === "replace") && !observed.stored.claim?.held) {
    const found = `Azure already has ${external.address.id}, and cannot change its ${listFields(context.kind, decision.changes)} in place.`;
    const cure =
      "This object has never managed it, so it will not replace it. Make the spec agree, or delete the object and use another name.";
    throw new ReconcileError("fatal", "ReplacementRequired", `${found} ${cure}`);
  }
  if (decision.action === "refuse") {
    const cure = `Undo the change, or set the annotation ${ALLOW_REPLACE_ANNOTATION}: "true" to have the resource deleted and created again.`;
    const message = `Azure cannot change ${listFields(context.kind, decision.changes)} in place. ${cure}`;
    throw new ReconcileError("fatal", "ReplacementRequired", message);
  }
  return writeNext(context, observed, decision);
}

/** Writes the resource, or a child that must come before it, unless its state would make Azure refuse. */
function writeNext(context: UpdateContext, observed: ObservedState, decision: Decision): Promise<ReconcileOutcome> {
  if (observed.actual && decision.action !== "replace")
    requireNoObstacle(context.kind.type.obstacleIn?.(observed.actual));
  const child = decision.action === "update" ? nextChild(observed, decision.changes) : undefined;
  return child ? writeChild(context, observed, child) : write(context, observed, decision);
}

/** Waits while Azure is busy with someone else's write, or with one of ours whose reply was lost. */
function waitWhileBusy(schedule: RequeueSchedule, state: string): ReconcileOutcome {
  const now = Date.now();
  schedule.busySince ??= now;
  if (isOverdue(schedule.busySince, now)) throw overdueError(state);
  schedule.schedulePoll(schedule.busySince, undefined, now);
  return { state: "working", purpose: "update" };
}

async function writeChild(
  context: UpdateContext,
  observed: ObservedState,
  child: PendingChild,
): Promise<ReconcileOutcome> {
  const { kind, external, status } = context;
  // Under the parent's own attempt, the changes that are still to be sent would pass for ones that Azure ignored.
  const attempt = status.hash([attemptOf(context, observed.desired), child.path]);
  const first = desiredBeforeChild(observed, child);
  // Azure may override part of the first write, so that is not sent again once it is the child's turn.
  if (first && !hasJustWritten(context, first) && status.stored.failure?.attempt !== attempt) {
    const withoutChildren = { ...observed, desired: first };
    await write(context, withoutChildren, decide(withoutChildren));
    return { state: "working", purpose: "update" };
  }
  external.requireRetryDue(attempt);
  external.requireNoWriteInFlight(status.hash(observed.desired.body));
  await external.writeChild(child, attempt);
  const changes = [{ path: child.field, immutable: false }];
  status.recordEvent(writeEvent(kind, status.object, { action: "update", changes }));
  return { state: "working", purpose: "update" };
}

async function write(context: UpdateContext, observed: ObservedState, decision: Decision): Promise<ReconcileOutcome> {
  const { kind, external, status } = context;
  const attempt = attemptOf(context, observed.desired);
  external.requireRetryDue(attempt);
  external.requireNoWriteInFlight(status.hash(observed.desired.body));
  const event = writeEvent(kind, status.object, decision);
  const replacing = decision.action === "replace";
  if (!replacing) await requireParentReady(external);
  // Nothing is deleted until the request for its successor can be put together.
  const target = { ...external.address, kind, object: status.object, sources: context.sources };
  const base = replacing ? await observe(context, undefined) : observed;
  const request = await withListedSecrets(target, await requestFor(target, base, decision), base);
  status.mask(splitSecrets(kind.type.shape, request.body).secrets.values());
  if (observed.actual && status.stored.applied?.key !== observed.desired.written.key) {
    // A PUT sends the secrets, but a PATCH adopts the resource without them, so the user is told.
    if (request.method === "PATCH") status.recordEvent(adoptionEvent(observed.desired));
    // On adoption the secrets are assumed to match. The fields become ours only once Azure has accepted them.
    const fields = status.stored.applied?.fields ?? [];
    status.store({ applied: { ...observed.desired.written, fields } });
  }
  if (replacing) {
    await requireDeletable(context);
    await external.delete(attempt);
  } else await external.write(observed, request, attempt);
  status.recordEvent(event);

  if (status.stored.operation || replacing) return { state: "working", purpose: observed.actual ? "update" : "create" };
  return afterImmediateWrite(context, observed);
}

/** Finishes a write that Azure completed with no operation. */
async function afterImmediateWrite(context: UpdateContext, observed: ObservedState): Promise<ReconcileOutcome> {
  const { kind, status } = context;
  status.store({ failure: undefined });
  const working = await reconcileChildren(context);
  if (working) return working;
  const actual = (await readBack(context, observed)) ?? status.resource ?? undefined;
  const { ignored } = mergeWithActual({ ...observed, actual, stored: status.stored });
  return { state: "settled", notApplied: notAppliedMessage(kind, ignored) };
}

/**
 * Some services echo a field in the reply to a write and leave it out of every read, as with a workbook's content.
 * Where no schema says which, one read finds out, or every resync would write again. That read may lag, so only the
 * fields that it lacks are recorded, and they are ignored only until a read shows them.
 */
async function readBack(context: UpdateContext, observed: ObservedState): Promise<JsonObject | undefined> {
  const { kind, external, status } = context;
  if (kind.type.apiVersions.length > 0) return undefined;
  const { id, apiVersion } = external.address;
  const found = await external.session.client.get(id, apiVersion).catch(() => undefined);
  if (!found) return undefined;
  const actual = withoutSecrets(kind.type, found, status.stored, status.hash);
  const hidden = overriddenByAzure(observed, actual).filter(({ from }) => from === undefined);
  recordOverrides(status, hidden);
  return actual;
}

/** The children come first, because recording that the resource is up to date forgets their last failure. */
async function settle(context: UpdateContext, observed: ObservedState): Promise<ReconcileOutcome> {
  const working = context.priorClaimant ? undefined : await reconcileChildren(context);
  if (working) return working;
  context.schedule.busySince = undefined;
  return recordUpToDate(context, { ...observed, stored: context.status.stored });
}

/** Handles a resource that needs no write, by taking the claim and storing the desired state as applied. */
function recordUpToDate(context: UpdateContext, observed: ObservedState): ReconcileOutcome {
  const { kind, status, external, policy, priorClaimant } = context;
  const { desired, actual = {}, hash } = observed;
  const manages = !priorClaimant && (policy.update || policy.delete);
  const stored: StoredState = manages ? withClaim(observed.stored, new Date()) : observed.stored;
  if (!policy.update) {
    const state = provisioningState(actual);
    const message = `The resource is ${state} in Azure, and the object's policy forbids repairing it.`;
    if (outcomeOf(state) === "failed") throw new ReconcileError("waiting", "ProvisioningFailed", message);
    status.stored = { ...stored, failure: undefined };
    return { state: "settled" };
  }
  if (stored.applied?.key !== desired.written.key && manages) status.recordEvent(adoptionEvent(desired));
  const { ignored } = mergeWithActual(observed);
  status.stored = {
    ...withChildren(keptAcrossWrites(stored), declaredChildren(external.address.id, desired.body)),
    applied: desired.written,
    unanswered: stored.unanswered,
    respelt: ignored.length > 0 ? ignored.map(hash) : undefined,
  };
  return { state: "settled", notApplied: notAppliedMessage(kind, ignored) };
}

/** Hashes what is being attempted. The annotations are included, so that a user can change one to retry at once. */
function attemptOf({ kind, status: { object, hash } }: UpdateContext, desired: DesiredState): string {
  const annotations = Object.entries(object.metadata.annotations ?? {}).filter(
    ([name]) => !kind.dialect.ownAnnotations.includes(name),
  );
  return hash([desired.body, annotations.sort()]);
}
