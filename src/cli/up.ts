import { existsSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { applyFiles } from "../stack/apply.ts";
import { awaitHealthy } from "../stack/await-healthy.ts";
import { armEndpoint } from "../stack/environment.ts";
import { ensureRunning } from "../stack/launch.ts";
import type { StackOptions } from "../stack/options.ts";
import type { Row } from "../stack/overview.ts";
import { RunningStack } from "../stack/running.ts";
import { type Context, UsageError } from "./context.ts";
import { withProgress } from "./progress.ts";
import { label, statusTree } from "./table.ts";

export interface UpFlags {
  file?: string[];
  offline?: true;
  cluster: boolean;
  timeout: number;
  limits: boolean;
  strict?: true;
  domain?: string;
  registryPort?: number[];
  allowPrivileged?: true;
}

/** With no files, what was running before gets this long to come back, and is not required to. */
const RETURN_MS = 20_000;

export async function up(context: Context, flags: UpFlags): Promise<void> {
  const { home, print } = context;
  const files = flags.file ?? [];
  if (files.length > 0 && !flags.cluster)
    throw new UsageError("-f applies files to the cluster, so it cannot go with --no-cluster.");
  const missing = files.find((path) => path !== "-" && !existsSync(path));
  if (missing !== undefined) throw new Error(`There is no file or folder ${missing}.`);
  const stdin = files.includes("-") ? await buffer(process.stdin) : undefined;

  const { rows, notes, unfinished, timedOut } = await withProgress(async (report) => {
    const state = await ensureRunning({ ...context, report }, givenOptions(flags));
    const stack = await RunningStack.open(home);
    if (files.length > 0) report(`Applying ${files.join(", ")}`);
    const uids = files.length > 0 ? new Set<string | undefined>(await applyFiles(home, files, stdin)) : undefined;
    const read = async (): Promise<Row[]> =>
      (await stack.rows()).filter((row) =>
        uids ? uids.has(row.uid) || uids.has(row.embeddedIn ?? "") : row.stage === "working",
      );
    const outcome = await awaitHealthy({
      read,
      report,
      timeoutMs: uids ? flags.timeout : Math.min(flags.timeout, RETURN_MS),
    });
    return { ...outcome, rows: await stack.rows(), notes: state.notes };
  });

  for (const note of notes) process.stderr.write(`warning: ${note}\n`);
  print(rows.length > 0 ? statusTree(rows) : `The local Azure is at ${armEndpoint(await home.requireSettings())}`);
  if (files.length > 0 && unfinished.length > 0) {
    const reasons = unfinished.map((row) => `  ${label(row)}: ${row.entry.reason}: ${row.entry.message}`);
    const headline = timedOut ? "Time ran out; --timeout gives more." : "This will not become healthy by itself.";
    throw new Error([`${headline} Slipway is still running.`, ...reasons].join("\n"));
  }
  process.stderr.write('\nPoint your tools at it with: eval "$(npx slipway env)"\n');
}

function givenOptions({
  cluster,
  offline,
  limits,
  strict,
  domain,
  registryPort,
  allowPrivileged,
}: UpFlags): Partial<StackOptions> {
  const options = {
    cluster,
    offline,
    strict,
    domain,
    allowPrivileged,
    limits: limits ? undefined : false,
    registryPorts: registryPort && [...new Set(registryPort)],
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}
