import { allKinds, familyOf } from "../apis/families.ts";
import { textAt } from "../arm/json.ts";
import type { ServedKind } from "../kind/crd.ts";
import type { CustomObject } from "../kind/object.ts";
import { didYouMean, nearest } from "../kind/suggest.ts";
import { admit, type Schema, type Violation } from "./admission.ts";
import { coreFindings } from "./core-objects.ts";
import { stillEncrypted } from "./encrypted.ts";
import { generatedNameFinding, hasGeneratedName, withSomeName } from "./generated-name.ts";
import { errorAt, type Finding, MAX_FINDINGS, type Manifest, typeOf } from "./manifest.ts";
import { objectSchema } from "./object-schema.ts";
import { type CheckOptions, isSkipped, qualifiedKind, upstreamFamilyOf } from "./unserved.ts";

/** A manifest of a kind that Slipway serves, with its object as the API server would store it. */
export interface Entry<Kind extends ServedKind = ServedKind> {
  kind: Kind;
  manifest: Manifest;
  object: CustomObject;
  /** Whether the API server would accept it. If not, it is only a target for references, and is checked no further. */
  admitted: boolean;
}

interface Admitted {
  entry: Entry;
  findings: Finding[];
}

export function kindFor(group: string, kind: string): ServedKind | undefined {
  return allKinds.find(({ definition }) => definition.group === group && definition.kind === kind);
}

/** The options of one run of `check`, and what it has found so far. */
export interface CheckContext extends CheckOptions {
  findings: Finding[];
  /** The objects that are left out because `--skip-kind` names their kind. */
  skipped: Manifest[];
}

/** Returns `undefined` for a kind that is not served. What the API server would refuse is added to the findings. */
export function entryOf(manifest: Manifest, context: CheckContext, namespace = "default"): Entry | undefined {
  const { group, kind: name } = typeOf(manifest.object);
  const kind = kindFor(group, name);
  const whyNotServed = kind && context.whyNotServed?.(kind);
  const maySkip = kind ? (whyNotServed ?? kind.onRequest) : upstreamFamilyOf(manifest.object);
  if (maySkip && isSkipped(context, manifest.object)) {
    context.skipped.push(manifest);
    return undefined;
  }
  const encrypted = stillEncrypted(manifest);
  if (!kind || whyNotServed) {
    context.findings.push(...(encrypted ? [encrypted] : notServed(manifest, whyNotServed)));
    return undefined;
  }
  const { entry, findings } = admitNamed(kind, manifest, namespace, context);
  context.findings.push(...(encrypted ? [encrypted] : findings));
  return { ...entry, admitted: entry.admitted && !encrypted };
}

/** A resource in Azure takes its id from its object's name, so only a workload may leave that to the API server. */
function admitNamed(kind: ServedKind, manifest: Manifest, namespace: string, options: CheckOptions): Admitted {
  if (!hasGeneratedName(manifest) || !familyOf(kind)?.check.needsCluster) return admitEntry(kind, manifest, namespace);
  const { entry, findings } = admitEntry(kind, withSomeName(manifest), namespace);
  const finding = generatedNameFinding(manifest, options.allowGeneratedNames);
  return { entry: { ...entry, manifest }, findings: [finding, ...findings] };
}

function admitEntry(kind: ServedKind, manifest: Manifest, namespace: string): Admitted {
  const { apiVersion } = typeOf(manifest.object);
  const { definition } = kind;
  const violations: Violation[] = [];
  const served = definition.versions.map((version) => `${definition.group}/${version}`);
  // A version that is not served may have another shape, so its fields are not checked.
  if (!served.includes(apiVersion))
    violations.push({
      path: ["apiVersion"],
      message: `${definition.kind} is served at ${definition.versions.join(", ")} alone.${didYouMean(apiVersion, served)}`,
    });
  const schema = (): Schema => objectSchema(definition.forVersion?.(apiVersion.split("/")[1] ?? "") ?? definition);
  const stored = violations.length > 0 ? manifest.object : admit(schema(), manifest.object, [], violations);
  const findings = violations.slice(0, MAX_FINDINGS).map(({ path, message }) => errorAt(manifest, path, message));

  const { status, ...object } = stored as unknown as CustomObject;
  const { labels, annotations, ownerReferences } = violations.some(({ path }) => path[0] === "metadata")
    ? ({} as Partial<CustomObject["metadata"]>)
    : { ...object.metadata };
  const metadata = {
    name: textAt(object, "metadata", "name") ?? "",
    namespace: definition.namespaced ? textAt(object, "metadata", "namespace") || namespace : undefined,
    labels,
    annotations,
    ownerReferences: familyOf(kind)?.check.ownerReferences?.(ownerReferences),
  };
  return { entry: { kind, manifest, object: { ...object, metadata }, admitted: violations.length === 0 }, findings };
}

function notServed(manifest: Manifest, whyNotServed: string | undefined): Finding[] {
  const { object } = manifest;
  const flag = `--skip-kind ${qualifiedKind(object)}`;
  const { group, kind } = typeOf(object);
  const why = whyNotServed ?? upstreamFamilyOf(object)?.check.whyNotServed?.(group, kind);
  if (why) return [errorAt(manifest, ["kind"], `${why} To go on without it, give ${flag}.`)];
  const misspelt = misspelling(manifest);
  if (misspelt.length > 0) return misspelt;
  if (!upstreamFamilyOf(object)) return coreFindings(manifest);
  const message = `Slipway does not serve ${qualifiedKind(object)}. Take it out, or give ${flag} to go on without it.`;
  return [errorAt(manifest, ["kind"], message)];
}

/** Upstream has many kinds beside ours, so only a name within two letters of one of ours counts as a misspelling. */
function misspelling(manifest: Manifest): Finding[] {
  const { apiVersion, group, kind: name } = typeOf(manifest.object);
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
