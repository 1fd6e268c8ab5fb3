import { confirm } from "@clack/prompts";
import { deploy, destroy as destroyAll, doomed, type Failures, type Run } from "../direct/carry-out.ts";
import { planEntry, planText } from "../direct/describe.ts";
import type { Step } from "../direct/plan.ts";
import { gapWarning } from "../manifests/check.ts";
import { formatFinding } from "../manifests/manifest.ts";
import type { Gap } from "../manifests/world.ts";
import { type ArmConnection, chosenArm } from "../stack/arm-connection.ts";
import type { SkipFlags } from "./check.ts";
import type { Context } from "./context.ts";
import { planAt, readManifests, say } from "./plan.ts";
import { printable } from "./table.ts";

export interface CarryOutFlags extends SkipFlags {
  yes?: true;
  rewriteSecrets?: true;
}

export async function deployManifests(
  { home, env, print }: Context,
  paths: string[],
  flags: CarryOutFlags,
): Promise<void> {
  const checked = await readManifests(paths, flags);
  requireNone(checked.gaps);
  const azure = await chosenArm(home, env);
  const plan = await planAt(azure, checked);
  const steps = [...plan.steps.keys()];
  print(planText(steps.map(planEntry), false).map(printable).join("\n"));
  await requireConsent(
    steps.filter(({ action }) => action === "replace"),
    "Delete and make again",
    flags,
  );
  requireSuccess(await deploy(plan, runAt(azure), flags.rewriteSecrets ?? false));
}

export async function destroy({ home, env, print }: Context, paths: string[], flags: CarryOutFlags): Promise<void> {
  const checked = await readManifests(paths, flags);
  const azure = await chosenArm(home, env);
  const plan = await planAt(azure, checked, "places");
  // A Secret says nothing of where a resource is.
  requireNone(plan.world.gaps.filter(({ wanted }) => wanted.group !== ""));
  const going = doomed(plan);
  for (const step of plan.steps.keys()) {
    const fate = going.includes(step) ? "delete" : step.exists ? "keep" : "absent";
    const isGroup = fate === "delete" && step.kind.type.name.endsWith("/resourceGroups");
    print(printable(`${fate.padEnd(10)}${nameOf(step)}${isGroup ? ", with everything in it" : ""}`));
  }
  await requireConsent(going, "Delete", flags);
  requireSuccess(await destroyAll(plan, runAt(azure)));
}

/** With no cluster to find them in, their values would have to be made up. */
function requireNone(gaps: Gap[]): void {
  if (gaps.length === 0) return;
  const lines = new Set(gaps.map((gap) => formatFinding({ ...gapWarning(gap), severity: "error" })));
  throw new Error(["Nothing was done. Add these to the files, or refer to them by ARM id.", ...lines].join("\n"));
}

async function requireConsent(steps: Step[], verb: string, { yes }: CarryOutFlags): Promise<void> {
  if (steps.length === 0 || yes) return;
  const message = printable(`${verb} ${steps.map(nameOf).join(", ")}?`);
  if (!process.stdin.isTTY)
    throw new Error(`${message} There is no terminal to ask at, so nothing was done. Give --yes.`);
  if ((await confirm({ message, initialValue: false, output: process.stderr })) !== true)
    throw new Error("Nothing was done.");
}

function runAt(azure: ArmConnection): Run {
  return { azure, report: (step, news) => say(`${nameOf(step)}: ${news}`) };
}

function requireSuccess(failures: Failures): void {
  if (failures.size === 0) return;
  const lines = [...failures].map(([step, reason]) => `  ${nameOf(step)}: ${reason}`);
  throw new Error(["Not everything was done. Running this again takes up the rest.", ...lines].join("\n"));
}

function nameOf({ object }: Step): string {
  return `${object.kind}/${object.metadata.name}`;
}
