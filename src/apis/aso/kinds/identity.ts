import { parseId } from "../../../arm/id.ts";
import { location, tags } from "../../../arm/resource-type.ts";
import { defineMappedKind } from "./define-mapped.ts";
import { property } from "./exports.ts";

const ids = {
  clientId: property("The id that it signs in with.", "properties", "clientId"),
  principalId: property("The id that roles are assigned to.", "properties", "principalId"),
  tenantId: property("Its tenant.", "properties", "tenantId"),
};

export const asoIdentity = defineMappedKind({
  group: "managedidentity.azure.com",
  kind: "UserAssignedIdentity",
  versions: ["v1api20230131"],
  description: "A managed identity that several resources can share.",
  required: { location },
  optional: { tags },
  exportables: {
    configMaps: ids,
    secrets: {
      ...ids,
      subscriptionId: { description: "Its subscription.", read: ({ id }) => parseId(id)?.subscription },
    },
  },
});
