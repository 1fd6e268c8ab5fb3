import { at, textAt } from "../../../arm/json.ts";
import { type AnyObject, LAST_APPLIED_ANNOTATION } from "../../../kind/object.ts";

/** Returns the version that the manifest named. Only an apply leaves a reliable trace of it. */
export function appliedVersion({ metadata }: AnyObject): string | undefined {
  const applies = (metadata.managedFields ?? []).filter(
    (entry) => at(entry, "operation") === "Apply" && at(entry, "fieldsV1", "f:spec"),
  );
  // kubectl sorts the keys, so the object's own apiVersion comes first.
  const annotated = /^\{"apiVersion":"([^"]+)"/.exec(metadata.annotations?.[LAST_APPLIED_ANNOTATION] ?? "")?.[1];
  return (annotated ?? latestVersion(applies))?.split("/")[1];
}

/**
 * Returns the version in which the object's creator last wrote its spec, as Helm does without an apply. The owner
 * cannot change, so its manager is the creator, and not someone who made an edit through another version.
 */
export function creatorsVersion({ metadata: { managedFields = [] } }: AnyObject): string | undefined {
  const ofSpec = managedFields.filter((entry) => at(entry, "fieldsV1", "f:spec"));
  const creator = textAt(
    ofSpec.find((entry) => at(entry, "fieldsV1", "f:spec", "f:owner")),
    "manager",
  );
  return latestVersion(ofSpec.filter((entry) => creator && at(entry, "manager") === creator))?.split("/")[1];
}

function latestVersion(entries: unknown[]): string | undefined {
  const [latest] = entries.toSorted((a, b) => (textAt(b, "time") ?? "").localeCompare(textAt(a, "time") ?? ""));
  return textAt(latest, "apiVersion");
}
