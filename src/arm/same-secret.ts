import { createHash, timingSafeEqual } from "node:crypto";

/** The time that this takes does not tell how much of a guess is right. */
export function sameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}
