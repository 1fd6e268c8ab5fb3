import type { Change } from "../arm/diff.ts";
import { type Json, type JsonObject, own } from "../arm/json.ts";
import { splitSecrets } from "../arm/secrets.ts";
import { isTag } from "../lifecycle/decide.ts";
import type { Step } from "./plan.ts";

/** One item of `slipway plan --json`. */
export interface PlanEntry {
  kind: string;
  name: string;
  id: string;
  action: Step["action"];
  /** ARM's. */
  apiVersion: string;
  body: JsonObject;
  changes: { path: string; from: Json; to: Json; forcesReplacement: boolean }[];
  notes: string[];
}

const MASK = "***";

export function planEntry(step: Step): PlanEntry {
  const { kind, object, id, action, apiVersion, request } = step;
  const change = ({ path, from = null, to = null, immutable }: Change): PlanEntry["changes"][number] => ({
    path: own(kind.fieldNames, path) ?? path,
    from,
    to,
    forcesReplacement: immutable,
  });
  const body = splitSecrets(kind.type.shape, request, MASK).visible;
  return {
    kind: object.kind,
    name: object.metadata.name,
    id,
    action,
    apiVersion,
    body,
    changes: step.changes.map(change),
    notes: notesOn(step),
  };
}

function notesOn({ kind: { type }, action, changes, body, exists, policy }: Step): string[] {
  const paths = changes.map(({ path }) => path);
  const secrets = exists && action !== "replace" ? [...splitSecrets(type.shape, body).secrets.keys()] : [];
  const notes = {
    "Azure's last operation on it failed, so it is written again.": action === "update" && paths.length === 0,
    "This restarts its containers.":
      action === "update" && type.name.endsWith("/containerGroups") && !(paths.length > 0 && paths.every(isTag)),
    "This makes a new revision.":
      action === "update" && type.name.endsWith("/containerApps") && paths.some((path) => path.startsWith("template.")),
    "Everything in it is deleted with it.": action === "replace" && type.name.endsWith("/resourceGroups"),
    "Its policy allows no write.": !(exists ? policy.update : policy.create),
    [`Azure does not show these, so they cannot be compared: ${secrets.join(", ")}.`]: secrets.length > 0,
  };
  return Object.keys(notes).filter((note) => notes[note]);
}

/** For people. With `bodies`, each request is shown too. */
export function planText(entries: PlanEntry[], bodies: boolean): string[] {
  const shown = (value: Json): string => (value === null ? "(none)" : JSON.stringify(value));
  const lines = entries.flatMap(({ kind, name, action, changes, notes, body }) => [
    `${(action === "none" ? "no change" : action).padEnd(10)}${kind}/${name}`,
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
