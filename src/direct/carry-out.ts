import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { idKey, parseId } from "../arm/id.ts";
import { mergePatch, objectOrEmpty } from "../arm/json.ts";
import { ALLOW_REPLACE_ANNOTATION, type AzureKind } from "../kinds/azure-kind.ts";
import type { CustomObject } from "../kinds/object.ts";
import type { Problem } from "../kinds/problem.ts";
import { Claims } from "../lifecycle/claims.ts";
import { wantedFrom } from "../lifecycle/decide.ts";
import { keyedHasher } from "../lifecycle/hasher.ts";
import { Lifecycle, type LifecycleParts } from "../lifecycle/lifecycle.ts";
import { Pace } from "../lifecycle/pace.ts";
import type { Records } from "../lifecycle/ports.ts";
import { reversed } from "../manifests/order.ts";
import type { World } from "../manifests/world.ts";
import { limiter } from "./in-turn.ts";
import type { Azure, Plan, Step } from "./plan.ts";

export interface Run {
  azure: Azure;
  report(step: Step, news: string): void;
}

/** What became of each step that did not succeed. */
export type Failures = Map<Step, string>;

/** Trouble that may pass is given this many tries. Nobody is there to cure any other. */
const PATIENCE = 6;

export function deploy({ world, steps }: Plan, run: Run, rewriteSecrets: boolean): Promise<Failures> {
  return inParallel(steps, run, world, (step, { hash }) => {
    const { kind, object, id, body, action, exists } = step;
    const { written, secrets, fixed } = wantedFrom(kind.type, body, hash, idKey(id));
    // With no memory of a secret, the lifecycle takes it for new. One that cannot change is left as it is.
    const known = Object.entries(written.secrets).filter(([field]) => [...fixed].some((path) => hash(path) === field));
    const rewrites = rewriteSecrets && exists && secrets.size > fixed.size;
    if (action === "none" && !rewrites && !step.policy.update) return undefined;
    const status = rewrites
      ? { slipway: { id, applied: { ...written, fields: [], secrets: Object.fromEntries(known) } } }
      : undefined;
    // Only the replacements that were shown and agreed to.
    const annotations = { ...object.metadata.annotations, [ALLOW_REPLACE_ANNOTATION]: String(action === "replace") };
    return { ...object, metadata: { ...object.metadata, annotations }, status };
  });
}

/** The steps that `destroy` would delete: those that exist, whose policy allows it, and that hold nothing which is kept. */
export function doomed({ steps }: Plan): Step[] {
  const existing = [...steps.keys()].filter(({ exists }) => exists);
  const kept = existing.filter(({ policy }) => !policy.delete);
  return existing.filter((step) => step.policy.delete && !kept.some((inner) => holds(step, inner))).reverse();
}

export function destroy(plan: Plan, run: Run): Promise<Failures> {
  const going = new Set(doomed(plan));
  // A cluster takes its pools with it, and would refuse to lose the last of them first.
  const parents = [...going].filter(({ id }) => parseId(id)?.names.length);
  return inParallel(reversed(plan.steps), run, plan.world, (step) => {
    if (!going.has(step) || parents.some((parent) => holds(parent, step))) return undefined;
    const { kind, object, id } = step;
    const metadata = {
      ...object.metadata,
      deletionTimestamp: new Date().toISOString(),
      finalizers: [kind.dialect.finalizer],
    };
    return { ...object, metadata, status: { slipway: { id } } };
  });
}

function holds(outer: Step, inner: Step): boolean {
  return idKey(inner.id).startsWith(`${idKey(outer.id)}/`);
}

/** Takes each step as soon as those before it are done. `objectFor` gives the object to reconcile, or nothing to do. */
async function inParallel(
  order: Map<Step, Step[]>,
  run: Run,
  world: World,
  objectFor: (step: Step, parts: LifecycleParts) => CustomObject | undefined,
): Promise<Failures> {
  const parts = {
    ...run.azure,
    claims: new Claims(),
    hash: keyedHasher(randomUUID()),
    onUnexpected: () => undefined,
    startedAt: Date.now(),
  };
  const driver = { run, parts, world, limited: limiter() };
  const failures: Failures = new Map();
  const done = new Map<Step, Promise<void>>();
  for (const [step, before] of order) {
    const take = async (): Promise<void> => {
      await Promise.all(before.flatMap((need) => done.get(need) ?? []));
      const obstacle = before.find((need) => failures.has(need));
      const object = obstacle ? undefined : objectFor(step, parts);
      const problem = object && (await drive(driver, step, object));
      if (obstacle)
        failures.set(step, `Not begun, because ${obstacle.object.kind}/${obstacle.object.metadata.name} is not done.`);
      if (problem) failures.set(step, `${problem.reason}: ${problem.message}`);
      if (object && (problem ?? object.metadata.deletionTimestamp ?? step.action !== "none"))
        run.report(step, problem ? "failed" : "done");
    };
    done.set(step, take());
  }
  await Promise.all(done.values());
  return failures;
}

interface Driver {
  run: Run;
  parts: LifecycleParts;
  world: World;
  limited: ReturnType<typeof limiter>;
}

/** Passes of the operator's own lifecycle, over an object that lives in memory. Returns what stopped it, if anything did. */
async function drive(
  { run, parts, world, limited }: Driver,
  step: Step,
  first: CustomObject,
): Promise<Problem | undefined> {
  const records: Records = {
    mark: (object, { spec = {} }) => Promise.resolve({ ...object, spec: mergePatch(objectOrEmpty(object.spec), spec) }),
    saveStatus: () => Promise.resolve(),
    release: () => Promise.resolve(),
    publish: () => Promise.resolve(),
    notify(_object, { reason, message }) {
      if (/^(Creat|Updat|Delet|Replac|Retry|NotApplied)/.test(reason)) run.report(step, message);
    },
  };
  const referred = world.sourcesOf(step.entry, () => Promise.resolve(undefined));
  const isReferred = (kind: string): boolean => world.needsOf(step.entry).some(({ object }) => object.kind === kind);
  const surroundings = {
    ...referred,
    object: (ref: Parameters<typeof referred.object>[0]) =>
      (isReferred(ref.kind) ? referred : world.defined).object(ref),
  };
  const turn = { name: step.id, kind: withoutCluster(step.kind), surroundings, records, pace: new Pace() };
  for (let object = first; ; ) {
    const lifecycle = new Lifecycle(parts, { ...turn, object, askedAt: Date.now() });
    const delay = await limited(() => lifecycle.run());
    const { progress } = lifecycle;
    if (progress?.state !== "working" && progress?.state !== "blocked") return undefined;
    if (progress.state === "blocked" && !isWorthRetrying(progress.problem, turn.pace.failures)) return progress.problem;
    object = lifecycle.object;
    await sleep(delay);
  }
}

function isWorthRetrying({ outlook, reason }: Problem, failures: number): boolean {
  if (reason === "Throttled" || reason === "ReconciliationBlocked") return true;
  return (
    (outlook === "passing" || outlook === "retryable") && failures < PATIENCE && reason !== "ResourceGroupNotEmpty"
  );
}

/** There is no spec to write back to and nowhere to export to, and health is not waited for. */
function withoutCluster(kind: AzureKind): AzureKind {
  const type = { ...kind.type, health: undefined, healthSource: undefined };
  return { ...kind, type, filledIn: undefined, outputs: undefined, dialect: { ...kind.dialect, exports: undefined } };
}
