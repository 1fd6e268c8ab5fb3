import { location, tags } from "../../../arm/resource-type.ts";
import { andThen } from "../../../kind/lookup.ts";
import { integer } from "../../../kind/schema-fields.ts";
import { sharedKeys } from "../../../kind/workspace-keys.ts";
import { defineMappedKind } from "./define-mapped.ts";
import type { Exportable } from "./exports.ts";

export const asoWorkspace = defineMappedKind({
  group: "operationalinsights.azure.com",
  kind: "Workspace",
  versions: ["v1api20210601"],
  description: "A Log Analytics workspace.",
  required: { location },
  optional: { tags, retentionInDays: integer("How many days logs are kept.") },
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
