import { familyOf } from "../apis/families.ts";
import { idKey } from "../arm/id.ts";
import { isObject, type Json, textAt } from "../arm/json.ts";
import { isSecretName } from "../arm/redact.ts";
import { scrub, splitSecrets } from "../arm/secrets.ts";
import { resolve } from "../kind/lookup.ts";
import { describeRef } from "../kind/object.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import { secretValuesIn } from "./core-objects.ts";
import { createRequest, type DesiredResource, desiredResource, predictedResponse } from "./desired.ts";
import { conflictingManagers, repeatedObjects } from "./duplicates.ts";
import { expandEmbedded } from "./embedded.ts";
import { type CheckContext, type Entry, entryOf } from "./entries.ts";
import { pathOfError, pathOfValue } from "./field-path.ts";
import type { Source } from "./files.ts";
import { errorAt, type Finding, type Manifest, type Path, warningAt } from "./manifest.ts";
import { type AzureEntry, isAzureEntry, ManifestSet, UNKNOWN, type UnresolvedReference } from "./manifest-set.ts";
import { parseSources } from "./parse.ts";
import { passedOnFindings } from "./passed-on-fields.ts";
import { type PlannedRequest, type Refusal, serviceRefusals } from "./service-rules.ts";
import type { CheckOptions } from "./unserved.ts";

export interface CheckResult {
  /** The findings are sorted by file and position. */
  findings: Finding[];
  /** The objects of served kinds, including embedded ones. */
  entries: Entry[];
  /** The objects of all other kinds, including embedded and skipped ones. */
  others: Manifest[];
  /** These are the objects in `others` that `--skip-kind` names. */
  skipped: Manifest[];
  /** The Azure resources whose id and body could be worked out. */
  resources: DesiredResource[];
  unresolved: UnresolvedReference[];
  /** These are the errors in `findings` that do not hold if the resource exists, which only a plan can tell. */
  refusedIfNew: Refusal[];
}

export const DEFAULT_SETTINGS = { operatorNamespace: "slipway-system", allowOtherClouds: false };

/** Finds, offline, what the API server, the operator or Azure would refuse. */
export async function check(sources: Source[], options: CheckOptions = {}): Promise<CheckResult> {
  const parsed = parseSources(sources);
  const { findings } = parsed;
  const context: CheckContext = { ...options, findings, skipped: [] };
  const read = parsed.manifests.map((manifest) => ({ manifest, entry: entryOf(manifest, context) }));
  const given = read.flatMap(({ entry }) => entry ?? []);
  const embedded = expandEmbedded(given, context);
  const entries = [...given, ...embedded.entries];
  const others = [...read.flatMap(({ manifest, entry }) => (entry ? [] : [manifest])), ...embedded.others];
  const repeated = repeatedObjects(entries, others);

  const manifests = new ManifestSet(entries, others, () => Promise.resolve(UNKNOWN));
  const objects = new Map<string, { spec: unknown }>();
  const resources: DesiredResource[] = [];
  const requests: PlannedRequest[] = [];
  const secrets = secretValuesIn(others);
  const admitted = entries.filter((entry) => entry.admitted);
  for (const entry of admitted.filter(isAzureEntry))
    await manifests.resolveId(entry).then(({ id, object }) => objects.set(idKey(id), object), ignoreReconcileError);
  for (const entry of admitted) {
    try {
      if (isAzureEntry(entry)) resources.push(await checkResource({ manifests, objects, findings, requests }, entry));
      else findings.push(...checkWithFamily(entry));
    } catch (error) {
      if (!(error instanceof ReconcileError)) throw error;
      findings.push(errorAt(entry.manifest, pathOfError(entry.manifest.object, error), scrub(error.message, secrets)));
    }
  }
  const once = resources.filter(({ entry }) => !repeated.has(entry.manifest));
  const duplicates = [...repeated.values(), ...(await conflictingManagers(once, manifests, DEFAULT_SETTINGS))];
  const unresolved = uniqueBy(manifests.unresolved, ({ entry, target }) => [entry.manifest.locate([]), target]);
  const refusals = serviceRefusals(requests, secrets);
  const refused = [...findings, ...refusals.map(({ finding }) => finding)];
  const all = [
    ...refused,
    ...notReportedIn(refused, given.flatMap(passedOnFindings)),
    ...duplicates,
    ...unresolved.map(unresolvedWarning),
  ];
  const order = new Map(sources.map(({ file }, index) => [file, index]));
  const sorted = uniqueBy(all, (finding) => finding).sort(
    (a, b) => (order.get(a.file) ?? 0) - (order.get(b.file) ?? 0) || a.line - b.line || a.column - b.column,
  );
  const refusedIfNew = refusals.filter(({ onlyIfNew }) => onlyIfNew);
  return { findings: sorted, entries, others, skipped: context.skipped, resources, unresolved, refusedIfNew };
}

/** A schema or a service's rule may have found the same fault, and says more about it. */
function notReportedIn(reported: Finding[], findings: Finding[]): Finding[] {
  const placeOf = ({ file, line, column }: Finding): string => `${file}:${line}:${column}`;
  const places = new Set(reported.filter(({ severity }) => severity === "error").map(placeOf));
  return findings.filter((finding) => !places.has(placeOf(finding)));
}

/** Returns the errors that stand whether or not their resources exist. */
export function certainErrors({ findings, refusedIfNew }: CheckResult): Finding[] {
  const uncertain = new Set(refusedIfNew.map(({ finding }) => finding));
  return findings.filter((finding) => finding.severity === "error" && !uncertain.has(finding));
}

export function uniqueBy<T>(items: T[], keyOf: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(keyOf(item)), item])).values()];
}

/** The error is thrown again, and reported, when the object itself is checked. */
function ignoreReconcileError(error: unknown): void {
  if (!(error instanceof ReconcileError)) throw error;
}

interface ResourceContext {
  manifests: ManifestSet;
  /** The objects of Azure kinds, by the keys of their ARM ids. */
  objects: Map<string, { spec: unknown }>;
  findings: Finding[];
  requests: PlannedRequest[];
}

async function checkResource(
  { manifests, objects, findings, requests }: ResourceContext,
  entry: AzureEntry,
): Promise<DesiredResource> {
  const { manifest } = entry;
  const unresolvedBefore = manifests.unresolved.length;
  const sources = manifests.sourcesOf(entry, (query) =>
    Promise.resolve(predictedResponse(query, objects.get(idKey(query.path)))),
  );
  const policy = await resolve(entry.kind.dialect.policy(entry.object, DEFAULT_SETTINGS), manifests.defined);
  // A resource that is only observed need not be described in full.
  if (!policy.create && !policy.update) return { ...(await manifests.resolveId(entry)), entry, body: {} };

  const desired = await desiredResource(manifests, entry, sources);
  // The names of a resource's secrets may come from a Secret that the files lack, so errors about them are dropped.
  const lacksSecret = manifests.unresolved.slice(unresolvedBefore).some(({ target }) => target.kind === "Secret");
  const request = await createRequest(desired, sources);
  // This throws for a child that cannot be written as the manifest has it.
  desired.kind.separateChildren?.(desired.object);
  requests.push({ desired, body: request, creates: policy.create, lacksSecret });
  findings.push(...notActedOnWarnings(manifest, desired.kind.notActedOn?.(entry.object)));
  const warning = "This looks like a secret in plain text. Keep it in a Secret, if the field allows that.";
  findings.push(...plainSecrets(desired).map((path) => warningAt(manifest, path, warning)));
  return desired;
}

function plainSecrets({ kind, body, entry: { manifest } }: DesiredResource): Path[] {
  const values = [...splitSecrets(kind.type.shape, body).secrets.values()];
  const addVariables = (value: Json | undefined): void => {
    if (typeof value !== "object" || value === null) return;
    if (isObject(value) && typeof value.value === "string" && isSecretName(textAt(value, "name") ?? ""))
      values.push(value.value);
    Object.values(value).forEach(addVariables);
  };
  addVariables(manifest.object.spec);
  // A value that came from a Secret is nowhere in the spec, unless by chance as the name of something.
  const isLiteral = (path: Path): boolean =>
    path.length > 1 && !path.some((step) => /^(name|key|namespace)$|Ref$/.test(String(step)));
  return values
    .filter(Boolean)
    .map((value) => pathOfValue(manifest.object, value))
    .filter(isLiteral);
}

function checkWithFamily({ kind, object, manifest }: Entry): Finding[] {
  return (familyOf(kind)?.check.validate?.(kind, object) ?? []).flatMap((found) =>
    typeof found === "string"
      ? notActedOnWarnings(manifest, [found])
      : warningAt(manifest, pathOfError(manifest.object, found), found.message),
  );
}

function notActedOnWarnings(manifest: Manifest, fields: string[] = []): Finding[] {
  return fields.map((field) => {
    const label = /^metadata\.labels\[(.*)\]/.exec(field)?.[1];
    const path = label ? ["metadata", "labels", label] : pathOfError(manifest.object, { message: field });
    return warningAt(manifest, path, `Slipway does not act on ${field}.`);
  });
}

export function unresolvedWarning({ entry: { manifest }, target }: UnresolvedReference): Finding {
  const warning = (value: string, message: string): Finding =>
    warningAt(manifest, pathOfValue(manifest.object, value), message);
  if ("name" in target) return warning(target.name, `${describeRef(target)} is not defined in the files.`);
  const labels = Object.entries(target.labels);
  const terms = [...labels.map((label) => label.join("=")), ...(target.controller ? ["the same controller"] : [])];
  const having = terms.length > 0 ? ` with ${terms.join(", ")}` : "";
  return warning(labels[0]?.[1] ?? "", `No ${target.kind}${having} is defined in the files.`);
}
