import type { VNode } from "preact";
import type { Comparison, Field } from "../../api.ts";
import { withQuery } from "../client.ts";
import { usePolled, useQuery } from "../hooks.ts";
import { Badge } from "../parts/badge.tsx";
import { Check } from "../parts/fields.tsx";
import { Answer, Notes } from "../parts/notices.tsx";
import { Panel } from "../parts/table.tsx";
import { pollInterval } from "./details.tsx";
import type { ResourceProps } from "./props.ts";

export function ComparisonTab({ resource, source }: ResourceProps): VNode {
  const route = withQuery("comparison", { path: resource.path });
  const polled = usePolled<Comparison>(route, pollInterval(source.isLocal, 1500), resource);
  return (
    <Answer polled={polled} what="the manifest">
      {({ notes, fields, manifest, azure }) => (
        <>
          <Notes notes={notes} />
          {fields && <Fields fields={fields} />}
          <div class={manifest && azure ? "pair" : undefined}>
            {manifest && <Yaml title="The manifest" text={manifest} />}
            {azure && <Yaml title="What Azure holds" text={azure} />}
          </div>
        </>
      )}
    </Answer>
  );
}

function Fields({ fields }: { fields: Field[] }): VNode {
  const [{ all }, setQuery] = useQuery();
  const differing = fields.filter(({ differs }) => differs);
  const others = fields.filter(({ differs, wanted }) => !differs && (all ?? wanted) !== undefined);
  const count = differing.length === 1 ? "1 field differs" : `${differing.length} fields differ`;
  return (
    <section class="panel">
      <div class="toolbar">
        <h2>Field by field</h2>
        {differing.length > 0 ? <Badge state="working" text={count} /> : <Badge state="ready" text="Azure agrees" />}
        <span class="end">
          <Check
            label="Show the fields that only Azure has"
            value={all}
            onChange={(value) => setQuery({ all: value })}
          />
        </span>
      </div>
      <table class="fields">
        <thead>
          <tr>
            <th scope="col">Field</th>
            <th scope="col">The manifest asks for</th>
            <th scope="col">Azure holds</th>
          </tr>
        </thead>
        <tbody>
          {[...differing, ...others].map(({ path, wanted, actual, differs }) => (
            <tr key={path} class={differs ? "differs" : undefined}>
              <th scope="row">
                {differs && (
                  <span role="img" aria-label="Differs:">
                    ≠{" "}
                  </span>
                )}
                {path.split(/(?=\.)/).flatMap((step, index) => [<wbr key={index} />, step])}
              </th>
              <td>{wanted === undefined ? <Absent text="not set" /> : differs ? <ins>{wanted}</ins> : wanted}</td>
              <td>
                {actual === undefined ? (
                  <Absent text={differs ? "not set" : "not shown"} />
                ) : differs ? (
                  <del>{actual}</del>
                ) : (
                  actual
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function Absent({ text }: { text: string }): VNode {
  return <span class="absent">{text}</span>;
}

function Yaml({ title, text }: { title: string; text: string }): VNode {
  return (
    <Panel title={title}>
      <pre class="yaml">
        {text
          .split(/^([ -]*)([\w./-]+:)(?= |$)/m)
          .map((part, index) => (index % 3 === 2 ? <b key={index}>{part}</b> : part))}
      </pre>
    </Panel>
  );
}
