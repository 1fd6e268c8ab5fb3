import { randomBytes } from "node:crypto";

/** A browser may be slow to start. */
const LIFETIME_MS = 60_000;

/**
 * A browser is given its URL as an argument, which the machine's other users can read for as long as it runs. So that
 * URL has one of these codes in place of the token.
 */
export class OneTimeCodes {
  readonly #unused = new Set<string>();

  issue(): string {
    const code = randomBytes(32).toString("base64url");
    this.#unused.add(code);
    setTimeout(() => this.#unused.delete(code), LIFETIME_MS).unref();
    return code;
  }

  /** Returns true once for each code that was issued and has not expired. */
  redeem(code: string): boolean {
    return this.#unused.delete(code);
  }
}
