import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import type { ServedKind } from "../kind/crd.ts";
import type { ObjectReader } from "../kind/lookup.ts";
import type { AnyObject, ObjectRef, ObjectSelector } from "../kind/object.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { type ObjectName, pathOf, type Resource } from "../kube/api/object.ts";
import { KubeError } from "../kube/client.ts";
import { Informer, scopesOf, type WatchScope } from "../kube/informer.ts";
import { logError } from "../kube/log-error.ts";

type Listener = (name: ObjectName, before: AnyObject | undefined, after: AnyObject | undefined) => void;

/** An object whose reconcile has read other objects, and so must be repeated when one of them changes. */
export interface Dependant {
  enqueue(): void;
}

type KindInNamespace = Omit<ObjectRef, "name">;

interface WatchedKind {
  resource: Resource;
  objects: Informer<AnyObject>;
  listeners: Set<Listener>;
}

/** The values in these kinds are never cached. They are watched by name, and fetched when they are read. */
const UNCACHED_KINDS = ["/Secret", "/ConfigMap"];

/** Crossplane's late initialisation asks who manages each parameter, and ASO's kinds in which version the spec was written. */
const SPEC_MANAGERS: [groupSuffix: string, levels: number][] = [
  [".upbound.io", 2],
  [".azure.com", 1],
];

const ANY_NAME = "*";

/**
 * The controllers' shared cache. It starts an informer for a kind when that kind is first needed. If the operator is
 * limited to some namespaces, each has informers of its own, so that no right to the others is needed.
 */
export class Cache {
  readonly #informers = new Map<string, Promise<WatchedKind | undefined>>();
  readonly #subscribed = new Map<ServedKind, WatchedKind[]>();
  readonly #dependants = new Map<string, Set<Dependant>>();
  readonly #dependencies = new WeakMap<Dependant, Set<string>>();

  constructor(private readonly scope: WatchScope) {}

  /** Calls `listener` for each object of a kind, now and on every change. Returns false if the cluster lacks the kind. */
  async subscribe(served: ServedKind, listener: Listener): Promise<boolean> {
    const { group, kind } = served.definition;
    const { kube, namespaces } = this.scope;
    const namespaced = namespaces.length > 0 && (await kube.discover(group, kind))?.namespaced;
    if (namespaced === undefined) return false;
    const scopes = scopesOf(namespaced ? namespaces : []);
    const informers = await Promise.all(scopes.map((namespace) => this.#listed({ group, kind, namespace })));
    if (!informers.every((informer) => informer !== undefined)) return false;
    this.#subscribed.set(served, informers);
    for (const { objects, listeners } of informers) {
      listeners.add(listener);
      for (const object of objects.all()) this.#notify(kind, listener, [object.metadata, undefined, object]);
    }
    return true;
  }

  /** Returns the objects of a kind that has been subscribed to, or with no argument those of all such kinds. */
  list(kind?: ServedKind): AnyObject[] {
    const informers = kind ? (this.#subscribed.get(kind) ?? []) : [...this.#subscribed.values()].flat();
    return informers.flatMap(({ objects }) => objects.all());
  }

  /** Returns a reader that enqueues `dependant` when anything read through it is next created, changed or deleted. */
  readerFor(dependant: Dependant): ObjectReader {
    return {
      object: (ref) => this.#get(ref, dependant),
      list: (selection) => this.#select(selection, dependant),
      file: (path) => readFile(path, "utf8").catch(() => undefined),
    };
  }

  /** Stops enqueuing `dependant` for what it has read so far. */
  forget(dependant: Dependant): void {
    for (const key of this.#dependencies.get(dependant) ?? []) {
      const dependants = this.#dependants.get(key);
      dependants?.delete(dependant);
      if (dependants?.size === 0) this.#dependants.delete(key);
    }
    this.#dependencies.delete(dependant);
  }

  async #get(ref: ObjectRef, dependant: Dependant): Promise<AnyObject | undefined> {
    this.#depend(dependant, refKey(ref));
    const informer = await this.#listed(ref);
    // A namespaced object may refer only to objects in its own namespace, and never to cluster-scoped ones.
    if (informer?.resource.namespaced !== (ref.namespace !== undefined)) return undefined;
    const cached = informer.objects.get(ref);
    if (!cached || !UNCACHED_KINDS.includes(`${ref.group}/${ref.kind}`)) return cached;
    const object = await this.scope.kube.get<AnyObject>(informer.resource, ref);
    return object && ref.kind === "Secret" ? { ...object, ...decoded(object.data ?? {}) } : object;
  }

  async #select(selection: ObjectSelector, dependant: Dependant): Promise<AnyObject[]> {
    this.#depend(dependant, refKey({ ...selection, name: ANY_NAME }));
    const informer = await this.#listed(selection);
    const wanted = Object.entries(selection.labels);
    return (informer?.objects.all() ?? [])
      .filter(({ metadata }) => metadata.namespace === selection.namespace)
      .filter(({ metadata }) => wanted.every(([label, value]) => metadata.labels?.[label] === value))
      .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  }

  #depend(dependant: Dependant, key: string): void {
    this.#dependants.set(key, (this.#dependants.get(key) ?? new Set<Dependant>()).add(dependant));
    this.#dependencies.set(dependant, (this.#dependencies.get(dependant) ?? new Set()).add(key));
  }

  /** Throws while the kind cannot be listed. Waiting instead would occupy one of the queue's few workers. */
  async #listed({ group, kind, namespace }: KindInNamespace): Promise<WatchedKind | undefined> {
    const target = { group, kind, namespace: this.scope.namespaces.length > 0 ? namespace : undefined };
    const key = refKey({ ...target, name: ANY_NAME });
    let starting = this.#informers.get(key);
    if (!starting) {
      starting = this.#start(target);
      this.#informers.set(key, starting);
      // A failed start is forgotten, because the kind may be installed or allowed later.
      const retryLater = (): boolean => this.#informers.delete(key);
      starting.then((informer) => informer ?? retryLater(), retryLater);
    }
    const informer = await starting;
    await informer?.objects.listed();
    return informer;
  }

  async #start({ group, kind, namespace }: KindInNamespace): Promise<WatchedKind | undefined> {
    const { kube, log, signal } = this.scope;
    const resource = await kube.discover(group, kind);
    if (!resource) return undefined;
    // A forbidden watch would never sync, so one small list finds that out and lets the error name the cure.
    await kube.json("GET", pathOf(resource, { namespace }), { query: { limit: 1 } }).catch((error: unknown) => {
      if (!(error instanceof KubeError && error.status === 403)) throw error;
      const what = `${resource.plural}${group && `.${group}`}${namespace ? ` in ${namespace}` : ""}`;
      throw new ReconcileError(
        "waiting",
        "ReferenceNotFound",
        `The operator may not list ${what}. Add that to its role.`,
      );
    });
    const listeners = new Set<Listener>();
    let synced = false;
    const onChange: Listener = (name, before, after) => {
      for (const listener of listeners) this.#notify(kind, listener, [name, before, after]);
      // The first list enqueues no dependant, because each is waiting for that list and is about to read it.
      for (const each of synced ? [name.name, ANY_NAME] : [])
        this.#dependants
          .get(refKey({ group, kind, namespace: name.namespace, name: each }))
          ?.forEach((dependant) => dependant.enqueue());
    };
    const namesOnly = UNCACHED_KINDS.includes(`${group}/${kind}`);
    const specManagers = SPEC_MANAGERS.find(([suffix]) => group.endsWith(suffix))?.[1];
    const objects = new Informer(kube, { resource, namespace, namesOnly, specManagers, onChange }, log, signal);
    void objects.synced.then(() => (synced = true));
    return { resource, objects, listeners };
  }

  /** A listener that throws misses that one change, and the other listeners still get it. */
  #notify(kind: string, listener: Listener, change: Parameters<Listener>): void {
    try {
      listener(...change);
    } catch (error) {
      const [{ namespace, name }] = change;
      logError(this.scope.log, { kind, namespace, name }, error, "A change was not acted on");
    }
  }
}

export function refKey({ group, kind, namespace, name }: ObjectRef): string {
  return `${group}/${kind}/${namespace ?? ""}/${name}`;
}

function decoded(data: Record<string, string>): Pick<AnyObject, "data" | "binaryData"> {
  const values = Object.entries(data).map(([key, base64]) => ({ key, base64, bytes: Buffer.from(base64, "base64") }));
  const text = values.filter(({ bytes }) => isUtf8(bytes));
  const binary = values.filter(({ bytes }) => !isUtf8(bytes));
  return {
    data: Object.fromEntries(text.map(({ key, bytes }) => [key, bytes.toString()])),
    binaryData: Object.fromEntries(binary.map(({ key, base64 }) => [key, base64])),
  };
}
