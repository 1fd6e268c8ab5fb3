import { familyOf } from "../apis/families.ts";
import { at, isObject } from "../arm/json.ts";
import type { AzureKind } from "../kind/azure-kind.ts";
import { type Entry, kindFor } from "./entries.ts";
import { type Finding, MAX_FINDINGS, type Manifest, manifestAt, typeOf } from "./manifest.ts";

/** Checks the fields that a CRD passes on to Azure, in an object or in those that it embeds. */
export function passedOnFindings({ kind, manifest }: Entry): Finding[] {
  const embedded = familyOf(kind)?.check.embedded;
  if (!embedded) return findingsIn(manifest);
  return [embedded.path, embedded.templatePath].flatMap((path) =>
    [at(manifest.object, ...path)]
      .flat()
      .flatMap((object, index) => (isObject(object) ? findingsIn(manifestAt(manifest, [...path, index], object)) : [])),
  );
}

function findingsIn(manifest: Manifest): Finding[] {
  const { apiVersion, group, kind: name } = typeOf(manifest.object);
  const kind = kindFor(group, name);
  if (!kind?.definition.versions.some((version) => apiVersion === `${group}/${version}`)) return [];
  const found = (kind as Partial<AzureKind>).checkFields?.(manifest.object) ?? [];
  return found.slice(0, MAX_FINDINGS).map(({ path, ...finding }) => ({ ...manifest.locate(path), ...finding }));
}
