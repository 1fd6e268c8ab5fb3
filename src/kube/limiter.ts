export type Limiter = <T>(work: () => Promise<T>) => Promise<T>;

/** Returns a function that runs at most `atOnce` tasks at a time, and queues the rest. */
export function limiter(atOnce: number): Limiter {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async (work) => {
    if (running >= atOnce) await new Promise<void>((begin) => waiting.push(begin));
    else running += 1;
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else running -= 1;
    }
  };
}
