import type { Logger } from "pino";
import { idKey } from "../../../arm/id.ts";
import type { Event } from "../../../kube/api/event.ts";
import { events, type ObjectName, pods } from "../../../kube/api/object.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import type { KubeClient } from "../../../kube/client.ts";
import { Informer } from "../../../kube/informer.ts";
import { WORKLOAD_NAMESPACE as namespace, type PodRuntime } from "../pod-runtime.ts";
import { armIdOf } from "./manifest.ts";

/** Caches the workload namespace's pods and Events, so that all providers share one watch of each. */
export class PodCache {
  readonly synced: Promise<unknown>;
  readonly #pods: Informer<Pod>;
  /** The outer key is the uid of the object that an Event is about, and the inner key is the Event's name. */
  readonly #events = new Map<string | undefined, Map<string, Event>>();
  readonly #subscribers: ((pod: Pod) => void)[] = [];

  constructor(kube: KubeClient, log: Logger, signal: AbortSignal) {
    const onPod = (_name: ObjectName, before?: Pod, after?: Pod): void => {
      const pod = after ?? before;
      if (pod) for (const onChange of this.#subscribers) onChange(pod);
    };
    this.#pods = new Informer<Pod>(kube, { resource: pods, namespace, onChange: onPod }, log, signal);
    const onChange = this.#indexEvent.bind(this);
    const eventCache = new Informer<Event>(kube, { resource: events, namespace, onChange }, log, signal);
    this.synced = Promise.all([this.#pods.synced, eventCache.synced]);
  }

  /** Calls `onChange` with each pod that is already cached, and then with each that is added, changed or deleted. */
  subscribe(onChange: (pod: Pod) => void): void {
    this.#subscribers.push(onChange);
    for (const pod of this.all()) onChange(pod);
  }

  get(name: string): Pod | undefined {
    return this.#pods.get({ namespace, name });
  }

  all(): Pod[] {
    return this.#pods.all();
  }

  /** Returns the pods of the resource with this ARM id, oldest first. */
  ownedBy(id: string): Pod[] {
    const age = ({ metadata }: Pod): string => metadata.creationTimestamp ?? "";
    return this.all()
      .filter((pod) => armIdOf(pod) === idKey(id))
      .sort((a, b) => age(a).localeCompare(age(b)));
  }

  eventsOf({ metadata }: Pod): Event[] {
    return [...(this.#events.get(metadata.uid)?.values() ?? [])];
  }

  #indexEvent({ name }: ObjectName, before?: Event, after?: Event): void {
    const [from, to] = [before?.involvedObject.uid, after?.involvedObject.uid];
    if (before && (!after || from !== to)) this.#events.get(from)?.delete(name);
    if (this.#events.get(from)?.size === 0) this.#events.delete(from);
    if (after) this.#events.set(to, (this.#events.get(to) ?? new Map<string, Event>()).set(name, after));
  }
}

/** Providers pass this to `ProviderContext.shared`. It returns nothing when there is no cluster. */
export function startPodCache(deps: { runtime?: PodRuntime; log: Logger; signal: AbortSignal }): PodCache | undefined {
  return deps.runtime && new PodCache(deps.runtime.kube, deps.log, deps.signal);
}
