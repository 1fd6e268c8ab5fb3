import { at, type JsonObject, textAt } from "../../../arm/json.ts";
import { API_VERSION_ANNOTATION, type FieldFinding } from "../../../kind/azure-kind.ts";
import type { Condition } from "../../../kind/conditions.ts";
import type { AnyObject } from "../../../kind/object.ts";
import { type ArmBody, armBodyOf } from "../../aso/table/arm-body.ts";
import { type Mismatch, mismatches } from "../../aso/table/mismatches.ts";
import { isReference } from "./body.ts";

const MAX_IN_CONDITION = 5;

/** Returns what ASO's table knows of an ArmResource's body. The object need not be valid. */
export function knownBodyOf(object: JsonObject | AnyObject): ArmBody | undefined {
  const [type = "", named = ""] = textAt(object, "spec", "type")?.split("@") ?? [];
  return armBodyOf(type, textAt(object, "metadata", "annotations", API_VERSION_ANNOTATION) ?? named);
}

/**
 * Compares an ArmResource's body with ASO's table. Azure adds to its enums, and has fields that ASO leaves out, so
 * only a wrong type is an error. In an api-version that the table lacks nothing is, and a new name is expected.
 */
export function bodyFindings(object: JsonObject | AnyObject): FieldFinding[] {
  const known = knownBodyOf(object);
  if (!known) return [];
  const findingsOf = ({ of, path, message, hint }: Mismatch): FieldFinding[] => {
    if (of === "type" && known.isExact) return [{ path, severity: "error", message: `${message}.` }];
    if (of === "type")
      return [{ path, severity: "warning", message: `${message} in the api-versions that Slipway knows.` }];
    if (!hint && !known.isExact) return [];
    return [{ path, severity: "warning", message: `${message}${of === "field" ? " that Slipway knows" : ""}.${hint}` }];
  };
  const reading = { anyCase: true, isPlaceholder: isReference };
  return mismatches(known.type, at(object, "spec", "body") ?? {}, ["spec", "body"], reading).flatMap(findingsOf);
}

/** The operator sends the body all the same, because Azure is the judge. There is no condition if nothing is found. */
export function schemaMismatchCondition(object: AnyObject): Condition[] {
  const found = bodyFindings(object).map(({ message }) => message);
  if (found.length === 0) return [];
  const more = found.length > MAX_IN_CONDITION ? ["slipway check lists the rest."] : [];
  return [
    {
      type: "SchemaMismatch",
      status: "True",
      severity: "Warning",
      reason: "UnexpectedFields",
      message: [...found.slice(0, MAX_IN_CONDITION), ...more].join(" "),
      observedGeneration: object.metadata.generation,
    },
  ];
}
