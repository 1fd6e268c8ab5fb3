import { secretsOf } from "../arm/credential.ts";
import { textAt } from "../arm/json.ts";
import { provisioningState } from "../arm/resource-type.ts";
import type { Sessions } from "../arm-client/sessions.ts";
import { API_VERSION_ANNOTATION, type Policy, type Progress } from "../kinds/azure-kind.ts";
import { resolve } from "../kinds/lookup.ts";
import type { CustomObject } from "../kinds/object.ts";
import { Problem } from "../kinds/problem.ts";
import type { Claims } from "./claims.ts";
import { converge } from "./converge.ts";
import { Findings } from "./findings.ts";
import type { Hasher } from "./hasher.ts";
import { nextSync, type Pace } from "./pace.ts";
import { type LifecycleSettings, type Records, StaleObjectError } from "./ports.ts";
import { Remote } from "./remote.ts";
import { problemFrom, retryDelay } from "./retry.ts";
import { chooseCredential, idFromSpec, requireSameSubscription, type Subject } from "./target.ts";

export interface LifecycleParts {
  sessions: Sessions;
  claims: Claims;
  hash: Hasher;
  settings: LifecycleSettings;
  /** Told of errors that are neither Azure's nor the manifest's. */
  onUnexpected(message: string): void;
  startedAt: number;
}

export interface Turn extends Subject {
  /** Tells this object from every other, in words. */
  name: string;
  records: Records;
  pace: Pace;
  askedAt: number;
}

/** The life of one Azure resource, for every kind and dialect. One instance makes one pass and never waits. */
export class Lifecycle {
  readonly #findings: Findings;
  #remote: Remote | undefined;

  constructor(
    private readonly parts: LifecycleParts,
    private readonly turn: Turn,
  ) {
    this.#findings = new Findings(turn.kind, turn.object, turn.records);
  }

  /** The object with what this pass has written to it. */
  get object(): CustomObject {
    return this.#findings.object;
  }

  /** Returns the milliseconds until the object needs another pass, if it does. */
  async run(): Promise<number | undefined> {
    const progress = await this.#step().catch((error: unknown) => this.#blockedBy(error));
    if (!progress) return undefined;
    if (!this.#isBriefOutage(progress)) await this.#findings.save(progress);
    if (this.#remote && !this.turn.object.metadata.deletionTimestamp) await this.#mark(this.#remote.address.id);
    return this.#delayAfter(progress);
  }

  /** `undefined` means that there is nothing more to say of the object. */
  async #step(): Promise<Progress | undefined> {
    const { kind, object, fetch } = this.turn;
    const policy = await resolve(kind.dialect.policy(object, this.parts.settings), fetch);
    if (policy.foreign) {
      this.#findings.notify("Warning", "Overlap", policy.foreign);
      return undefined;
    }
    if (object.metadata.deletionTimestamp) return this.#finalize(policy);

    const remote = await this.#connect().catch(async (error: unknown) => {
      await this.#readHealthAnyway();
      throw error;
    });
    const { id } = remote.address;
    const { claims } = this.parts;
    if (policy.update) claims.take(id, this.turn.name);
    else claims.release(this.turn.name);
    await this.#mark(id);
    this.#remote = remote;
    const findings = this.#findings;
    const progress = await converge({
      ...this.turn,
      object: findings.object,
      policy,
      remote,
      findings,
      hash: this.parts.hash,
      rival: claims.rival(id, this.turn.name),
    });
    if (progress.state === "settled") await this.#export();
    return progress;
  }

  /** An owner that has gone says nothing of whether the containers have. */
  async #readHealthAnyway(): Promise<void> {
    const { id } = this.#findings.memory;
    if (id === undefined || !this.turn.kind.type.health) return;
    try {
      await (await this.#connect(id)).read();
    } catch {
      this.#findings.unreadable = true;
    }
  }

  async #finalize(policy: Policy): Promise<Progress | undefined> {
    const { kind, object, records } = this.turn;
    if (!object.metadata.finalizers?.includes(kind.dialect.finalizer)) return undefined;
    // An object taken over from upstream's operator has an id in its status and no memory.
    const id = this.#findings.memory.id ?? textAt(object.status, "id");
    const ours = id !== undefined && policy.delete && !this.parts.claims.rival(id, this.turn.name);
    if (ours && !(await this.#delete(await this.#connect(id)))) return { state: "working", purpose: "delete" };
    await records.release(object, kind.dialect.finalizer);
    return undefined;
  }

  /** Returns whether the resource is gone. */
  async #delete(remote: Remote): Promise<boolean> {
    const findings = this.#findings;
    if (findings.memory.operation?.purpose === "delete" && (await remote.follow())) return false;
    const actual = await remote.read();
    if (!actual) return true;
    if (/^deleting$/i.test(provisioningState(actual))) {
      this.turn.pace.schedulePoll(Date.parse(this.turn.object.metadata.deletionTimestamp ?? ""), undefined, Date.now());
      return false;
    }
    remote.holdBack("delete");
    await remote.delete("delete");
    findings.notify("Normal", "Deleting", "Deleting the resource in Azure.");
    return findings.resource === null;
  }

  async #connect(settledId?: string): Promise<Remote> {
    const { kind, object, pace } = this.turn;
    const { settings, sessions } = this.parts;
    const credential = await chooseCredential(this.turn, settings);
    for (const secret of secretsOf(credential)) this.#findings.secrets.add(secret);
    const specified = settledId ?? (await idFromSpec(this.turn, credential));
    // A resource never moves, so the id that it was made with stands.
    const known = settledId ?? this.#findings.memory.id;
    const id = known ?? specified;
    // Under the override a credential's Secret may come and go, which says nothing of a resource that exists.
    if (known === undefined || !settings.credentialOverride) requireSameSubscription(id, credential);
    const apiVersion = object.metadata.annotations?.[API_VERSION_ANNOTATION] ?? kind.apiVersion;
    return new Remote({ id, type: kind.type, apiVersion }, sessions.for(credential), this.#findings, pace);
  }

  async #mark(id: string): Promise<void> {
    const { kind, records, fetch } = this.turn;
    const { object, memory } = this.#findings;
    const marks = await resolve(kind.dialect.marks(object, { id, memory, settings: this.parts.settings }), fetch);
    this.#findings.object = await records.mark(object, marks, kind.dialect.finalizer);
  }

  async #export(): Promise<void> {
    const { kind, records } = this.turn;
    const { object } = this.#findings;
    const rules = kind.dialect.exports(object);
    if (rules.length === 0) return;
    const { evaluateExports } = await import("./exports.ts");
    const { slipway, ...status } = this.#findings.status({ state: "settled" });
    for (const exported of evaluateExports(kind.definition, { ...object, status }, rules))
      await records.publish(object, exported);
  }

  #blockedBy(error: unknown): Progress {
    if (error instanceof StaleObjectError) throw error;
    const known = problemFrom(error);
    if (known && known !== error) this.#findings.unreadable = true;
    if (known) return { state: "blocked", problem: known };
    const message = this.#findings.clean(error instanceof Error ? error.message : String(error));
    this.parts.onUnexpected(message);
    return { state: "blocked", problem: new Problem("retryable", "Failed", message) };
  }

  /** A moment's throttling or outage is not news of the resource; if it lasts, it is reported. */
  #isBriefOutage(progress: Progress): boolean {
    if (progress.state !== "blocked" || progress.problem.outlook !== "passing") return false;
    const { object, resource } = this.#findings;
    const current = object.status?.conditions?.some(
      ({ observedGeneration }) => observedGeneration === object.metadata.generation,
    );
    return (
      current === true &&
      resource === undefined &&
      !this.turn.object.metadata.deletionTimestamp &&
      this.turn.pace.failures < QUIET_FAILURES
    );
  }

  #delayAfter(progress: Progress): number | undefined {
    const { kind, pace } = this.turn;
    const now = Date.now();
    const { health, memory, resource } = this.#findings;
    pace.failures = progress.state === "blocked" ? pace.failures + 1 : 0;
    const times: (number | undefined)[] = [nextSync(this.parts.settings.syncPeriodMs, this.parts.startedAt, now)];
    if (progress.state === "working") times.push(pace.pollAt);
    if (progress.state === "blocked") times.push(now + retryDelay(progress.problem, pace.failures));

    const azureAnswers =
      progress.state !== "blocked" || resource !== undefined || progress.problem.outlook === "waiting";
    if (this.#remote && kind.type.health && memory.id && resource !== null && azureAnswers) {
      if (!memory.operation || pace.healthAt === undefined || pace.healthIsDue(now))
        pace.scheduleHealth(health, this.#remote.session.client.budget, now);
      times.push(pace.healthAt);
    }
    const soonest = Math.min(...times.filter((time) => time !== undefined));
    // Timers may fire a millisecond early, and a pass that comes early finds nothing due.
    return Number.isFinite(soonest) ? Math.max(soonest - now, 0) + 5 : undefined;
  }
}

/** With back-off from half a second, about fifteen seconds' worth. */
const QUIET_FAILURES = 5;
