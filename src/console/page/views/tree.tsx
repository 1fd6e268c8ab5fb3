import type { VNode } from "preact";
import { memo } from "preact/compat";
import { useCallback } from "preact/hooks";
import type { Line } from "../outline.ts";
import { Badge } from "../parts/badge.tsx";
import { AppLink, shortKind } from "../parts/links.tsx";

interface TreeProps {
  lines: Line[];
  collapsed: ReadonlySet<string>;
  setCollapsed: (change: (before: ReadonlySet<string>) => ReadonlySet<string>) => void;
}

export function Tree({ lines, collapsed, setCollapsed }: TreeProps): VNode {
  const toggle = useCallback((path: string) => {
    setCollapsed((before) => {
      const after = new Set(before);
      return after.delete(path) ? after : after.add(path);
    });
  }, []);
  return (
    <div class="tree" role="table" aria-label="Resources by owner" onKeyDown={moveAmongRows}>
      <div role="row" class="heading">
        {["Name", "Kind", "Namespace", "State", "Address"].map((title) => (
          <span key={title} role="columnheader">
            {title}
          </span>
        ))}
      </div>
      {lines.map(({ children, ...line }) => (
        <Row
          key={line.resource.path}
          {...line}
          owns={children}
          isOpen={!collapsed.has(line.resource.path)}
          toggle={toggle}
        />
      ))}
    </div>
  );
}

function moveAmongRows(event: KeyboardEvent): void {
  const row = (event.target as Element).closest("[role=row]");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  const link = next?.querySelector<HTMLElement>(".name a");
  if (!link) return;
  event.preventDefault();
  link.focus();
}

type RowProps = Omit<Line, "children"> & { owns: number; isOpen: boolean; toggle: (path: string) => void };

const Row = memo(({ resource, depth, owns, matches, isOpen, toggle }: RowProps): VNode => {
  const { path, name, kind, namespace, state, reason, message, urls, dashboardUrl } = resource;
  return (
    <div role="row" class={matches ? undefined : "context"}>
      <span role="rowheader" class="name" style={{ paddingLeft: `${depth * 20}px` }}>
        {owns > 0 ? (
          <button
            type="button"
            class="fold"
            aria-expanded={isOpen}
            aria-label={`What ${name} owns`}
            onClick={() => toggle(path)}
          />
        ) : (
          <span class="fold" />
        )}
        <a href={path} title={name}>
          {name}
        </a>
        {!isOpen && <span class="count">{owns}</span>}
      </span>
      <span role="cell" class="kind" title={kind}>
        {shortKind(kind)}
      </span>
      <span role="cell" class="kind">
        {namespace}
      </span>
      <span role="cell" title={message}>
        <Badge state={state} text={reason} />
      </span>
      <span role="cell" class="addresses">
        {urls[0] && <AppLink url={urls[0]} />}
        {dashboardUrl && <AppLink url={dashboardUrl} text="Dashboard" />}
      </span>
    </div>
  );
});
