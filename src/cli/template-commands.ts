import { ArmError } from "../arm/errors.ts";
import { parseId } from "../arm/id.ts";
import type { JsonObject } from "../arm/json.ts";
import type { PlanEntry } from "../deploy/plan-output.ts";
import { withDeadline } from "../deploy/retry.ts";
import type { TemplateJob } from "../deploy/templates/deployment.ts";
import { type Deletion, deleteAll, planTemplateDestroy } from "../deploy/templates/destroy.ts";
import { askWhatIf, entriesOf } from "../deploy/templates/what-if.ts";
import type { Finding } from "../manifests/manifest.ts";
import { chosenArm } from "./arm-connection.ts";
import { requireConsent } from "./consent.ts";
import type { Context } from "./context.ts";
import { offlineWhatIf } from "./offline-what-if.ts";
import { withProgress } from "./progress.ts";
import { printable, printNote } from "./table.ts";

/** An error with these words comes of checking against an empty local Azure, and Azure itself may have no such error. */
const NOT_THE_TEMPLATE = /NotFound|local Azure|the property .* does not exist/;

export async function checkTemplates(jobs: TemplateJob[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const job of jobs) {
    await offlineWhatIf(job).catch((error: unknown) => {
      if (!(error instanceof ArmError)) throw error;
      const [position, message] = [{ file: job.path, line: 1, column: 1 }, `${error.code}: ${error.message}`];
      const isUncertain =
        NOT_THE_TEMPLATE.test(message) &&
        (!error.code.startsWith("InvalidTemplate") || message.includes("local Azure"));
      findings.push(
        isUncertain
          ? { ...position, severity: "warning", message: `It was checked only up to this. ${message}` }
          : { ...position, severity: "error", message },
      );
    });
  }
  return findings;
}

export async function planTemplates(
  { home, env }: Context,
  jobs: TemplateJob[],
  { offline, timeout }: { offline?: true; timeout: number },
): Promise<PlanEntry[]> {
  const azure = offline ? undefined : await chosenArm(home, env);
  if (azure) printNote(`Subscription ${azure.subscription} at ${azure.endpoint}`);
  const [deadline, late] = [Date.now() + timeout, "Azure did not answer before --timeout ran out. Try again later."];
  const changes: JsonObject[] = [];
  for (const job of jobs) {
    const asked = azure && (await withDeadline(deadline, askWhatIf(azure, job), late));
    changes.push(...(asked ?? (await offlineWhatIf(job, azure?.subscription ?? env.AZURE_SUBSCRIPTION_ID))));
  }
  return entriesOf(changes);
}

function nameOf(id: string): string {
  const parsed = parseId(id);
  return parsed ? `${parsed.type}/${parsed.names.join("/") || parsed.resourceGroup}` : id;
}

export async function destroyTemplates(
  { home, env, print }: Context,
  jobs: TemplateJob[],
  flags: { yes?: true; timeout: number },
): Promise<void> {
  const azure = await chosenArm(home, env);
  printNote(`Subscription ${azure.subscription} at ${azure.endpoint}`);
  const late = "Time ran out; --timeout gives more. Running this again takes up the rest.";
  const deletions: Deletion[] = [];
  for (const job of jobs.toReversed())
    deletions.push(...(await withDeadline(Date.now() + flags.timeout, planTemplateDestroy(azure, job), late)));
  for (const { id, strangers } of deletions)
    print(printable(`${(strangers.length > 0 ? "keep" : "delete").padEnd(10)}${nameOf(id)}`));
  const kept = deletions.filter(({ strangers }) => strangers.length > 0);
  await requireConsent(
    deletions.filter((it) => !kept.includes(it)).map(({ id }) => nameOf(id)),
    "Delete",
    flags,
  );
  const errors = await withProgress((report) =>
    withDeadline(Date.now() + flags.timeout, deleteAll(azure.client, deletions, report), late),
  );
  for (const { id, strangers } of kept)
    errors.set(
      id,
      `It holds ${strangers.map(nameOf).join(", ")}, which the template did not deploy. Delete or move that first.`,
    );
  const lines = [...errors].map(([id, reason]) => `  ${nameOf(id)}: ${reason}`);
  if (lines.length > 0)
    throw new Error(["Not everything was done. Running this again takes up the rest.", ...lines].join("\n"));
}
