import { type UserAssignedIdentityBody, userAssignedIdentityType } from "../../../arm/types/user-assigned-identity.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { principalOf } from "../../arm/identities.ts";
import type { Timestamps } from "../../arm/system-data.ts";
import type { ProviderContext } from "../context.ts";
import { presentEnvelope, recordHandler } from "../shared/records.ts";
import { fieldsSince } from "../shared/reply-fields.ts";
import { serveIdentity } from "./endpoint.ts";

/** An identity has the same ids here as in every resource that it is assigned to. */
export async function managedIdentityProvider(context: ProviderContext): Promise<ResourceHandler[]> {
  const { directory, runtime } = context;
  if (runtime) await serveIdentity(context);
  const identities: ResourceHandler<UserAssignedIdentityBody, Timestamps> = {
    ...recordHandler(userAssignedIdentityType, directory),
    omitsSucceeded: true,
    inApiVersion: fieldsSince({ "2024-11-30": "properties.isolationScope" }),
    reply: (usual, { id }) =>
      usual.status === 201 ? { ...usual, headers: { ...usual.headers, location: encodeURI(id) } } : usual,
    present: (identity) => ({
      tags: {},
      ...presentEnvelope(identity, directory),
      systemData: undefined,
      properties: {
        isolationScope: "None",
        ...identity.body.properties,
        ...principalOf(identity.id),
        tenantId: directory.tenant,
      },
    }),
  };
  return [identities];
}
