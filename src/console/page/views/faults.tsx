import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FaultRule } from "../../api.ts";
import { call, messageOf, withQuery } from "../client.ts";
import { usePolled, useTitle } from "../hooks.ts";
import { Answer, Notice } from "../parts/notices.tsx";
import { Panel, TablePanel } from "../parts/table.tsx";

interface Fault {
  title: string;
  /** Some faults need a number, which the rule has under this name. */
  amount?: { name: string; label: string; usual: number };
}

const FAULTS: Record<string, Fault> = {
  status: { title: "Refuse the request", amount: { name: "status", label: "HTTP status", usual: 429 } },
  latency: { title: "Delay the request", amount: { name: "latencyMs", label: "Milliseconds", usual: 2000 } },
  drop: { title: "Drop the connection" },
  "lost-reply": { title: "Carry out a write and lose its reply" },
  "failed-operation": { title: "Fail a write's operation" },
  "stuck-operation": { title: "Keep a write's operation running" },
  "list-lag": { title: "Let lists lag", amount: { name: "lagMs", label: "Milliseconds", usual: 30_000 } },
};

export function FaultsView(): VNode {
  useTitle("Faults");
  const [last, setLast] = useState<{ error?: string }>({});
  const polled = usePolled<FaultRule[]>("faults", 1000, last);
  const change = (route: string, init: RequestInit): void =>
    void call(route, init).then(
      () => setLast({}),
      (error: unknown) => setLast({ error: messageOf(error) }),
    );
  const clear = ({ id }: FaultRule): VNode => (
    <button
      type="button"
      aria-label={`Clear rule ${id}`}
      onClick={() => change(withQuery("faults", { id }), { method: "DELETE" })}
    >
      Clear
    </button>
  );
  return (
    <>
      <h1>Faults</h1>
      <p class="subtitle">
        Make the local Azure fail on purpose. A rule lasts until you clear it or the local Azure restarts.
      </p>
      <Panel title="Add a rule">
        <RuleForm add={(rule) => change("faults", { method: "POST", body: JSON.stringify(rule) })} />
      </Panel>
      {last.error && <Notice tone="failing">{last.error}</Notice>}
      <Answer polled={polled} what="the rules">
        {(rules) => (
          <TablePanel
            title="Rules"
            rows={rules}
            whenEmpty="There is no rule, so Azure answers as usual. Add one above to see how your clients cope."
            columns={[
              ["Fault", describe],
              ["Methods", ({ methods }) => methods.join(", "), "text"],
              ["Path", ({ path }) => path, "mono"],
              ["Chance", ({ probability }) => `${Math.round(probability * 100)}%`, "number"],
              ["Fired", ({ hits, times }) => (times ? `${hits} of ${times}` : hits), "number"],
              ["Action", clear, "number"],
            ]}
          />
        )}
      </Answer>
    </>
  );
}

function describe({ fault, status, latencyMs, lagMs }: FaultRule): string {
  const milliseconds = latencyMs ?? lagMs;
  const detail = status ?? (milliseconds && `${milliseconds} ms`);
  return `${FAULTS[fault]?.title ?? fault}${detail ? ` (${detail})` : ""}`;
}

function RuleForm({ add }: { add: (rule: object) => void }): VNode {
  const [fault, setFault] = useState("status");
  const { amount } = FAULTS[fault] ?? {};
  const submit = (event: Event): void => {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const text = (name: string): string | undefined => (form.get(name) as string).trim() || undefined;
    const [method, times] = [text("method"), text("times")];
    add({
      fault,
      ...(amount && { [amount.name]: Number(text("amount")) }),
      methods: method && [method],
      path: text("path"),
      probability: Number(text("chance")) / 100,
      times: times && Number(times),
    });
  };
  return (
    <form class="rule" onSubmit={submit}>
      <label class="wide">
        Fault
        <select value={fault} onChange={({ currentTarget }) => setFault(currentTarget.value)}>
          {Object.entries(FAULTS).map(([name, { title }]) => (
            <option key={name} value={name}>
              {title}
            </option>
          ))}
        </select>
      </label>
      {amount && (
        <label key={fault}>
          {amount.label}
          <input name="amount" type="number" required defaultValue={String(amount.usual)} />
        </label>
      )}
      <label>
        Method
        <select name="method">
          <option value="">Any</option>
          {["GET", "PUT", "PATCH", "POST", "DELETE"].map((method) => (
            <option key={method}>{method}</option>
          ))}
        </select>
      </label>
      <label class="wide">
        Path
        <input name="path" placeholder="*/containerGroups/*" />
      </label>
      <label>
        Chance in %
        <input name="chance" type="number" required min="1" max="100" defaultValue="100" />
      </label>
      <label>
        Times
        <input name="times" type="number" min="1" placeholder="No limit" />
      </label>
      <button type="submit" class="primary">
        Add the rule
      </button>
    </form>
  );
}
