import { planEntry, planText } from "../direct/describe.ts";
import { type Depth, makePlan, type Plan } from "../direct/plan.ts";
import { type Checked, gapWarning } from "../manifests/check.ts";
import { readSources } from "../manifests/files.ts";
import { formatFinding } from "../manifests/manifest.ts";
import { type ArmConnection, chosenArm } from "../stack/arm-connection.ts";
import { passedOver, requireSound, type SkipFlags } from "./check.ts";
import { type Context, Outcome } from "./context.ts";
import { printable } from "./table.ts";

export interface PlanFlags extends SkipFlags {
  json?: true;
  offline?: true;
  detailedExitcode?: true;
}

export async function plan({ home, env, print }: Context, paths: string[], flags: PlanFlags): Promise<void> {
  const checked = await readManifests(paths, flags);
  for (const gap of checked.gaps) say(formatFinding(gapWarning(gap)));
  const { steps } = flags.offline
    ? await makePlan(checked, undefined, { depth: "bodies", subscription: env.AZURE_SUBSCRIPTION_ID })
    : await planAt(await chosenArm(home, env), checked);
  const entries = [...steps.keys()].map(planEntry);
  if (flags.json) print(JSON.stringify(entries, null, 2));
  else
    print(
      planText(entries, flags.offline ?? false)
        .map(printable)
        .join("\n"),
    );
  if (flags.detailedExitcode && entries.some(({ action }) => action !== "none")) throw new Outcome(3);
}

/** Checks the files for a command that has no cluster, and says which of their objects it leaves alone. */
export async function readManifests(paths: string[], { skipKind }: SkipFlags): Promise<Checked> {
  const checked = await requireSound(await readSources(paths, process.stdin), {
    skipKinds: skipKind,
    obstacle: ({ api, definition }) =>
      api === "ray" ? `A ${definition.kind} needs a cluster. Apply it with kubectl or \`slipway up -f\`.` : undefined,
  });
  for (const line of passedOver(checked)) say(line);
  return checked;
}

export async function planAt(azure: ArmConnection, checked: Checked, depth: Depth = "bodies"): Promise<Plan> {
  const made = await makePlan(checked, azure, { depth });
  const subscriptions = new Set([...made.steps.keys()].map(({ id }) => id.split("/")[2]));
  say(`Subscription ${[...subscriptions].join(", ") || azure.subscription} at ${azure.endpoint}`);
  return made;
}

export function say(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}
