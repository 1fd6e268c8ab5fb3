import { label, type Row } from "../kind/status-row.ts";
import type { Event } from "../kube/api/event.ts";
import type { KubeObject } from "../kube/api/object.ts";

/** One item of the array that `slipway status --events --json` prints. */
export interface EventEntry {
  time: string;
  type: string;
  /** This is the resource, or one of its pods. */
  object: string;
  reason: string;
  message: string;
}

/** This is what the local Azure keeps of an operation on a resource. */
export interface PastOperation {
  status: string;
  startTime: string;
  endTime?: string;
  error?: { code: string; message: string };
}

export function oldestFirst(entries: EventEntry[]): EventEntry[] {
  return entries.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time));
}

/** Picks the Events of the rows' objects and of their pods. `ownPods` are those that the local Azure runs for them. */
export function entriesOfEvents(all: Event[], rows: Row[], ownPods: KubeObject[]): EventEntry[] {
  return all.flatMap(({ involvedObject, metadata, lastTimestamp, type = "Normal", reason = "", message = "" }) => {
    const { uid, name = "", namespace } = involvedObject;
    const row = rows.find((each) => each.uid !== undefined && each.uid === uid);
    const isOfPod =
      ownPods.some((pod) => pod.metadata.uid === uid) ||
      rows.some((each) => each.pods && each.entry.namespace === namespace && name.startsWith(each.pods.namePrefix));
    // A probe's message ends with its command's output, which may hold a secret.
    const shown = reason === "Unhealthy" ? message.replace(/:.*/s, "") : message;
    const time = lastTimestamp ?? metadata.creationTimestamp ?? "";
    return row || isOfPod ? { time, type, object: row ? label(row) : name, reason, message: shown } : [];
  });
}

export function entriesOfOperations(operations: PastOperation[], row: Row): EventEntry[] {
  return operations.map(({ status, startTime, endTime, error }) => ({
    time: endTime ?? startTime,
    type: error ? "Warning" : "Normal",
    object: label(row),
    reason: `Operation${status}`,
    message: error ? `${error.code}: ${error.message}` : "",
  }));
}
