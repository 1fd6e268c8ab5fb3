import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import type { KubeObject } from "../../src/kube/api/object.ts";
import type { KubeClient } from "../../src/kube/client.ts";
import { Informer, type WatchOptions } from "../../src/kube/informer.ts";
import { secondsFor } from "./benchmark.ts";

export interface Goal<T> extends Omit<WatchOptions<T>, "onChange"> {
  count: number;
  /** Only the objects for which this holds are counted. By default all are. */
  where?(object: T): boolean;
  /** With this, the wait ends after so many seconds, and returns those, though the goal is not reached. */
  atMost?: number;
}

const TIMEOUT_MS = 40 * 60_000;

/** Times `work` until a watch shows that the goal is reached. Polling would be less exact, and cost more. */
export async function secondsUntil<T extends KubeObject>(
  kube: KubeClient,
  { count, where = () => true, atMost, ...watched }: Goal<T>,
  work: () => Promise<unknown>,
): Promise<number> {
  const stop = new AbortController();
  const counted = new Set<string>();
  let settle: (error?: Error) => void;
  const reached = new Promise<void>((resolve, reject) => (settle = (error) => (error ? reject(error) : resolve())));
  const giveUp = (): void => settle(new Error(`Only ${counted.size} of ${count} ${watched.resource.plural} came.`));
  const timer = atMost === undefined ? setTimeout(giveUp, TIMEOUT_MS) : undefined;
  const onChange: WatchOptions<T>["onChange"] = ({ name }, _before, object) => {
    if (object && where(object)) counted.add(name);
    else counted.delete(name);
    if (counted.size >= count) settle();
  };
  try {
    const watch = new Informer<T>(kube, { ...watched, onChange }, pino(pino.destination(2)), stop.signal);
    await Promise.race([watch.synced, reached]);
    const enough = atMost === undefined ? [] : [sleep(atMost * 1000, atMost, { signal: stop.signal })];
    return await Promise.race([secondsFor(() => Promise.all([work(), reached])), ...enough]);
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}
