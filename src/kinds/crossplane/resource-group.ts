import { normalLocation } from "../../arm/id.ts";
import { textAt } from "../../arm/json.ts";
import { readReply } from "../../arm/read-body.ts";
import { location, tags } from "../../arm/resource-type.ts";
import { managedBy, resourceGroupType } from "../../arm/types/resource-group.ts";
import { block } from "../described.ts";
import { fromAzure, type Later } from "../lookup.ts";
import { Problem } from "../problem.ts";
import { defineManagedKinds } from "./define.ts";

const API_VERSION = "2023-07-01";

const parameters = block("", { location, managedBy, tags });

export const crossplaneResourceGroups = defineManagedKinds({
  service: "",
  kind: "ResourceGroup",
  plural: "resourcegroups",
  versions: ["v1beta1"],
  description: "An Azure resource group. It is deleted only once it is empty.",
  type: resourceGroupType,
  apiVersion: API_VERSION,
  parameters: () => parameters,
  required: ["location"],
  observed: parameters.shape,
  observe(resource) {
    const { location, managedBy, tags } = readReply(resourceGroupType, resource);
    return { location, managedBy, tags };
  },
  body: ({ location, managedBy, tags }) => ({
    location: location && normalLocation(location),
    managedBy: managedBy || undefined,
    tags,
  }),
  beforeDelete: requireEmpty,
});

/** ARM would delete them all, whoever made them. */
function requireEmpty(id: string): Later<undefined> {
  return fromAzure({ verb: "list", path: `${id}/resources`, apiVersion: API_VERSION }, (answer) => {
    const held = Array.isArray(answer?.value) ? answer.value : [];
    if (held.length === 0) return undefined;
    const names = held.slice(0, 5).map((item) => `${textAt(item, "type") ?? ""}/${textAt(item, "name") ?? ""}`);
    const more = held.length > names.length ? ` and ${held.length - names.length} more` : "";
    const cure = "Delete them first, or set a policy that leaves the group in Azure.";
    throw new Problem("passing", "ResourceGroupNotEmpty", `The group still holds ${names.join(", ")}${more}. ${cure}`);
  });
}
