import { setTimeout as sleep } from "node:timers/promises";
import { type RequestClass, SUBSCRIPTION_LIMITS, TokenBucket } from "../arm/limits.ts";
import { OverBudgetError } from "./errors.ts";
import { HealthPolls } from "./health-polls.ts";

/** A longer wait is handed back to the caller, so that it holds up no other subscription. */
const LONGEST_WAIT_MS = 2000;
/** Left in Azure's bucket for requests in flight, and for other users of the same principal. */
const RESERVE = 20;
const FEW_READS = 50;

/** Keeps one subscription's requests inside ARM's limits, so that they wait here and are not refused there. */
export class RequestBudget {
  readonly healthPolls = new HealthPolls();
  readonly #buckets = new Map<RequestClass, TokenBucket>();
  readonly #closedUntil = new Map<RequestClass, number>();

  async spend(kind: RequestClass): Promise<void> {
    for (;;) {
      const now = Date.now();
      const closedFor = (this.#closedUntil.get(kind) ?? 0) - now;
      const wait = closedFor > 0 ? closedFor : this.#bucket(kind).take(now);
      if (wait === 0) return;
      if (wait > LONGEST_WAIT_MS) throw new OverBudgetError(wait);
      await sleep(wait);
    }
  }

  remaining(kind: RequestClass): number {
    const now = Date.now();
    return now < (this.#closedUntil.get(kind) ?? 0) ? 0 : this.#bucket(kind).remaining(now);
  }

  /** Azure's own count is the better one: others draw on it too. */
  noteRemaining(kind: RequestClass, remaining: number): void {
    this.#bucket(kind).set(remaining - RESERVE, Date.now());
  }

  noteThrottled(kind: RequestClass, retryAfterMs: number): void {
    this.#closedUntil.set(kind, Math.max(this.#closedUntil.get(kind) ?? 0, Date.now() + retryAfterMs));
    this.#bucket(kind).set(0, Date.now());
  }

  /** Whether so few reads are left that one for health would hold up a check or a write. */
  isShortOfReads(): boolean {
    return this.remaining("reads") < FEW_READS;
  }

  #bucket(kind: RequestClass): TokenBucket {
    const bucket = this.#buckets.get(kind) ?? new TokenBucket(SUBSCRIPTION_LIMITS[kind]);
    this.#buckets.set(kind, bucket);
    return bucket;
  }
}
