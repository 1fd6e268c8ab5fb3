import { nameOf, parseId } from "../arm/id.ts";
import { outcomeOf } from "../arm/resource-type.ts";
import { keysOf, type ResourceReport, type Row, TRANSIENT_REASONS } from "../kind/status-row.ts";

/** Builds the row of a resource from the local Azure's report alone, as for one that a template made. */
export function resourceRow(report: ResourceReport): Row {
  const { id, provisioningState, health, urls, warnings } = report;
  const parsed = parseId(id);
  const entry = {
    apiVersion: "arm",
    kind: parsed?.type ?? "",
    namespace: parsed?.names.length ? parsed.resourceGroup || null : null,
    name: parsed ? nameOf(parsed) : id,
    ready: outcomeOf(provisioningState) === "succeeded",
    healthy: health?.healthy ?? null,
    reason: health?.reason ?? provisioningState,
    message: health?.message ?? "",
    urls,
    warnings,
  };
  return { entry, stage: stageOf(report), ...keysOf(id), report };
}

function stageOf({ health, current }: ResourceReport): Row["stage"] {
  if (!health) return "done";
  if (health.healthy) return current ? "done" : "working";
  if (health.reason === "PullingImage") return "pulling";
  return health.starting || TRANSIENT_REASONS.includes(health.reason) ? "working" : "stuck";
}
