import { idKey } from "../arm/id.ts";

/**
 * Which object manages each ARM id: the first to create or adopt it. Others may name the same resource while
 * they agree with it, but may not change or delete it, or two of them would undo each other's writes for ever.
 */
export class Claims {
  readonly #holders = new Map<string, string>();
  readonly #ids = new Map<string, string>();

  /** Claims the id if it is free. */
  take(id: string, claimant: string): void {
    if (this.#holders.has(idKey(id))) return;
    this.release(claimant);
    this.#holders.set(idKey(id), claimant);
    this.#ids.set(claimant, idKey(id));
  }

  /** Who else holds it, if anyone does. */
  rival(id: string, claimant: string): string | undefined {
    const holder = this.#holders.get(idKey(id));
    return holder === claimant ? undefined : holder;
  }

  release(claimant: string): void {
    this.#holders.delete(this.#ids.get(claimant) ?? "");
    this.#ids.delete(claimant);
  }
}
