import { limiter } from "../kube/limiter.ts";

/** ARM's request budget lets this many requests through at once, so none waits long for it. */
export const REQUESTS_AT_ONCE = 16;

export function mapConcurrently<T, U>(items: T[], work: (item: T) => Promise<U>): Promise<U[]> {
  const limited = limiter(REQUESTS_AT_ONCE);
  return Promise.all(items.map((item) => limited(() => work(item))));
}
