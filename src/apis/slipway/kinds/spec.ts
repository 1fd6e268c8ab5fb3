import * as z from "zod";
import { location, tags } from "../../../arm/resource-type.ts";
import { fields } from "../../../arm/shape.ts";
import { objectName, withRules } from "../../../kind/crd.ts";
import { rawObject, text } from "../../../kind/schema-fields.ts";
import { operatorSpec } from "../../aso/kinds/fields.ts";
import { identity } from "../../crossplane/kinds/identity.ts";

export const SLIPWAY_GROUP = "azure.slipway.dev";

export const objectReference = fields(
  { name: objectName.describe("The object's name, in the same namespace.") },
  {
    kind: text("Its kind. The default is ArmResource."),
    group: text("Its API group. For a kind of ASO's that Slipway serves, this may be left out."),
    apiVersion: text("Its group and version, in place of `group`."),
  },
);

export const armResourceSpec = withRules(
  fields(
    {
      type: z
        .string()
        .max(256)
        .regex(/^[A-Za-z][\w.]*(\/\w+)+@\d{4}-\d\d-\d\d(-[a-zA-Z]+)?$/)
        .describe("The ARM type and its api-version, such as Microsoft.Network/virtualNetworks@2024-05-01."),
    },
    {
      name: text("Its name in Azure. The object's own name unless given.").max(1024),
      parentId: text("The ARM id of what it is created in. The default is the credential's subscription.").max(2048),
      parentRef: objectReference.describe("The object for that, in place of parentId. Deleting it deletes this one."),
      location,
      tags,
      identity,
      body: rawObject(
        "The rest of ARM's body, such as `properties`. Any value may be {secretKeyRef: {name, key}}, {configMapKeyRef: {name, key}}, or {armIdRef: {kind, name}} for another object's id.",
      ),
      operatorSpec,
    },
  ).describe("The resource that is wanted."),
  { rule: "!has(self.parentId) || !has(self.parentRef)", message: "give parentId or parentRef, and not both" },
);

export type ArmResourceSpec = z.infer<typeof armResourceSpec>;

export function typeNameOf({ type }: ArmResourceSpec): string {
  return type.split("@")[0] ?? "";
}
