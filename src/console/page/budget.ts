import type { JournalEntry } from "../../arm/journal.ts";
import { type RequestClass, requestClass, SUBSCRIPTION_LIMITS } from "../../arm/limits.ts";

export const PLOTTED_SECONDS = 300;

/**
 * Returns, for each of the last seconds, the least that was left of each of ARM's limits. Replies say what was left when
 * they were sent, and the buckets refill in between. Each subscription has its own, and the latest request's is shown.
 */
export function budgetOf(
  calls: JournalEntry[],
  now: number,
): { times: number[]; series: { label: string; values: number[] }[] } {
  const subscriptionOf = (call: JournalEntry | undefined): string | undefined =>
    call?.path.split("/")[2]?.toLowerCase();
  const counted = calls.filter(({ remaining }) => remaining !== undefined);
  const shown = subscriptionOf(counted.at(-1));
  const end = Math.floor(now / 1000);
  const times = Array.from({ length: PLOTTED_SECONDS }, (_, index) => end - PLOTTED_SECONDS + 1 + index);
  const series = (Object.keys(SUBSCRIPTION_LIMITS) as RequestClass[]).map((label) => {
    const { capacity, perSecond } = SUBSCRIPTION_LIMITS[label];
    const own = counted
      .filter((call) => requestClass(call.method) === label && subscriptionOf(call) === shown)
      .map(({ time, remaining = 0 }) => ({ at: Date.parse(time) / 1000, remaining }));
    let [next, last] = [0, { at: 0, remaining: capacity }];
    const values = times.map((second) => {
      let least = Math.min(capacity, last.remaining + Math.max(0, second - last.at) * perSecond);
      for (let call = own[next]; call && call.at < second + 1; call = own[next]) {
        [next, last] = [next + 1, call];
        if (call.at >= second) least = Math.min(least, call.remaining);
      }
      return Math.floor(least);
    });
    return { label, values };
  });
  return { times, series };
}
