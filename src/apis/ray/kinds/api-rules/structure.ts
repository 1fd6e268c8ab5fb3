import { isObject, own } from "../../../../arm/json.ts";
import { didYouMean } from "../../../../kind/suggest.ts";
import table from "../../table/core-types.json";
import { parseQuantity } from "../quantity.ts";
import { eachOf, type Faults, when } from "./fault.ts";

/** This gives the type of each field of each type. `[]T` is a list of T, and `{}T` is a map. */
const TYPES: Record<string, Record<string, string>> = table;

const LEAVES: Record<string, [fits: (value: unknown) => boolean, wanted: string]> = {
  any: [() => true, ""],
  string: [(value) => typeof value === "string", "text. Put it in quotes"],
  integer: [Number.isInteger, "a whole number"],
  boolean: [(value) => typeof value === "boolean", "true or false"],
  intOrString: [(value) => typeof value === "string" || Number.isInteger(value), "a whole number or a name"],
  quantity: [
    (value) => typeof value === "number" || (typeof value === "string" && parseQuantity(value.trim()) !== undefined),
    "a quantity, such as 2, 500m or 4Gi",
  ],
};

/** Finds the unknown fields and the values of the wrong type. `type` is a name from Kubernetes' API, such as Pod. */
export function* structureFaults(value: unknown, type: string, field = ""): Faults {
  if (value === null || value === undefined) return;
  const leaf = own(LEAVES, type);
  if (leaf) yield* when(!leaf[0](value), field, `must be ${leaf[1]}.`);
  else if (type.startsWith("[]")) {
    if (!Array.isArray(value)) yield { field, problem: "must be a list." };
    else yield* eachOf(value, field, (item, place) => structureFaults(item, type.slice(2), place));
  } else if (!isObject(value)) yield { field, problem: "must be an object." };
  else for (const [name, member] of Object.entries(value)) yield* memberFaults(name, member, type, field);
}

function memberFaults(name: string, member: unknown, type: string, parent: string): Faults {
  if (type.startsWith("{}")) return structureFaults(member, type.slice(2), `${parent}[${name}]`);
  const fields = TYPES[type] ?? {};
  const field = parent ? `${parent}.${name}` : name;
  const known = own(fields, name);
  if (known) return structureFaults(member, known, field);
  return when(member !== undefined, field, `is not a field of a ${type}.${didYouMean(name, Object.keys(fields))}`);
}
