import { label, type Row } from "../kind/status-row.ts";
import { ownersAmong } from "../status/owners.ts";
import { printable, table } from "./table.ts";

/** These kinds are named in the count of what is left out, and the others are only added to it. */
const KINDS_COUNTED = 5;

function isWorkload({ entry, pods }: Row): boolean {
  return entry.healthy !== null || pods !== undefined;
}

/** A warning on an object is about what its user wrote, but nearly every record that a template makes has one. */
function needsAttention({ entry, uid }: Row): boolean {
  return (
    entry.ready === false ||
    (uid !== undefined && entry.warnings.some((warning) => !warning.startsWith("It is only a record")))
  );
}

/** Formats the workloads, whatever is wrong and the objects with these uids, each under its owners, and counts the rest. */
export function statusTree(rows: Row[], uids: ReadonlySet<string | undefined> = new Set()): string {
  const ownerOf = ownersAmong(rows);
  const shown = new Set(rows.filter((row) => isWorkload(row) || needsAttention(row) || uids.has(row.uid)));
  for (const row of shown) {
    const owner = ownerOf(row);
    if (owner) shown.add(owner);
  }
  const rest = rows.filter((row) => !shown.has(row));
  const parts = [
    shown.size > 0 ? wholeTree(rows.filter((row) => shown.has(row))) : "",
    countOf(shown.size > 0 ? "Also ready" : "Ready", rest),
  ];
  return parts.filter(Boolean).join("\n\n");
}

function countOf(lead: string, rest: Row[]): string {
  if (rest.length === 0) return "";
  const counts = new Map<string, number>();
  for (const { entry } of rest) {
    const kind = entry.kind.replace(/^.*\//, "");
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  const kinds = [...counts].sort((a, b) => b[1] - a[1]).map(([kind, count]) => `${count} ${kind}`);
  const listed = [...kinds.slice(0, KINDS_COUNTED), ...(kinds.length > KINDS_COUNTED ? ["and others"] : [])].join(", ");
  const warned = rest.filter(({ entry }) => entry.warnings.length > 0).length;
  return printable(
    `${lead}: ${listed}${warned > 0 ? ` (${warned} with warnings)` : ""}. \`slipway status --all\` shows them.`,
  );
}

/** Formats the rows as a tree of resources under their owners, followed by their error messages and warnings. */
export function wholeTree(rows: Row[]): string {
  const ownerOf = ownersAmong(rows);
  const children = new Map<Row | undefined, Row[]>();
  for (const row of rows) children.set(ownerOf(row), [...(children.get(ownerOf(row)) ?? []), row]);

  const flag = (value: boolean | null): string => (value === null ? "-" : value ? "yes" : "no");
  const branch = (row: Row, lead: string, indent: string): string[][] => {
    const { namespace, ready, healthy, reason, urls, dashboardUrl = "" } = row.entry;
    const below = (children.get(row) ?? []).flatMap((child, index, all) =>
      index === all.length - 1
        ? branch(child, `${indent}└─ `, `${indent}   `)
        : branch(child, `${indent}├─ `, `${indent}│  `),
    );
    const cells = [
      lead + label(row),
      namespace ?? "-",
      flag(ready),
      flag(healthy),
      reason,
      urls[0] ?? "",
      dashboardUrl,
    ];
    return [cells, ...below];
  };
  const lines = (children.get(undefined) ?? []).flatMap((row) => branch(row, "", ""));
  const notes = rows.flatMap((row) => {
    const { ready, healthy, message, warnings } = row.entry;
    const trouble = (ready === false || healthy === false) && message ? [message] : [];
    // A workload's cluster does not repeat the workload's warnings.
    const said = [...trouble, ...((row.pods && ownerOf(row)?.entry.warnings) ?? [])];
    const own = warnings.filter((warning) => !said.includes(warning));
    return [...trouble, ...own.map((warning) => `warning: ${warning}`)].map((note) =>
      printable(`${label(row)}: ${note}`),
    );
  });
  const dashboard = rows.some(({ entry }) => entry.dashboardUrl) ? "DASHBOARD" : "";
  return [
    table([["NAME", "NAMESPACE", "READY", "HEALTHY", "REASON", "URL", dashboard], ...lines]),
    ...(notes.length > 0 ? ["", ...notes] : []),
  ].join("\n");
}
