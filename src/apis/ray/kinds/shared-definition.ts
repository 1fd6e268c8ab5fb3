import { type Column, conditionColumn } from "../../../kind/crd.ts";
import { integer, text } from "../../../kind/schema-fields.ts";
import { RAY_GROUP } from "./names.ts";

export const lastUpdateTime = text("When this last changed.");
export const observedGeneration = integer("The generation of the spec that this status describes.");

export const column = (name: string, field: string, wide = false): Column => ({
  name,
  jsonPath: `.status.${field}`,
  wide,
});
export const LAST_COLUMNS: Column[] = [
  conditionColumn("Healthy", "Healthy", "status"),
  { name: "age", jsonPath: ".metadata.creationTimestamp", type: "date" },
];
export const COMMON = { group: RAY_GROUP, namespaced: true, categories: ["all"], rules: [] };
