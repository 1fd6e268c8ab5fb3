import * as z from "zod";
import { objectOrEmpty, omit, textAt } from "../../../arm/json.ts";
import { fields } from "../../../arm/shape.ts";
import type { AzureKind } from "../../../kind/azure-kind.ts";
import type { CustomObject } from "../../../kind/object.ts";
import { text } from "../../../kind/schema-fields.ts";
import { schemaOf } from "../table/schema.ts";
import { sharedSpecOf } from "../table/shared-spec.ts";
import { kindEntry } from "../table/table.ts";
import { hasEveryField } from "../table/to-arm.ts";
import { appliedVersion } from "./applied-version.ts";
import { type AsoKind, defineAsoKind, requestsIn } from "./define.ts";
import { operatorSpecWith } from "./exports.ts";
import { type AsoSpec, azureName, OPERATOR_FIELDS, owner } from "./fields.ts";
import { type PassedOnFields, passedOnFindings } from "./passed-on-fields.ts";

interface MappedKind extends Omit<AsoKind<AsoSpec>, "spec" | "body" | "status">, PassedOnFields {
  /** `required` and `optional` are the fields of the spec that the CRD describes and validates. */
  required?: z.ZodRawShape;
  optional: z.ZodRawShape;
  status?: z.ZodRawShape;
}

/** Defines a kind whose CRD describes a few fields, and passes the others on to Azure. Most kinds need only this. */
export function defineMappedKind(kind: MappedKind): AzureKind<AsoSpec> {
  const name = `${kind.group}/${kind.kind}`;
  const defined = defineAsoKind<AsoSpec>({
    ...kind,
    spec: () => specSchema(kind, name),
    status: { provisioningState: text("How Azure's last operation on it stands."), ...kind.status },
    keepsUnknownStatus: true,
  });
  const { definition } = defined;
  definition.passedOn = (version) => schemaOf(sharedSpecOf(name, version));
  const versionFor = (object: CustomObject<AsoSpec>): string => {
    const spec = omit(objectOrEmpty(object.spec), OPERATOR_FIELDS);
    const applied = definition.versions.find((version) => version === appliedVersion(object));
    const fits = (version: string): boolean => hasEveryField(sharedSpecOf(name, version), spec);
    return applied ?? definition.versions.find(fits) ?? definition.versions[0];
  };
  return {
    ...defined,
    forObject: (object) => ({ ...defined, ...requestsIn(kind, versionFor(object)) }),
    checkFields: (manifest) =>
      passedOnFindings(sharedSpecOf(name, textAt(manifest, "apiVersion")?.split("/")[1] ?? ""), manifest, kind),
  };
}

/** The API server prunes nothing within a field that is passed on, so a stored object keeps what the table lacks. */
function specSchema(kind: MappedKind, name: string): z.ZodType<AsoSpec> {
  const passedOn = z.unknown().describe("Passed on to Azure, which checks it.");
  const versions = kind.closed ? kindEntry(name).versions : [];
  const others = versions.flatMap((version) => Object.keys(sharedSpecOf(name, version).fields)).sort();
  const described = { azureName, operatorSpec: operatorSpecWith(kind.exportables ?? {}), ...kind.optional };
  const typed = fields(
    { owner, ...kind.required },
    {
      ...described,
      ...Object.fromEntries(
        others.filter((field) => !(field in described || kind.required?.[field])).map((field) => [field, passedOn]),
      ),
    },
  );
  return (kind.closed ? typed : typed.loose()).describe("The resource that is wanted.");
}
