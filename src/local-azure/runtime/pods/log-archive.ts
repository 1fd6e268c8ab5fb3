import type { Readable } from "node:stream";
import type { Database } from "lmdb";
import type { Logger } from "pino";
import { idKey } from "../../../arm/id.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import type { LogSource } from "../../../kube/container-log.ts";
import { logError } from "../../../kube/log-error.ts";
import { logOfPod } from "../../../kube/pod-logs.ts";
import type { Resources } from "../../store/resources.ts";
import type { Store } from "../../store/store.ts";
import { armIdOf } from "./manifest.ts";
import type { PodCache } from "./pod-cache.ts";

export interface ArchivedLog {
  pod: string;
  /** This maps each container's name to the end of its log. The pod's first container is first. */
  containers: [name: string, text: string][];
}

export interface ArchiveDependencies {
  resources: Resources;
  store: Store;
  log: Logger;
  signal: AbortSignal;
}

const KEPT = { pods: 20, bytes: 256 * 1024 };

/** Keeps the end of each log whose pod is deleted, for as long as the pod's resource exists. */
export class LogArchive {
  readonly #logs: Database<ArchivedLog, string>;
  /** This holds the pods that are being deleted, so that each is read once. */
  readonly #leaving = new Map<string | undefined, Promise<unknown>>();

  constructor(
    private readonly deps: ArchiveDependencies,
    private readonly source: LogSource,
    podCache: PodCache,
  ) {
    const { resources, store, log } = deps;
    this.#logs = store.table("logs");
    podCache.subscribe((pod) => {
      const { uid, name, deletionTimestamp } = pod.metadata;
      if (podCache.get(name)?.metadata.uid !== uid) this.#leaving.delete(uid);
      else if (deletionTimestamp && !this.#leaving.has(uid))
        this.#leaving.set(
          uid,
          this.#keep(pod).catch((error: unknown) => logError(log, { pod: name }, error)),
        );
    });
    resources.watchAll((key) => {
      const orphans = resources.get(key) ? [] : this.#keysOf(key);
      if (orphans.length > 0) store.transaction(() => orphans.forEach((orphan) => this.#logs.removeSync(orphan)));
    });
  }

  /** Returns the logs of a resource's past pods, oldest first. */
  of(id: string): ArchivedLog[] {
    return this.#keysOf(idKey(id)).flatMap((key) => this.#logs.get(key) ?? []);
  }

  /** A pod that has ended goes as soon as it is deleted, so call this first. Any other is read while it stops. */
  async keepIfEnded(pod: Pod): Promise<void> {
    if (["Succeeded", "Failed"].includes(pod.status?.phase ?? "")) await this.#keep(pod);
  }

  /** Stores a pod's logs. They are followed until its containers have ended, so that their last words are kept too. */
  async #keep(pod: Pod): Promise<void> {
    const { resources, store, signal } = this.deps;
    const owner = armIdOf(pod) ?? "";
    const isWanted = (): boolean =>
      !signal.aborted && (resources.get(owner)?.provisioningState ?? "Deleting") !== "Deleting";
    if (!owner || !isWanted()) return;
    const names = [...pod.spec.containers, ...(pod.status?.initContainerStatuses ?? [])].map(({ name }) => name);
    const read = async (container: string): Promise<ArchivedLog["containers"]> => {
      const log = await logOfPod(this.source, pod, { container, follow: true });
      return log ? [[container, await lastBytes(log, KEPT.bytes)]] : [];
    };
    const containers = (await Promise.all(names.map(read))).flat();
    const key = `${owner}\n${pod.metadata.creationTimestamp} ${pod.metadata.name}`;
    // A pod that has all but gone may have no log left, which must not replace the one that was read before.
    if (containers.length === 0 || !isWanted() || this.#logs.doesExist(key)) return;
    store.transaction(() => {
      this.#logs.putSync(key, { pod: pod.metadata.name, containers });
      for (const old of this.#keysOf(owner).slice(0, -KEPT.pods)) this.#logs.removeSync(old);
    });
  }

  #keysOf(owner: string): string[] {
    return [...this.#logs.getKeys({ start: `${owner}\n`, end: `${owner}\v` })];
  }
}

/** Returns the last `limit` bytes of a log, and never holds much more than twice that in memory. */
export async function lastBytes(log: Readable, limit: number): Promise<string> {
  let chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of log as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > 2 * limit) [chunks, size] = [[Buffer.concat(chunks).subarray(-limit)], limit];
  }
  return Buffer.concat(chunks).subarray(-limit).toString();
}
