import type { Row } from "../kind/status-row.ts";

/** Removes control characters, so that text from a manifest or a container cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, " ");
}

/** Prints to stderr, since stdout is kept for a command's result. */
export function printNote(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function table(rows: string[][]): string {
  const widths = rows.reduce<number[]>(
    (widest, row) => row.map((cell, column) => Math.max(cell.length, widest[column] ?? 0)),
    [],
  );
  const line = (row: string[]): string =>
    row.map((cell, column) => printable(cell).padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

/** Formats the rows as a tree of resources under their owners, followed by their error messages and warnings. */
export function statusTree(rows: Row[]): string {
  const ownerOf = (row: Row): Row | undefined => rows.find(({ key }) => key !== undefined && key === row.parent);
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
    const own = warnings.filter((warning) => !row.pods || !ownerOf(row)?.entry.warnings.includes(warning));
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

export function label({ entry }: Row): string {
  return `${entry.kind}/${entry.name}`;
}
