import { ArmError } from "../arm/errors.ts";
import { idKey, lastName, parentOf } from "../arm/id.ts";
import { type JsonObject, objectOrEmpty, textAt } from "../arm/json.ts";
import { ONLY_PART, type Part, partAt } from "../arm/parts.ts";
import { etagOf, outcomeOf, provisioningState } from "../arm/resource-type.ts";
import { ArmClient, type Method, type RequestContent, type WriteResult } from "./client.ts";

const BUSY_PARENT_MS = 3000;

/**
 * Reads and writes each part of a resource as if it were a child with an id of its own. A write is a PATCH of the
 * parent that names nothing else, so it can neither undo another's change there nor erase a secret.
 */
export class PartAwareClient extends ArmClient {
  /** A PATCH replaces a list whole, so the writes to one parent take turns. This holds the last in each line. */
  readonly #lastWrites = new Map<string, Promise<unknown>>();

  override async get(path: string, apiVersion: string): Promise<JsonObject | undefined> {
    const part = partAt(path);
    if (!part) return super.get(path, apiVersion);
    return find(part, await super.get(parentOf(path), apiVersion), path);
  }

  override async list(path: string, apiVersion: string): Promise<JsonObject[]> {
    const member = `${path}/${ONLY_PART}`;
    const part = partAt(member);
    if (!part) return super.list(path, apiVersion);
    return asResources(part, await super.get(parentOf(member), apiVersion), path);
  }

  override send(
    method: Exclude<Method, "GET">,
    path: string,
    apiVersion: string,
    content: RequestContent,
  ): Promise<WriteResult> {
    const part = method === "PUT" || method === "DELETE" ? partAt(path) : undefined;
    if (!part) return super.send(method, path, apiVersion, content);
    const properties = method === "PUT" ? objectOrEmpty(content.body?.properties) : undefined;
    return this.#inTurn(idKey(parentOf(path)), () => this.#patchParent(part, path, apiVersion, properties));
  }

  async #patchParent(part: Part, id: string, apiVersion: string, properties?: JsonObject): Promise<WriteResult> {
    const parentId = parentOf(id);
    const parent = await super.get(parentId, apiVersion);
    if (!properties && !find(part, parent, id)) return { body: {} };
    if (!parent) throw new ArmError(404, "ParentResourceNotFound", `Azure has no ${parentId}. Create it first.`);
    // The parts that the parent shows during an operation may not be those that it has afterwards.
    if (outcomeOf(provisioningState(parent)) === "running") {
      const message = `${parentId} is ${provisioningState(parent)}. It is written to once that has ended.`;
      throw new ArmError(409, "ReconciliationBlocked", message, { retryAfterMs: BUSY_PARENT_MS });
    }
    const body = part.patch(parent, lastName(id), properties);
    const accepted = await super.send("PATCH", parentId, apiVersion, { body, ifMatch: etagOf(parent) });
    return { ...accepted, body: find(part, accepted.body, id) ?? {} };
  }

  async #inTurn<T>(key: string, write: () => Promise<T>): Promise<T> {
    const turn = (this.#lastWrites.get(key) ?? Promise.resolve()).then(write, write);
    this.#lastWrites.set(key, turn);
    try {
      return await turn;
    } finally {
      if (this.#lastWrites.get(key) === turn) this.#lastWrites.delete(key);
    }
  }
}

function find(part: Part, parent: JsonObject | undefined, id: string): JsonObject | undefined {
  const all = asResources(part, parent, id.slice(0, id.lastIndexOf("/")));
  return all.find((resource) => idKey(textAt(resource, "id") ?? "") === idKey(id));
}

/** A part is busy while its parent is. It does not fail with its parent, which is for the parent's object to repair. */
function asResources(part: Part, parent: JsonObject | undefined, collection: string): JsonObject[] {
  if (!parent) return [];
  const state = outcomeOf(provisioningState(parent)) === "running" ? provisioningState(parent) : "Succeeded";
  return part.itemsIn(parent).map(([name, properties]) => ({
    id: `${collection}/${name}`,
    name,
    properties: { ...properties, provisioningState: state },
  }));
}
