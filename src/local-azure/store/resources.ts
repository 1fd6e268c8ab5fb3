import { randomUUID } from "node:crypto";
import type { Database } from "lmdb";
import { idKey, parseId } from "../../arm/id.ts";
import { DiskFullError, type Store } from "./store.ts";

export interface StoredResource<Body = unknown, State = unknown> {
  /** The id keeps the case that it had when the resource was created. */
  id: string;
  /** This is the body that was last accepted, secrets included. */
  body: Body;
  /** These are the paths of the fields that were sent and that the type does not have. */
  unknown: string[];
  provisioningState: string;
  /** This is the id of the operation that is running on the resource. */
  operation?: string;
  /** The resource's handler keeps what it likes here. */
  state: State;
  /** A fault rule shows clients this state until the next operation. `heldBy` is a rule that keeps it stuck. */
  injected?: { operation: string; provisioningState: string; heldBy?: number };
}

/** A resource on which an operation is running. */
export type BusyResource = StoredResource & { operation: string };

export interface ResourceRange {
  scope: string;
  type?: string;
  /** The resources whose keys come before this one may be left out. */
  after?: string;
}

export interface OperationError {
  code: string;
  message: string;
}

export interface StoredOperation {
  resourceId: string;
  status: "Running" | "Succeeded" | "Failed" | "Canceled";
  startTime: string;
  endTime?: string;
  error?: OperationError;
  /** A fault rule has clients told this in place of the operation's real outcome. */
  injected?: Pick<StoredOperation, "status" | "error">;
}

/** Returns the provisioning state that clients see. An injected state shows once the real operation is over. */
export function shownState({ injected, operation, provisioningState }: StoredResource): string {
  return injected && injected.operation !== operation ? injected.provisioningState : provisioningState;
}

/** Returns the operation as clients see it, with any injected outcome. */
export function shownOperation({ injected, ...operation }: StoredOperation): StoredOperation {
  if (!injected || operation.status === "Running" || operation.status === "Canceled") return operation;
  const endTime = injected.status === "Running" ? undefined : operation.endTime;
  return { ...operation, status: injected.status, error: injected.error, endTime };
}

const PREEMPTED: OperationError = { code: "OperationPreempted", message: "A later request took its place." };
/** LMDB refuses a longer key. */
const MAX_KEY_BYTES = 1978;
const OPERATIONS_KEPT_MS = 7 * 86_400_000;

/** Stores resources and their operations. A change to both is one transaction, so a restart finds them in step. */
export class Resources {
  readonly #resources: Database<StoredResource, string>;
  readonly #operations: Database<StoredOperation, string>;
  readonly #listeners: ((key: string, type: string) => void)[] = [];
  /** These are the ids that the open transaction has written. There is no set outside a transaction. */
  #changed: Set<string> | undefined;

  constructor(private readonly store: Store) {
    this.#resources = store.table("resources");
    this.#operations = store.table("operations");
    const stale = [...this.#operations.getRange()].filter(
      ({ value }) => Date.now() - Date.parse(value.endTime ?? "") > OPERATIONS_KEPT_MS,
    );
    try {
      store.transaction(() => stale.forEach(({ key }) => this.#operations.removeSync(key)));
    } catch (error) {
      // The stale operations can wait for the next start, and what is stored can still be read.
      if (!(error instanceof DiskFullError)) throw error;
    }
  }

  /** Calls `listener` with the key of each resource of the type: those stored now, and each that changes or goes. */
  watch(type: string, listener: (key: string) => void): void {
    this.#listeners.push((key, changedType) => {
      if (changedType === type.toLowerCase()) listener(key);
    });
    for (const resource of this.list("", type)) listener(idKey(resource.id));
  }

  /** Calls `listener` with the key of each resource, of any type, that changes or goes from now on. */
  watchAll(listener: (key: string) => void): void {
    this.#listeners.push(listener);
  }

  get(id: string): StoredResource | undefined {
    return this.#resources.get(idKey(id));
  }

  /** Returns every resource under `scope`, at any depth, in the order of their keys. The scope "" holds them all. */
  list(scope: string, type?: string): StoredResource[] {
    return [...this.range({ scope, type })];
  }

  /** Does the same as `list`, but reads each resource only when it is asked for. */
  range({ scope, type, after = "" }: ResourceRange): Iterable<StoredResource> {
    const first = `${idKey(scope)}/`;
    const start = after.startsWith(first) && Buffer.byteLength(after) <= MAX_KEY_BYTES ? after : first;
    // "0" is the character after "/".
    return this.#resources
      .getRange({ start, end: `${idKey(scope)}0` })
      .filter(({ key }) => type === undefined || typeOf(key) === type.toLowerCase())
      .map(({ value }) => value);
  }

  operation(id: string): StoredOperation | undefined {
    return this.#operations.get(id.toLowerCase());
  }

  /** Returns the last week's operations on a resource, oldest first. */
  operationsOn(resourceId: string): StoredOperation[] {
    const all = this.#operations.getRange().map(({ value }) => value);
    return [...all.filter((operation) => idKey(operation.resourceId) === idKey(resourceId))].sort((a, b) =>
      a.startTime.localeCompare(b.startTime),
    );
  }

  saveOperation(id: string, operation: StoredOperation): void {
    this.transaction(() => this.#operations.putSync(id, operation));
  }

  /** Makes several changes one transaction, which a throw undoes. Listeners hear of them once it is committed. */
  transaction<Result>(changes: () => Result): Result {
    if (this.#changed) return changes();
    const changed = (this.#changed = new Set<string>());
    let result: Result;
    try {
      result = this.store.transaction(changes);
    } finally {
      this.#changed = undefined;
    }
    for (const id of changed) for (const listener of this.#listeners) listener(idKey(id), typeOf(id));
    return result;
  }

  save(resource: StoredResource): void {
    this.#change(resource.id, () => this.#resources.putSync(idKey(resource.id), resource));
  }

  /** Saves the resource with a new operation running on it, and cancels any other. */
  beginOperation<R extends StoredResource>(resource: R, operation: string = randomUUID()): R & { operation: string } {
    const begun = { ...resource, operation, injected: undefined };
    this.#change(resource.id, () => {
      const before = this.get(resource.id);
      this.#end(before?.operation, "Canceled", PREEMPTED);
      if (before) this.cancelStuckOperation(before);
      this.#operations.putSync(begun.operation, {
        resourceId: resource.id,
        status: "Running",
        startTime: new Date().toISOString(),
      });
      this.#resources.putSync(idKey(resource.id), begun);
    });
    return begun;
  }

  /** Saves the resource with its operation, if it has one, ended. */
  finishOperation(resource: StoredResource, failure?: OperationError): void {
    const status = failure ? "Failed" : "Succeeded";
    this.#change(resource.id, () => {
      this.#end(resource.operation, status, failure);
      this.#resources.putSync(idKey(resource.id), { ...resource, provisioningState: status, operation: undefined });
    });
  }

  /** Removes the resource and everything under it. */
  remove(resource: StoredResource): void {
    const preempted = { code: "OperationPreempted", message: "The resource was deleted." };
    this.transaction(() => {
      for (const gone of [...this.list(resource.id), resource]) {
        this.#change(gone.id, () => {
          if (gone.provisioningState === "Deleting") this.#end(gone.operation, "Succeeded");
          else this.#end(gone.operation, "Canceled", preempted);
          this.cancelStuckOperation(gone);
          this.#resources.removeSync(idKey(gone.id));
        });
      }
    });
  }

  /** Cancels the operation that a fault rule keeps stuck on the resource, if there is one. */
  cancelStuckOperation({ injected }: StoredResource): void {
    if (injected?.heldBy !== undefined) this.#end(injected.operation, "Canceled", PREEMPTED);
  }

  #end(id: string | undefined, status: StoredOperation["status"], error?: OperationError): void {
    const operation = id === undefined ? undefined : this.operation(id);
    if (id && operation)
      this.#operations.putSync(id, { ...operation, status, error, endTime: new Date().toISOString() });
  }

  #change(id: string, writes: () => unknown): void {
    this.transaction(() => {
      writes();
      this.#changed?.add(id);
    });
  }
}

function typeOf(id: string): string {
  return parseId(id)?.type.toLowerCase() ?? "";
}
