import { childCollections } from "../arm/children.ts";
import { type Json, type JsonObject, objectOrEmpty, own } from "../arm/json.ts";
import type { Change } from "../arm/merge.ts";
import { withoutKnownSecrets, withoutLikelySecrets } from "../arm/redact.ts";
import { MASK, splitSecrets } from "../arm/secrets.ts";
import { describeRef } from "../kind/object.ts";
import { isTag } from "../lifecycle/decide.ts";
import { notAppliedMessage } from "../lifecycle/events.ts";
import { UNKNOWN } from "../manifests/manifest-set.ts";
import type { Step } from "./plan.ts";

/** One item of `slipway plan --json`. */
export interface PlanEntry {
  kind: string;
  name: string;
  /** Only a cluster's objects have this. */
  namespace?: string;
  id: string;
  action: Step["action"];
  /** This is ARM's api-version, not the manifest's. */
  apiVersion: string;
  body: JsonObject;
  changes: { path: string; from: Json; to: Json; forcesReplacement: boolean }[];
  notes: string[];
}

/** The steps are masked together, because one resource's secret may be in plain text in another. */
export function planEntries(steps: Step[]): PlanEntry[] {
  const secrets = [...new Set(steps.flatMap(({ desired }) => [...desired.secrets.values()]))].filter(
    (secret) => secret !== "" && secret !== UNKNOWN,
  );
  return steps.map((step) => planEntry(step, secrets));
}

function planEntry(step: Step, secrets: string[]): PlanEntry {
  const { kind, object, id, action, apiVersion, request } = step;
  const masked = (value: Json, name: string): Json => withoutLikelySecrets(withoutKnownSecrets(value, secrets), name);
  const changes = step.changes.map((change) => ({
    path: own(kind.fieldNames, change.path) ?? change.path,
    ...valuesOf(step, change, masked),
    forcesReplacement: change.immutable,
  }));
  const body = objectOrEmpty(masked(splitSecrets(kind.type.shape, request, { mask: MASK }).visible, ""));
  const { name, namespace } = object.metadata;
  return {
    kind: object.kind,
    name,
    ...(step.isLive && { namespace }),
    id,
    action,
    apiVersion,
    body,
    changes,
    notes: notesOn(step),
  };
}

function valuesOf(
  { desired, record }: Step,
  { path, from, to }: Change,
  masked: (value: Json, name: string) => Json,
): { from: Json; to: Json } {
  // A change to a write-only value has neither `from` nor `to`.
  if (from === undefined && to === undefined)
    return {
      from: !record || own(record.secrets, path) !== undefined ? MASK : null,
      to: desired.secrets.has(path) ? MASK : null,
    };
  // A variable's name decides whether its value is masked. A value that is moving into a Secret is masked too.
  const holder = path.replace(/\.value$/, "");
  const name = /([^.[\]]*)\]?$/.exec(holder)?.[1] ?? "";
  const becomesSecret = holder !== path && [...desired.secrets.keys()].some((other) => other.startsWith(`${holder}.`));
  return { from: becomesSecret ? MASK : masked(from ?? null, name), to: masked(to ?? null, name) };
}

function notesOn(step: Step): string[] {
  const { kind, action, changes, exists, policy, ignored, children = [] } = step;
  const [paths, type] = [changes.map(({ path }) => path), kind.type.name];
  const notes = {
    "Azure's last operation on it failed, so it is written again.": action === "update" && paths.length === 0,
    "This restarts its containers.":
      action === "update" && type.endsWith("/containerGroups") && !(paths.length > 0 && paths.every(isTag)),
    "This makes a new revision.":
      action === "update" && type.endsWith("/containerApps") && paths.some((path) => path.startsWith("template.")),
    "What it applies is deleted with it, or else stands in the way.":
      action === "replace" && childCollections(step.id).length > 0,
    "Its policy allows no write.": !(exists ? policy.update : policy.create),
  };
  const notApplied = notAppliedMessage(kind, ignored);
  const when = kind.type.beforeNewChild?.(step.body, paths) ? "afterwards" : "first";
  return [
    ...Object.entries(notes).flatMap(([note, applies]) => (applies ? [note] : [])),
    ...(action === "update" ? children : [])
      .filter(({ state }) => state === "missing")
      .map(({ path }) => `${path} is created ${when}, with a PUT of its own.`),
    ...(notApplied ? [notApplied] : []),
    ...unknowns(step),
  ];
}

function unknowns({ exists, policy, record, action, desired, unresolved, isLive }: Step): string[] {
  if (!exists || !policy.update) return [];
  const absent = new Set(
    unresolved.flatMap((reference) => ("name" in reference.target ? [describeRef(reference.target)] : [])),
  );
  const notes = [...absent].map((name) => `What comes from ${name} is unknown, and is not compared.`);
  if (record ?? isLive) return notes;
  const secrets = [...desired.secrets.keys()].filter((path) => !desired.fixed.has(path));
  const lead = "There is no record that it was deployed from a manifest";
  if (action === "replace")
    return [...notes, `${lead}, so deploy will not replace it. If it is yours, deploy it unchanged first.`];
  const sent = secrets.length > 0 ? ` These secrets are unknown, and are sent once: ${secrets.join(", ")}.` : "";
  return [...notes, `${lead}, so deploy adopts it and makes one.${sent}`];
}

/** Formats a plan for a terminal. With `bodies`, each request body is shown too. */
export function planText(entries: PlanEntry[], bodies = false): string[] {
  const shown = (value: Json): string => (value === null ? "(none)" : JSON.stringify(value));
  const lines = entries.flatMap(({ kind, name, namespace, action, changes, notes, body }) => [
    `${(action === "none" ? "no change" : action).padEnd(10)}${kind}/${name}${namespace ? ` in ${namespace}` : ""}`,
    ...changes.map(
      ({ path, from, to, forcesReplacement }) =>
        `    ${path}: ${shown(from)} -> ${shown(to)}${forcesReplacement ? " (forces replacement)" : ""}`,
    ),
    ...notes.map((note) => `    ${note}`),
    ...(bodies
      ? JSON.stringify(body, null, 2)
          .split("\n")
          .map((line) => `    ${line}`)
      : []),
  ]);
  const count = (action: Step["action"]): number => entries.filter((entry) => entry.action === action).length;
  return [
    ...lines,
    "",
    `${count("create")} to create, ${count("update")} to update, ${count("replace")} to replace, ${count("none")} unchanged.`,
  ];
}
