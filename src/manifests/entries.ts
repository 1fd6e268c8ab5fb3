import { textAt } from "../arm/json.ts";
import { allKinds } from "../kinds/catalogue.ts";
import type { ServedKind } from "../kinds/crd.ts";
import type { CustomObject } from "../kinds/object.ts";
import { admit, type Refusal } from "./admission.ts";
import { errorAt, type Finding, type Manifest } from "./manifest.ts";
import { objectSchema } from "./object-schema.ts";
import { didYouMean, nearest } from "./suggest.ts";

/** A manifest of one of our kinds, as the API server would store it. */
export interface Entry<Kind extends ServedKind = ServedKind> {
  kind: Kind;
  manifest: Manifest;
  object: CustomObject;
  /** Otherwise the API server would refuse it, and nothing more can be said of it than that it is there. */
  admitted: boolean;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

export function kindFor(group: string, kind: string): ServedKind | undefined {
  return allKinds.find(({ definition }) => definition.group === group && definition.kind === kind);
}

/** `undefined` for a kind that is not ours. What the API server would refuse is added to `findings`. */
export function entryOf(manifest: Manifest, findings: Finding[], namespace = "default"): Entry | undefined {
  const [apiVersion = "", name = ""] = ["apiVersion", "kind"].map((field) => textAt(manifest.object, field));
  const kind = kindFor(groupOf(apiVersion), name);
  if (!kind) {
    findings.push(...misspelling(manifest, apiVersion, name));
    return undefined;
  }
  const { definition } = kind;
  const refusals: Refusal[] = [];
  const served = definition.versions.map((version) => `${definition.group}/${version}`);
  // Another version may well have another shape, so its fields are not judged.
  if (!served.includes(apiVersion))
    refusals.push({
      path: ["apiVersion"],
      message: `${name} is served at ${definition.versions.join(", ")} alone.${didYouMean(apiVersion, served)}`,
    });
  const stored = refusals.length > 0 ? manifest.object : admit(objectSchema(definition), manifest.object, [], refusals);
  findings.push(...refusals.map(({ path, message }) => errorAt(manifest, path, message)));

  const { status, ...object } = stored as unknown as CustomObject;
  const place = definition.namespaced ? textAt(object, "metadata", "namespace") || namespace : undefined;
  const { labels, annotations } = refusals.some(({ path }) => path[0] === "metadata")
    ? ({} as Partial<CustomObject["metadata"]>)
    : { ...object.metadata };
  const metadata = { name: textAt(object, "metadata", "name") ?? "", namespace: place, labels, annotations };
  return { kind, manifest, object: { ...object, metadata }, admitted: refusals.length === 0 };
}

/** Upstream has many kinds beside ours, so only a slip of a letter or two is taken for one. */
function misspelling(manifest: Manifest, apiVersion: string, name: string): Finding[] {
  const group = groupOf(apiVersion);
  const definitions = allKinds.map(({ definition }) => definition);
  const kind = nearest(
    name.normalize("NFKC"),
    definitions.filter((each) => each.group === group).map((each) => each.kind),
    2,
  );
  if (kind) return [errorAt(manifest, ["kind"], `${group} has no kind ${name}. Did you mean ${kind}?`)];
  const meant = nearest(
    group || apiVersion,
    definitions.filter((each) => each.kind === name).map((each) => each.group),
    2,
  );
  const cure = group ? `Did you mean the group ${meant ?? ""}?` : "Add its version.";
  return meant ? [errorAt(manifest, ["apiVersion"], `There is no ${name} in ${apiVersion}. ${cure}`)] : [];
}
