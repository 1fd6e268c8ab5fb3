import * as z from "zod";
import { location, tags } from "../../../arm/resource-type.ts";
import { fields } from "../../../arm/shape.ts";
import { managedBy } from "../../../arm/types/resource-group.ts";
import { text } from "../../../kind/schema-fields.ts";
import { defineAsoKind } from "./define.ts";
import { azureName, operatorSpec } from "./fields.ts";

export const asoResourceGroup = defineAsoKind({
  group: "resources.azure.com",
  kind: "ResourceGroup",
  versions: ["v1api20200601"],
  description: "An Azure resource group. It is deleted only once all that it holds is being deleted too.",
  spec: () =>
    fields({ location }, { azureName: azureName.min(1).max(90), managedBy, tags, operatorSpec }).describe(
      "The group that is wanted.",
    ),
  status: {
    location,
    managedBy,
    tags,
    properties: z
      .object({ provisioningState: text("How Azure's last operation on it stands.") })
      .describe("The group's state."),
  },
});
