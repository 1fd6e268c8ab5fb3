import { PassThrough, type Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { ContainerStatus, Pod } from "./api/pod.ts";
import { KubeError } from "./client.ts";
import { containerLog, type LogOptions, type LogSource } from "./container-log.ts";
import { linesOf } from "./lines.ts";

/** Returns a workload's pods at present, or nothing once it will have no more. */
export type PodsOf = () => Pod[] | undefined | Promise<Pod[] | undefined>;

const POLL_MS = 250;

/** Returns the status of the container, by default the pod's first, if it has ever been started. */
export function startedContainer(
  { spec, status }: Pod,
  container = spec.containers[0]?.name,
): ContainerStatus | undefined {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].find(
    ({ name, state, lastState }) =>
      name === container && (state?.running ?? state?.terminated ?? lastState?.terminated),
  );
}

/** Opens a container's log. It returns nothing if the container has not started, or its pod has gone. */
export async function logOfPod(
  source: LogSource,
  pod: Pod,
  options: Partial<LogOptions>,
): Promise<Readable | undefined> {
  const container = startedContainer(pod, options.container)?.name;
  if (container === undefined) return undefined;
  return containerLog(source, pod.metadata, { ...options, container }).catch((error: unknown) => {
    if (error instanceof KubeError && error.status < 500) return undefined;
    throw error;
  });
}

/** Merges logs into one stream. Unless there is a `format`, each line names its pod while there are several. */
export class MergedLog extends PassThrough {
  readonly #inputs = new Map<Readable, Promise<unknown>>();
  #named = false;

  constructor(private readonly format?: (pod: string, text: string) => string) {
    super();
    this.once("close", () => this.#inputs.forEach((_copied, input) => input.destroy()));
  }

  /** Adds logs, each under its pod's name. */
  add(logs: [pod: string, log: Readable][]): void {
    if (logs.length > 0) this.#named = this.#inputs.size + logs.length > 1;
    for (const [pod, input] of logs) {
      if (this.destroyed) input.destroy();
      // A log that breaks off has lost its container, which is no reason to end the others.
      const copied = this.#copy(pod, input).catch(() => undefined);
      this.#inputs.set(
        input,
        copied.finally(() => this.#inputs.delete(input)),
      );
    }
  }

  /** Ends the stream once the logs that were added have ended. */
  async finish(): Promise<void> {
    await Promise.all(this.#inputs.values());
    this.end();
  }

  async #copy(pod: string, input: Readable): Promise<void> {
    for await (const { text } of linesOf(input)) {
      const line = this.format?.(pod, text) ?? (this.#named ? `[${pod}] ${text}` : text);
      await new Promise((written) => this.write(`${line}\n`, written));
    }
  }
}

/** Follows a container's log through each of its runs, and through each pod that the workload has later. */
export function followLogs(source: LogSource, podsOf: PodsOf, container: string | undefined): MergedLog {
  const output = new MergedLog();
  const follow = async (): Promise<void> => {
    const opened = new Map<string | undefined, number>();
    for (let pods = await podsOf(); pods && !output.destroyed; pods = await podsOf()) {
      const logs: [string, Readable][] = [];
      for (const pod of pods) {
        const run = startedContainer(pod, container)?.restartCount;
        if (run === undefined || run === opened.get(pod.metadata.uid)) continue;
        const log = await logOfPod(source, pod, { container, follow: true });
        if (!log) continue;
        opened.set(pod.metadata.uid, run);
        logs.push([pod.metadata.name, log]);
      }
      output.add(logs);
      await sleep(POLL_MS);
    }
    await output.finish();
  };
  follow().catch((error: unknown) => output.destroy(error as Error));
  return output;
}
