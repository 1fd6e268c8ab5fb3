import { at, textAt } from "../../../arm/json.ts";
import { type AnyObject, LAST_APPLIED_ANNOTATION } from "../../../kind/object.ts";

/** Returns the version that the manifest named. Only an apply leaves a reliable trace of it. */
export function appliedVersion({ metadata }: AnyObject): string | undefined {
  const applies = (metadata.managedFields ?? []).filter(
    (entry) => at(entry, "operation") === "Apply" && at(entry, "fieldsV1", "f:spec"),
  );
  const [latest] = applies.sort((a, b) => (textAt(b, "time") ?? "").localeCompare(textAt(a, "time") ?? ""));
  // kubectl sorts the keys, so the object's own apiVersion comes first.
  const annotated = /^\{"apiVersion":"([^"]+)"/.exec(metadata.annotations?.[LAST_APPLIED_ANNOTATION] ?? "")?.[1];
  return (annotated ?? textAt(latest, "apiVersion"))?.split("/")[1];
}
