import type { Row } from "../../kind/status-row.ts";
import type { Event } from "../../kube/api/event.ts";
import { events, pathOf } from "../../kube/api/object.ts";
import { type EventEntry, entriesOfEvents, entriesOfOperations, oldestFirst } from "../../status/events.ts";
import type { Snapshot } from "./feed.ts";

/** Returns what `slipway status --events` shows for one row, newest first. Only that row's namespaces are read. */
export async function eventsOf({ backend, pods, rows }: Snapshot, row: Row): Promise<EventEntry[]> {
  const { sources, localAzure } = backend;
  const select = async (namespace: string | null | undefined, fieldSelector: string): Promise<Event[]> => {
    const path = pathOf(events, { namespace: namespace ?? "default" });
    return (await sources.kube?.json<{ items: Event[] }>("GET", path, { query: { fieldSelector } }))?.items ?? [];
  };
  const ownPods = (await pods.of(row, rows.values()).catch(() => undefined)) ?? [];
  const [ofObject, ofPods, operations] = await Promise.all([
    row.uid ? select(row.entry.namespace, `involvedObject.uid=${row.uid}`) : [],
    ownPods[0] ? select(ownPods[0].metadata.namespace, "involvedObject.kind=Pod") : [],
    (row.report && localAzure?.operations(row.report.id)) ?? [],
  ]);
  const entries = [
    ...entriesOfEvents([...ofObject, ...ofPods], [row], ownPods),
    ...entriesOfOperations(operations, row),
  ];
  return oldestFirst(entries).reverse();
}
