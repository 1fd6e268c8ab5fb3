import { idKey, isInside } from "../../../../arm/id.ts";
import { scrub } from "../../../../arm/secrets.ts";
import { containerJobType } from "../../../../arm/types/container-job.ts";
import { ScheduleError } from "../../../../kube/api/cron.ts";
import {
  jobs,
  type KubeObject,
  type Manifest,
  type ObjectName,
  pathOf,
  type Resource,
  secrets,
} from "../../../../kube/api/object.ts";
import { ignoreNotFound, KubeError } from "../../../../kube/client.ts";
import { Informer } from "../../../../kube/informer.ts";
import type { WorkQueue } from "../../../../kube/work-queue.ts";
import { WORKLOAD_NAMESPACE as namespace } from "../../../runtime/pod-runtime.ts";
import { isRefusal, ownerOf } from "../../../runtime/pods/manifest.ts";
import { awaitsAccess, expirePulledImages, reconcileQueue } from "../../../runtime/pods/reconcile.ts";
import type { Workloads } from "../../shared/workloads.ts";
import { imagesOf } from "../access.ts";
import type { ControllerDependencies } from "../dependencies.ts";
import { ScaleRulePoller } from "../scale-rule-poller.ts";
import { denialOf, endingOf, isPodOf, JOB_LABEL, type KubeJob, objectsOf, secretsOfJob } from "./execution.ts";
import {
  type Execution,
  eventScaleOf,
  executionsToStart,
  type Job,
  newExecution,
  nextTime,
  runnable,
  runningOf,
  scheduleOf,
  withEnded,
  withExecutions,
} from "./job.ts";

const POLL_MS = 1000;
/** A timer does not run while the machine sleeps, so a schedule looks at the clock this often. */
const CLOCK_MS = 30_000;

/**
 * Starts the executions that a job's trigger calls for, and keeps a Kubernetes Job for each that is running. An
 * execution is stored before its Job is created under the same name, so a restart neither loses nor repeats one.
 */
export class JobController {
  readonly #queue: WorkQueue;
  readonly #kubeJobs: Informer<KubeJob>;
  /** A poller is `fresh` from each poll until its demand has been acted on. */
  readonly #pollers = new Map<string, { poller: ScaleRulePoller; fresh: boolean }>();

  constructor(
    private readonly deps: ControllerDependencies,
    private readonly workloads: Workloads,
  ) {
    const { runtime, log, signal } = deps;
    this.#queue = reconcileQueue(
      deps,
      (key) => this.#reconcile(key),
      (key) => this.#secretsOf(this.#job(key)),
    );
    const onChange = (_name: ObjectName, before?: KubeJob, after?: KubeJob): void =>
      this.#enqueueOwnerOf(after ?? before);
    this.#kubeJobs = new Informer<KubeJob>(
      runtime.kube,
      { resource: jobs, namespace, labelSelector: JOB_LABEL, onChange },
      log,
      signal,
    );
  }

  start(): void {
    this.workloads.podCache.subscribe((pod) => this.#enqueueOwnerOf(pod));
    this.deps.resources.watch(containerJobType.name, (key) => this.#queue.add(key));
  }

  warnings(id: string): string[] {
    return this.#pollers.get(idKey(id))?.poller.warnings ?? [];
  }

  hasObjectsUnder(scope: string): boolean {
    const all = [...this.#kubeJobs.all(), ...this.workloads.podCache.all()];
    return all.some((object) => isInside(`${ownerOf(JOB_LABEL, object) ?? ""}/`, scope));
  }

  #enqueueOwnerOf(object: KubeObject | undefined): void {
    const key = object && ownerOf(JOB_LABEL, object);
    if (key) this.#queue.add(key);
  }

  #job(key: string): Job | undefined {
    const job = runnable(this.deps.resources.get(key));
    return job?.provisioningState === "Deleting" ? undefined : job;
  }

  #secretsOf(job: Job | undefined): string[] {
    return job ? [...secretsOfJob(this.deps, job).values()] : [];
  }

  async #reconcile(key: string): Promise<number | undefined> {
    await this.#kubeJobs.synced;
    const delays = [this.#updateOperation(key), this.#followSchedule(key), this.#followEvents(key)];
    const job = this.#job(key);
    const running = job ? runningOf(job) : [];
    for (const execution of running) if (job) await this.#run(job, execution);
    for (const kubeJob of this.#kubeJobs.all())
      if (ownerOf(JOB_LABEL, kubeJob) === key && !running.some(({ name }) => name === kubeJob.metadata.name))
        await this.#remove(key, kubeJob.metadata);
    const soonest = Math.min(...delays.map((delay) => delay ?? Infinity));
    return soonest === Infinity ? undefined : soonest;
  }

  /** A job that has failed for lack of access recovers here too, once it has been given that. */
  #updateOperation(key: string): number | undefined {
    const { resources } = this.deps;
    const [stored, job] = [resources.get(key), this.#job(key)];
    if (!stored || stored.provisioningState === "Succeeded") return undefined;
    if (stored.provisioningState === "Deleting") {
      if (!this.hasObjectsUnder(key)) resources.remove(stored);
      return undefined;
    }
    const message = job && denialOf(this.deps, job);
    if (!message) resources.finishOperation(stored);
    else if (stored.operation && !awaitsAccess(resources, stored))
      resources.finishOperation(stored, { code: "ContainerAppOperationError", message });
    return message ? POLL_MS : undefined;
  }

  #followSchedule(key: string): number | undefined {
    const [job, now] = [this.#job(key), Date.now()];
    const due = job?.provisioningState === "Succeeded" ? dueTime(job, now) : Infinity;
    if (!job || due > now) return due === Infinity ? undefined : Math.min(due - now, CLOCK_MS);
    const started = withExecutions(job, [newExecution(job, now)]);
    this.deps.resources.save({
      ...started,
      state: { ...started.state, scheduledThrough: new Date(now).toISOString() },
    });
    return undefined;
  }

  #followEvents(key: string): number | undefined {
    const [job, now] = [this.#job(key), Date.now()];
    const scale = job?.provisioningState === "Succeeded" && eventScaleOf(job.body);
    if (!job || !scale) return void this.#pollers.delete(key);
    const polled = (): void => {
      entry.fresh = true;
      this.#queue.add(key);
    };
    const entry = this.#pollers.get(key) ?? { poller: new ScaleRulePoller(this.deps, polled), fresh: false };
    this.#pollers.set(key, entry);
    // A demand counts once, and not while its source is unreadable, or the same messages would start executions again.
    const demand = entry.poller.errors.size > 0 ? 0 : entry.poller.demand;
    const count = entry.fresh ? executionsToStart(scale, demand, runningOf(job).length) : 0;
    entry.fresh = false;
    if (count > 0)
      this.deps.resources.save(
        withExecutions(
          job,
          Array.from({ length: count }, () => newExecution(job, now)),
        ),
      );
    const scaled = {
      rules: scale.rules,
      template: job.body.properties.template,
      secrets: secretsOfJob(this.deps, job),
    };
    entry.poller.pollIfDue(scaled, scale.pollingInterval, now);
    return POLL_MS;
  }

  async #run(job: Job, execution: Execution): Promise<void> {
    const { name } = execution;
    const kubeJob = this.#kubeJobs.get({ namespace, name });
    const pods = this.workloads.podCache.ownedBy(job.id).filter(({ metadata }) => isPodOf(name, metadata.name));
    const ending = kubeJob ? endingOf(kubeJob, pods, this.#secretsOf(job)) : await this.#create(job, execution);
    // A request may have changed the record meanwhile, so it is read again.
    const latest = this.#job(job.id);
    if (ending && latest) this.deps.resources.save(withEnded(latest, [name], ending));
  }

  /** Returns the execution's failure, if it can never start. */
  async #create(job: Job, execution: Execution): Promise<Pick<Execution, "status" | "message"> | undefined> {
    const { runtime } = this.deps;
    const denial = denialOf(this.deps, job, execution.template);
    if (denial) return { status: "Failed", message: denial };
    const { secret, kubeJob, folders } = objectsOf(this.deps, job, execution);
    for (const folder of folders) await runtime.folders.make(folder);
    await expirePulledImages(runtime, imagesOf(execution.template));
    try {
      await this.#createOnce(secrets, secret);
      await this.#createOnce(jobs, kubeJob);
      return undefined;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      await runtime.kube.delete(secrets, secret.metadata);
      return {
        status: "Failed",
        message: `It cannot be run as it is written: ${scrub(error.message, this.#secretsOf(job))}`,
      };
    }
  }

  async #createOnce(resource: Resource, object: Manifest): Promise<void> {
    await this.deps.runtime.kube.create(resource, object).catch((error: unknown) => {
      if (!(error instanceof KubeError && error.status === 409)) throw error;
    });
  }

  async #remove(key: string, name: ObjectName): Promise<void> {
    const [{ kube }, { podCache, archive }] = [this.deps.runtime, this.workloads];
    for (const pod of podCache.ownedBy(key)) if (isPodOf(name.name, pod.metadata.name)) await archive.keepIfEnded(pod);
    await kube.delete(secrets, name);
    await ignoreNotFound(kube.json("DELETE", pathOf(jobs, name), { query: { propagationPolicy: "Background" } }));
  }
}

/** A job that was stored as a plain record may have an expression that is not valid, and then it is never due. */
function dueTime(job: Job, now: number): number {
  try {
    const schedule = scheduleOf(job.body);
    return schedule ? nextTime(job, schedule, now) : Infinity;
  } catch (error) {
    if (error instanceof ScheduleError) return Infinity;
    throw error;
  }
}
