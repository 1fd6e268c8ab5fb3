import { textAt } from "../arm/json.ts";
import { splitTemplates } from "../deploy/templates/files.ts";
import { type CheckResult, check as checkSources } from "../manifests/check.ts";
import { coreObject } from "../manifests/core-objects.ts";
import { readSources, type Source } from "../manifests/files.ts";
import { type Finding, formatFinding } from "../manifests/manifest.ts";
import { type CheckOptions, qualifiedKind } from "../manifests/unserved.ts";
import { type Context, ExitError } from "./context.ts";
import { printable, printNote } from "./table.ts";
import { DEFAULT_GROUP, type TemplateFlags, templateJobs } from "./templates.ts";

export interface SkipFlags {
  skipKind?: string[];
}

export interface CheckFlags extends SkipFlags, TemplateFlags {
  json?: true;
}

export async function check(context: Context, paths: string[], flags: CheckFlags): Promise<void> {
  const { print } = context;
  const { templates, manifests } = await splitTemplates(paths);
  const jobs = await templateJobs(templates, flags, context, { defaultGroup: DEFAULT_GROUP, target: "none" });
  const options = { skipKinds: flags.skipKind, allowGeneratedNames: true };
  const checked = await checkSources(await readSources(manifests, process.stdin), options);
  const ofTemplates = jobs.length > 0 ? await (await import("./template-commands.ts")).checkTemplates(jobs) : [];
  const findings = [...checked.findings, ...ofTemplates];
  const subjects = [
    ...(manifests.length > 0 ? [counted(checked.entries.length, "object")] : []),
    ...(jobs.length > 0 ? [counted(jobs.length, "template")] : []),
  ];
  if (flags.json) print(JSON.stringify(findings, null, 2));
  else for (const finding of findings) print(printable(formatFinding(finding)));
  const errors = findings.filter(isError).length;
  const summary = `Checked ${subjects.join(" and ")}: ${counted(errors, "error")}, ${counted(findings.length - errors, "warning")}.`;
  for (const line of [...ignoredKindNotes(checked), summary]) printNote(line);
  if (errors > 0) throw new ExitError(1);
}

/** Checks files for a command that goes on to use them, and throws all their errors at once. */
export async function requireValid(
  sources: Source[],
  options: CheckOptions,
  errorsIn = ({ findings }: CheckResult): Finding[] => findings.filter(isError),
): Promise<CheckResult> {
  const checked = await checkSources(sources, options);
  const errors = errorsIn(checked);
  if (errors.length === 0) return checked;
  const headline = `The files have ${counted(errors.length, "error")}, so nothing was done.`;
  throw new Error([headline, ...errors.map(formatFinding)].join("\n"));
}

export function ignoredKindNotes({ others, skipped }: CheckResult): string[] {
  const excused = new Set(skipped);
  const unread = others.filter((other) => !excused.has(other) && !coreObject(other));
  const lines: [string, string[]][] = [
    ["Passed over, as they are not Slipway's kinds", unread.map(({ object }) => textAt(object, "kind") ?? "")],
    ["Skipped, as --skip-kind says", skipped.map(({ object }) => qualifiedKind(object))],
  ];
  return lines.flatMap(([why, kinds]) =>
    kinds.length > 0 ? [`${why}: ${[...new Set(kinds)].sort().join(", ")}.`] : [],
  );
}

function isError({ severity }: Finding): boolean {
  return severity === "error";
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
