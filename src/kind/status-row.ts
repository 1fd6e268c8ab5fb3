import { formatId, idKey, parentId, parseId } from "../arm/id.ts";
import type { Health } from "../arm/resource-type.ts";
import { controllerOf } from "../kube/api/object.ts";
import type { AzureKind } from "./azure-kind.ts";
import { type Condition, currentCondition } from "./conditions.ts";
import type { ServedKind } from "./crd.ts";
import type { AnyObject, CustomObject } from "./object.ts";
import { knownId, storedStateOf } from "./stored-state.ts";

/** How a family's objects appear in `slipway status`. A family without these gets `azureRows`. */
export interface StatusHooks {
  /** Returns the function that builds the rows of a kind, or `undefined` if its objects are not shown. */
  rows(kind: ServedKind): RowBuilder | undefined;
  /** Puts the family's rows before or after those of Azure resources. */
  position?: "first" | "last";
  /** A family whose objects run pods themselves says what its main pod is called, and where to probe their URLs. */
  workload?: { mainPod: string; healthPath: string };
}

export type RowBuilder = (object: AnyObject, live: LiveState) => Row;

/** What runs at this moment. A member is absent if there is nothing to ask, and the object's status is then trusted. */
export interface LiveState {
  /** The local Azure's reports, by the keys of their ids. */
  reports?: Map<string, ResourceReport>;
  /** The object's URL on this machine, if it has one, and whether the probe of that URL succeeded. */
  endpoint?: { url?: string; answers: boolean };
}

/** What the local Azure knows about one resource. */
export interface ResourceReport {
  id: string;
  provisioningState: string;
  urls: string[];
  warnings: string[];
  /** This is false while the URLs may still serve an earlier state than the one that ARM reports. */
  current: boolean;
  health?: Health;
  references?: string[];
  hasLogs?: true;
  canRestart?: true;
}

/** One item of the array that `slipway status --json` prints. */
export interface StatusEntry {
  apiVersion: string;
  kind: string;
  namespace: string | null;
  name: string;
  ready: boolean | null;
  healthy: boolean | null;
  reason: string;
  message: string;
  urls: string[];
  warnings: string[];
  /** Only a Ray object that has a cluster has this. */
  dashboardUrl?: string;
}

export interface Row {
  entry: StatusEntry;
  uid?: string;
  /** The uid of the object that embeds this one. */
  embeddedIn?: string;
  /** A row is shown under the one whose `key` is its `parent`. A key is that of an ARM id, or else a uid. */
  key?: string;
  parent?: string;
  /** A `stuck` object may yet be freed by something else that is in progress. A `failed` one needs an edit. */
  stage: "done" | "working" | "pulling" | "stuck" | "failed";
  /** An object that runs pods says how their names begin, and gives the label selectors of the main one and its cluster. */
  pods?: { namePrefix: string; mainSelector: string; clusterSelector: string };
  /** The model adds what the row was built from. */
  source?: { kind: ServedKind; object: AnyObject };
  report?: ResourceReport;
}

export function label({ entry }: Row): string {
  return `${entry.kind}/${entry.name}`;
}

/** The state of an object in brief, as its conditions give it. */
export type Summary = Pick<Row, "stage"> & Pick<Condition, "reason" | "message">;

export const PENDING: Summary = {
  stage: "working",
  reason: "Pending",
  message: "The operator has not looked at it yet.",
};

/** A condition that is False for one of these reasons is expected to become True by itself. */
export const TRANSIENT_REASONS = [
  "Starting",
  "Initializing",
  "NotReady",
  "NotRunning",
  "NotCreated",
  "NotObserved",
  "Throttled",
  "AzureUnreachable",
  "AuthenticationFailed",
  "WriteUnanswered",
];

/** Builds the part of a row that every kind has. The warning about fields that the operator ignores comes first. */
export function rowOf(
  object: AnyObject,
  { stage, reason, message = "" }: Summary,
  { healthy = null, urls = [], warnings = [] }: Partial<Pick<StatusEntry, "healthy" | "urls" | "warnings">>,
): Row {
  const { apiVersion, kind, metadata } = object;
  const entry = {
    apiVersion,
    kind,
    namespace: metadata.namespace ?? null,
    name: metadata.name,
    ready: currentCondition(object, "Ready")?.status === "True",
    healthy,
    reason,
    message,
    urls,
    warnings: [
      ...["FieldsIgnored", "SchemaMismatch"].flatMap((type) => currentCondition(object, type)?.message ?? []),
      ...warnings,
    ],
  };
  return { entry, stage, uid: metadata.uid };
}

/** Summarises an object by its Ready and Healthy conditions. */
export function summarise(ready: Condition | undefined, health: Condition | undefined): Summary {
  if (health?.reason === "PullingImage") return { ...health, stage: "pulling" };
  if (!ready) return PENDING;
  if (ready.reason === "ReconcilePaused") return { ...ready, stage: "done" };
  if (ready.severity === "Error") return { ...ready, stage: "failed" };
  if (ready.severity === "Info") {
    // Ready may have no message while the resource is being created, and Healthy may say what it is waiting for.
    const progress = health?.reason === "Initializing" ? health : ready;
    return { reason: progress.reason, message: progress.message ?? health?.message, stage: "working" };
  }
  const worst = ready.status === "True" ? (health ?? ready) : ready;
  if (worst.status === "True") return { ...worst, stage: "done" };
  return { ...worst, stage: TRANSIENT_REASONS.includes(worst.reason) ? "working" : "stuck" };
}

/** Builds the rows of an Azure kind, and of no other. `causeOf` gives the reason to show when Synced is False. */
export function azureRows(kind: ServedKind, causeOf = ({ reason }: Condition) => reason): RowBuilder | undefined {
  if (!("dialect" in kind)) return undefined;
  const azureKind = kind as AzureKind;
  return (object, { reports }) => {
    const { type } = azureKind.forObject?.(object as CustomObject) ?? azureKind;
    const id = knownId(object);
    const report = reports?.get(idKey(id ?? ""));
    const stored = currentCondition(object, "Healthy");
    const health = type.health && (stored && !reports ? stored : confirmedHealth(stored, report));
    const row = rowOf(object, summarise(readiness(object, causeOf), health), {
      healthy: health && health.status === "True",
      urls: report?.urls,
      warnings: report?.warnings,
    });
    return { ...row, embeddedIn: controllerOf(object), ...keysOf(id) };
  };
}

/** Folds Synced into Ready. An object that has both stays Ready while an update is in progress or is failing. */
function readiness(object: AnyObject, causeOf: (synced: Condition) => string): Condition | undefined {
  const [ready, synced] = ["Ready", "Synced"].map((type) => currentCondition(object, type));
  if (!synced) return ready;
  const message = "Azure is working on the resource.";
  if (storedStateOf(object).operation && ready?.status === "True")
    return { ...synced, status: "False", severity: "Info", reason: "Updating", message };
  return synced.status === "False" ? { ...synced, reason: causeOf(synced) } : ready;
}

/** A stored Healthy may be from before the machine was last stopped, so the local Azure must agree with it. */
function confirmedHealth(stored: Condition | undefined, report: ResourceReport | undefined): Condition {
  if (stored && (stored.status !== "True" || (report?.current && report.health?.healthy))) return stored;
  const { reason = "Starting", message = "Waiting for the containers." } =
    report?.health?.healthy === false ? report.health : {};
  return { type: "Healthy", status: "False", reason, message };
}

export function keysOf(id: string | undefined): Pick<Row, "key" | "parent"> {
  const parsed = parseId(id ?? "");
  const parent = parsed && parentId(parsed);
  return { key: parsed && idKey(parsed), parent: parent && idKey(formatId(parent)) };
}
