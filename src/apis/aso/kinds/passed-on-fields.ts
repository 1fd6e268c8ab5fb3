import { at, type JsonObject, objectOrEmpty } from "../../../arm/json.ts";
import { API_VERSION_ANNOTATION, type FieldFinding } from "../../../kind/azure-kind.ts";
import type { FieldType, ObjectType } from "../table/format.ts";
import { type Mismatch, mismatches } from "../table/mismatches.ts";
import { idNameOf } from "../table/passing-on.ts";
import { OPERATOR_FIELDS } from "./fields.ts";

export interface PassedOnFields {
  /** If this is set, Azure is taken to have no field but the table's, unless an annotation names an api-version. */
  closed?: true;
  /** Azure has fields of these names too, which the table lacks. */
  omitted?: string[];
}

/** Compares a manifest with the table, for its CRD leaves most fields to Azure. Only an unknown field can be an error. */
export function passedOnFindings(
  spec: ObjectType<FieldType>,
  manifest: JsonObject,
  kind: PassedOnFields,
): FieldFinding[] {
  const mayExist = !kind.closed || Boolean(at(manifest, "metadata", "annotations", API_VERSION_ANNOTATION));
  const findingsOf = (mismatch: Mismatch): FieldFinding[] => {
    const { path, message, hint } = mismatch;
    if (mismatch.of !== "field") return [{ path, severity: "warning", message: `${message}.${hint}` }];
    const { field, known } = mismatch;
    if (kind.omitted?.includes(field) || known.some((name) => isSpellingOf(field, name))) return [];
    return hint || !mayExist
      ? [{ path, severity: "error", message: `${message}.${hint}` }]
      : [
          {
            path,
            severity: "warning",
            message: `${message} that Slipway knows. It is passed on, and Azure may ignore it.`,
          },
        ];
  };
  const type = {
    fields: { ...spec.fields, ...Object.fromEntries(OPERATOR_FIELDS.map((name) => [name, "any"] as const)) },
  };
  return mismatches(type, objectOrEmpty(manifest.spec), ["spec"], { anyCase: false }).flatMap(findingsOf);
}

/** The mapping to ARM also accepts `xFromConfig` for any field `x`, and ARM's own `xId` for `xReference`. */
function isSpellingOf(field: string, name: string): boolean {
  return field === `${name}FromConfig` || field.toLowerCase() === idNameOf(name)?.toLowerCase();
}
