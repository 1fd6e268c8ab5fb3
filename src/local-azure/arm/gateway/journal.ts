import type { Database } from "lmdb";
import { isInside } from "../../../arm/id.ts";
import type { JournalEntry, JournalPage } from "../../../arm/journal.ts";
import type { Store } from "../../store/store.ts";

const ENTRIES_KEPT = 100_000;
const PAGE_ENTRIES = 10_000;
const MAX_UNSAVED = 10_000;
const SAVE_AFTER_MS = 1000;

/** Records the ARM requests that have been answered. It holds no bodies, headers or queries, and so no secrets. */
export class Journal {
  readonly #entries: Database<JournalEntry, number>;
  #last: number;
  #unsaved: JournalEntry[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly store: Store) {
    this.#entries = store.table("journal");
    this.#last = [...this.#entries.getKeys({ reverse: true, limit: 1 })][0] ?? 0;
  }

  /** The entry is saved with the next `save`, or by itself a moment later. */
  add({ faults, ...entry }: Omit<JournalEntry, "time">): void {
    this.#unsaved.push({ time: new Date().toISOString(), ...entry, faults: faults?.length ? faults : undefined });
    if (this.#unsaved.length > MAX_UNSAVED) this.#unsaved.shift();
    this.#timer ??= setTimeout(() => this.save(), SAVE_AFTER_MS).unref();
  }

  save(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#unsaved.length === 0) return;
    try {
      this.store.transaction(() => {
        for (const [index, entry] of this.#unsaved.entries()) {
          this.#entries.putSync(this.#last + index + 1, entry);
          this.#entries.removeSync(this.#last + index + 1 - ENTRIES_KEPT);
        }
      });
      this.#last += this.#unsaved.length;
      this.#unsaved = [];
    } catch {
      // The requests have been carried out and must be answered as such, so their entries wait for the next save.
    }
  }

  /** Returns the latest entries after a position, oldest first. With `under`, only those at or below that id. */
  since(after: number, under = ""): JournalPage {
    this.save();
    const isWanted = ({ path }: JournalEntry): boolean => isInside(`${path}/`, encodeURI(under));
    const saved = this.#entries.getRange({ start: this.#last, end: after > this.#last ? 0 : after, reverse: true });
    const entries = [
      ...saved
        .map(({ value }) => value)
        .filter(isWanted)
        .slice(0, PAGE_ENTRIES),
    ];
    return { last: this.#last, entries: entries.reverse() };
  }

  all(): JournalEntry[] {
    return [...this.#entries.getRange().map(({ value }) => value), ...this.#unsaved];
  }
}
