import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { KubeError } from "../kube/client.ts";
import { logError } from "../kube/log-error.ts";
import { WorkQueue, type WorkQueueOptions } from "../kube/work-queue.ts";

export type ReconcileObserver = (controller: string, result: "success" | "error", seconds: number) => void;

const BURST = { pollMs: 250, longestWaitMs: 5000 };

/** Holds every controller's queue, so that they can be measured together and stopped together. */
export class Queues {
  readonly byController = new Map<string, WorkQueue>();
  readonly #stop = new AbortController();
  #burst: Promise<void> | undefined;

  constructor(
    private readonly log: Logger,
    private readonly observe?: ReconcileObserver,
  ) {}

  /** Returns the queue of that name, and creates it on first use. */
  open(
    controller: { name: string; maxConcurrentReconciles: number },
    reconcile: WorkQueueOptions["handle"],
  ): WorkQueue {
    const { name, maxConcurrentReconciles: concurrency } = controller;
    const handle: WorkQueueOptions["handle"] = async (key, enqueuedAt) => {
      const startedAt = performance.now();
      let result: "success" | "error" = "error";
      try {
        const requeueAfter = await reconcile(key, enqueuedAt);
        result = "success";
        return requeueAfter;
      } finally {
        this.observe?.(name, result, (performance.now() - startedAt) / 1000);
      }
    };
    const options = { concurrency, handle, onError: this.#logFailure, signal: this.#stop.signal };
    const queue = this.byController.get(name) ?? new WorkQueue(options);
    this.byController.set(name, queue);
    return queue;
  }

  /** Resolves at once unless keys are waiting for a worker. Otherwise it waits a few seconds for the queues to empty. */
  afterBurst(): Promise<void> {
    const queues = (): WorkQueue[] => [...this.byController.values()];
    const outlast = async (): Promise<void> => {
      const deadline = Date.now() + BURST.longestWaitMs;
      do await sleep(BURST.pollMs, undefined, { ref: false });
      while (Date.now() < deadline && queues().some(({ waiting, active }) => waiting + active > 0));
      this.#burst = undefined;
    };
    if (queues().some(({ waiting, isFull }) => isFull && waiting > 0)) this.#burst ??= outlast();
    return this.#burst ?? Promise.resolve();
  }

  /** Starts no further reconcile, and returns whether those that are running ended in time. */
  async drain(timeoutMs: number): Promise<boolean> {
    this.#stop.abort();
    const idle = Promise.all([...this.byController.values()].map((queue) => queue.idle()));
    return Promise.race([idle.then(() => true), sleep(timeoutMs, false, { ref: false })]);
  }

  /** It is routine for an object to change or vanish during its reconcile, so that is logged only at debug level. */
  #logFailure = (key: string, error: unknown): void => {
    if (error instanceof KubeError && [404, 409].includes(error.status))
      this.log.debug({ key }, `Will try again: ${error.message}`);
    else logError(this.log, { key }, error);
  };
}
