import { secretsOf } from "../arm/credential.ts";
import { idKey } from "../arm/id.ts";
import type { JsonObject } from "../arm/json.ts";
import { outcomeOf, provisioningState } from "../arm/resource-type.ts";
import type { Session, Sessions } from "../arm-client/sessions.ts";
import {
  type AzureKind,
  apiVersionOf,
  type ExportedObject,
  type ExportRule,
  type ObjectPatch,
  type Policy,
  policyInForce,
  type ReconcileOutcome,
} from "../kind/azure-kind.ts";
import { hasCurrentConditions } from "../kind/conditions.ts";
import { type LookupSources, type ObjectReader, resolve } from "../kind/lookup.ts";
import { type CustomObject, DELETE_FOR_MOVE } from "../kind/object.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { knownId, type StoredState } from "../kind/stored-state.ts";
import { type Claim, type Claims, claimOf } from "./claims.ts";
import type { ReconcileContext } from "./context.ts";
import { createOrUpdate, loadSpecForDeletion, recordLateInitialised } from "./create-or-update.ts";
import { chooseCredential, idFromSpec, requireOwnType, requireSameSubscription } from "./credential-and-id.ts";
import type { CredentialObjects } from "./credential-objects.ts";
import { deleteResource } from "./deletion.ts";
import { ExternalResource } from "./external-resource.ts";
import type { Hasher } from "./hasher.ts";
import { type LifecycleSettings, type ListContents, type ObjectWriter, StaleObjectError } from "./interfaces.ts";
import { listUseAt, nextSync, type RequeueSchedule } from "./requeue-schedule.ts";
import { asReconcileError, retryDelay } from "./retry.ts";
import { sourcesFor } from "./sources.ts";
import { StatusWriter } from "./status-writer.ts";
import { requireFinished } from "./unfinished.ts";

const UNDECIDED_CLAIM_MS = 2000;
/** With a backoff that starts at half a second, this many failures take about fifteen seconds. */
const MAX_UNREPORTED_FAILURES = 5;

export interface LifecycleDependencies {
  sessions: Sessions;
  claims: Claims;
  hash: Hasher;
  settings: LifecycleSettings;
  /** This is called for an error that is neither Azure's nor the manifest's. `redact` masks the object's secrets. */
  onUnexpected(error: unknown, name: string, redact: (text: string) => string): void;
  /** Resyncs are timed from this moment. */
  startedAt: number;
}

export interface ReconcileInput {
  kind: AzureKind;
  object: CustomObject;
  reader: ObjectReader;
  /** This name is unique among the objects of all kinds. It keys the claims and appears in messages. */
  name: string;
  writer: ObjectWriter;
  listContents: ListContents;
  schedule: RequeueSchedule;
  /** Only an object in a cluster needs this, since only there can its namespace be deleted. */
  credentialObjects?: CredentialObjects;
  requestedAt: number;
}

/**
 * Reconciles one object against its Azure resource, for every kind and dialect, like crossplane-runtime's managed
 * reconciler: policy, initialise, connect, observe, create or update or delete, exports, late-initialise, status. An
 * instance performs one reconcile. It never waits for Azure, and returns the time after which to requeue instead.
 */
export class Lifecycle {
  /** The outcome is `undefined` if the object was skipped or its finalizer was removed. */
  outcome: ReconcileOutcome | undefined;
  readonly #status: StatusWriter;
  readonly #sources: LookupSources;
  readonly #operationAtStart: StoredState["operation"];
  #session: Session | undefined;
  #context: ReconcileContext | undefined;
  #policy: Policy | undefined;
  #priorClaim: Claim | undefined;

  constructor(
    private readonly deps: LifecycleDependencies,
    private readonly input: ReconcileInput,
  ) {
    this.#status = new StatusWriter(input.kind, input.object, input.writer, deps.hash);
    this.#operationAtStart = this.#status.stored.operation;
    this.#sources = sourcesFor(input.reader, () => this.#session);
  }

  /** This is the object with the changes that this reconcile has written to it. */
  get object(): CustomObject {
    return this.#status.object;
  }

  get #syncPeriodMs(): number | undefined {
    return this.#policy?.syncPeriodMs ?? this.deps.settings.syncPeriodMs;
  }

  /** Returns the milliseconds after which to requeue the object, or `undefined` if there is no need. */
  async reconcile(): Promise<number | undefined> {
    const outcome = await this.#run().catch((error: unknown) => this.#outcomeOfError(error));
    this.outcome = outcome;
    try {
      if (!outcome) return undefined;
      await this.#persist(outcome);
    } finally {
      this.#updateClaim(this.#status.stored.id ?? knownId(this.object));
    }
    return outcome.state === "paused" ? undefined : this.#requeueAfter(outcome);
  }

  /** Returns `undefined` if no status is to be written. */
  async #run(): Promise<ReconcileOutcome | undefined> {
    const { kind, object, schedule, requestedAt, name } = this.input;
    const { claims, settings } = this.deps;
    // `clusterctl move` has copied the object to another cluster, and removed its policy with the other annotations.
    if (object.metadata.annotations?.[DELETE_FOR_MOVE] !== undefined) return undefined;
    this.#storeDetached();
    const policy = policyInForce(
      await resolve(kind.dialect.policy(object, settings), this.#sources),
      this.#status.stored,
    );
    this.#policy = policy;
    schedule.backoff = policy.backoff;
    if (policy.managedElsewhere) {
      this.#status.recordEvent({ type: "Warning", reason: "Overlap", message: policy.managedElsewhere });
      return undefined;
    }
    if (policy.paused) return { state: "paused", why: policy.paused };
    if (object.metadata.deletionTimestamp) return this.#finalize(policy);

    await this.#resetLateInitialisedIfReplaced();
    const context = await this.#initialiseAndConnect(policy).catch(async (error: unknown) => {
      await this.#readHealthAfterError(policy);
      throw error;
    });
    const { id } = context.external.address;
    this.#updateClaim(id);
    this.#priorClaim = claims.priorClaim(name);
    const priorClaimant = this.#priorClaim?.name;
    if (!priorClaimant) this.#updateClaim(id, { acquiring: true });
    await this.#patch(await this.#dialectPatch(id));
    const lateInitialise = (resource: JsonObject): Promise<void> => this.#lateInitialise(resource);
    this.#context = context;
    const listUse = listUseAt(this.#syncPeriodMs, this.deps.startedAt, requestedAt);
    const outcome = await createOrUpdate({ ...context, priorClaimant, listUse, lateInitialise });
    if (outcome.state !== "settled") return outcome;
    await requireFinished(context);
    await this.#writeExports(id);
    return outcome;
  }

  /** An object with no id claims nothing. Otherwise one whose credential Azure refuses could block all the others. */
  #updateClaim(id: string | undefined, { acquiring = false } = {}): void {
    const [{ claims }, { name }] = [this.deps, this.input];
    const policy = this.#policy && policyInForce(this.#policy, this.#status.stored);
    // An object whose policy is paused or unreadable keeps its claim.
    const manages = !policy || policy.paused !== undefined || policy.update || policy.delete;
    if (id === undefined) claims.delete(name);
    else claims.set({ ...claimOf(name, id, this.object, this.#status.stored), manages, acquiring });
  }

  #storeDetached(): void {
    const all = [...(this.#status.stored.detached ?? []), ...this.deps.claims.detachedWithin(this.input.name)];
    const detached = [...new Map(all.map((resource) => [idKey(resource.id), resource])).values()];
    if (detached.length > 0) this.#status.store({ detached });
  }

  /**
   * An object without its finalizer was replaced whole, as by `kubectl replace`. That removes the late-initialised
   * fields from the spec, but must not remove them from Azure, so they are forgotten before the finalizer is back.
   */
  async #resetLateInitialisedIfReplaced(): Promise<void> {
    const { kind, object, writer } = this.input;
    const { copied, ...stored } = this.#status.stored;
    if (!copied || object.metadata.finalizers?.includes(kind.dialect.finalizer)) return;
    await writer.updateStatus(object, { ...object.status, slipway: stored });
    throw new StaleObjectError("The object was replaced.");
  }

  async #initialiseAndConnect(policy: Policy): Promise<ReconcileContext> {
    const patch = await resolve(this.input.kind.dialect.initialise?.(this.object), this.#sources);
    if (patch) await this.#patch(patch);
    return this.#connect(policy);
  }

  /** The status holds the record of a write, so it is saved even if a patch of the object fails. */
  async #persist(outcome: ReconcileOutcome): Promise<void> {
    const id = this.object.metadata.deletionTimestamp ? undefined : this.#context?.external.address.id;
    const { resource } = this.#status;
    try {
      // The spec is patched first. After a status write it would conflict, and its new generation would need another.
      if (id && resource && outcome.state === "settled") {
        await this.#lateInitialise(resource, await this.#dialectPatch(id));
        if (this.#context && this.input.kind.lateInitialise) await recordLateInitialised(this.#context, resource);
      }
    } finally {
      if (!this.#isBriefOutage(outcome)) await this.#status.save(outcome);
      const isOperationLong = this.#operationAtStart?.url === this.#status.stored.operation?.url;
      if (id) await this.#patch(await this.#dialectPatch(id, { isOperationLong }));
    }
  }

  /** Any annotations that are due are sent in the same patch. */
  async #lateInitialise(resource: JsonObject, { annotations }: ObjectPatch = {}): Promise<void> {
    const spec = this.input.kind.lateInitialise?.(this.object, resource);
    if (spec) await this.#patch({ spec, annotations });
  }

  /** A missing owner or reference says nothing about the containers, so their health is still read. */
  async #readHealthAfterError(policy: Policy): Promise<void> {
    const { id } = this.#status.stored;
    if (id === undefined || !this.input.kind.type.health) return;
    try {
      await (await this.#connect(policy, id)).external.read();
    } catch {
      this.#status.readFailed = true;
    }
  }

  async #finalize(policy: Policy): Promise<ReconcileOutcome | undefined> {
    const { kind, object, writer } = this.input;
    if (!object.metadata.finalizers?.includes(kind.dialect.finalizer)) return undefined;
    // An object taken over from the upstream operator has an id in its status but no stored state.
    const id = knownId(object);
    this.#updateClaim(id);
    if (id !== undefined && !(await this.#deleteOrDetach(id, policy))) return { state: "working", purpose: "delete" };
    await writer.removeFinalizer(object, kind.dialect.finalizer);
    return undefined;
  }

  /** Deletes the resource if the policy and the claim allow it. Returns whether the finalizer may be removed. */
  async #deleteOrDetach(id: string, policy: Policy): Promise<boolean> {
    const { kind, object, name } = this.input;
    const { claims } = this.deps;
    const status = this.#status;
    if (!policy.delete) {
      claims.detach({ id, apiVersion: apiVersionOf(kind, object) });
      return true;
    }
    if (!status.stored.claim?.held || claims.priorClaim(name)) {
      const message = `${id} is not deleted in Azure, because this object does not hold the claim to it.`;
      status.recordEvent({ type: "Normal", reason: "Detached", message });
      return true;
    }
    const context = await this.#connect(policy, id);
    await loadSpecForDeletion(context);
    if (!(await deleteResource(context))) return false;
    context.external.requireNoWriteInFlight();
    return true;
  }

  async #connect(policy: Policy, existingId?: string): Promise<ReconcileContext> {
    const { kind, name, schedule, listContents, credentialObjects = { chooseCredential } } = this.input;
    const { settings, sessions, claims } = this.deps;
    const [object, status, sources] = [this.object, this.#status, this.#sources];
    const credential = await credentialObjects.chooseCredential({ kind, object, sources }, settings);
    status.mask(secretsOf(credential));
    const specified = existingId ?? (await idFromSpec({ kind, object, sources }, credential));
    // A resource never moves, so the id that it was created with outranks the spec's.
    const known = existingId ?? status.stored.id;
    if (known !== undefined) requireOwnType(known, kind);
    const id = known ?? specified;
    // With --credential-override, creating or deleting a credential's Secret must not affect an existing resource.
    if (known === undefined || !settings.credentialOverride) requireSameSubscription(id, credential);
    const apiVersion = apiVersionOf(kind, object);
    this.#session = sessions.for(credential);
    const external = new ExternalResource({ id, type: kind.type, apiVersion }, this.#session, status, schedule);
    return { kind, name, policy, sources, claims, external, status, schedule, listContents };
  }

  #dialectPatch(id: string, { isOperationLong = false } = {}): Promise<ObjectPatch> {
    const { object, stored, creation } = this.#status;
    const input = { id, stored, creation, isOperationLong, settings: this.deps.settings };
    return resolve(this.input.kind.dialect.patch(object, input), this.#sources);
  }

  async #patch(patch: ObjectPatch): Promise<void> {
    const { kind, writer } = this.input;
    this.#status.object = await writer.patch(this.object, patch, kind.dialect.finalizer);
  }

  async #writeExports(id: string): Promise<void> {
    const { kind, writer } = this.input;
    const { object, resource, listed } = this.#status;
    const actual = resource ?? listed;
    if (!actual) return;
    const outputs = (await resolve(kind.outputs?.(object, { id, actual }, this.deps.settings), this.#sources)) ?? [];
    const rules = (await resolve(kind.dialect.exportRules?.(object, { id, actual }), this.#sources)) ?? [];
    for (const rule of rules) if ("secrets" in rule) this.#status.mask(rule.secrets?.values() ?? []);
    for (const exported of [...outputs, ...(await this.#evaluate(rules))]) await writer.applyExport(object, exported);
  }

  /** The CEL library is loaded only if some object has an export. */
  async #evaluate(rules: ExportRule[]): Promise<ExportedObject[]> {
    if (rules.length === 0) return [];
    const { evaluateExports } = await import("./exports.ts");
    const { slipway, ...status } = this.#status.build({ state: "settled" });
    return evaluateExports(this.input.kind.definition, { ...this.object, status }, rules);
  }

  #outcomeOfError(error: unknown): ReconcileOutcome {
    if (error instanceof StaleObjectError) throw error;
    const known = asReconcileError(error);
    if (known && known !== error) this.#status.readFailed = true;
    const inconclusive = (known !== error || known?.classification === "passing") && !this.#isGoneOrFailed();
    if (known) return { state: "blocked", error: known, inconclusive };
    const message = this.#status.redact(error instanceof Error ? error.message : String(error));
    this.deps.onUnexpected(error, this.input.name, (text) => this.#status.redact(text));
    return { state: "blocked", error: new ReconcileError("retryable", "Failed", message), inconclusive };
  }

  /** Returns whether the object is being deleted, or this reconcile found the resource missing or failed. */
  #isGoneOrFailed(): boolean {
    const { resource = {}, object } = this.#status;
    return !resource || outcomeOf(provisioningState(resource)) === "failed" || !!object.metadata.deletionTimestamp;
  }

  /** Brief throttling or a brief outage says nothing about the resource, so it reaches the status only if it lasts. */
  #isBriefOutage(outcome: ReconcileOutcome): boolean {
    if (outcome.state !== "blocked" || outcome.error.classification !== "passing") return false;
    const { object, resource } = this.#status;
    const isDeleting = !!this.input.object.metadata.deletionTimestamp;
    const isRecent = this.input.schedule.failures < MAX_UNREPORTED_FAILURES;
    return isRecent && !isDeleting && resource === undefined && hasCurrentConditions(object);
  }

  #requeueAfter(outcome: ReconcileOutcome): number | undefined {
    const { kind, schedule } = this.input;
    const now = Date.now();
    schedule.countFailure(outcome.state === "blocked" ? outcome.error.classification : undefined);
    const { unanswered } = this.#status.stored;
    const times = [
      nextSync(this.#syncPeriodMs, this.deps.startedAt, now),
      outcome.state === "working" ? schedule.pollAt : undefined,
      outcome.state === "blocked" ? now + retryDelay(outcome.error, schedule.failures, schedule.backoff) : undefined,
      // An unanswered write that takes effect late is seen when it expires, and not only at the next resync.
      outcome.state === "settled" && unanswered ? Date.parse(unanswered.until) : undefined,
      // The other object may still fail to get the claim, which would leave it to this one.
      this.#priorClaim && this.#priorClaim.since === undefined ? now + UNDECIDED_CLAIM_MS : undefined,
      kind.type.health && this.#nextHealthRead(outcome, now),
    ];
    const soonest = Math.min(...times.filter((time) => time !== undefined));
    // A timer may fire a millisecond early, and a reconcile that comes early would find nothing due.
    return Number.isFinite(soonest) ? Math.max(soonest - now, 0) + 5 : undefined;
  }

  #nextHealthRead(outcome: ReconcileOutcome, now: number): number | undefined {
    const { kind, schedule } = this.input;
    const { health, stored, resource } = this.#status;
    const budget = this.#context?.external.session.client.budget;
    const isAzureReachable =
      outcome.state !== "blocked" || resource !== undefined || outcome.error.classification === "waiting";
    if (!budget || !stored.id || resource === null || !isAzureReachable) return undefined;
    if (!stored.operation || schedule.healthAt === undefined || schedule.healthIsDue(now))
      schedule.scheduleHealth(health, budget.healthPolls, kind.type.healthSource ? 2 : 1, now);
    return schedule.healthAt;
  }
}
