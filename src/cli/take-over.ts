import { nameOfObject } from "../deploy/cluster/live-objects.ts";
import { planLive } from "../deploy/cluster/plan.ts";
import { planEntries, planText } from "../deploy/plan-output.ts";
import type { CustomObject } from "../kind/object.ts";
import { keyOf } from "../kube/api/object.ts";
import { KubeClient } from "../kube/client.ts";
import { connectionFromEnvironment } from "../kube/connection.ts";
import { type Cluster, inspectCluster } from "../take-over/cluster.ts";
import { versionOf } from "../take-over/deployments.ts";
import { withLock } from "../take-over/lock.ts";
import { FIELD_MANAGER, unfreeze } from "../take-over/policies.ts";
import type { TakeOverRecord } from "../take-over/record.ts";
import { obstaclesAmongOthers, operatorsOf, type Survey, servedCrds, survey } from "../take-over/survey.ts";
import { takeOver as carryOut } from "../take-over/take-over.ts";
import { surveyUndo, type UndoSurvey, undo } from "../take-over/undo.ts";
import { UPSTREAM_APIS, type Upstream } from "../take-over/upstreams.ts";
import { chosenArm } from "./arm-connection.ts";
import { requireConsent } from "./consent.ts";
import { type Context, UsageError } from "./context.ts";
import { withProgress } from "./progress.ts";
import { printable, printNote } from "./table.ts";

export interface TakeOverFlags {
  apis?: string[];
  dryRun?: true;
  yes?: true;
  undo?: true;
  alreadyStopped?: true;
}

type Found = { upstream: Upstream; record: TakeOverRecord | undefined }[];

export async function takeOver(context: Context, flags: TakeOverFlags): Promise<void> {
  requireKnown(flags.apis ?? []);
  const connection = await connectionFromEnvironment(context.env);
  printNote(`The cluster at ${connection.server}`);
  const cluster = await inspectCluster(new KubeClient(connection, FIELD_MANAGER));
  if (flags.dryRun) return run(context, cluster, flags);
  // The cluster is read again, because another run may have changed it until this one had the Lease.
  await withLock({ connection, namespace: cluster.slipway.namespace, note: printNote }, async (kube) =>
    run(context, await inspectCluster(kube), flags),
  );
}

async function run(context: Context, cluster: Cluster, flags: TakeOverFlags): Promise<void> {
  const found: Found = [];
  for (const upstream of cluster.upstreams) {
    const record = await cluster.records.read(upstream.id);
    // A run that was stopped between freezing the objects and saving them has changed nothing else.
    if (!record && !flags.dryRun) await unfreeze(cluster.kube, upstream.id);
    const isUnfinished = record !== undefined && record.state !== "takenOver";
    if (isUnfinished || (flags.apis?.includes(upstream.api) ?? true)) found.push({ upstream, record });
  }
  const print = (line: string): void => context.print(printable(line));
  await (flags.undo ? handBack : take)({ ...context, print }, cluster, found, flags);
}

function requireKnown(apis: string[]): void {
  const unknown = apis.find((name) => !UPSTREAM_APIS.includes(name));
  if (unknown !== undefined)
    throw new UsageError(
      `--apis: An operator is taken over whole, so "${unknown}" must be one of ${UPSTREAM_APIS.join(", ")}.`,
    );
}

async function take(context: Context, cluster: Cluster, found: Found, flags: TakeOverFlags): Promise<void> {
  const { print } = context;
  const begun = found.flatMap(({ record }) => record ?? []);
  if (begun.some(({ state }) => state === "handingBack" || state === "handedBack"))
    throw new Error("An undo was stopped before its end. Finish it first, with --undo.");
  const surveys: Survey[] = [];
  for (const { upstream, record } of found) {
    const isServed = servedCrds(cluster, upstream).some((name) => cluster.crdNames.includes(name));
    const made = !record && isServed ? await survey(cluster, upstream, flags.alreadyStopped ?? false) : undefined;
    if (made) surveys.push(made);
    else if (record?.state === "takenOver") print(`${upstream.name}: has been taken over`);
    else if (record) print(`${upstream.name}: its take-over has begun, and will be finished`);
    else if (operatorsOf(cluster, upstream).length > 0)
      print(`${upstream.name}: stays, as the chart's apis has none of its kinds`);
  }
  const chosen = found
    .filter(({ upstream, record }) => record ?? surveys.some((it) => it.upstream === upstream))
    .map(({ upstream }) => upstream);
  if (chosen.length === 0) {
    print("No CRD of these operators is one that Slipway is set to serve, so there is nothing to take over.");
    return;
  }
  const obstacles = await obstaclesAmongOthers(cluster, chosen);
  for (const each of surveys) obstacles.push(...each.obstacles, ...(await describe(context, cluster, each)));
  requireNone(obstacles);
  if (flags.dryRun) return;
  await requireConsent(
    chosen.map(({ name }) => name),
    "Stop and take over from",
    flags,
  );
  await withProgress((report) => carryOut(cluster, surveys, begun, report));
  print(
    "Slipway serves these objects now. Set the chart's replicas and installCrds back, so that its next upgrade keeps it running.",
  );
}

/** Prints what would be done, and returns an obstacle for each write that Slipway would send to Azure. */
async function describe({ home, env, print }: Context, { kube, slipway }: Cluster, found: Survey): Promise<string[]> {
  const { upstream, operators, kinds, warnings } = found;
  print(`${upstream.name} ${[...new Set(operators.map(versionOf))].join(", ")}`.trimEnd());
  for (const { metadata } of operators) print(`stop      Deployment ${keyOf(metadata)}`);
  for (const { crd } of kinds) print(`swap      ${crd.metadata.name}`);
  for (const warning of warnings) printNote(`warning: ${warning}`);
  const planned = found.obstacles.length > 0 ? [] : kinds.filter(({ kind }) => "dialect" in kind);
  for (const each of kinds) if (!planned.includes(each)) printObjects(print, "move", each.objects);
  if (planned.every(({ objects }) => objects.length === 0)) return [];
  const azure = await chosenArm(home, env);
  printNote(`Comparing with Azure at ${azure.endpoint}`);
  const scope = {
    operatorNamespace: slipway.namespace,
    defaultReconcilePolicy: slipway.settings.get("DEFAULT_RECONCILE_POLICY"),
  };
  const entries = planEntries(await planLive(kube, azure, planned, scope));
  planText(entries).forEach((line) => print(line));
  return entries
    .filter(({ action }) => action !== "none")
    .map(
      ({ kind, name, namespace, action }) =>
        `${nameOfObject({ apiVersion: "", kind, metadata: { name, namespace } })}: Slipway would ${action} its resource. Make the object and Azure agree first.`,
    );
}

async function handBack({ print }: Context, cluster: Cluster, found: Found, flags: TakeOverFlags): Promise<void> {
  const surveys: UndoSurvey[] = [];
  for (const { upstream, record } of found) if (record) surveys.push(await surveyUndo(cluster, upstream, record));
  if (surveys.length === 0) {
    print("Nothing has been taken over, so there is nothing to undo.");
    return;
  }
  for (const { upstream, record, kinds } of surveys) {
    print(upstream.name);
    for (const name of record.upstream) print(`start     Deployment ${keyOf(name)}`);
    printObjects(
      print,
      "return",
      kinds.flatMap(({ objects }) => objects),
    );
    if (upstream.onReturn) printNote(`warning: ${upstream.onReturn}`);
  }
  const returning = surveys.map(({ upstream }) => upstream);
  const needy = returning.filter(({ needs }) => needs && !returning.some(({ id }) => id === needs));
  const lacking: string[] = [];
  for (const { name, needs = "" } of needy)
    if (await cluster.records.read(needs)) lacking.push(`${name} cannot work without ${needs}. Add that to --apis.`);
  requireNone([...lacking, ...surveys.flatMap(({ obstacles }) => obstacles)]);
  if (flags.dryRun) return;
  await requireConsent(
    returning.map(({ name }) => name),
    "Stop Slipway and hand the objects back to",
    flags,
  );
  await withProgress((report) => undo(cluster, surveys, report));
  print(
    "Upstream serves these objects again, and Slipway's operator has no replicas. If it serves other kinds, take these out of the chart's apis and upgrade the chart.",
  );
}

function printObjects(print: Context["print"], verb: string, objects: CustomObject[]): void {
  for (const object of objects) print(`${verb.padEnd(10)}${nameOfObject(object)}`);
}

function requireNone(obstacles: string[]): void {
  if (obstacles.length > 0)
    throw new Error(
      ["Nothing was done, for these reasons:", ...obstacles.map((line) => `  ${printable(line)}`)].join("\n"),
    );
}
