import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { follow, messageOf, repeat, withQuery } from "../client.ts";
import { useQuery } from "../hooks.ts";
import { type LogLine, MOST_LINES, parseLine, patternFor, withLines } from "../log-lines.ts";
import { Check, Filter, Search } from "../parts/fields.tsx";
import { LongList } from "../parts/long-list.tsx";
import { Empty, Loading, Notice } from "../parts/notices.tsx";
import { clock } from "../parts/time.tsx";
import type { ResourceProps } from "./props.ts";

const DRAW_EVERY_MS = 100;
const SOURCE_COLOURS = 5;

interface Log {
  /** There are none until the server has answered. */
  lines?: LogLine[];
  sources: string[];
  error?: string;
}

/** A new connection sends the whole log again, so its lines replace those of the last one. */
function useLog(route: string): Log {
  const [log, setLog] = useState<Log>({ sources: [] });
  useEffect(() => {
    const stop = new AbortController();
    void repeat(stop.signal, 2000, async () => {
      const sources = new Set<string>();
      let [lines, added, timer] = [[] as LogLine[], [] as LogLine[], 0];
      const draw = (): void => {
        for (const { source } of added) sources.add(source);
        [lines, added, timer] = [withLines(lines, added), [], 0];
        if (!stop.signal.aborted) setLog({ lines, sources: [...sources] });
      };
      const error = await follow(route, stop.signal, (texts) => {
        for (const text of texts) added.push(parseLine(text));
        timer ||= setTimeout(draw, DRAW_EVERY_MS);
      }).catch((cause: unknown) => cause);
      if (!stop.signal.aborted) setLog((before) => ({ ...before, error: messageOf(error) }));
    });
    return () => stop.abort();
  }, [route]);
  return log;
}

export function LogsTab({ resource: { path } }: ResourceProps): VNode {
  const [{ execution, q = "", from }, setQuery] = useQuery();
  const { lines, sources, error } = useLog(withQuery("logs", { path, execution }));
  const [isFollowing, setFollowing] = useState(true);
  const pattern = q ? patternFor(q) : undefined;
  const shown = useMemo(
    () =>
      ((pattern ?? from)
        ? lines?.filter(({ source, text }) => (!from || source === from) && (pattern?.test(text) ?? true))
        : lines) ?? [],
    [lines, q, from],
  );
  const row = ({ source, time, text }: LogLine): VNode => (
    <>
      <span class="time">{time && clock(time)}</span>
      <span class={`from colour-${sources.indexOf(source) % SOURCE_COLOURS}`} title={source}>
        <bdi>{source}</bdi>
      </span>
      <span>
        {pattern
          ? text.split(pattern).map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))
          : text}
      </span>
    </>
  );
  const list = (
    <LongList
      label="Log"
      class="log"
      items={shown}
      rowHeight={20}
      row={row}
      isFollowing={isFollowing}
      onFollow={setFollowing}
    />
  );
  return (
    <>
      {error && <Notice tone="warning">{error}</Notice>}
      {execution && (
        <Notice>
          This is the log of the execution {execution}.{" "}
          <a href={withQuery(path, { tab: "logs" })}>Follow every execution</a>
        </Notice>
      )}
      <section class="panel" aria-label="Logs">
        <div class="toolbar">
          <Search label="Search the log" value={q} onChange={(value) => setQuery({ q: value })} />
          <Filter
            label="Container"
            all="All containers"
            options={sources}
            value={from}
            onChange={(value) => setQuery({ from: value })}
          />
          <Check label="Follow" value={isFollowing ? "yes" : ""} onChange={(value) => setFollowing(value !== "")} />
          <span class="end kind">{countOf(shown.length, lines?.length ?? 0)}</span>
        </div>
        {shown.length > 0 ? list : <NoLines lines={lines} />}
      </section>
    </>
  );
}

function countOf(shown: number, all: number): string {
  const total = `${all === MOST_LINES ? "the last " : ""}${all.toLocaleString("en")} ${all === 1 ? "line" : "lines"}`;
  return shown === all ? total : `${shown.toLocaleString("en")} of ${total}`;
}

function NoLines({ lines }: Pick<Log, "lines">): VNode {
  if (!lines) return <Loading what="the log" />;
  if (lines.length > 0) return <Empty title="No line matches">Search for less, or choose all containers.</Empty>;
  return (
    <Empty title="Nothing has been printed yet">
      Lines appear as they come. If no container starts, the events say why.
    </Empty>
  );
}
