import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { EventRow, Resource } from "../../api.ts";
import { call, messageOf, withQuery } from "../client.ts";
import { usePolled, useQuery, useTitle } from "../hooks.ts";
import { Badge } from "../parts/badge.tsx";
import { AppLink } from "../parts/links.tsx";
import { Answer, Notes, Notice } from "../parts/notices.tsx";
import { TablePanel } from "../parts/table.tsx";
import { Ago } from "../parts/time.tsx";
import { ComparisonTab } from "./comparison.tsx";
import { DetailsTab } from "./details.tsx";
import { LogsTab } from "./logs.tsx";
import { CauseAndCure } from "./problems.tsx";
import type { ResourceProps } from "./props.ts";
import { CallsTab } from "./requests.tsx";

interface Tab {
  name: string;
  title: string;
  Content: (props: ResourceProps) => VNode;
}

function tabsOf({ resource: { isObject, hasLogs, armId }, source }: ResourceProps): Tab[] {
  return [
    { name: "", title: "Summary", Content: DetailsTab },
    ...(hasLogs ? [{ name: "logs", title: "Logs", Content: LogsTab }] : []),
    { name: "events", title: "Events", Content: EventsTab },
    { name: "manifest", title: isObject ? "Manifest" : "In Azure", Content: ComparisonTab },
    ...(armId && source.isLocal ? [{ name: "requests", title: "ARM calls", Content: CallsTab }] : []),
  ];
}

export function ResourceView(props: ResourceProps): VNode {
  const { resource, resources } = props;
  const { path, kind, name, namespace, state, reason, message, urls, dashboardUrl, warnings } = resource;
  const [[query], tabs] = [useQuery(), tabsOf(props)];
  const tab = tabs.find((each) => each.name === query.tab) ?? tabs[0];
  useTitle(name);
  return (
    <>
      <nav class="trail" aria-label="Owners">
        <a href="/">Resources</a>
        {ownersOf(resource, resources).map((owner) => (
          <a key={owner.path} href={owner.path}>
            {owner.name}
          </a>
        ))}
      </nav>
      <div class="title">
        <h1>{name}</h1>
        <Badge state={state} text={reason} />
        {resource.canRestart && <Restart resource={resource} />}
      </div>
      <p class="subtitle">
        <span>
          {kind}
          {namespace && ` in ${namespace}`}
        </span>
        {urls.slice(0, 6).map((url, index) => (
          <AppLink key={url} url={url} text={index > 0 ? /^\w+:\/\/([^.]+---[^.]+)\./.exec(url)?.[1] : url} />
        ))}
        {dashboardUrl && <AppLink url={dashboardUrl} text="Ray's dashboard" />}
      </p>
      {state === "failing" && (
        <div class="problem">
          <CauseAndCure resource={resource} />
        </div>
      )}
      {state === "working" && message && <Notice>{message}</Notice>}
      {!tab?.name && <Notes notes={warnings} tone="warning" />}
      <nav class="tabs" aria-label="About this resource">
        {tabs.map((each) => (
          <a
            key={each.name}
            href={withQuery(path, { tab: each.name })}
            aria-current={each === tab ? "page" : undefined}
          >
            {each.title}
          </a>
        ))}
      </nav>
      {tab && <tab.Content {...props} />}
    </>
  );
}

function ownersOf(resource: Resource, resources: Map<string, Resource>): Resource[] {
  const owners: Resource[] = [];
  for (
    let owner = resources.get(resource.owner ?? "");
    owner && !owners.includes(owner);
    owner = resources.get(owner.owner ?? "")
  )
    owners.unshift(owner);
  return owners;
}

/** A restart drops what the containers are doing, so it takes a second press. */
function Restart({ resource: { path, name, armId } }: { resource: Resource }): VNode {
  const [step, setStep] = useState<"idle" | "asking" | "running">("idle");
  const [outcome, setOutcome] = useState("");
  const isJob = /\/jobs\/[^/]+$/i.test(armId ?? "");
  const [verb, done] = isJob ? ["Start", "An execution has started."] : ["Restart", "It has restarted."];
  const press = async (): Promise<void> => {
    if (step === "running") return;
    setOutcome("");
    setStep(step === "idle" ? "asking" : "running");
    if (step === "idle") return;
    setOutcome(await call(withQuery("restart", { path }), { method: "POST" }).then(() => done, messageOf));
    setStep("idle");
  };
  return (
    <span class="end restart">
      <span role="status">{outcome}</span>
      <button
        type="button"
        class={step === "asking" ? "primary" : undefined}
        aria-disabled={step === "running"}
        onClick={() => void press()}
      >
        {{ idle: verb, asking: `${verb} ${name} now`, running: `${verb}ing…` }[step]}
      </button>
      {step === "asking" && (
        <button type="button" onClick={() => setStep("idle")}>
          Cancel
        </button>
      )}
    </span>
  );
}

function EventsTab({ resource }: ResourceProps): VNode {
  const polled = usePolled<EventRow[]>(withQuery("events", { path: resource.path }), 2000, resource);
  return (
    <Answer polled={polled} what="the events">
      {(events) => (
        <TablePanel
          title="Events"
          rows={events}
          whenEmpty="Nothing has happened to it lately. Kubernetes keeps Events for about an hour."
          columns={[
            ["When", ({ time }) => <Ago time={time} />],
            ["Reason", ({ type, reason }) => (type === "Warning" ? <Badge state="failing" text={reason} /> : reason)],
            ["Of", ({ object }) => <span class="kind">{object.replace(/^.*\/(?=.*\/)/, "")}</span>],
            ["Message", ({ message }) => message, "text"],
          ]}
        />
      )}
    </Answer>
  );
}
