import { parseId } from "../arm/id.ts";
import type { Row } from "../kind/status-row.ts";
import type { Event } from "../kube/api/event.ts";
import { events, pods } from "../kube/api/object.ts";
import { WORKLOAD_NAMESPACE } from "../local-azure/runtime/pod-runtime.ts";
import { armIdOf } from "../local-azure/runtime/pods/manifest.ts";
import { type EventEntry, entriesOfEvents, entriesOfOperations, oldestFirst } from "../status/events.ts";
import type { RunningStack } from "../supervisor/running-stack.ts";
import { wholeTree } from "./status-tree.ts";
import { table } from "./table.ts";

/** Formats the rows and, oldest first, the Events of their objects and pods and their operations in the local Azure. */
export async function eventsText(stack: RunningStack, rows: Row[], { json }: { json?: true }): Promise<string> {
  const entries = oldestFirst([...(await kubernetesEvents(stack, rows)), ...(await operations(stack, rows))]);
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
  return entriesOfEvents(all, rows, ownPods);
}

async function operations({ azure }: RunningStack, rows: Row[]): Promise<EventEntry[]> {
  const lists = rows.map(async (row) =>
    entriesOfOperations(row.key && parseId(row.key) ? await azure.operations(row.key) : [], row),
  );
  return (await Promise.all(lists)).flat();
}
