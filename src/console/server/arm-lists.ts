import { at, type Json, type JsonObject, textAt } from "../../arm/json.ts";
import type { Node } from "../../kube/api/node.ts";
import type { NodeRow, Pool, Revision, Run, State } from "../api.ts";
import { stateOfProvisioning } from "./resources.ts";

// Each of these functions turns an item of one of Azure's lists into a row of the page.

const textOf = (item: Json, ...path: string[]): string => textAt(item, "properties", ...path) ?? "";
const numberOf = (item: Json, name: string): number => Number(at(item, "properties", name) ?? 0);
const nameOf = (item: Json): string => textAt(item, "name") ?? "";

export function revisionRow(item: JsonObject): Revision {
  const [active, status] = [at(item, "properties", "active") === true, textOf(item, "runningState")];
  const containers = [at(item, "properties", "template", "containers")].flat();
  return {
    name: nameOf(item),
    active,
    state: active ? stateOfRevision(status) : "paused",
    status: active ? status : "Inactive",
    message: textOf(item, "provisioningError") || textOf(item, "runningStateDetails"),
    weight: numberOf(item, "trafficWeight"),
    replicas: numberOf(item, "replicas"),
    images: containers.flatMap((container) => textAt(container, "image") ?? []),
    created: textAt(item, "properties", "createdTime"),
  };
}

function stateOfRevision(status: string): State {
  if (/Failed|Degraded/.test(status)) return "failing";
  if (status === "Stopped") return "paused";
  return /^Running|ScaledToZero/.test(status) ? "ready" : "working";
}

export function executionRow(item: JsonObject): Run {
  const status = textOf(item, "status");
  return {
    name: nameOf(item),
    state: status === "Stopped" ? "paused" : stateOfProvisioning(status),
    status,
    message: "",
    started: textAt(item, "properties", "startTime"),
    ended: textAt(item, "properties", "endTime"),
  };
}

export function operationRow(item: JsonObject): Run {
  const [status, timestamp] = [textOf(item, "provisioningState"), textOf(item, "timestamp")];
  const seconds = Number(/^PT([\d.]+)S$/.exec(textOf(item, "duration"))?.[1] ?? 0);
  const error = ["code", "message"].map((name) => textOf(item, "statusMessage", "error", name));
  return {
    name: textOf(item, "targetResource", "resourceName"),
    type: textOf(item, "targetResource", "resourceType"),
    armId: textOf(item, "targetResource", "id"),
    state: stateOfProvisioning(status),
    status,
    message: error.filter(Boolean).join(": "),
    started: new Date(Date.parse(timestamp) - seconds * 1000).toJSON(),
    ended: status === "Running" ? undefined : timestamp,
  };
}

export function poolRow(item: JsonObject): Pool {
  const status = textOf(item, "provisioningState");
  return {
    name: nameOf(item),
    state: stateOfProvisioning(status),
    status,
    mode: textOf(item, "mode"),
    size: textOf(item, "vmSize"),
    count: numberOf(item, "count"),
    version: textOf(item, "currentOrchestratorVersion") || textOf(item, "kubernetesVersion"),
  };
}

export function nodeRow({ metadata, spec, status }: Node): NodeRow {
  const isReady = status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True");
  const text = spec?.unschedulable ? "Cordoned" : isReady ? "Ready" : "Not ready";
  return {
    name: metadata.name,
    pool: metadata.labels?.agentpool ?? "",
    state: text === "Ready" ? "ready" : "working",
    status: text,
    version: status?.nodeInfo?.kubeletVersion ?? "",
  };
}
