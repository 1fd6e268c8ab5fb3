import { textAt } from "../arm/json.ts";
import { type Checked, check as checkSources } from "../manifests/check.ts";
import { readSources, type Source } from "../manifests/files.ts";
import { type Finding, formatFinding } from "../manifests/manifest.ts";
import { type Context, Outcome } from "./context.ts";
import { printable } from "./table.ts";

export async function check({ print }: Context, paths: string[], flags: { json?: true }): Promise<void> {
  const checked = await checkSources(await readSources(paths, process.stdin));
  const { findings, entries } = checked;
  if (flags.json) print(JSON.stringify(findings, null, 2));
  else for (const finding of findings) print(printable(formatFinding(finding)));
  const errors = findings.filter(isError).length;
  const summary = `Checked ${counted(entries.length, "object")}: ${counted(errors, "error")}, ${counted(findings.length - errors, "warning")}.`;
  for (const line of [...passedOver(checked), summary]) process.stderr.write(`${printable(line)}\n`);
  if (errors > 0) throw new Outcome(1);
}

/** For the commands that go on to use the files. Throws all the errors at once. */
export async function requireSound(sources: Source[], subscription?: string): Promise<Checked> {
  const checked = await checkSources(sources, subscription);
  const errors = checked.findings.filter(isError);
  if (errors.length > 0)
    throw new Error(
      [`The files have ${counted(errors.length, "error")}, so nothing was done.`, ...errors.map(formatFinding)].join(
        "\n",
      ),
    );
  return checked;
}

export function passedOver({ others }: Checked, known: string[] = []): string[] {
  const kinds = [...new Set(others.map(({ object }) => textAt(object, "kind") ?? ""))].filter(
    (kind) => !known.includes(kind),
  );
  return kinds.length > 0 ? [`Passed over, as they are not Slipway's kinds: ${kinds.sort().join(", ")}.`] : [];
}

function isError({ severity }: Finding): boolean {
  return severity === "error";
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
