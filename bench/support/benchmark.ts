import type { Prerequisite } from "../../test/support/prerequisites.ts";
import type { Teardown } from "../../test/support/teardown.ts";
import type { Figure } from "./figures.ts";

export interface Session {
  runs: number;
  /** Ends what a benchmark has started, when it finishes, fails or is interrupted. */
  teardown: Teardown;
  progress(step: string): void;
}

export interface Benchmark {
  name: string;
  title: string;
  /** It is skipped without these. */
  needs?: Prerequisite[];
  measure(session: Session): Promise<Figure[]>;
}

/** Does the work once for each run, one after another. What a run starts has ended before the next begins. */
export async function repeat<T>(session: Session, work: (run: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let run = 1; run <= session.runs; run += 1) {
    session.progress(`run ${run} of ${session.runs}`);
    results.push(await session.teardown.after(() => work(run)));
  }
  return results;
}

export async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function numbered(stem: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${stem}-${index}`);
}
