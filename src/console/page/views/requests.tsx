import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { JournalEntry, JournalPage } from "../../../arm/journal.ts";
import type { Resource } from "../../api.ts";
import { budgetOf } from "../budget.ts";
import { call, messageOf, repeat, withQuery } from "../client.ts";
import { type Polled, useQuery, useTitle, useWhileVisible } from "../hooks.ts";
import { Check, Filter, Search } from "../parts/fields.tsx";
import { pathsById } from "../parts/links.tsx";
import { LongList } from "../parts/long-list.tsx";
import { Answer, Empty } from "../parts/notices.tsx";
import { Plot } from "../parts/plot.tsx";
import { Panel } from "../parts/table.tsx";
import { clock } from "../parts/time.tsx";
import type { ResourceProps } from "./props.ts";

const MOST_CALLS = 10_000;
const POLL_MS = 700;

/** Follows the journal, oldest first. With an id, it has only the requests for that resource and for what is in it. */
function useJournal(id?: string): Polled<JournalEntry[]> {
  const [polled, setPolled] = useState<Polled<JournalEntry[]>>({});
  const after = useRef(0);
  useWhileVisible(
    (signal) =>
      repeat(signal, POLL_MS, async () => {
        try {
          const { last, entries } = await call<JournalPage>(withQuery("requests", { id, after: after.current }), {
            signal,
          });
          after.current = last;
          setPolled(({ value = [] }) => ({
            value: entries.length > 0 ? value.concat(entries).slice(-MOST_CALLS) : value,
          }));
        } catch (error) {
          if (!signal.aborted) setPolled(({ value }) => ({ value, error: messageOf(error) }));
        }
      }),
    [id],
  );
  return polled;
}

export function RequestsView({ resources }: { resources: Map<string, Resource> }): VNode {
  useTitle("Requests");
  return (
    <>
      <h1>Requests</h1>
      <p class="subtitle">What the operator, Terraform, az and every other client asked of the local Azure.</p>
      <Answer polled={useJournal()} what="the journal">
        {(calls) => (
          <>
            <Panel title="What is left of Azure's rate limits">
              <Plot
                label="The reads, writes and deletes that were left in the last five minutes"
                {...budgetOf(calls, Date.now())}
                top={250}
              />
            </Panel>
            <Calls calls={calls} resources={resources} />
          </>
        )}
      </Answer>
    </>
  );
}

export function CallsTab({ resource, resources }: ResourceProps): VNode {
  return (
    <Answer polled={useJournal(resource.armId)} what="the journal">
      {(calls) => <Calls calls={calls} resources={resources} />}
    </Answer>
  );
}

/** A path begins with the subscription and names the provider, neither of which tells one request from another. */
function shortPath(path: string): string {
  return path
    .replace(/^\/subscriptions\/[^/]+\/(resourceGroups\/(?=.+\/))?/i, "")
    .replace(/providers\/Microsoft\.\w+\//gi, "");
}

/** A read that finds nothing is how every creation begins, so it is no failure. */
function hasFailed({ method, status, faults }: JournalEntry): boolean {
  return faults !== undefined || (status >= 400 && !(status === 404 && method === "GET"));
}

function Calls({ calls, resources }: { calls: JournalEntry[]; resources: Map<string, Resource> }): VNode {
  const [{ q = "", method, failed }, setQuery] = useQuery();
  const pages = useMemo(() => pathsById(resources), [resources]);
  const shown = useMemo(() => {
    const isWanted = (each: JournalEntry): boolean =>
      (!method || each.method === method) &&
      (!failed || hasFailed(each)) &&
      `${each.status} ${each.path}`.toLowerCase().includes(q.toLowerCase());
    return calls.filter(isWanted).reverse();
  }, [calls, q, method, failed]);
  const row = (each: JournalEntry): VNode => {
    const page = pages.get(each.path.toLowerCase());
    return (
      <>
        <span class="time">{clock(each.time)}</span>
        <span class={each.method === "GET" ? "method" : "method write"}>{each.method}</span>
        <span class={hasFailed(each) ? "status failed" : "status"}>{each.status}</span>
        <span class="path" title={each.path}>
          {page ? <a href={page}>{shortPath(each.path)}</a> : shortPath(each.path)}
        </span>
        {each.faults && <span class="chip">fault: {each.faults.join(", ")}</span>}
      </>
    );
  };
  return (
    <section class="panel" aria-label="Journal">
      <div class="toolbar">
        <Search label="Search paths and statuses" value={q} onChange={(value) => setQuery({ q: value })} />
        <Filter
          label="Method"
          all="All methods"
          options={["GET", "PUT", "PATCH", "POST", "DELETE"]}
          value={method}
          onChange={(value) => setQuery({ method: value })}
        />
        <Check label="Only failures" value={failed} onChange={(value) => setQuery({ failed: value })} />
        <span class="end kind">{shown.length.toLocaleString("en")} shown, newest first</span>
      </div>
      {shown.length > 0 ? (
        <LongList label="ARM requests" class="calls" items={shown} rowHeight={30} row={row} />
      ) : (
        <Empty title={calls.length > 0 ? "No request matches" : "Azure has not been asked anything yet"}>
          {calls.length > 0 ? "Search for less, or clear the filters." : "Requests appear as they are answered."}
        </Empty>
      )}
    </section>
  );
}
