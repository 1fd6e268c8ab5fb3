import { idKey, idsIn, isInside } from "../../arm/id.ts";
import { isObject, type Json, textAt } from "../../arm/json.ts";
import { outcomeOf } from "../../arm/resource-type.ts";
import type { Row } from "../../kind/status-row.ts";
import { knownId } from "../../kind/stored-state.ts";
import { ownersAmong } from "../../status/owners.ts";
import type { Resource, State } from "../api.ts";
import { cureFor } from "./cures.ts";

const PAUSED = ["Paused", "ReconcilePaused", "Suspended"];

/** A path names the object or resource, and not its uid, so that its page still works once it has been made anew. */
export function pathOfRow({ entry: { apiVersion, kind, namespace, name }, source, key }: Row): string {
  const segments = source
    ? ["objects", `${kind}.${apiVersion.split("/")[0] ?? ""}`.toLowerCase(), namespace ?? "-", name]
    : ["azure", ...(key ?? name).split("/").filter(Boolean)];
  return `/${segments.map(encodeURIComponent).join("/")}`;
}

export function armIdOfRow({ source, report }: Row): string | undefined {
  return report?.id ?? (source && "dialect" in source.kind ? knownId(source.object) : undefined);
}

/** Says how a provisioning state of ARM's is shown. */
export function stateOfProvisioning(state: string): State {
  return ({ succeeded: "ready", failed: "failing", running: "working" } as const)[outcomeOf(state)];
}

function stateOf({ stage, entry, source, report }: Row): State {
  if (stage === "stuck" || stage === "failed") return "failing";
  if (stage !== "done") return "working";
  if (PAUSED.includes(entry.reason)) return "paused";
  return source ? "ready" : stateOfProvisioning(report?.provisioningState ?? "");
}

/** Turns the model's rows into what the page shows, with each row's owner and references among the others. */
export function resourcesOf(rows: Row[]): Resource[] {
  const paths = new Map(rows.map((row) => [row, pathOfRow(row)]));
  const [ownerOf, referencesOf] = [ownersIn(rows), referencesIn(rows)];
  return rows.map((row): Resource => {
    const { kind, name, namespace, reason, message, urls, dashboardUrl } = row.entry;
    const [state, owner] = [stateOf(row), ownerOf(row)];
    const warnings = row.entry.warnings.filter((warning) => state !== "failing" || warning !== message);
    const references = new Set(referencesOf(row).filter((other) => other !== row && other !== owner));
    return {
      ...{ path: paths.get(row) ?? "", kind, name, namespace, state, reason, message, urls, dashboardUrl, warnings },
      cure: state === "failing" ? cureFor(row) : undefined,
      armId: armIdOfRow(row),
      owner: owner && paths.get(owner),
      references: [...references].flatMap((other) => paths.get(other) ?? []),
      isObject: row.source !== undefined,
      hasLogs: Boolean(row.pods ?? row.report?.hasLogs),
      canRestart: row.pods ? !kind.endsWith("Job") : Boolean(row.report?.canRestart),
    };
  });
}

/** An object that is not in Azure yet has no id from which to tell its owner, but may have an owner reference. */
function ownersIn(rows: Row[]): (row: Row) => Row | undefined {
  const [byId, byUid] = [ownersAmong(rows), new Map(rows.map((row) => [row.uid, row]))];
  return (row) => {
    const uid = row.key === undefined ? row.source?.object.metadata.ownerReferences?.[0]?.uid : undefined;
    return uid === undefined ? byId(row) : byUid.get(uid);
  };
}

function referencesIn(rows: Row[]): (row: Row) => Row[] {
  const byKey = new Map(rows.toReversed().map((row) => [row.key, row]));
  const byName = new Map(rows.map((row) => [[row.entry.namespace, row.entry.kind, row.entry.name].join(), row]));
  const embedded = new Map<string | undefined, Row[]>();
  for (const row of rows)
    if (row.embeddedIn) embedded.set(row.embeddedIn, [...(embedded.get(row.embeddedIn) ?? []), row]);
  return ({ source, report, key = "", uid, entry }) => {
    const spec = source?.object.spec as Json | undefined;
    const ids = [...(report?.references ?? []), ...idsIn(spec)].filter(
      (id) => !isInside(id, key) && !isInside(key, id),
    );
    return [
      ...ids.map((id) => byKey.get(idKey(id))),
      ...namedIn(spec).map(([kind, name]) => byName.get([entry.namespace, kind, name].join())),
      ...(embedded.get(uid) ?? []),
    ].filter((other) => other !== undefined);
  };
}

/** ASO and Cluster API refer to an object by its kind and its name. */
function namedIn(value: Json | undefined): [kind: string, name: string][] {
  if (typeof value !== "object" || value === null) return [];
  const [kind, name] = isObject(value) ? [textAt(value, "kind"), textAt(value, "name")] : [];
  return kind && name ? [[kind, name]] : Object.values(value).flatMap(namedIn);
}
