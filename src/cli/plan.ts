import { familyOf } from "../apis/families.ts";
import { segmentsOf } from "../arm/id.ts";
import type { ArmConnection } from "../deploy/connection.ts";
import { makePlan, type Plan, type PlanOptions } from "../deploy/plan.ts";
import { type PlanEntry, planEntries, planText } from "../deploy/plan-output.ts";
import { withDeadline } from "../deploy/retry.ts";
import { type CheckResult, certainErrors, unresolvedWarning } from "../manifests/check.ts";
import { readSources } from "../manifests/files.ts";
import { formatFinding } from "../manifests/manifest.ts";
import type { UnresolvedReference } from "../manifests/manifest-set.ts";
import type { CheckOptions } from "../manifests/unserved.ts";
import { chosenArm } from "./arm-connection.ts";
import { ignoredKindNotes, requireValid, type SkipFlags } from "./check.ts";
import { type Context, ExitError, UsageError } from "./context.ts";
import { printable, printNote } from "./table.ts";
import { DEFAULT_GROUP, type TemplateFlags, templatesAmong } from "./templates.ts";

export interface PlanFlags extends SkipFlags, TemplateFlags {
  timeout: number;
  json?: true;
  offline?: true;
  cluster?: true;
  detailedExitcode?: true;
}

export async function plan(context: Context, paths: string[], flags: PlanFlags): Promise<void> {
  if (paths.length > 0 === Boolean(flags.cluster)) throw new UsageError("Give either the files to plan, or --cluster.");
  const entries = await entriesFor(context, paths, flags);
  context.print(
    flags.json ? JSON.stringify(entries, null, 2) : planText(entries, flags.offline).map(printable).join("\n"),
  );
  if (flags.detailedExitcode && entries.some(({ action }) => action !== "none")) throw new ExitError(3);
}

async function entriesFor(context: Context, paths: string[], flags: PlanFlags): Promise<PlanEntry[]> {
  const jobs = await templatesAmong(
    paths,
    flags,
    context,
    flags.offline && { defaultGroup: DEFAULT_GROUP, target: "none" },
  );
  if (flags.cluster) return (await import("./plan-cluster.ts")).planCluster(context, flags);
  if (jobs.length > 0) return (await import("./template-commands.ts")).planTemplates(context, jobs, flags);
  return planManifests(context, paths, flags);
}

async function planManifests({ home, env }: Context, paths: string[], flags: PlanFlags): Promise<PlanEntry[]> {
  const checked = await readManifests(paths, flags);
  // With a placeholder for its owner, an existing resource would be shown as one to create.
  if (!flags.offline) requireResolved(checked.unresolved.filter(isToAzureResource));
  for (const reference of checked.unresolved) printNote(formatFinding(unresolvedWarning(reference)));
  const { steps } = flags.offline
    ? await makePlan(checked, undefined, { depth: "bodies", subscription: env.AZURE_SUBSCRIPTION_ID })
    : await planAgainst(await chosenArm(home, env), checked, { depth: "bodies" }, flags);
  return planEntries([...steps.keys()]);
}

/** Checks the files for a command that has no cluster, and says which of their objects it leaves alone. */
export async function readManifests(paths: string[], { skipKind }: SkipFlags): Promise<CheckResult> {
  const options: CheckOptions = {
    skipKinds: skipKind,
    whyNotServed: (kind) =>
      familyOf(kind)?.check.needsCluster &&
      `A ${kind.definition.kind} needs a cluster. Apply it with kubectl or \`slipway up -f\`.`,
  };
  const checked = await requireValid(await readSources(paths, process.stdin), options, certainErrors);
  for (const line of ignoredKindNotes(checked)) printNote(line);
  return checked;
}

export async function planAgainst(
  azure: ArmConnection,
  checked: CheckResult,
  options: PlanOptions,
  { timeout }: { timeout: number },
): Promise<Plan> {
  const late = `${azure.endpoint} could not be read before --timeout ran out, so nothing was done. Try again later.`;
  const made = await withDeadline(Date.now() + timeout, makePlan(checked, azure, options), late);
  const subscriptions = new Set([...made.steps.keys()].flatMap(({ id }) => segmentsOf(id)?.[1] ?? []));
  printNote(`Subscription ${[...subscriptions].join(", ") || azure.subscription} at ${azure.endpoint}`);
  return made;
}

/** The other references are to Secrets and ConfigMaps, which have no bearing on a resource's id. */
export function isToAzureResource({ target }: UnresolvedReference): boolean {
  return target.group !== "";
}

/** Throws for unresolved references: with no cluster to find their targets in, placeholders would be used. */
export function requireResolved(unresolved: UnresolvedReference[]): void {
  if (unresolved.length === 0) return;
  const lines = new Set(
    unresolved.map((reference) => formatFinding({ ...unresolvedWarning(reference), severity: "error" })),
  );
  throw new Error(["Nothing was done. Add these to the files, or refer to them by ARM id.", ...lines].join("\n"));
}
