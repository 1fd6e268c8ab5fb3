import { ArmError, badRequest } from "../../../arm/errors.ts";
import { idKey, lastName, nameOf } from "../../../arm/id.ts";
import { at, type Json, type JsonObject, mergePatch, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { genericType } from "../../../arm/types/catalogue.ts";
import type { ResourceHandler, Route } from "../../arm/handler.ts";
import { nextTimestamps, type Timestamps } from "../../arm/system-data.ts";
import type { Resources, StoredResource } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";
import { HOST_LABEL } from "./host-names.ts";
import { withoutWriteOnly } from "./record-table.ts";
import { type Envelope, presentEnvelope } from "./records.ts";

/** A service whose resources each have a host name, so that no two of them can have the same name. */
export interface NamedService<State> {
  type: string;
  /** A name that cannot be a host's is refused with the first code, and one that is taken with the second. */
  codes: [invalid: string, taken: string];
  /** Azure shows these properties if they were not sent. */
  defaults: JsonObject;
  /** Clients send these properties back, and they are ignored. */
  readOnly: string[];
  computed: (resource: StoredResource<Envelope, State>) => JsonObject;
}

/** Makes a handler that takes any properties, as a plain record does, and so also opens what was stored as one. */
export function namedRecords<State extends Timestamps>(
  { resources, directory }: ProviderContext,
  { type, codes: [invalid, taken], defaults, readOnly, computed }: NamedService<State>,
): ResourceHandler<Envelope, State> {
  const generic = genericType(type);
  return {
    type: { ...generic, filledByAzure: [...generic.filledByAzure, ...readOnly] },
    mergesPatches: true,
    routes: [nameAvailability(resources, type)],
    accept(id, _body, previous) {
      const name = nameOf(id);
      if (!previous && !HOST_LABEL.test(name))
        throw badRequest(invalid, `"${name}" cannot be part of a host name. Use letters, digits and inner hyphens.`);
      if (!previous && named(resources, type, name))
        throw new ArmError(409, taken, `Another resource group has a ${type} named "${name}". Choose another name.`);
      return {
        provisioningState: "Succeeded",
        state: { ...previous?.state, ...nextTimestamps(previous?.state) } as State,
      };
    },
    present(resource) {
      const shown = withoutWriteOnly(type, presentEnvelope(resource, directory));
      const properties = { ...mergePatch(defaults, objectOrEmpty(shown.properties)), ...computed(resource) };
      return { tags: {}, ...shown, properties };
    },
  };
}

export function named(resources: Resources, type: string, name: string): StoredResource | undefined {
  return resources.list("", type).find(({ id }) => idKey(lastName(id)) === idKey(name));
}

export function propertiesOf({ body }: Pick<StoredResource, "body">): JsonObject {
  return objectOrEmpty(at(body, "properties"));
}

/** ARM takes a boolean as text too. */
export function isTrue(value: Json | undefined): boolean {
  return value === true || (typeof value === "string" && value.toLowerCase() === "true");
}

/** In Azure a name must be free everywhere, and here in the home. */
export function nameAvailability(resources: Resources, type: string): Route {
  const provider = type.replace(/\/.*/, "").replace(".", "\\.");
  return [
    new RegExp(`^POST /subscriptions/[^/]+/providers/${provider}(/locations/[^/]+)?/checkNameAvailability$`, "i"),
    ({ body }) => {
      const name = textAt(body, "name") ?? "";
      const refusal = { nameAvailable: false, reason: "AlreadyExists", message: `The name ${name} is already in use.` };
      return { status: 200, body: named(resources, type, name) ? refusal : { nameAvailable: true } };
    },
  ];
}
