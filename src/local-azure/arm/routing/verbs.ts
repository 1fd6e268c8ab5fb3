import { checkEnvelope } from "../../../arm/envelope.ts";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { childId, formatId, groupId, nameOf, parentId, parentOf, parseId, type ResourceId } from "../../../arm/id.ts";
import { at, isObject, type JsonObject, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { coerce, readBody } from "../../../arm/read-body.ts";
import { type Resources, type StoredResource, shownState } from "../../store/resources.ts";
import { requirePreconditions } from "../etags.ts";
import type { OperationFaults } from "../faults/operations.ts";
import type { ResourceHandler } from "../handler.ts";
import { actionHeaders, resultHeaders, statusHeaders } from "../operations.ts";
import { inApiVersion, present } from "../present.ts";
import type { ArmReply, ArmRequest } from "../request.ts";
import { write } from "../write.ts";
import { withoutEchoedDefaults } from "./defaulted-fields.ts";
import { patched } from "./patch.ts";

/** Throws ARM's 404 unless everything above the resource exists. Returns its id, in the case of its stored parents. */
export function locate(
  resources: Resources,
  id: ResourceId,
  typeName: string,
  noParentCode = "ParentResourceNotFound",
): ResourceId {
  const parent = parentId(id);
  if (!parent) return id;
  if (!resources.get(formatId(groupId(id.subscription, id.resourceGroup)))) throw groupNotFound(id.resourceGroup);
  const stored = parseId(resources.get(formatId(parent))?.id ?? "");
  if (stored) return childId(stored, typeName, nameOf(id));
  // Azure makes a nested resource named `default` by itself, such as a storage account's blob service.
  if (parent.names.length > 1 && nameOf(parent) === "default")
    return childId(locate(resources, parent, parent.type), typeName, nameOf(id));
  throw new ArmError(404, noParentCode, `${formatId(parent)} does not exist. Create it first.`);
}

export function groupNotFound(name: string): ArmError {
  return new ArmError(404, "ResourceGroupNotFound", `Resource group "${name}" does not exist.`);
}

/** Carries out ARM's verbs on one resource. None awaits, so no other request comes between a check and its write. */
export class Verbs {
  readonly #stored: StoredResource | undefined;

  constructor(
    private readonly deps: { resources: Resources; operationFaults: OperationFaults },
    private readonly handler: ResourceHandler,
    private readonly id: ResourceId,
    private readonly request: ArmRequest,
  ) {
    this.#stored = deps.resources.get(formatId(id));
  }

  existing(): StoredResource {
    if (this.#stored) return this.#stored;
    if (this.id.names.length === 0) throw groupNotFound(this.id.resourceGroup);
    const message = `Resource group "${this.id.resourceGroup}" has no ${this.id.type} named "${nameOf(this.id)}".`;
    throw this.handler.notFound?.(this.id) ?? new ArmError(404, "ResourceNotFound", message);
  }

  get(): ArmReply {
    const stored = this.existing();
    const usual = { status: 200, body: this.#show(stored) };
    return this.handler.reply?.(usual, stored, this.request) ?? usual;
  }

  put(): ArmReply {
    const { handler, request } = this;
    this.#requirePreconditions();
    const written = this.#write(withoutEchoedDefaults(handler, this.#body(), this.#stored));
    const { operation } = written;
    const parentLocation = textAt(this.deps.resources.get(parentOf(written.id))?.body, "location");
    const usual = {
      status: handler.putStatus ?? (this.#stored ? 200 : 201),
      body: this.#show(written),
      headers: operation
        ? statusHeaders({ ...written, operation, parentLocation }, request, handler.operationPrefix)
        : {},
    };
    return handler.reply?.(usual, written, request) ?? usual;
  }

  patch(): ArmReply {
    const { handler, request } = this;
    if (!this.#stored && handler.patchCreates) return this.put();
    const stored = this.existing();
    this.#requirePreconditions();
    if (!handler.mergesPatches) return this.#patchTags(stored);
    const whole = handler.withChildren?.(stored) ?? objectOrEmpty(stored.body);
    const written = this.#write(patched(whole, this.#body()), stored.unknown);
    const { operation } = written;
    if (!operation) return { status: 200, body: this.#show(written) };
    const body = this.#echo("PATCH", written);
    return { status: 202, body, headers: actionHeaders({ ...written, operation }, request, handler.operationPrefix) };
  }

  #write(sent: JsonObject, stillUnknown: string[] = []): StoredResource {
    this.#requireGroupNotDeleting();
    const { resources, operationFaults } = this.deps;
    const written = write(resources, this.handler, { id: this.id, sent, stillUnknown });
    return operationFaults.afterWrite(this.request, written, !this.#stored);
  }

  /** Changes the tags, which are replaced as a whole, and disturbs nothing. */
  #patchTags(stored: StoredResource): ArmReply {
    const { handler } = this;
    this.#requireGroupNotDeleting();
    const sent = coerce(handler.type.shape, this.#body());
    const { body } = readBody(handler.type, {
      ...objectOrEmpty(stored.body),
      tags: at(sent, "tags") ?? at(stored.body, "tags"),
    });
    checkEnvelope(handler.type, objectOrEmpty(body));
    const ignored = Object.keys(objectOrEmpty(at(sent, "properties"))).map(
      (name) => `${name} (in a PATCH, which changes only tags)`,
    );
    const resource = { ...stored, body, unknown: [...new Set([...stored.unknown, ...ignored])] };
    this.deps.resources.save(resource);
    return { status: 200, body: this.#show(resource) };
  }

  delete(): ArmReply {
    const { handler, request } = this;
    const { resources, operationFaults } = this.deps;
    // A missing resource group is a 404, where any other missing resource is a 204.
    const stored = this.id.names.length === 0 ? this.existing() : this.#stored;
    if (!stored) return { status: 204 };
    this.#requirePreconditions();
    const refusal = handler.refuseDelete?.(stored);
    if (refusal) throw refusal;
    const injected = operationFaults.insteadOfDelete(request, stored);
    if (injected) return { status: 202, headers: resultHeaders(injected, request, handler.operationPrefix) };
    if (!handler.asyncDelete) {
      const body = this.#echo("DELETE", stored);
      resources.remove(stored);
      return { status: handler.deleteStatus ?? 200, body };
    }
    const { operation, provisioningState } = stored;
    const deleting =
      operation && provisioningState === "Deleting"
        ? { ...stored, operation }
        : resources.beginOperation({ ...stored, provisioningState: "Deleting" });
    return { status: 202, headers: resultHeaders(deleting, request, handler.operationPrefix) };
  }

  #show(resource: StoredResource): JsonObject {
    return inApiVersion(this.handler, present(this.handler, resource, true), this.request);
  }

  #echo(verb: "PATCH" | "DELETE", resource: StoredResource): JsonObject | undefined {
    return this.handler.returnsResourceOn?.includes(verb) ? this.#show(resource) : undefined;
  }

  #body(): JsonObject {
    if (isObject(this.request.body)) return this.request.body;
    throw badRequest("InvalidRequestContent", "The request needs a JSON object as its body.");
  }

  #requirePreconditions(): void {
    const { handler, request } = this;
    const preconditions = handler.preconditions?.(request.query.get("api-version") ?? "") ?? [];
    requirePreconditions(request, preconditions, () => this.#stored && this.#show(this.#stored));
  }

  #requireGroupNotDeleting(): void {
    const group = this.deps.resources.get(formatId(groupId(this.id.subscription, this.id.resourceGroup)));
    if (!group || shownState(group) !== "Deleting") return;
    const message = `Resource group "${this.id.resourceGroup}" is being deleted, and takes no more writes.`;
    throw new ArmError(409, "ResourceGroupBeingDeleted", message);
  }
}
