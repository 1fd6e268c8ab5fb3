import { useEffect, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { call, messageOf, type Query, repeat, withQuery } from "./client.ts";

/** Runs `start` while the page can be seen. A hidden page holds no connection, of which a browser allows only six. */
export function useWhileVisible(start: (signal: AbortSignal) => Promise<void>, inputs: unknown[]): void {
  const [isVisible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  useEffect(() => {
    const stop = new AbortController();
    if (isVisible) void start(stop.signal);
    return () => stop.abort();
  }, [isVisible, ...inputs]);
}

export interface Polled<T> {
  /** This is the last answer, which stays while there is an error. */
  value?: T;
  error?: string;
}

/** Asks a route at once, then at intervals, and at once again whenever `trigger` changes. */
export function usePolled<T>(route: string, everyMs: number, trigger?: unknown): Polled<T> {
  const [polled, setPolled] = useState<Polled<T>>({});
  useWhileVisible(
    (signal) =>
      repeat(signal, everyMs, () =>
        call<T>(route, { signal }).then(
          (value) => setPolled({ value }),
          (error: unknown) => {
            if (!signal.aborted) setPolled(({ value }) => ({ value, error: messageOf(error) }));
          },
        ),
      ),
    [route, everyMs, trigger],
  );
  return polled;
}

/** Keeps a view's choices in its address. Setting one adds nothing to the browser's history. */
export function useQuery(): [Record<string, string | undefined>, (changes: Query) => void] {
  const location = useLocation();
  return [
    location.query,
    (changes) => location.route(withQuery(location.path, { ...location.query, ...changes }), true),
  ];
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Slipway`;
  }, [title]);
}
