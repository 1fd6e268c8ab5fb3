import { controllerOf, type Manifest, pods } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import { KubeError } from "../../../kube/client.ts";
import { type WatchScope, watchAll } from "../../../kube/informer.ts";
import { LABELS } from "../kinds/names.ts";
import { slimPod } from "../kinds/pod-state.ts";

interface Entry {
  pod: Pod;
  /** This is when the pod's creation was requested. It is set only until the watch shows the pod. */
  expectedSince?: number;
}

/** This is longer than a request may take, so a pod that does not exist by then never will. */
const EXPECTATION_TIMEOUT_MS = 45_000;

/**
 * The pods of each cluster, as they will be once the watch has caught up. Like a ReplicaSet's expectations, it counts
 * pods that were just created and marks those just deleted, so that a lagging watch causes nothing to be done twice.
 */
export class PodCache {
  readonly #byOwner = new Map<string, Map<string, Entry>>();
  #syncing: Promise<unknown> | undefined;
  #creating = 0;
  synced = false;

  constructor(
    private readonly scope: WatchScope,
    private readonly enqueueOwner: (uid: string) => void,
  ) {}

  /** Resolves once the pods have been listed. The first call starts the watch, so an idle operator has none. */
  sync(): Promise<unknown> {
    const onChange = (_name: unknown, before: Pod | undefined, after: Pod | undefined): void => {
      const [was, is] = [before, after].map((pod) => pod && controllerOf(pod));
      const isAsExpected = !before && after !== undefined && this.#isAsExpected(after);
      if (before && was && was !== is) this.#drop(was, before.metadata.name);
      if (after && is) this.#store(is, after);
      if (isAsExpected) return;
      for (const uid of new Set([was, is])) if (uid) this.enqueueOwner(uid);
    };
    return (this.#syncing ??= watchAll(this.scope, {
      resource: pods,
      labelSelector: LABELS.cluster,
      keep: slimPod,
      onChange,
    }).then(() => (this.synced = true)));
  }

  /** This is true while a request to create a pod, of any cluster, awaits its reply. */
  get isCreating(): boolean {
    return this.#creating > 0;
  }

  of(ownerUid = ""): Pod[] {
    return [...(this.#byOwner.get(ownerUid)?.values() ?? [])].map(({ pod }) => pod);
  }

  /** Forgets each expected pod that is overdue and does not exist. Returns when to call again, if any is still expected. */
  async expireExpectations(ownerUid = ""): Promise<number | undefined> {
    let next: number | undefined;
    for (const entry of [...(this.#byOwner.get(ownerUid)?.values() ?? [])]) {
      if (entry.expectedSince === undefined) continue;
      if (Date.now() - entry.expectedSince >= EXPECTATION_TIMEOUT_MS) {
        entry.expectedSince = Date.now();
        if (!(await this.scope.kube.get(pods, entry.pod.metadata))) this.#drop(ownerUid, entry.pod.metadata.name);
      }
      next = EXPECTATION_TIMEOUT_MS;
    }
    return next;
  }

  async create(manifest: Manifest): Promise<void> {
    const { apiVersion, kind, metadata } = manifest;
    const owner = controllerOf(manifest) ?? "";
    if (this.#entries(owner).has(metadata.name)) return;
    // The pod is recorded before the request, because the watch may show it before the reply comes.
    this.#entries(owner).set(metadata.name, {
      pod: { apiVersion, kind, metadata, spec: { containers: [] } },
      expectedSince: Date.now(),
    });
    this.#creating += 1;
    try {
      await this.scope.kube.submit(pods, manifest);
    } catch (error) {
      // After any other error the pod may exist, so it stays expected.
      if (error instanceof KubeError && error.status < 500) this.#drop(owner, metadata.name);
      throw error;
    } finally {
      this.#creating -= 1;
    }
  }

  async delete(pod: Pod): Promise<void> {
    await this.scope.kube.delete(pods, pod.metadata);
    const entry = this.#byOwner.get(controllerOf(pod) ?? "")?.get(pod.metadata.name);
    if (entry) entry.pod = markedAsTerminating(entry.pod, new Date().toISOString());
  }

  forget(ownerUid = ""): void {
    this.#byOwner.delete(ownerUid);
  }

  /** An expected pod that the scheduler has not yet seen tells its cluster nothing new. */
  #isAsExpected(pod: Pod): boolean {
    const entry = this.#byOwner.get(controllerOf(pod) ?? "")?.get(pod.metadata.name);
    const isUntouched = !pod.status?.conditions?.length && !pod.metadata.deletionTimestamp;
    return entry?.expectedSince !== undefined && isUntouched && !entry.pod.metadata.deletionTimestamp;
  }

  #store(owner: string, pod: Pod): void {
    const known = this.#entries(owner).get(pod.metadata.name)?.pod.metadata;
    const samePod = known?.uid === undefined || known.uid === pod.metadata.uid;
    this.#entries(owner).set(pod.metadata.name, {
      pod: markedAsTerminating(pod, samePod ? known?.deletionTimestamp : undefined),
    });
  }

  #entries(owner: string): Map<string, Entry> {
    const entries = this.#byOwner.get(owner) ?? new Map<string, Entry>();
    this.#byOwner.set(owner, entries);
    return entries;
  }

  #drop(owner: string, name: string): void {
    const entries = this.#byOwner.get(owner);
    entries?.delete(name);
    if (entries?.size === 0) this.#byOwner.delete(owner);
  }
}

function markedAsTerminating(pod: Pod, since: string | undefined): Pod {
  return since ? { ...pod, metadata: { deletionTimestamp: since, ...pod.metadata } } : pod;
}
