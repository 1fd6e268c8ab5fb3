import { formatId, groupId, idKey } from "../arm/id.ts";
import { mergePatch, objectOrEmpty, textAt } from "../arm/json.ts";
import { UNKNOWN } from "../arm/validation-context.ts";
import type { AzureKind } from "../kind/azure-kind.ts";
import { type LookupSources, resolve } from "../kind/lookup.ts";
import type { AnyObject, CustomObject, ObjectRef, ObjectSelector } from "../kind/object.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { coreObject } from "./core-objects.ts";
import { type Entry, kindFor } from "./entries.ts";
import { groupOf, type Manifest } from "./manifest.ts";

export type AzureEntry = Entry<AzureKind>;

/** A reference to an object that the files do not define. */
export interface UnresolvedReference {
  entry: AzureEntry;
  target: ObjectRef | ObjectSelector;
}

/** An object with its references resolved into its spec, its kind as specialised for it, and its ARM id. */
export interface ResolvedObject {
  kind: AzureKind;
  object: CustomObject;
  id: string;
}

export { UNKNOWN };

/**
 * Resolves references among manifests as the operator would in a cluster where all their objects were Ready. A target
 * that the files do not define is added to `unresolved` and gets a placeholder, so that the rest can still be checked.
 */
export class ManifestSet {
  readonly unresolved: UnresolvedReference[] = [];
  readonly #objects = new Map<string, AnyObject>();
  readonly #byKind = new Map<string, AnyObject[]>();
  readonly #entries = new Map<AnyObject, AzureEntry>();
  readonly #resolved = new Map<AzureEntry, ResolvedObject>();
  readonly #needs = new Map<AzureEntry, Set<AzureEntry>>();

  constructor(
    entries: Entry[],
    others: Manifest[],
    private readonly subscriptionOf: (kind: AzureKind, object: CustomObject, sources: LookupSources) => Promise<string>,
    /** Finds an object that is not among the manifests, as a cluster can. */
    private readonly elsewhere?: LookupSources["object"],
  ) {
    for (const object of [
      ...others.flatMap((other) => coreObject(other) ?? []),
      ...entries.map((entry) => entry.object),
    ]) {
      const scope = { group: groupOf(object.apiVersion), kind: object.kind, namespace: object.metadata.namespace };
      this.#objects.set(keyOf({ ...scope, name: object.metadata.name }), object);
      const sameKind = this.#byKind.get(keyOf(scope)) ?? [];
      sameKind.push(object);
      this.#byKind.set(keyOf(scope), sameKind);
    }
    for (const entry of entries.filter(isAzureEntry)) this.#entries.set(entry.object, entry);
  }

  /** Returns the objects that `entry` has referred to in the look-ups made so far. */
  dependenciesOf(entry: AzureEntry): AzureEntry[] {
    return [...(this.#needs.get(entry) ?? [])];
  }

  /** These sources make no placeholders. They are for what may well be absent: credentials, policies, namespaces. */
  get defined(): LookupSources {
    return {
      object: async (ref) => this.#objects.get(keyOf(ref)) ?? this.elsewhere?.(ref),
      list: () => Promise.resolve([]),
      file: () => Promise.resolve(undefined),
      azure: () => Promise.resolve(undefined),
    };
  }

  async resolveId(entry: AzureEntry, dependants: AzureEntry[] = []): Promise<ResolvedObject> {
    const known = this.#resolved.get(entry);
    if (known) return known;
    if (dependants.includes(entry))
      throw new ReconcileError(
        "fatal",
        "Failed",
        `${entry.object.kind} ${entry.object.metadata.name} is its own parent, by way of others.`,
      );
    const sources = this.sourcesOf(entry, undefined, [...dependants, entry]);
    const kind = entry.kind.forObject?.(asApplied(entry.object)) ?? entry.kind;
    const { spec = {} } = (await resolve(kind.dialect.initialise?.(entry.object), sources)) ?? {};
    const object = { ...entry.object, spec: mergePatch(objectOrEmpty(entry.object.spec), spec) };
    const id = await resolve(kind.id(object, await this.subscriptionOf(kind, object, this.defined)), sources);
    const resolved = { kind, object, id: typeof id === "string" ? id : formatId(id) };
    this.#resolved.set(entry, resolved);
    return resolved;
  }

  sourcesOf(
    entry: AzureEntry,
    azure: LookupSources["azure"] = () => Promise.resolve(undefined),
    dependants: AzureEntry[] = [],
  ): LookupSources {
    const ready = async (found: AnyObject): Promise<AnyObject> => {
      const target = this.#entries.get(found);
      if (!target) return found;
      this.#needs.set(entry, (this.#needs.get(entry) ?? new Set<AzureEntry>()).add(target));
      // An error in the target is reported there, and not again in every object that refers to it.
      const resolved = target.admitted ? await this.resolveId(target, dependants).catch(unlessCircular) : undefined;
      return withId(found, resolved?.id ?? placeholderId(target.kind, found.metadata.name));
    };
    const missing = (target: ObjectRef | ObjectSelector, name: string): AnyObject => {
      this.unresolved.push({ entry, target });
      return placeholder(target, name);
    };
    return {
      ...this.defined,
      azure,
      object: async (ref) => {
        const found = await this.defined.object(ref);
        return found ? ready(found) : missing(ref, ref.name);
      },
      list: async (selector) => {
        const labels = Object.entries(selector.labels);
        const matches = (this.#byKind.get(keyOf(selector)) ?? []).filter(
          ({ metadata }) =>
            labels.every(([label, value]) => metadata.labels?.[label] === value) &&
            (!selector.controller || metadata.ownerReferences?.some(({ uid }) => uid === selector.controller)),
        );
        matches.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
        if (matches.length > 0) return Promise.all(matches.slice(0, selector.every ? undefined : 1).map(ready));
        const sibling = missing(selector, UNKNOWN);
        return [
          { ...sibling, metadata: { ...sibling.metadata, ownerReferences: entry.object.metadata.ownerReferences } },
        ];
      },
    };
  }
}

export function isAzureEntry(entry: Entry): entry is AzureEntry {
  return "dialect" in entry.kind;
}

function unlessCircular(error: unknown): undefined {
  if (!(error instanceof ReconcileError) || error.message.includes("its own parent")) throw error;
}

function keyOf({ group, kind, namespace = "", name = "" }: Partial<ObjectRef>): string {
  return [group, kind, namespace, name].join("/");
}

/** Adds the managedFields of an apply, from which a kind may choose ARM's api-version. A stored object has its own. */
function asApplied(object: CustomObject): CustomObject {
  if (object.metadata.uid) return object;
  const managedFields = [{ operation: "Apply", apiVersion: object.apiVersion, fieldsV1: { "f:spec": {} } }];
  return { ...object, metadata: { name: object.metadata.name, managedFields } };
}

function withId(object: AnyObject, id: string): AnyObject {
  return {
    ...object,
    status: { id, atProvider: { id }, conditions: [{ type: "Ready", status: "True", reason: "Available" }] },
  };
}

function placeholder({ group, kind, namespace }: Omit<ObjectRef, "name">, name: string): AnyObject {
  const object = { apiVersion: `${group}/`, kind, metadata: { name, namespace } };
  // A placeholder Secret or ConfigMap has every key.
  const data = new Proxy({}, { get: () => UNKNOWN, getOwnPropertyDescriptor: () => ({ configurable: true }) });
  return group === "" ? { ...object, data } : withId(object, placeholderId(kindFor(group, kind), name));
}

function placeholderId(kind: object | undefined, name: string): string {
  const type = textAt(kind, "type", "name") ?? "Microsoft.Network/virtualNetworks/subnets";
  if (idKey(type) === "microsoft.resources/resourcegroups") return formatId(groupId(UNKNOWN, name));
  const names = type
    .split("/")
    .slice(1)
    .map((_, index, levels) => (index === levels.length - 1 ? name : UNKNOWN));
  return formatId({ ...groupId(UNKNOWN, UNKNOWN), type, names });
}
