import { normalLocation, parseId } from "../../../arm/id.ts";
import { type JsonObject, objectOrEmpty, own } from "../../../arm/json.ts";
import { readReply } from "../../../arm/read-body.ts";
import type { ResourceType } from "../../../arm/resource-type.ts";
import { genericType } from "../../../arm/types/catalogue.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { presentIdentity } from "../../arm/identities.ts";
import type { Directory } from "../../arm/sign-in.ts";
import { nextTimestamps, systemData, type Timestamps } from "../../arm/system-data.ts";
import type { Resources, StoredResource } from "../../store/resources.ts";
import { withComputedProperties } from "./computed-properties.ts";
import { ListedChildren } from "./listed-children.ts";
import { listedKeys } from "./record-keys.ts";
import { withoutWriteOnly } from "./record-table.ts";
import { storageServiceOf } from "./storage-services.ts";

export interface Envelope {
  location?: string;
  identity?: { type?: string; userAssignedIdentities?: Record<string, unknown> };
}

/** Returns the stored body, with what ARM fills in for any type. */
export function presentEnvelope(
  { id, body, state }: StoredResource<Envelope, Timestamps>,
  directory: Directory,
): JsonObject {
  return {
    ...(body as JsonObject),
    location: body.location && normalLocation(body.location),
    identity: body.identity && presentIdentity(body.identity, id, directory.tenant),
    systemData: systemData(state, directory.clientId),
  };
}

/** Makes a handler that keeps what it is sent, and runs nothing. A `limit` ends a warning that says so. */
export function recordHandler<Body extends Envelope>(
  type: ResourceType<Body>,
  directory: Directory,
  limit?: string,
): ResourceHandler<Body, Timestamps> {
  return {
    type,
    mergesPatches: true,
    accept: (_id, _body, previous) => ({ provisioningState: "Succeeded", state: nextTimestamps(previous?.state) }),
    present: (resource) => ({ ...presentEnvelope(resource, directory), type: parseId(resource.id)?.type }),
    report: () => ({ warnings: limit ? [`It is only a record: ${limit}.`] : [] }),
  };
}

/** An earlier release kept the type as plain records. One that does not fit its schema is still shown as it was stored. */
export function withOlderRecords<Body, State extends Timestamps = Timestamps>(
  directory: Directory,
  handler: ResourceHandler<Body, State>,
): ResourceHandler<Body, State> {
  const fits = ({ body }: StoredResource<Body, State>): boolean =>
    handler.type.body.safeParse(readReply(handler.type, objectOrEmpty(body))).success;
  return {
    ...handler,
    present: (resource, detailed) =>
      fits(resource)
        ? handler.present(resource, detailed)
        : presentEnvelope({ ...resource, body: objectOrEmpty(resource.body) }, directory),
    action: (resource, ...rest) => (fits(resource) ? handler.action?.(resource, ...rest) : undefined),
  };
}

/**
 * Recordings of Azure show that these types rest in a state other than Succeeded. Azure's SDK for Go takes such a state
 * for work in progress, so a write has an operation, by which it learns of the end.
 */
export const SUCCEEDED_STATES: Record<string, string> = { "microsoft.sql/servers/outboundfirewallrules": "Ready" };

/** Makes the handlers of the types that no provider serves. */
export function genericHandlers(directory: Directory, resources: Resources): (type: string) => ResourceHandler {
  const handlerOf = (type: string): ResourceHandler => {
    const plain = recordHandler(genericType(type), directory, "the local Azure neither checks nor runs this type");
    const succeededState = own(SUCCEEDED_STATES, type.toLowerCase());
    const handler: typeof plain = {
      ...plain,
      succeededState,
      accept: (id, body, previous) => ({
        ...plain.accept(id, body, previous),
        ...(succeededState && { provisioningState: "Creating" }),
        body: children.store(id, body),
      }),
      withChildren: ({ id, body }) => children.restore(type, id, objectOrEmpty(body)),
      present(resource, detailed) {
        const shown = withoutWriteOnly(type, children.show(type, resource.id, plain.present(resource, detailed)));
        const computed = withComputedProperties(type, resource.id, shown, directory.tenant);
        return { ...shown, properties: { ...storageServiceOf(type)?.defaults, ...computed } };
      },
      action(resource, path, { method }) {
        const body = method === "POST" ? listedKeys(resource, path, directory) : undefined;
        return body && { status: 200, body };
      },
    };
    return handler;
  };
  const children = new ListedChildren(resources, handlerOf);
  return handlerOf;
}
