import type { AcquiredEndpoint } from "../../runtime/ingress/virtual-host.ts";

export interface Endpoint {
  name: string;
  address: string;
  port: number;
}

/** Azure measures load as the mean number of requests per second over this window. */
const WINDOW_SECONDS = 15;

/** Leases a revision's ready replicas to requests in turn, queues requests while there is none, and measures load. */
export class LoadBalancer {
  #endpoints: Endpoint[] = [];
  #failFast = false;
  #turn = 0;
  readonly #waiting = new Set<(lease: AcquiredEndpoint | undefined) => void>();
  /** This counts each replica's open leases, even after the replica has stopped being an endpoint. */
  readonly #leases = new Map<string, number>();
  /** This counts the requests that arrived in each second. */
  readonly #arrivals = new Map<number, number>();
  /** This is the highest number of concurrent requests since the load was last read. */
  #peak = 0;

  /** `onWaiting` is called when a request finds no replica. */
  constructor(private readonly onWaiting: () => void) {}

  /** Replaces the endpoints. With `failFast`, a request that finds none is refused instead of queued. */
  setEndpoints(endpoints: Endpoint[], failFast: boolean): void {
    this.#endpoints = endpoints;
    this.#failFast = failFast;
    if (endpoints.length > 0 || failFast) for (const resume of this.#waiting) resume(this.#lease());
  }

  async acquire(signal: AbortSignal, affinity?: string): Promise<AcquiredEndpoint | undefined> {
    signal.throwIfAborted();
    const second = Math.floor(Date.now() / 1000);
    this.#arrivals.set(second, (this.#arrivals.get(second) ?? 0) + 1);
    this.#peak = Math.max(this.#peak, this.#open() + 1);
    const lease = this.#lease(affinity);
    if (lease) return lease;
    this.onWaiting();
    return this.#failFast ? undefined : this.#wait(signal);
  }

  isBusy(replica: string): boolean {
    return this.#leases.has(replica);
  }

  /**
   * Returns the greater of Azure's measure and the peak of concurrent requests, so that slow requests count too. It
   * returns 0 if no request was open since the last reading, so that the cooldown starts at the last request.
   */
  readLoad(now: number): number {
    for (const second of this.#arrivals.keys())
      if (second <= now / 1000 - WINDOW_SECONDS) this.#arrivals.delete(second);
    const peak = this.#peak;
    this.#peak = this.#open();
    return peak === 0 ? 0 : Math.max(peak, sum(this.#arrivals.values()) / WINDOW_SECONDS);
  }

  #open(): number {
    return this.#waiting.size + sum(this.#leases.values());
  }

  #lease(affinity?: string): AcquiredEndpoint | undefined {
    this.#turn += 1;
    const wanted = affinity && this.#endpoints.find(({ name }) => affinityOf(name) === affinity);
    const endpoint = wanted || this.#endpoints[this.#turn % this.#endpoints.length];
    if (!endpoint) return undefined;
    const { name, address, port } = endpoint;
    const count = (change: number): void => {
      const open = (this.#leases.get(name) ?? 0) + change;
      if (open > 0) this.#leases.set(name, open);
      else this.#leases.delete(name);
    };
    count(1);
    return { address, port, affinity: affinityOf(name), release: () => count(-1) };
  }

  #wait(signal: AbortSignal): Promise<AcquiredEndpoint | undefined> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        this.#waiting.delete(resume);
        reject(signal.reason as Error);
      };
      const resume = (lease: AcquiredEndpoint | undefined): void => {
        this.#waiting.delete(resume);
        signal.removeEventListener("abort", giveUp);
        resolve(lease);
      };
      this.#waiting.add(resume);
      signal.addEventListener("abort", giveUp, { once: true });
    });
  }
}

/** A replica's name ends in a random part, which is enough to tell it from the others. */
function affinityOf(replica: string): string {
  return replica.slice(replica.lastIndexOf("-") + 1);
}

function sum(values: Iterable<number>): number {
  return [...values].reduce((total, value) => total + value, 0);
}
