import * as z from "zod";
import type { JsonObject } from "../../../arm/json.ts";
import { fields } from "../../../arm/shape.ts";
import type { AzureKind } from "../../../kind/azure-kind.ts";
import { text } from "../../../kind/schema-fields.ts";
import { appliedVersion } from "./applied-version.ts";
import { type AsoKind, armVersion, defineAsoKind } from "./define.ts";
import { operatorSpecWith } from "./exports.ts";
import { type AsoSpec, azureName, owner } from "./fields.ts";
import { type MappingExceptions, mappedBody } from "./mapping.ts";

interface MappedKind extends Omit<AsoKind<AsoSpec>, "spec" | "body" | "status">, MappingExceptions {
  /** `required` and `optional` are the fields of the spec that the CRD describes and validates. */
  required?: z.ZodRawShape;
  optional: z.ZodRawShape;
  /** These space-separated fields go to Azure unchecked. If there is no such list, any other field does. */
  passedOn?: string;
  status?: z.ZodRawShape;
}

/** Defines an ASO kind whose body follows from its spec by the rule in `mappedBody`. Most kinds need only this. */
export function defineMappedKind(kind: MappedKind): AzureKind<AsoSpec> {
  const others = kind.passedOn
    ?.split(/\s+/)
    .map((name): [string, z.ZodType] => [name, z.unknown().describe("Passed on to Azure, which checks it.")]);
  const typed = fields(
    { owner, ...kind.required },
    {
      azureName,
      operatorSpec: operatorSpecWith(kind.exportables ?? {}),
      ...Object.fromEntries(others ?? []),
      ...kind.optional,
    },
  );
  const defined = defineAsoKind<AsoSpec>({
    ...kind,
    spec: (others ? typed : typed.loose()).describe("The resource that is wanted."),
    status: { provisioningState: text("How Azure's last operation on it stands."), ...kind.status },
    keepsUnknownStatus: true,
    body: (object) => mappedBody(object, object.spec as JsonObject, kind),
  });
  return {
    ...defined,
    forObject(object) {
      const applied = appliedVersion(object);
      return applied && kind.versions.includes(applied) ? { ...defined, apiVersion: armVersion(applied) } : defined;
    },
  };
}
