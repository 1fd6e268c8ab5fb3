import { parseId } from "../arm/id.ts";
import type { Row } from "../kind/status-row.ts";
import type { Event } from "../kube/api/event.ts";
import { events, pods } from "../kube/api/object.ts";
import { WORKLOAD_NAMESPACE } from "../local-azure/runtime/pod-runtime.ts";
import { armIdOf } from "../local-azure/runtime/pods/manifest.ts";
import type { RunningStack } from "../supervisor/running-stack.ts";
import { wholeTree } from "./status-tree.ts";
import { label, table } from "./table.ts";

/** One item of the array that `slipway status --events --json` prints. */
export interface EventEntry {
  time: string;
  type: string;
  /** This is the resource, or one of its pods. */
  object: string;
  reason: string;
  message: string;
}

/** Formats the rows and, oldest first, the Events of their objects and pods and their operations in the local Azure. */
export async function eventsText(stack: RunningStack, rows: Row[], { json }: { json?: true }): Promise<string> {
  const entries = [...(await kubernetesEvents(stack, rows)), ...(await operations(stack, rows))].sort(
    (a, b) => Date.parse(a.time) - Date.parse(b.time),
  );
  if (json) return JSON.stringify(entries, null, 2);
  const lines = entries.map(({ time, type, object, reason, message }) => [
    time.replace(/\.\d+/, ""),
    type,
    object,
    reason,
    message,
  ]);
  return `${wholeTree(rows)}\n\n${lines.length > 0 ? table([["TIME", "TYPE", "OBJECT", "REASON", "MESSAGE"], ...lines]) : "No events."}`;
}

async function kubernetesEvents({ kube }: RunningStack, rows: Row[]): Promise<EventEntry[]> {
  if (!kube) return [];
  const [all, workloadPods] = await Promise.all([kube.list<Event>(events), kube.list(pods, WORKLOAD_NAMESPACE)]);
  const ownPods = workloadPods.filter((pod) => rows.some(({ key }) => key !== undefined && key === armIdOf(pod)));
  return all.flatMap(
    ({
      involvedObject: { uid, name = "", namespace },
      metadata,
      lastTimestamp,
      type = "Normal",
      reason = "",
      message = "",
    }) => {
      const row = rows.find((each) => each.uid !== undefined && each.uid === uid);
      const isOfPod =
        ownPods.some((pod) => pod.metadata.uid === uid) ||
        rows.some((each) => each.pods && each.entry.namespace === namespace && name.startsWith(each.pods.namePrefix));
      // A probe's message ends with its command's output, which may hold a secret.
      const shown = reason === "Unhealthy" ? message.replace(/:.*/s, "") : message;
      const time = lastTimestamp ?? metadata.creationTimestamp ?? "";
      return row || isOfPod ? { time, type, object: row ? label(row) : name, reason, message: shown } : [];
    },
  );
}

async function operations({ azure }: RunningStack, rows: Row[]): Promise<EventEntry[]> {
  const lists = rows.map(async (row) =>
    (row.key && parseId(row.key) ? await azure.operations(row.key) : []).map(
      ({ status, startTime, endTime, error }) => ({
        time: endTime ?? startTime,
        type: error ? "Warning" : "Normal",
        object: label(row),
        reason: `Operation${status}`,
        message: error ? `${error.code}: ${error.message}` : "",
      }),
    ),
  );
  return (await Promise.all(lists)).flat();
}
