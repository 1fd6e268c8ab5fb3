import { backOffMs } from "./retry.ts";

export interface WorkQueueOptions {
  concurrency: number;
  /**
   * Handles one key, and returns the milliseconds until it wants the key again, if it does.
   * `askedAt` is the last time that the key was added: what was read before then may be out of date.
   */
  handle(key: string, askedAt: number): Promise<number | undefined>;
  onError(key: string, error: unknown): void;
  signal: AbortSignal;
}

/** Keys that wait for one reason, in order, each with the time that it was last added. */
interface Line {
  readonly waiting: Map<string, number>;
  active: number;
}

/** setTimeout fires at once when given more than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * A queue of keys. Duplicates collapse, a key is never handled twice at once, a key added while it is
 * being handled is handled again, and a key whose handler throws is retried with back-off.
 *
 * Keys that were added and keys whose time has come share the handlers equally. So a burst of new objects does not
 * keep the work already begun from finishing, and a periodic check of everything does not hold up an edit.
 */
export class WorkQueue {
  readonly #added: Line = { waiting: new Map(), active: 0 };
  readonly #due: Line = { waiting: new Map(), active: 0 };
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

  /** Resolves once the keys that are being handled now have been. */
  async idle(): Promise<void> {
    await Promise.all(this.#active.values());
  }

  add(key: string): void {
    this.#join(this.#due.waiting.has(key) ? this.#due : this.#added, key);
  }

  #join(line: Line, key: string): void {
    if (line === this.#due) this.#added.waiting.delete(key);
    line.waiting.set(key, Date.now());
    // Deferred, so that the keys of one event are all stamped before the first is handled.
    queueMicrotask(() => this.#fill());
  }

  #fill(): void {
    while (!this.options.signal.aborted && this.#active.size < this.options.concurrency) {
      const lines = [this.#added, this.#due].sort((a, b) => a.active - b.active);
      if (!lines.some((line) => this.#startNext(line))) return;
    }
  }

  /** False if the line has no key that is free to be handled. */
  #startNext(line: Line): boolean {
    for (const [key, askedAt] of line.waiting) {
      if (this.#active.has(key)) continue;
      line.waiting.delete(key);
      line.active += 1;
      const handled = this.#handle(key, askedAt).then(() => {
        line.active -= 1;
        this.#active.delete(key);
        this.#fill();
      });
      this.#active.set(key, handled);
      return true;
    }
    return false;
  }

  async #handle(key: string, askedAt: number): Promise<void> {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    let delay: number | undefined;
    try {
      delay = await this.options.handle(key, askedAt);
      this.#failures.delete(key);
    } catch (error) {
      const failures = this.#failures.get(key) ?? 0;
      this.#failures.set(key, failures + 1);
      delay = backOffMs(failures, error);
      try {
        this.options.onError(key, error);
      } catch {
        // It may read the very record that failed. The key would otherwise hold its place for ever.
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
