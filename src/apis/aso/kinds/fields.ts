import * as z from "zod";
import { fields } from "../../../arm/shape.ts";
import { objectName, withRules } from "../../../kind/crd.ts";
import { text, textMap } from "../../../kind/schema-fields.ts";

const armId = z
  .string()
  .max(2048)
  .regex(/^\/([Ss][Uu][Bb][Ss][Cc][Rr][Ii][Pp][Tt][Ii][Oo][Nn][Ss]|[Pp][Rr][Oo][Vv][Ii][Dd][Ee][Rr][Ss])\/[^/]+/)
  .describe("The resource's ARM id, for one that no object stands for.");

export const azureName = text("The resource's name in Azure. The object's own name unless given.");

export const owner = withRules(
  fields({}, { name: objectName.describe("The owning object, in the same namespace."), armId }).describe(
    "What the resource is created in. Deleting an owning object deletes this one.",
  ),
  { rule: "has(self.name) != has(self.armId)", message: "give either owner.name or owner.armId" },
);

export const reference = withRules(
  fields(
    {},
    {
      group: text("The object's API group, such as network.azure.com."),
      kind: text("The object's kind."),
      name: objectName.describe("The object's name, in the same namespace."),
      armId,
    },
  ),
  {
    rule: "has(self.armId) ? !has(self.name) : has(self.group) && has(self.kind) && has(self.name)",
    message: "give either armId, or group, kind and name",
  },
);

export const secretKey = z.object({
  name: objectName.describe("The Secret, in the same namespace."),
  key: text("The key that holds the value."),
});

const MAX_EXPORTS = 64;

function expressions(kind: string): z.ZodArray<typeof expression> {
  return withRules(
    z.array(expression).max(MAX_EXPORTS).describe(`Values to write to ${kind}s once the resource is ready.`),
    {
      rule: "self.all(a, !has(a.key) || self.exists_one(b, has(b.key) && a.name == b.name && a.key == b.key))",
      message: "two expressions write the same name and key",
    },
  );
}

const expression = fields(
  {
    name: objectName.describe("The object to write to. Entries with the same name are merged."),
    value: text("A CEL expression over `self`, giving a string or a map of strings."),
  },
  {
    key: z.string().max(253).describe("The key for a string. Left out for a map."),
    labels: textMap("Labels to put on that object. Each value is a CEL expression."),
    annotations: textMap("Annotations to put on that object. Each value is a CEL expression."),
  },
);

export const operatorSpec = fields(
  {},
  { configMapExpressions: expressions("ConfigMap"), secretExpressions: expressions("Secret") },
).describe("Settings for the operator, which are not sent to Azure.");

/** The operator reads these fields of a spec itself, so they are not in ARM's body. */
export const OPERATOR_FIELDS = ["azureName", "owner", "operatorSpec"];

export type Reference = z.infer<typeof reference>;

/** The dialect reads these fields in the spec of any of its kinds. */
export interface AsoSpec {
  azureName?: string;
  owner?: z.infer<typeof owner>;
  operatorSpec?: z.infer<typeof operatorSpec>;
}
