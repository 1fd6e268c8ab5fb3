import { setTimeout as sleep } from "node:timers/promises";
import { mergePatch, objectOrEmpty } from "../arm/json.ts";
import type { AzureKind } from "../kind/azure-kind.ts";
import type { CustomObject, ObjectRef } from "../kind/object.ts";
import type { ReconcileError } from "../kind/reconcile-error.ts";
import { type StoredState, storedStateOf } from "../kind/stored-state.ts";
import { limiter } from "../kube/limiter.ts";
import { Claims } from "../lifecycle/claims.ts";
import type { ContainedResource, ObjectWriter } from "../lifecycle/interfaces.ts";
import { Lifecycle, type LifecycleDependencies } from "../lifecycle/lifecycle.ts";
import { RequeueSchedule } from "../lifecycle/requeue-schedule.ts";
import { REQUESTS_AT_ONCE } from "./concurrency.ts";
import type { ArmConnection } from "./connection.ts";
import type { Plan, Step } from "./plan.ts";
import { hash } from "./records.ts";
import { shouldRetry, withDeadline } from "./retry.ts";

export interface RunOptions {
  azure: ArmConnection;
  /** The time at which to stop waiting, in milliseconds since the epoch. */
  deadline: number;
  report(step: Step, message: string): void;
  warn(message: string): void;
}

/** The reason for each step that did not succeed. */
export type Failures = Map<Step, string>;

export interface StepGraph extends Plan {
  /** Returns the object to reconcile for a step, or `undefined` if the step has nothing to do. */
  objectFor(step: Step): CustomObject | undefined;
  /** Lists the plan's resources within an id, so that the lifecycle can tell whether it may delete their parent. */
  contents(id: string): ContainedResource[];
}

interface Execution {
  graph: StepGraph;
  run: RunOptions;
  deps: LifecycleDependencies;
  limited: ReturnType<typeof limiter>;
  /** The state that the lifecycle last stored for each step that it worked on. */
  states: Map<Step, StoredState>;
  /** The latest progress of each step that has begun, for the message if time runs out. */
  progress: Map<Step, string>;
}

/** Reconciles the steps concurrently, each as soon as its dependencies are done. */
export async function reconcileSteps(
  graph: StepGraph,
  run: RunOptions,
): Promise<{ failures: Failures; states: Execution["states"] }> {
  const deps = { ...run.azure, claims: new Claims(), hash, onUnexpected: () => undefined, startedAt: Date.now() };
  for (const { id } of graph.steps.keys()) deps.claims.set({ name: id, id, manages: false, deleting: false });
  const execution: Execution = {
    graph,
    run,
    deps,
    limited: limiter(REQUESTS_AT_ONCE),
    states: new Map(),
    progress: new Map(),
  };
  const failures: Failures = new Map();
  const done = new Map<Step, Promise<void>>();
  const unfinished = new Set(graph.steps.keys());
  for (const [step, dependencies] of graph.steps) {
    const start = async (): Promise<void> => {
      await Promise.all(dependencies.flatMap((dependency) => done.get(dependency) ?? []));
      const failed = dependencies.find((dependency) => failures.has(dependency));
      const failure = failed
        ? `Not begun, because ${nameOfStep(failed)} is not done.`
        : await runStep(execution, step).catch((error: unknown) => (error as Error).message);
      if (failure) failures.set(step, failure);
      unfinished.delete(step);
    };
    done.set(step, start());
  }
  // Only the deadline can reject, and that is reported for each step.
  await withDeadline(run.deadline, Promise.all(done.values()), "Timed out.").catch(() => undefined);
  for (const step of unfinished)
    failures.set(step, `Unfinished when --timeout ran out. ${execution.progress.get(step) ?? "It was not begun."}`);
  // The caller gets copies, because unfinished steps may still write to these.
  return { failures: new Map(failures), states: new Map(execution.states) };
}

export function nameOfStep({ object }: Step): string {
  return `${object.kind}/${object.metadata.name}`;
}

/** Returns why the step failed, if it did. */
async function runStep(execution: Execution, step: Step): Promise<string | undefined> {
  const object = execution.graph.objectFor(step);
  if (!object) return undefined;
  const error = await reconcileUntilDone(execution, step, object);
  if (error ?? object.metadata.deletionTimestamp ?? step.action !== "none")
    execution.run.report(step, error ? "failed" : "done");
  return error && `${error.reason}: ${error.message}`;
}

/** Runs the operator's lifecycle on an in-memory object until it settles. Returns the error that stopped it, if any. */
async function reconcileUntilDone(
  execution: Execution,
  step: Step,
  first: CustomObject,
): Promise<ReconcileError | undefined> {
  const { graph, run, deps, limited, states, progress } = execution;
  const { manifests } = graph;
  const writer: ObjectWriter = {
    patch: (object, { spec = {} }) =>
      Promise.resolve({ ...object, spec: mergePatch(objectOrEmpty(object.spec), spec) }),
    updateStatus: (object, status) => Promise.resolve(void states.set(step, storedStateOf({ ...object, status }))),
    removeFinalizer: () => Promise.resolve(),
    applyExport: () => Promise.resolve(),
    recordEvent(_object, { reason, message }) {
      if (/^(Creat|Updat|Delet|Replac|Retry|NotApplied)/.test(reason)) run.report(step, message);
    },
  };
  // Only the kinds that the object depends on get ids and placeholders. Secrets and credentials are read as written.
  const dependencies = manifests.sourcesOf(step.entry);
  const isDependency = (kind: string): boolean =>
    manifests.dependenciesOf(step.entry).some(({ object }) => object.kind === kind);
  const reader = {
    ...dependencies,
    object: (ref: ObjectRef) => (isDependency(ref.kind) ? dependencies : manifests.defined).object(ref),
  };
  const listContents = (id: string): Promise<ContainedResource[]> => Promise.resolve(graph.contents(id));
  const schedule = new RequeueSchedule();
  const request = { name: step.id, kind: withoutCluster(step.kind), reader, writer, listContents, schedule };
  progress.set(step, "Azure has not answered.");
  for (let object = first, failingSince = Date.now(); Date.now() < run.deadline; ) {
    const lifecycle = new Lifecycle(deps, { ...request, object, requestedAt: Date.now() });
    const requeueAfter = await limited(() => lifecycle.reconcile());
    const { outcome } = lifecycle;
    if (outcome?.state !== "working" && outcome?.state !== "blocked") return undefined;
    const error = outcome.state === "blocked" ? outcome.error : undefined;
    if (schedule.failures <= 1) failingSince = Date.now();
    if (error && !shouldRetry(error, schedule.failures, failingSince)) return error;
    progress.set(step, error ? `${error.reason}: ${error.message}` : "Azure is still working on it.");
    object = lifecycle.object;
    await sleep(requeueAfter);
  }
  // The caller has reported the timeout, and nothing more may be sent, so this step's dependants must never start.
  return new Promise(() => undefined);
}

/** Strips what needs a cluster: a spec to write back to, somewhere to export to, and waits for health or approval. */
function withoutCluster(kind: AzureKind): AzureKind {
  const type: AzureKind["type"] = { ...kind.type, health: undefined, healthSource: undefined, unfinishedIn: undefined };
  const dialect: AzureKind["dialect"] = { ...kind.dialect, exportRules: undefined };
  return { ...kind, type, dialect, lateInitialise: undefined, outputs: undefined };
}
