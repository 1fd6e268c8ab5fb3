import type { VNode } from "preact";
import type { Resource } from "../../api.ts";
import { withQuery } from "../client.ts";
import { Badge, StateIcon } from "../parts/badge.tsx";
import { ResourceLink } from "../parts/links.tsx";

const MOST_SHOWN = 5;

/** What only waits for another resource is rarely the cause, so it comes last. */
const isWaiting = ({ reason }: Resource): number => Number(reason.startsWith("WaitingFor"));

export function Problems({ failing, working }: { failing: Resource[]; working: number }): VNode {
  if (failing.length === 0)
    return (
      <p class="all-well" role="status">
        <StateIcon state={working > 0 ? "working" : "ready"} />
        {working > 0 ? `Nothing is wrong. ${working} still in progress.` : "Nothing is wrong."}
      </p>
    );
  const shown = failing.toSorted((a, b) => isWaiting(a) - isWaiting(b)).slice(0, MOST_SHOWN);
  return (
    <section class="problems" aria-labelledby="problems">
      <h2 id="problems">{failing.length === 1 ? "1 resource needs" : `${failing.length} resources need`} attention</h2>
      {shown.map((resource) => (
        <article key={resource.path} class="problem">
          <header>
            <h3>
              <ResourceLink resource={resource} />
            </h3>
            <Badge state="failing" text={resource.reason} />
            <span class="end">
              {resource.hasLogs && <a href={withQuery(resource.path, { tab: "logs" })}>Logs</a>}
              <a href={withQuery(resource.path, { tab: "events" })}>Events</a>
            </span>
          </header>
          <CauseAndCure resource={resource} />
        </article>
      ))}
      {failing.length > MOST_SHOWN && <a href="/?state=failing">List all {failing.length} below</a>}
    </section>
  );
}

export function CauseAndCure({ resource: { message, reason, cure } }: { resource: Resource }): VNode {
  return (
    <dl class="cause">
      <dt>Cause</dt>
      <dd>{message || `Azure reports it as ${reason}.`}</dd>
      <dt>Cure</dt>
      <dd>{cure}</dd>
    </dl>
  );
}
