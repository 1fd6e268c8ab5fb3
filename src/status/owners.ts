import type { Row } from "../kind/status-row.ts";

/** Returns a function that finds a row's owner. A parent named `default` has no row unless a client has written it. */
export function ownersAmong(rows: Row[]): (row: Row) => Row | undefined {
  const byKey = new Map(rows.toReversed().map((row) => [row.key, row]));
  return ({ parent }) =>
    parent === undefined ? undefined : (byKey.get(parent) ?? byKey.get(parent.replace(/\/\w+\/default$/, "")));
}
