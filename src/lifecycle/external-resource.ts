import { declaredChildren } from "../arm/children.ts";
import { ArmError } from "../arm/errors.ts";
import { idKey } from "../arm/id.ts";
import { type JsonObject, stringsIn, textAt } from "../arm/json.ts";
import { type Action, type Health, outcomeOf, provisioningState, type ResourceType } from "../arm/resource-type.ts";
import { type PollResult, TIMEOUT_MS, type WriteResult } from "../arm-client/client.ts";
import type { ListUse } from "../arm-client/list-cache.ts";
import type { Session } from "../arm-client/sessions.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { keptAcrossWrites, type StoredState, withChildren, withClaim } from "../kind/stored-state.ts";
import { type ObservedState, overriddenByAzure, refreshStoredState, withoutSecrets, writeMarker } from "./decide.ts";
import { mayBeOver, progressShownBy } from "./operation-progress.ts";
import { readFromParent } from "./parent.ts";
import type { WriteRequest } from "./request.ts";
import type { RequeueSchedule } from "./requeue-schedule.ts";
import { asReconcileError, changedNothing, isOverdue, mayStillTakeEffect, overdueError, retryDelay } from "./retry.ts";
import type { StatusWriter } from "./status-writer.ts";

type StoredOperation = NonNullable<StoredState["operation"]>;
type Purpose = StoredOperation["purpose"];

/** The resource is read at this interval to see whether a write that got no reply has taken effect. */
const UNANSWERED_POLL_MS = 5000;
/** After this many failed health reads in a row, the Healthy condition becomes Unknown. */
const MAX_MISSED_HEALTH_READS = 5;

interface Address {
  id: string;
  type: ResourceType;
  apiVersion: string;
}

/**
 * Reads, writes and deletes one resource in Azure, like an ExternalClient in crossplane-runtime. Every call keeps the
 * stored state true, so that a crash at any point loses nothing.
 */
export class ExternalResource {
  /** This is the operation that this reconcile saw succeed. */
  completed: StoredOperation | undefined;
  /** Polling the operation may have read the resource already, which saves the next `read` its request. */
  #justRead: JsonObject | undefined;
  #hashInParent: string | undefined;

  constructor(
    readonly address: Address,
    readonly session: Session,
    private readonly status: StatusWriter,
    private readonly schedule: RequeueSchedule,
  ) {
    // An unanswered write expires before anything is read, so that the read shows its final effect.
    const { unanswered, ...stored } = status.stored;
    if (unanswered && Date.parse(unanswered.until) <= Date.now()) status.stored = stored;
  }

  async read(): Promise<JsonObject | undefined> {
    const { id, type, apiVersion } = this.address;
    const found = this.#justRead ?? (await this.session.client.get(id, apiVersion));
    this.#justRead = undefined;
    this.schedule.hashInParent = this.#hashInParent;
    const actual = this.#recordObserved(found);
    if (actual && type.health && !this.#defersHealthRead()) this.status.health = await this.#healthOf(actual);
    return actual;
  }

  async readFromList(use: ListUse): Promise<JsonObject | undefined> {
    const found = await this.session.lists.find(this.address.id, this.address.apiVersion, use);
    return found && this.#withoutSecrets(found);
  }

  /** Returns the resource as its parent's reply shows it, if that gives no sign of a change since the last `read`. */
  async unchangedInParent(): Promise<JsonObject | undefined> {
    const shown = await readFromParent(this);
    if (!shown) return undefined;
    // A parent may show a field otherwise than the resource's own reply does, and then never agrees with the status.
    this.#hashInParent = this.status.hash(shown);
    return this.#hashInParent === this.schedule.hashInParent || this.status.matchesListed(shown) ? shown : undefined;
  }

  #recordObserved(found: JsonObject | undefined): JsonObject | undefined {
    const { status } = this;
    const actual = found && this.#withoutSecrets(found);
    status.resource = actual ?? null;
    if (!actual) status.health = undefined;
    // The id is never removed here, because a write that is in flight may still create the resource.
    if (actual) status.store({ id: this.address.id });
    status.stored = refreshStoredState(this.address.type, status.stored, actual);
    return actual;
  }

  /** Returns the operation's purpose while it is still running. A failure is stored, and delays the retry. */
  async pollOperation(): Promise<Purpose | undefined> {
    const { operation, ...stored } = this.status.stored;
    if (!operation) return undefined;
    if (Date.now() < this.schedule.pollAt) return operation.purpose;
    const poll = await this.#poll(operation);
    if (!poll) {
      this.status.store({ operation: undefined });
      return undefined;
    }
    if (poll.state === "running") {
      this.schedule.schedulePoll(Date.parse(operation.startedAt), poll.retryAfterMs, Date.now());
      return operation.purpose;
    }
    if (operation.purpose === "create") this.status.creation = { at: new Date(operation.startedAt), accepted: true };
    this.status.stored = poll.state === "failed" ? { ...stored, respelt: undefined } : stored;
    if (poll.state === "failed")
      this.#storeFailure(await this.#redactFailure(poll.error), operation.attempt, operation.purpose);
    else this.completed = operation;
    return undefined;
  }

  /**
   * A write that got no reply may still take effect. It could then undo another body or recreate a deleted resource, so
   * this throws until it has taken effect or no longer can. Sending the same `body` again is safe.
   */
  requireNoWriteInFlight(body?: string): void {
    const { unanswered } = this.status.stored;
    if (!unanswered || unanswered.body === body) return;
    const wait = Math.max(0, Math.min(Date.parse(unanswered.until) - Date.now(), UNANSWERED_POLL_MS));
    const message = "An earlier write got no answer and may yet take effect. That will be known within a minute or so.";
    throw new ReconcileError("passing", "WriteUnanswered", message, wait);
  }

  /** Throws the stored failure until the backoff of that same attempt has passed. */
  requireRetryDue(attempt: string): void {
    const { failure } = this.status.stored;
    const wait = failure?.attempt === attempt ? Date.parse(failure.retryAt) - Date.now() : 0;
    if (failure && wait > 0) throw new ReconcileError(failure.outlook, failure.reason, failure.message, wait);
  }

  /** The intent is saved before the request is sent, so that a lost reply leads to a read and not to a second write. */
  async write(observed: ObservedState, { method, body, ifMatch }: WriteRequest, attempt: string): Promise<void> {
    const { status, address } = this;
    const { desired, actual, hash } = observed;
    const purpose = actual ? "update" : "create";
    const before = status.stored;
    status.stored = {
      ...withChildren(withClaim(before, new Date()), declaredChildren(address.id, desired.body)),
      id: address.id,
      intent: { ...desired.written, mark: actual && writeMarker(address.type, actual) },
      unanswered: {
        body: hash(desired.body),
        count: (before.unanswered?.count ?? 0) + 1,
        until: new Date(Date.now() + TIMEOUT_MS).toISOString(),
      },
    };
    try {
      await status.save({ state: "working", purpose });
    } catch (error) {
      status.stored = before;
      throw error;
    }

    if (!actual) status.creation = { at: new Date(), accepted: false };
    const accepted = await this.session.client
      .send(method, address.id, address.apiVersion, { body, ifMatch })
      .catch((error: unknown) => {
        if (changedNothing(error)) status.stored = before;
        else if (!mayStillTakeEffect(error)) status.store({ unanswered: before.unanswered });
        return this.#fail(error, attempt, purpose);
      });
    // A long-running creation is recorded on the object when it ends, since the object is patched then anyway.
    status.creation &&= accepted.operation ? undefined : { ...status.creation, accepted: true };
    const reply = textAt(accepted.body, "id")
      ? withoutSecrets(address.type, accepted.body, { applied: desired.written }, hash)
      : undefined;
    // The reply to a long-running PATCH may still show the resource as it was.
    const isResult = reply && (method === "PUT" || !accepted.operation);
    const respelt = isResult ? overriddenByAzure(observed, reply).map(hash) : [];
    status.stored = {
      ...keptAcrossWrites(status.stored),
      applied: desired.written,
      failure: before.failure,
      unanswered: before.unanswered,
      respelt: respelt.length > 0 ? respelt : undefined,
    };
    if (reply) this.#recordReply(method, reply, actual);
    this.#recordAccepted(accepted, purpose, attempt);
  }

  /** Writes a declared child, or with no body deletes it. The next read shows the effect, so no intent is saved. */
  async writeChild({ path, body }: { path: string; body?: JsonObject }, attempt: string): Promise<void> {
    const { status, address } = this;
    status.stored = withChildren(withClaim(status.stored, new Date()), [idKey(path)]);
    await status.save({ state: "working", purpose: "update" });
    const accepted = await this.session.client
      .send(body ? "PUT" : "DELETE", `${address.id}/${path}`, address.apiVersion, { body })
      .catch((error: unknown) => this.#fail(error, attempt, "update"));
    this.#recordAccepted(accepted, "update", attempt);
  }

  /** Starts an action on the resource, whose operation is then polled as that of an update is. */
  async post({ path, body }: Action): Promise<void> {
    const { id, apiVersion } = this.address;
    this.#recordAccepted(await this.session.client.write("POST", `${id}/${path}`, apiVersion, body), "update", path);
  }

  async delete(attempt: string): Promise<void> {
    const { id, type, apiVersion } = this.address;
    const accepted = await this.session.client
      .send("DELETE", id, apiVersion, type.deletion ?? {})
      .catch((error: unknown) => this.#fail(error, attempt, "delete"));
    this.status.store({ operation: undefined });
    if (!accepted.operation) this.#recordObserved(undefined);
    this.#recordAccepted(accepted, "delete", attempt);
  }

  /** When reads are scarce, an extra read that serves only the health waits for its reserved time. */
  #defersHealthRead(): boolean {
    const isSecondRead = this.address.type.healthSource !== undefined;
    return isSecondRead && this.session.client.budget.isShortOfReads() && this.schedule.deferHealthRead(Date.now());
  }

  /** An operation's error may quote any secret of the resource, so those that Azure can list are masked too. */
  async #redactFailure({ status, code, message, details }: ArmError): Promise<ArmError> {
    const { id, type, apiVersion } = this.address;
    if (type.listedSecrets) {
      const answer = await this.session.client
        .write("POST", `${id}/${type.listedSecrets.action}`, apiVersion)
        .catch(() => undefined);
      this.status.mask([answer?.body.value].flat().flatMap((secret) => stringsIn(textAt(secret, "value"))));
    }
    return new ArmError(status, code, this.status.redactAzureMessage(message), details);
  }

  /** The health may need a second read, whose failure must not hold up the work on the resource itself. */
  async #healthOf(actual: JsonObject): Promise<Health | undefined> {
    const { id, type, apiVersion } = this.address;
    const path = type.healthSource?.(actual);
    try {
      const source = path ? await this.session.client.get(`${id}/${path}`, apiVersion) : undefined;
      this.schedule.missedHealthReads = 0;
      return type.health?.(actual, source);
    } catch (error) {
      if (!asReconcileError(error)) throw error;
      this.schedule.missedHealthReads += 1;
      if (this.schedule.missedHealthReads > MAX_MISSED_HEALTH_READS) this.status.readFailed = true;
      return undefined;
    }
  }

  /** Returns `undefined` if the operation is overdue or unreadable, and the resource shows that it is over. */
  async #poll(operation: StoredOperation): Promise<PollResult | undefined> {
    const overdue = isOverdue(Date.parse(operation.startedAt), Date.now());
    try {
      const poll = (await this.#pollCreation(operation)) ?? (await this.#pollUrl(operation));
      if (poll.state !== "running" || !overdue) return poll;
    } catch (error) {
      if (!overdue && !mayBeOver(operation, error, Date.now())) throw error;
    }
    const actual = await this.read();
    if (!actual || outcomeOf(provisioningState(actual)) !== "running") return undefined;
    if (overdue) throw overdueError(provisioningState(actual));
    return { state: "running" };
  }

  /** A principal whose role covers only the resource may start an operation but not read it, so it reads the resource. */
  async #pollUrl(operation: StoredOperation): Promise<PollResult> {
    const { id, apiVersion } = this.address;
    const { client } = this.session;
    if (operation.style !== "resource") {
      try {
        return await client.poll(operation);
      } catch (error) {
        if (!(error instanceof ArmError && error.status === 403)) throw error;
      }
    }
    this.#justRead = await client.get(id, apiVersion);
    // The operation's URL is given up only now: a principal that has lost every right for a while may get it back.
    this.status.store({ operation: { ...operation, ...client.operationOn(id, apiVersion) } });
    return progressShownBy(this.#justRead, operation.purpose, Date.now() - Date.parse(operation.startedAt));
  }

  /** Polls a creation by reading the resource, which saves a read at its end. Only the operation says why it failed. */
  async #pollCreation({ purpose, style }: StoredOperation): Promise<PollResult | undefined> {
    const { id, type, apiVersion } = this.address;
    if (purpose !== "create" || style === "resource" || !type.stateTracksCreation) return undefined;
    const found = await this.session.client.get(id, apiVersion);
    const outcome = found && outcomeOf(provisioningState(found));
    if (!outcome || outcome === "failed") return undefined;
    this.#justRead = found;
    return outcome === "running" ? { state: "running", retryAfterMs: this.schedule.retryAfterMs } : { state: "over" };
  }

  #recordReply(method: WriteRequest["method"], reply: JsonObject, before: JsonObject | undefined): void {
    const { status, address } = this;
    // The reply to a PATCH of tags may leave out the instance view, which has not changed.
    status.resource = method === "PUT" || address.type.updatedByPatch ? reply : { ...before, tags: reply.tags };
    // A reply says nothing of an existing resource's health if that is read from another URL.
    if (method === "PUT" && !(before && address.type.healthSource)) status.health = address.type.health?.(reply);
  }

  #recordAccepted({ operation, retryAfterMs }: WriteResult, purpose: Purpose, attempt: string): void {
    const now = Date.now();
    if (this.address.type.health) this.schedule.recordWrite(now);
    this.session.responses.forget(this.address.id);
    this.session.issued.forget(this.address.id);
    this.session.lists.forget(this.address.id);
    if (!operation) return;
    this.status.store({ operation: { ...operation, purpose, attempt, startedAt: new Date(now).toISOString() } });
    this.schedule.schedulePoll(now, retryAfterMs, now);
  }

  #fail(error: unknown, attempt: string, purpose: Purpose): never {
    this.#storeFailure(error, attempt, purpose);
    this.requireRetryDue(attempt);
    throw error;
  }

  #storeFailure(error: unknown, attempt: string, purpose: Purpose): void {
    const failed = asReconcileError(error, this.address.type.name);
    if (!failed) return;
    const { reason, retryAfterMs } = failed;
    const { failure: last } = this.status.stored;
    // No edit can cure a failed delete, so it is always retried soon.
    const classification =
      purpose === "delete" && failed.classification !== "passing" ? "retryable" : failed.classification;
    // The count restarts with the classification, or an outage's quick retries would lengthen a refusal's backoff.
    const count = last?.attempt === attempt && last.outlook === classification ? last.count + 1 : 1;
    const delay = retryDelay({ classification, retryAfterMs }, count, this.schedule.backoff);
    const retryAt = new Date(Date.now() + delay).toISOString();
    const message = this.status.redact(failed.message);
    this.status.store({ failure: { outlook: classification, reason, message, purpose, attempt, count, retryAt } });
  }

  #withoutSecrets(resource: JsonObject): JsonObject {
    return withoutSecrets(this.address.type, resource, this.status.stored, this.status.hash);
  }
}
