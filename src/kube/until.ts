import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `check` holds. A check that throws counts as "not yet", and its error explains a timeout. */
export async function until(what: string, check: () => Promise<boolean>, timeoutMs = 120_000): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  let detail = "";
  while (Date.now() < deadline) {
    try {
      if (await check()) return;
      detail = "";
    } catch (error) {
      detail = ` The last attempt said: ${error instanceof Error ? error.message : String(error)}`;
    }
    await sleep(150);
  }
  throw new Error(`Waited ${timeoutMs / 1000} s for ${what}.${detail}`);
}
