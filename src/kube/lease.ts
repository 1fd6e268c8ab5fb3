import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type KubeObject, leases, type ObjectName, pathOf } from "./api/object.ts";
import { ignoreNotFound, type KubeClient, type RequestOptions } from "./client.ts";

interface LeaseObject extends KubeObject {
  spec?: { holderIdentity?: string; leaseDurationSeconds?: number; leaseTransitions?: number };
}

export interface LeaseDependencies {
  kube: KubeClient;
  name: ObjectName;
  /** The identity must differ between any two processes, even two starts in one pod. */
  identity: string;
  log: { warn(message: string): void };
}

/** A standby waits this long after the last renewal that it saw. */
const DURATION_SECONDS = 15;
/** The leader writes for this long after sending a renewal. The margin covers requests in flight and clock drift. */
const WRITING_MS = 10_000;
const PERIOD_MS = 2000;
/** A request that hangs is given up in time for another renewal to be sent before writing has to stop. */
const REQUEST_MS = 4000;

export class NotLeadingError extends Error {}

/**
 * Elects one process by a Lease. Nobody compares its clock with another's: a standby times how long the Lease has
 * stood unchanged, and the leader how long ago it last renewed it.
 */
export class Lease {
  #renewedAt: { steady: number; wall: number } | undefined;
  #seen: { version: string | undefined; lapsesAt: number } | undefined;

  constructor(private readonly deps: LeaseDependencies) {}

  /** This is computed from the clocks and not set by a timer, so it is right in a process that was just resumed. */
  get held(): boolean {
    if (!this.#renewedAt) return false;
    // The steady clock stands still while a machine sleeps, and the wall clock may be set back.
    return Math.max(performance.now() - this.#renewedAt.steady, Date.now() - this.#renewedAt.wall) < WRITING_MS;
  }

  requireHeld = (): void => {
    if (!this.held) throw new NotLeadingError("Nothing is written until the lease has been renewed.");
  };

  /** Makes one attempt to acquire the Lease. It throws if the API server cannot be reached. */
  async tryAcquire(): Promise<boolean> {
    const lease = await this.#read();
    if (!this.#isFree(lease)) return false;
    const leaseTransitions = lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0;
    await this.#write(lease, { acquireTime: microTime(), leaseTransitions });
    return true;
  }

  /** Waits until this process holds the Lease. It rejects when `signal` aborts. */
  async acquire(signal: AbortSignal): Promise<void> {
    while (!(await this.tryAcquire().catch((error: unknown) => this.#warn("taken", error))))
      await sleep(PERIOD_MS, undefined, { signal });
  }

  /**
   * Renews the Lease until `signal` aborts, then releases it so that a standby need not wait. It rejects if another
   * process takes the Lease. After an outage of the API server in which nobody did, the work simply goes on.
   */
  async hold(signal: AbortSignal): Promise<void> {
    const pause = (): Promise<boolean> => sleep(PERIOD_MS, true, { signal }).catch(() => false);
    while (await pause()) {
      if ((await this.#renew().catch((error: unknown) => this.#warn("renewed", error))) !== false) continue;
      this.#renewedAt = undefined;
      throw new NotLeadingError(`The Lease ${this.deps.name.name} is no longer this process's, so it has stopped.`);
    }
    await this.#release().catch((error: unknown) => this.#warn("given up", error));
  }

  async #renew(): Promise<boolean> {
    const lease = await this.#read();
    if (!this.#isOurs(lease)) return false;
    await this.#write(lease, {});
    return true;
  }

  async #release(): Promise<void> {
    this.#renewedAt = undefined;
    const lease = await this.#read();
    if (this.#isOurs(lease)) await this.#patch(lease, { holderIdentity: null });
  }

  #isOurs(lease: LeaseObject | undefined): lease is LeaseObject {
    return lease?.spec?.holderIdentity === this.deps.identity;
  }

  #isFree(lease: LeaseObject | undefined): boolean {
    const { holderIdentity, leaseDurationSeconds = DURATION_SECONDS } = lease?.spec ?? {};
    if (lease && [undefined, "", this.deps.identity].includes(holderIdentity)) return true;
    const version = lease?.metadata.resourceVersion;
    // If the Lease was deleted under its holder, the time last recorded here must still pass.
    if (lease && version !== this.#seen?.version)
      this.#seen = { version, lapsesAt: performance.now() + leaseDurationSeconds * 1000 };
    return performance.now() >= (this.#seen?.lapsesAt ?? 0);
  }

  #read(): Promise<LeaseObject | undefined> {
    return ignoreNotFound(this.#ask("GET", this.deps.name));
  }

  async #write(over: LeaseObject | undefined, more: object): Promise<void> {
    const { name, identity } = this.deps;
    const sentAt = { steady: performance.now(), wall: Date.now() };
    const spec = { ...more, holderIdentity: identity, leaseDurationSeconds: DURATION_SECONDS, renewTime: microTime() };
    const body = { apiVersion: leases.apiVersion, kind: leases.kind, metadata: name, spec };
    if (over) await this.#patch(over, spec);
    else await this.#ask("POST", { namespace: name.namespace }, { body });
    this.#renewedAt = sentAt;
  }

  /** The patch is refused if anyone has written the Lease since it was read. */
  async #patch({ metadata: { resourceVersion } }: LeaseObject, spec: object): Promise<void> {
    const body = { metadata: { resourceVersion }, spec };
    await this.#ask("PATCH", this.deps.name, { body, contentType: "application/merge-patch+json" });
  }

  /** The request is raced against its timeout, because a signal does not end the wait for a connection or a plugin. */
  #ask(method: "GET" | "POST" | "PATCH", name: Partial<ObjectName>, options?: RequestOptions): Promise<LeaseObject> {
    const signal = AbortSignal.timeout(REQUEST_MS);
    const silence = once(signal, "abort").then(() => {
      throw new Error(`The API server did not answer within ${REQUEST_MS / 1000} s.`);
    });
    return Promise.race([
      silence,
      this.deps.kube.json<LeaseObject>(method, pathOf(leases, name), { ...options, signal }),
    ]);
  }

  #warn(action: string, error: unknown): undefined {
    this.deps.log.warn(`The Lease ${this.deps.name.name} could not be ${action}: ${String(error)}`);
  }
}

/** The API server requires six fractional digits in a MicroTime. */
function microTime(): string {
  return new Date().toISOString().replace("Z", "000Z");
}
