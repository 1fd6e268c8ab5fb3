import { location, tags } from "../../../arm/resource-type.ts";
import { workspaceType } from "../../../arm/types/workspace.ts";
import { andThen } from "../../../kind/lookup.ts";
import { integer } from "../../../kind/schema-fields.ts";
import { sharedKeys } from "../../../kind/workspace-keys.ts";
import { defineMappedKind } from "./define-mapped.ts";
import type { Exportable } from "./exports.ts";
import { asoResourceGroup } from "./resource-group.ts";

export const asoWorkspace = defineMappedKind({
  group: "operationalinsights.azure.com",
  kind: "Workspace",
  plural: "workspaces",
  versions: ["v1api20210601", "v20250701"],
  description: "A Log Analytics workspace.",
  type: workspaceType,
  owner: asoResourceGroup,
  required: { location },
  optional: { tags, retentionInDays: integer("How many days logs are kept.") },
  // Unlike most types, a workspace has its sku inside `properties`.
  envelope: ["location", "tags", "identity", "etag"],
  exportables: {
    secrets: {
      primarySharedKey: sharedKey("The key for sending logs.", "primary"),
      secondarySharedKey: sharedKey("The spare key.", "secondary"),
    },
  },
});

function sharedKey(description: string, which: "primary" | "secondary"): Exportable {
  return { description, read: ({ id }) => andThen(sharedKeys(id), (keys) => keys[which]) };
}
