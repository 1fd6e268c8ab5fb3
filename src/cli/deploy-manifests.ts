import type { ArmConnection } from "../deploy/connection.ts";
import { deploy, destroy as destroyAll, planDestroy } from "../deploy/execute.ts";
import { planEntries, planText } from "../deploy/plan-output.ts";
import { type Failures, nameOfStep, type RunOptions } from "../deploy/reconcile-steps.ts";
import { keptBySkipped } from "../deploy/skipped.ts";
import { chosenArm } from "./arm-connection.ts";
import type { SkipFlags } from "./check.ts";
import { requireConsent } from "./consent.ts";
import type { Context } from "./context.ts";
import { isToAzureResource, planAgainst, readManifests, requireResolved } from "./plan.ts";
import { printable, printNote } from "./table.ts";

export interface ManifestFlags extends SkipFlags {
  timeout: number;
  yes?: true;
  rewriteSecrets?: true;
}

export async function deployManifests(
  { home, env, print }: Context,
  paths: string[],
  flags: ManifestFlags,
): Promise<void> {
  const checked = await readManifests(paths, flags);
  requireResolved(checked.unresolved);
  const azure = await chosenArm(home, env);
  const plan = await planAgainst(azure, checked, { depth: "bodies", rewriteSecrets: flags.rewriteSecrets }, flags);
  const steps = [...plan.steps.keys()];
  print(planText(planEntries(steps)).map(printable).join("\n"));
  const replacements = steps.filter(({ action, record }) => action === "replace" && record);
  await requireConsent(replacements.map(nameOfStep), "Delete and make again", flags);
  requireSuccess(await deploy(plan, runOptions(azure, flags)));
}

export async function destroyManifests(
  { home, env, print }: Context,
  paths: string[],
  flags: ManifestFlags,
): Promise<void> {
  const checked = await readManifests(paths, flags);
  requireResolved(checked.unresolved.filter(isToAzureResource));
  const azure = await chosenArm(home, env);
  const plan = await planAgainst(azure, checked, { depth: "ids" }, flags);
  requireResolved(plan.manifests.unresolved.filter(isToAzureResource));
  const destroyPlan = planDestroy(plan, await keptBySkipped(plan, checked.skipped, azure.settings));
  const { deletions } = destroyPlan;
  for (const step of plan.steps.keys()) {
    const action = deletions.includes(step) ? "delete" : step.exists ? "keep" : "absent";
    const remarks = [
      step.deletesContents ? ", with everything in it" : "",
      step.record ? "" : ", which matches its manifest but has no record of being deployed from it",
    ];
    print(printable(`${action.padEnd(10)}${nameOfStep(step)}${action === "delete" ? remarks.join("") : ""}`));
  }
  await requireConsent(deletions.map(nameOfStep), "Delete", flags);
  requireSuccess(await destroyAll(plan, destroyPlan, runOptions(azure, flags)));
}

/** The timeout starts again here, so that the time which the user takes to answer does not count. */
function runOptions(azure: ArmConnection, { timeout }: ManifestFlags): RunOptions {
  return {
    azure,
    deadline: Date.now() + timeout,
    report: (step, message) => printNote(`${nameOfStep(step)}: ${message}`),
    warn: (message) => printNote(`warning: ${message}`),
  };
}

function requireSuccess(failures: Failures): void {
  if (failures.size === 0) return;
  const lines = [...failures].map(([step, reason]) => `  ${nameOfStep(step)}: ${reason}`);
  throw new Error(["Not everything was done. Running this again takes up the rest.", ...lines].join("\n"));
}
