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
