import { canonical, isObject, type Json, type JsonObject, objectOrEmpty, own } from "../arm/json.ts";
import { withoutKnownSecrets } from "../arm/redact.ts";
import type { Health } from "../arm/resource-type.ts";
import { scrub } from "../arm/secrets.ts";
import type { AzureKind, PatchInput, ReconcileOutcome } from "../kind/azure-kind.ts";
import { type Condition, conditionOf, healthCondition, withTransitionTimes } from "../kind/conditions.ts";
import type { CustomObject, ObjectEvent } from "../kind/object.ts";
import { type StoredState, storedStateOf } from "../kind/stored-state.ts";
import type { DesiredState } from "./decide.ts";
import type { Hasher } from "./hasher.ts";
import type { ObjectWriter } from "./interfaces.ts";
import { MAX_STATUS_BYTES, withinSizeLimit } from "./status-size.ts";

const MAX_MESSAGE_LENGTH = 1000;
const WITHHELD = "Azure's message is left out, because it may quote a secret that has since changed or cannot be read.";
/** Azure writes free text, which may quote a secret, in the members of a response that have these names. */
const FREE_TEXT = /(message|detailStatus|errors?)$/i;

/**
 * Collects what one reconcile learns about an object, and writes it as the status and as Events. Both leave the
 * lifecycle only through this class, which masks the secrets in them.
 */
export class StatusWriter {
  stored: StoredState;
  /** This is Azure's latest response without secrets: `null` if there is no resource, `undefined` if not read. */
  resource: JsonObject | null | undefined;
  /** This is set if the reconcile read the health of a workload that exists. */
  health: Health | undefined;
  /** This is the resource as a list showed it, if that was enough to confirm that it is up to date. */
  listed: JsonObject | undefined;
  creation: PatchInput["creation"];
  /** This is true if a request to Azure failed, which makes the Healthy condition Unknown. */
  readFailed = false;
  readonly #secrets = new Set<string>();
  /** These are the desired states that this reconcile has built. Their secrets are the ones that can be masked. */
  #desiredStates: DesiredState[] = [];

  constructor(
    private readonly kind: AzureKind,
    public object: CustomObject,
    private readonly writer: ObjectWriter,
    readonly hash: Hasher,
  ) {
    this.stored = storedStateOf(object);
  }

  /** Merges changes into the stored state. They reach the cluster with the next `save`. */
  store(changes: StoredState): void {
    this.stored = { ...this.stored, ...changes };
  }

  addSecretsOf(desired: DesiredState): void {
    this.#desiredStates.push(desired);
    this.mask(desired.secrets.values());
  }

  mask(secrets: Iterable<string>): void {
    for (const secret of secrets) this.#secrets.add(secret);
  }

  /** Masks a message from Azure, or withholds it if Azure holds a secret whose value this reconcile does not know. */
  redactAzureMessage(message: string): string {
    const { secrets = {}, key } = this.stored.applied ?? {};
    const hasAppliedSecrets = ({ written }: DesiredState): boolean =>
      written.key !== key || Object.entries(secrets).every(([field, value]) => written.secrets[field] === value);
    return Object.keys(secrets).length === 0 || this.#desiredStates.some(hasAppliedSecrets)
      ? this.redact(message)
      : WITHHELD;
  }

  redact(message: string): string {
    return scrub(message, this.#secrets).slice(0, MAX_MESSAGE_LENGTH);
  }

  recordEvent({ type, reason, message }: ObjectEvent): void {
    const upstreamReason = own(this.kind.dialect.eventReasons, reason) ?? reason;
    this.writer.recordEvent(this.object, { type, reason: upstreamReason, message: this.redact(message) });
  }

  /** Returns whether the status agrees with a list's item, which lags and has no instance view, so is not copied. */
  matchesListed(listed: JsonObject): boolean {
    const settings = (status: JsonObject): string =>
      JSON.stringify(JSON.parse(canonical(status)), (key, value: unknown) =>
        ["instanceView", "conditions"].includes(key) || value === null ? undefined : value,
      );
    return settings(this.build({ state: "settled" }, listed)) === settings(this.build({ state: "settled" }));
  }

  /** Returns the kind's own status fields for a response, with the secrets masked. */
  #kindStatus(response: JsonObject): JsonObject {
    const resource = this.kind.type.forStatus?.(response) ?? response;
    const redacted = (value: Json | undefined, key = ""): Json | undefined => {
      if (typeof value === "string") return value && FREE_TEXT.test(key) ? this.redactAzureMessage(value) : value;
      if (Array.isArray(value)) return value.map((item) => redacted(item, key) ?? null);
      if (!isObject(value) || key === "tags") return value;
      return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, redacted(member, name)]));
    };
    const sent = this.kind.statusHoldsResponse
      ? this.#desiredStates.flatMap(({ secrets }) => [...secrets.values()])
      : [];
    const properties =
      sent.length > 0 && resource.properties ? withoutKnownSecrets(resource.properties, sent) : resource.properties;
    return this.kind.status(objectOrEmpty(redacted({ ...resource, properties })), this.object);
  }

  /** Returns the status that the object would have after this outcome. */
  build(outcome: ReconcileOutcome, resource = this.resource): JsonObject & { conditions: Condition[] } {
    const { conditions: previous = [], slipway, ...observedBefore } = this.object.status ?? {};
    const { kind, object, stored } = this;
    const observed = resource === undefined ? observedBefore : resource && this.#kindStatus(resource);
    const exists = resource === undefined ? undefined : resource !== null;
    const reported = kind.dialect.status(object, { outcome, stored, exists });
    const conditions = [...reported.conditions, ...this.#healthyCondition(outcome)].map((condition) => ({
      ...condition,
      message: condition.message && this.redact(condition.message),
    }));
    return {
      ...observed,
      ...reported,
      conditions: withTransitionTimes(conditions, previous, new Date()),
      slipway: stored,
    };
  }

  /** Writes the status unless it is unchanged, and records an Event for each condition that changed. */
  async save(outcome: ReconcileOutcome): Promise<void> {
    const { conditions, slipway, ...observed } = this.build(outcome);
    const { fields, omitted: tooLarge } = withinSizeLimit(observed);
    // A status that is built with no new response already lacks what was left out of it.
    const before = storedStateOf(this.object).omitted;
    const omitted = tooLarge.length > 0 ? tooLarge : this.resource === undefined ? before : undefined;
    const status = { ...fields, conditions, slipway: { ...this.stored, omitted } };
    if (canonical(status) === canonical(this.object.status)) return;
    await this.writer.updateStatus(this.object, status);
    for (const condition of status.conditions) this.#recordConditionEvent(condition, outcome);
    const notApplied = outcome.state === "settled" ? outcome.notApplied : undefined;
    if (notApplied && !this.object.status?.conditions?.some(({ message }) => message === this.redact(notApplied)))
      this.recordEvent({ type: "Warning", reason: "NotApplied", message: notApplied });
    if (omitted && canonical(omitted) !== canonical(before)) this.recordEvent(statusTooLarge(omitted));
    this.object = { ...this.object, status };
  }

  #healthyCondition({ state }: ReconcileOutcome): Condition[] {
    if (!this.kind.type.health) return [];
    const previous = conditionOf(this.object, "Healthy");
    if (state === "paused") return previous ? [previous] : [];
    const mayExist = this.resource === undefined ? previous !== undefined : this.resource !== null;
    const health = this.health ?? (mayExist ? undefined : NOT_CREATED);
    const reported =
      health &&
      healthCondition(
        this.health && !health.healthy ? { ...health, message: this.redactAzureMessage(health.message) } : health,
      );
    const condition = reported ?? (this.readFailed && this.stored.id ? UNKNOWN : previous);
    return condition ? [{ ...condition, type: "Healthy", observedGeneration: this.object.metadata.generation }] : [];
  }

  #recordConditionEvent(condition: Condition, outcome: ReconcileOutcome): void {
    const { type, status, reason, message = `${type} is ${status}.`, severity } = condition;
    const before = conditionOf(this.object, type);
    const same = before?.status === status && before.reason === reason;
    if (severity && severity !== "Info") {
      const cause = outcome.state === "blocked" && status === "False" ? outcome.error.reason : reason;
      if (!same || before.message !== message) this.recordEvent({ type: "Warning", reason: cause, message });
    } else if (!same && this.#isFinalResult(condition))
      this.recordEvent({ type: status === "True" ? "Normal" : "Warning", reason, message });
  }

  /** Only a final Ready or Healthy gets an Event: not work in progress, nor a condition that repeats those two. */
  #isFinalResult({ type, severity }: Condition): boolean {
    return type === "Healthy" ? !(this.health ?? NOT_CREATED).starting : type === "Ready" && !severity;
  }
}

function statusTooLarge(omitted: string[]): ObjectEvent {
  const message = `Azure's reply is over ${MAX_STATUS_BYTES / 1024} KiB, so the status leaves out ${omitted.join(", ")}. Read that from Azure, or export it.`;
  return { type: "Warning", reason: "StatusTooLarge", message };
}

const NOT_CREATED: Health = {
  healthy: false,
  reason: "NotCreated",
  message: "Azure does not have the resource.",
  starting: true,
};

const UNKNOWN = { status: "Unknown", reason: "NotObserved", message: "Azure cannot be asked at present." } as const;
