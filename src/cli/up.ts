import { existsSync } from "node:fs";
import { textAt } from "../arm/json.ts";
import { scrub, splitSecrets } from "../arm/secrets.ts";
import { assumeExisting, missingFrom } from "../deploy/assume-existing.ts";
import { splitTemplates } from "../deploy/templates/files.ts";
import { crdName } from "../kind/crd.ts";
import { describeRef } from "../kind/object.ts";
import { label, type Row } from "../kind/status-row.ts";
import { retryWhileBusy } from "../kube/retry.ts";
import type { CheckResult } from "../manifests/check.ts";
import { secretValuesIn } from "../manifests/core-objects.ts";
import { asStandardInput, readSources, type Source } from "../manifests/files.ts";
import { groupOf } from "../manifests/manifest.ts";
import { UNKNOWN } from "../manifests/manifest-set.ts";
import { parseSources } from "../manifests/parse.ts";
import { type CheckOptions, qualifiedKind, withoutKinds } from "../manifests/unserved.ts";
import { ForeignCrdError, installCrds } from "../operator/crds/install.ts";
import { awaitHealthy } from "../status/wait.ts";
import { applyManifests } from "../supervisor/apply-manifests.ts";
import { chooseEngine } from "../supervisor/container/lifecycle.ts";
import { armEndpoint, type Home } from "../supervisor/home.ts";
import { ensureRunning, runningOptions } from "../supervisor/launch.ts";
import { DEFAULT_OPTIONS, type StackOptions } from "../supervisor/options.ts";
import { connectToStack, type RunningStack } from "../supervisor/running-stack.ts";
import { chosenKinds } from "./apis.ts";
import { localArm } from "./arm-connection.ts";
import { requireValid, type SkipFlags } from "./check.ts";
import { type Context, UsageError } from "./context.ts";
import { outputsTable } from "./outputs.ts";
import { withProgress } from "./progress.ts";
import { envHint } from "./shells.ts";
import { statusTree } from "./status-tree.ts";
import { printable } from "./table.ts";
import { DEFAULT_GROUP, type TemplateFlags, templateJobs } from "./templates.ts";
import { deployLocally } from "./up-templates.ts";

export interface UpFlags extends TemplateFlags, SkipFlags {
  file?: string[];
  assumeExisting?: true;
  timeout: number;
}

/** With no files, `up` waits this long for existing workloads to come back, but does not fail if they do not. */
const RECOVERY_TIMEOUT_MS = 20_000;

export async function up(context: Context, flags: UpFlags, given: Partial<StackOptions>): Promise<void> {
  const { home, print } = context;
  const files = flags.file ?? [];
  if (given.onlyCluster) return upOnlyCluster(context, await resolveOptions(context, given));
  // A misspelt --apis is reported before any file is read.
  chosenKinds(given.apis);
  const { templates, manifests } = await splitTemplates(files);
  if (manifests.length > 0 && given.cluster === false)
    throw new UsageError("-f applies manifests to the cluster, so they cannot go with --no-cluster.");
  const missing = files.find((path) => path !== "-" && !existsSync(path));
  if (missing !== undefined) throw new Error(`There is no file or folder ${missing}.`);
  const jobs = await templateJobs(templates, flags, context, { defaultGroup: DEFAULT_GROUP, target: "local" });
  const sources = await readSources(manifests, process.stdin);
  const options = await resolveOptions(context, given);
  const checkOptions = checkOptionsFor(options.apis, flags);
  const checked = await requireValid(sources, checkOptions);

  const { rows, uids, notes, outputs, unfinished, timedOut } = await withProgress(async (report) => {
    const state = await ensureRunning({ ...context, report }, options);
    if (!options.apis) await installNeededKinds(home, checked);
    const stack = await connectToStack(home);
    await handleMissingObjects(context, stack, { sources, checked, checkOptions }, flags);
    if (manifests.length > 0) report(`Applying ${manifests.join(", ")}`);
    const uids = new Set<string | undefined>(
      await applyServed(context, stack, { paths: manifests, sources, checked }).catch((error: unknown) => {
        throw new Error(scrub((error as Error).message, secretsOf(checked)));
      }),
    );
    const deployed = await deployLocally(jobs, { home, stack, report, timeoutMs: flags.timeout });
    // With no cluster, a template's resources are only records and never become healthy, so they are not waited for.
    const ids = options.cluster ? deployed.flatMap(({ resourceIds }) => resourceIds) : [];
    // The watch lasts until the command exits.
    await stack.status.watch(new AbortController().signal);
    const read = async (): Promise<Row[]> => [
      ...(await stack.status.rows()).filter((row) =>
        files.length > 0 ? uids.has(row.uid) || uids.has(row.embeddedIn ?? "") : row.uid && row.stage === "working",
      ),
      ...(await stack.status.resourceRows(ids)),
    ];
    const outcome = await awaitHealthy({
      read,
      report,
      timeoutMs: files.length > 0 ? flags.timeout : Math.min(flags.timeout, RECOVERY_TIMEOUT_MS),
    });
    return {
      ...outcome,
      rows: await stack.status.rows(),
      uids,
      notes: state.notes,
      outputs: outputsTable(
        deployed.map((one) => one.outputs),
        { domain: options.domain, ingressPort: stack.azure.settings.ports.ingress },
      ),
    };
  });

  for (const note of notes) process.stderr.write(`warning: ${note}\n`);
  print(
    rows.length > 0 ? statusTree(rows, uids) : `The local Azure is at ${armEndpoint(await home.requireSettings())}`,
  );
  if (outputs) print(`\n${outputs}`);
  if (files.length > 0 && unfinished.length > 0) {
    const reasons = unfinished.map((row) => `  ${label(row)}: ${row.entry.reason}: ${row.entry.message}`);
    const headline = timedOut ? "Time ran out; --timeout gives more." : "This will not become healthy by itself.";
    throw new Error([`${headline} Slipway is still running.`, ...reasons].join("\n"));
  }
  process.stderr.write("\nSee it in a browser with: npx slipway console\n");
  process.stderr.write(`Point your tools at it with: ${envHint("npx slipway", context.env, process.platform)}\n`);
}

/**
 * Decides the stack's options, which nothing changes afterwards. An option that is not `given` keeps the value that
 * a running stack has, so that a plain `up` never puts an offline stack online.
 */
async function resolveOptions({ home, env }: Context, given: Partial<StackOptions>): Promise<StackOptions> {
  // --no-cluster and --only-cluster are not kept: a plain `up` always means the whole stack.
  const { cluster, onlyCluster, ...kept } = (await runningOptions(home)) ?? DEFAULT_OPTIONS;
  const options = { ...DEFAULT_OPTIONS, ...kept, ...given };
  return { ...options, engine: await chooseEngine(home, options, env, process.platform) };
}

async function upOnlyCluster(context: Context, options: StackOptions): Promise<void> {
  const { notes } = await withProgress((report) => ensureRunning({ ...context, report }, options));
  for (const note of notes) process.stderr.write(`warning: ${note}\n`);
  context.print(`The cluster's kubeconfig is ${context.home.kubeconfig}`);
}

/** The supervisor sees the CRDs, and has the operator serve their kinds. */
async function installNeededKinds(home: Home, { entries }: CheckResult): Promise<void> {
  const needed = [...new Set(entries.map(({ kind }) => kind))].filter(({ onRequest }) => onRequest);
  const { kube } = needed.length > 0 ? await connectToStack(home) : {};
  if (!kube) return;
  await retryWhileBusy(() => installCrds(kube, needed, false)).catch((error: unknown) => {
    if (!(error instanceof ForeignCrdError)) throw error;
    throw new Error(`${error.problem}\nLeave a kind to it with --skip-kind, or name it in --apis with --keep-crds.`);
  });
}

function checkOptionsFor(apis: string[] | undefined, { skipKind }: SkipFlags): CheckOptions {
  if (!apis) return { skipKinds: skipKind };
  const served = chosenKinds(apis);
  return {
    skipKinds: skipKind,
    whyNotServed: (kind) =>
      served.includes(kind)
        ? undefined
        : `--apis ${apis.join(",")} leaves out ${kind.definition.kind}. Add ${crdName(kind.definition)} to it.`,
  };
}

/** A skipped kind whose CRD is in the cluster is another operator's, so its objects are applied, and not waited for. */
async function applyServed(
  { home, env }: Context,
  stack: RunningStack,
  { paths, sources, checked }: { paths: string[]; sources: Source[]; checked: CheckResult },
): Promise<string[]> {
  const absent: string[] = [];
  for (const [kind, object] of new Map(checked.skipped.map(({ object }) => [qualifiedKind(object), object]))) {
    const hasCrd = await stack.kube?.discover(
      groupOf(textAt(object, "apiVersion") ?? ""),
      textAt(object, "kind") ?? "",
    );
    if (!hasCrd) absent.push(kind);
    const fate = hasCrd
      ? "is applied for another operator, and not waited for"
      : "is left out, as the cluster has no CRD for it";
    process.stderr.write(`warning: ${printable(kind)} ${fate}.\n`);
  }
  if (absent.length === 0) return applyManifests(home, env, { paths, sources });
  const objects = parseSources(sources).manifests.map(({ object }) => object);
  return applyManifests(home, env, asStandardInput(withoutKinds(objects, absent)));
}

/** Lists the manifests' secret values, which are scrubbed from errors because the API server may quote them. */
function secretsOf({ others, resources }: CheckResult): string[] {
  const writeOnly = resources.flatMap(({ kind, body }) => [...splitSecrets(kind.type.shape, body).secrets.values()]);
  return [...secretValuesIn(others), ...writeOnly.filter((value) => value !== UNKNOWN)];
}

async function handleMissingObjects(
  context: Context,
  stack: RunningStack,
  { sources, checked, checkOptions }: { sources: Source[]; checked: CheckResult; checkOptions: CheckOptions },
  flags: UpFlags,
): Promise<void> {
  const missing = await missingFrom(stack.kube, checked.unresolved);
  const warnings = missing.flatMap(({ target }) =>
    target.kind === "Secret" && "name" in target
      ? `${describeRef(target)} is neither in the files nor in the cluster.`
      : [],
  );
  if (flags.assumeExisting) {
    const { manifests, names } = await assumeExisting(await localArm(context.home), sources, missing, checkOptions);
    await applyManifests(context.home, context.env, manifests);
    warnings.push(...names.map((name) => `${name} was taken to exist, and has been made.`));
  }
  for (const warning of warnings) process.stderr.write(`warning: ${printable(warning)}\n`);
}
