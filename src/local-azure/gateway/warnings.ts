import { isUnset, type Json } from "../../arm/json.ts";

export type Check = [field: string, value: Json | undefined, why: string];

/** A warning for each of the fields that is set. */
export function notActedOn(checks: Check[]): string[] {
  return checks.filter(([, value]) => !isUnset(value)).map(([field, , why]) => `${field} is not acted on: ${why}.`);
}
