export type RequestClass = "reads" | "writes" | "deletes";

export interface Limit {
  capacity: number;
  perSecond: number;
}

/** ARM's token buckets, for one subscription and principal. */
export const SUBSCRIPTION_LIMITS: Record<RequestClass, Limit> = {
  reads: { capacity: 250, perSecond: 25 },
  writes: { capacity: 200, perSecond: 10 },
  deletes: { capacity: 200, perSecond: 10 },
};

export const REMAINING_HEADER = "x-ms-ratelimit-remaining-subscription-";

export function requestClass(method: string): RequestClass {
  if (method === "GET" || method === "HEAD") return "reads";
  return method === "DELETE" ? "deletes" : "writes";
}

export class TokenBucket {
  #tokens: number;
  #countedAt = -Infinity;

  constructor(private readonly limit: Limit) {
    this.#tokens = limit.capacity;
  }

  remaining(now: number): number {
    // A clock that steps back must not empty the bucket.
    const refill = (Math.max(0, now - this.#countedAt) / 1000) * this.limit.perSecond;
    this.set(this.#tokens + refill, now);
    return Math.floor(this.#tokens);
  }

  /** Takes a token and returns 0, or takes none and returns the milliseconds until there is one. */
  take(now: number): number {
    if (this.remaining(now) < 1) return Math.ceil(((1 - this.#tokens) / this.limit.perSecond) * 1000);
    this.#tokens -= 1;
    return 0;
  }

  set(tokens: number, now: number): void {
    this.#tokens = Math.max(0, Math.min(this.limit.capacity, tokens));
    this.#countedAt = now;
  }
}
