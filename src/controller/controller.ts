import { canonical } from "../arm/json.ts";
import type { ServedKind } from "../kind/crd.ts";
import type { AnyObject, ObjectRef } from "../kind/object.ts";
import type { KubeObject, Resource } from "../kube/api/object.ts";
import type { ReconcileRequest } from "./request.ts";

/** A reconcile that throws is retried with backoff. One that returns is repeated only on a change, or as it asks here. */
export interface Result {
  /** The time in milliseconds after which the object is reconciled again. */
  requeueAfter?: number;
}

/** Another kind whose changes concern a controller's objects. */
export interface Watch {
  kind: ServedKind;
  /** Returns the objects to reconcile after a change. `before` is absent on a creation, and `after` on a deletion. */
  map(before: AnyObject | undefined, after: AnyObject | undefined): ObjectRef[];
}

export interface Controller<T extends KubeObject = AnyObject, State = unknown> {
  /** The name labels the metrics. Controllers with the same name share a queue, which the first of them sizes. */
  name: string;
  maxConcurrentReconciles: number;
  /** The controller reconciles the objects of these kinds, less any kind that `--apis` leaves out. */
  for: ServedKind | ServedKind[];
  /**
   * A change to an object of these kinds reconciles the object that controls it. Built-in kinds are written through
   * `request.applyOwned`, and are watched by label from its first use.
   */
  owns?: (ServedKind | Resource)[];
  /** Objects that a reconcile reads through `request.reader` are watched without being listed here. */
  watches?: Watch[];
  /** A change to the object itself causes a reconcile only if it changes this text. Without it, every change does. */
  fingerprint?(object: T, kind: ServedKind): string;
  /** If this is set, the object is read from the API server and not from the cache. */
  uncached?: boolean;
  /** A status is not written if only fields with these names, at any depth, would change. */
  statusTimestamps?: string[];
  /** Creates `request.state`, which lasts until the object is deleted or the operator restarts. */
  state?(): State;
  /** This is called when an object enters the cache, before its first reconcile. */
  onAdd?(object: T, key: string, kind: ServedKind): void;
  /** This is called when an object leaves the cache, and again after a reconcile that was running at that time. */
  onDelete?(object: T, key: string): void;
  reconcile(request: ReconcileRequest<T, State>): Promise<Result>;
}

/** Checks a controller against the types of its object and state, and returns it in the form that the manager takes. */
export function controller<T extends KubeObject, State = undefined>(definition: Controller<T, State>): Controller {
  return definition;
}

/** This fingerprint omits the status, labels and `ownAnnotations`, so a controller's writes do not end its backoff. */
export function specAndMetadata({ metadata }: KubeObject, ownAnnotations: string[] = []): string {
  const { uid, generation, deletionTimestamp, finalizers, annotations = {} } = metadata;
  const others = Object.entries(annotations).filter(([name]) => !ownAnnotations.includes(name));
  return canonical([uid, generation, deletionTimestamp, finalizers, others.sort()]);
}

export function requeueAfterSoonest(delays: (number | undefined)[]): Result {
  const soonest = Math.min(...delays.filter((delay) => delay !== undefined));
  return Number.isFinite(soonest) ? { requeueAfter: soonest } : {};
}
