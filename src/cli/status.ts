import type { Row } from "../kind/status-row.ts";
import { connectToStack } from "../supervisor/running-stack.ts";
import { type Context, UsageError } from "./context.ts";
import { statusTree, wholeTree } from "./status-tree.ts";

export interface StatusFlags {
  json?: true;
  watch?: true;
  all?: true;
  events?: true;
}

/** A filter is a part of a kind, a name or a namespace. In `KIND/NAME`, the kind may be a part, and the name is whole. */
export function matches({ entry: { kind, name, namespace } }: Row, filter: string): boolean {
  const [wanted, has] = [
    filter.toLowerCase(),
    (text: string | null, part: string): boolean => text?.toLowerCase().includes(part) ?? false,
  ];
  const [, kindPart = "", wholeName] = /^(.+)\/([^/]+)$/.exec(wanted) ?? [];
  return (
    [kind, name, namespace].some((text) => has(text, wanted)) ||
    (has(kind, kindPart) && name.toLowerCase() === wholeName)
  );
}

export async function status({ home, print }: Context, filter: string | undefined, flags: StatusFlags): Promise<void> {
  if (flags.events && filter === undefined)
    throw new UsageError("--events needs the resource, as in: status containerapp/web --events");
  const stack = await connectToStack(home);
  const model = stack.status;
  const chosen = (rows: Row[]): Row[] => rows.filter((row) => filter === undefined || matches(row, filter));
  const render = (rows: Row[]): string => {
    // With --watch each array is on one line, so that a reader can parse them as they come.
    if (flags.json)
      return JSON.stringify(
        rows.map(({ entry }) => entry),
        null,
        flags.watch ? 0 : 2,
      );
    if (rows.length === 0) return filter === undefined ? "No resources." : "No resource matches.";
    return flags.all || filter !== undefined ? wholeTree(rows) : statusTree(rows);
  };
  if (!flags.watch) {
    const rows = chosen(await model.rows());
    print(
      flags.events && rows.length > 0
        ? await (await import("./events.ts")).eventsText(stack, rows, flags)
        : render(rows),
    );
    return;
  }
  // Only the end of the process stops the watch.
  const { signal } = new AbortController();
  await model.watch(signal);
  let shown: string | undefined;
  for await (const rows of model.changes(signal)) {
    const text = render(chosen(rows));
    if (text !== shown) print(flags.json || shown === undefined ? text : `\n${text}`);
    shown = text;
  }
}
