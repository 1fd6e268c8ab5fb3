import type { Logger } from "pino";
import { canonical } from "../../arm/json.ts";
import type { AzureKind } from "../../kinds/azure-kind.ts";
import type { AnyObject, CustomObject } from "../../kinds/object.ts";
import type { KubeClient } from "../../kube/client.ts";
import { keyOf, type ObjectName } from "../../kube/object.ts";
import { WorkQueue } from "../../kube/work-queue.ts";
import { Lifecycle, type LifecycleParts } from "../../lifecycle/lifecycle.ts";
import { Pace } from "../../lifecycle/pace.ts";
import { type FetchObject, StaleObjectError } from "../../lifecycle/ports.ts";
import { resourceOf } from "../resources.ts";
import { Watches } from "../watches.ts";
import { ClusterRecords } from "./records.ts";

export interface ControllerParts {
  kube: KubeClient;
  lifecycle: LifecycleParts;
  targetNamespaces: string[];
  log: Logger;
  signal: AbortSignal;
}

interface Entry {
  kind: AzureKind;
  name: ObjectName;
  uid: string | undefined;
  pace: Pace;
}

const CONCURRENCY = 16;

/** The one controller for every Azure kind: it turns changes in the cluster into passes of the lifecycle. */
export class AzureController {
  readonly #entries = new Map<string, Entry>();
  readonly #queue: WorkQueue;
  readonly #watches: Watches;

  constructor(private readonly parts: ControllerParts) {
    const { kube, log, signal } = parts;
    this.#queue = new WorkQueue({
      concurrency: CONCURRENCY,
      handle: (key, askedAt) => this.#reconcile(key, askedAt),
      onError: (key, error) =>
        log[error instanceof StaleObjectError ? "debug" : "error"]({ key }, `Will try again: ${String(error)}`),
      signal,
    });
    this.#watches = new Watches(kube, (key) => this.#queue.add(key), log, signal);
  }

  /** Starts reconciling a kind. False if its CRD is not installed. */
  serve(kind: AzureKind): Promise<boolean> {
    const { targetNamespaces } = this.parts;
    return this.#watches.subscribe(
      kind.definition.group,
      kind.definition.kind,
      ({ namespace, name }, before, after) => {
        if (namespace && targetNamespaces.length > 0 && !targetNamespaces.includes(namespace)) return;
        const key = `${kind.definition.plural}.${kind.definition.group}/${keyOf({ namespace, name })}`;
        const uid = after?.metadata.uid;
        if (!after) this.#entries.delete(key);
        else if (this.#entries.get(key)?.uid !== uid)
          this.#entries.set(key, { kind, name: { namespace, name }, uid, pace: new Pace() });
        if (!before || !after || inputs(kind, before) !== inputs(kind, after)) this.#queue.add(key);
      },
    );
  }

  async #reconcile(key: string, askedAt: number): Promise<number | undefined> {
    const { kube, log, lifecycle } = this.parts;
    this.#watches.forget(key);
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    const resource = resourceOf(entry.kind.definition);
    // Not from the cache, which may lack the last pass's status and so lead to a second write.
    const object = await kube.get<CustomObject>(resource, entry.name);
    if (!object) return undefined;
    const fetch: FetchObject = (ref) => this.#watches.read(ref, key);
    const records = new ClusterRecords(kube, resource, fetch, log);
    return new Lifecycle(lifecycle, { kind: entry.kind, object, fetch, records, pace: entry.pace, askedAt }).run();
  }
}

/** What a user can change. The operator's own writes must not wake it, or it would outrun its back-off. */
function inputs({ dialect }: AzureKind, { metadata }: AnyObject): string {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([name]) => !dialect.ownAnnotations.includes(name),
  );
  return canonical([
    metadata.uid,
    metadata.generation,
    metadata.deletionTimestamp,
    metadata.finalizers,
    annotations.sort(),
  ]);
}
