import { pipeline } from "node:stream/promises";
import { answersTo, azureKinds } from "../kinds/catalogue.ts";
import { RunningStack } from "../stack/running.ts";
import { type Context, UsageError } from "./context.ts";

export interface LogFlags {
  namespace?: string;
  container?: string;
  follow?: true;
}

export async function logs({ home }: Context, target: string, flags: LogFlags): Promise<void> {
  const [, kindName = "", name = ""] = /^(.+)\/([^/]+)$/.exec(target) ?? [];
  const workloads = azureKinds.filter(({ type }) => type.health);
  const kinds = workloads.filter(
    (kind) => answersTo(kind, kindName) || kind.type.name.toLowerCase() === kindName.toLowerCase(),
  );
  if (kinds.length === 0) {
    const known = new Set(workloads.map(({ definition }) => definition.kind.toLowerCase()));
    throw new UsageError(`Name the workload as KIND/NAME, where KIND is one of: ${[...known].join(", ")}.`);
  }

  const stack = await RunningStack.open(home);
  const spellings = kinds.flatMap(({ definition, type }) => [definition.kind, type.name]);
  const named = (await stack.rows()).filter(({ entry }) => spellings.includes(entry.kind) && entry.name === name);
  const inNamespace = named.filter(({ entry }) => entry.namespace === (flags.namespace ?? "default"));
  const [row, another] = flags.namespace !== undefined || inNamespace.length > 0 ? inNamespace : named;
  if (!row)
    throw new Error(
      `There is no ${target}${flags.namespace ? ` in ${flags.namespace}` : ""}. \`slipway status\` lists what there is.`,
    );
  if (another)
    throw new Error(
      `There are several of ${target}. Choose one with -n: ${named.map(({ entry }) => entry.namespace).join(", ")}.`,
    );
  if (!row.key) throw new Error(`${target} is not in Azure yet, so it has no logs. ${row.entry.message}`);
  await pipeline(
    await stack.azure.logs(row.key, { container: flags.container, follow: flags.follow ?? false }),
    process.stdout,
    { end: false },
  );
}
