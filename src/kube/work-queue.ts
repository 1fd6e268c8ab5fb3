import { backoffMs } from "./retry.ts";

export interface WorkQueueOptions {
  concurrency: number;
  /**
   * Handles one key, and returns the milliseconds after which to handle it again, if it should be. `enqueuedAt` is the
   * last time that the key was added, and anything read before then may be out of date.
   */
  handle(key: string, enqueuedAt: number): Promise<number | undefined>;
  onError(key: string, error: unknown): void;
  signal: AbortSignal;
}

/** A lane holds waiting keys in order, each with the time that it was last added. */
interface Lane {
  readonly waiting: Map<string, number>;
  active: number;
}

/** setTimeout fires at once when it is given a longer delay than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * A queue of keys. Duplicates collapse, a key is never handled twice at once, a key added while it is
 * being handled is handled again, and a key whose handler throws is retried with back-off.
 *
 * Keys that were added and keys whose time has come share the handlers equally. So a burst of new objects does not
 * keep the work already begun from finishing, and a periodic check of everything does not hold up an edit.
 */
export class WorkQueue {
  readonly #added: Lane = { waiting: new Map(), active: 0 };
  readonly #due: Lane = { waiting: new Map(), active: 0 };
  readonly #active = new Map<string, Promise<void>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();

  constructor(private readonly options: WorkQueueOptions) {
    options.signal.addEventListener("abort", () => this.#timers.forEach(clearTimeout));
  }

  get waiting(): number {
    return this.#added.waiting.size + this.#due.waiting.size;
  }

  get active(): number {
    return this.#active.size;
  }

  get isFull(): boolean {
    return this.active >= this.options.concurrency;
  }

  /** Resolves once the keys that are being handled now have been. */
  async idle(): Promise<void> {
    await Promise.all(this.#active.values());
  }

  add(key: string): void {
    this.#join(this.#due.waiting.has(key) ? this.#due : this.#added, key);
  }

  #join(lane: Lane, key: string): void {
    if (lane === this.#due) this.#added.waiting.delete(key);
    lane.waiting.set(key, Date.now());
    // The start is deferred, so that all the keys of one event have their times before the first is handled.
    queueMicrotask(() => this.#fill());
  }

  #fill(): void {
    while (!this.options.signal.aborted && !this.isFull) {
      const lanes = [this.#added, this.#due].sort((a, b) => a.active - b.active);
      if (!lanes.some((lane) => this.#startNext(lane))) return;
    }
  }

  /** Returns false if every key in the lane is already being handled. */
  #startNext(lane: Lane): boolean {
    for (const [key, enqueuedAt] of lane.waiting) {
      if (this.#active.has(key)) continue;
      lane.waiting.delete(key);
      lane.active += 1;
      const handled = this.#handle(key, enqueuedAt).then(() => {
        lane.active -= 1;
        this.#active.delete(key);
        this.#fill();
      });
      this.#active.set(key, handled);
      return true;
    }
    return false;
  }

  async #handle(key: string, enqueuedAt: number): Promise<void> {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    let delay: number | undefined;
    try {
      delay = await this.options.handle(key, enqueuedAt);
      this.#failures.delete(key);
    } catch (error) {
      const failures = this.#failures.get(key) ?? 0;
      this.#failures.set(key, failures + 1);
      delay = backoffMs(failures, error);
      try {
        this.options.onError(key, error);
      } catch {
        // If the error handler throws too, the key must still give up its worker and be retried.
      }
    }
    if (delay !== undefined && !this.options.signal.aborted) {
      this.#timers.set(
        key,
        setTimeout(() => this.#join(this.#due, key), Math.min(delay, LONGEST_TIMER_MS)),
      );
    }
  }
}
