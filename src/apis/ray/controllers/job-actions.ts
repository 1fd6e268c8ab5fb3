import type { ReconcileRequest } from "../../../controller/request.ts";
import { resourceOf } from "../../../kind/crd.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf, jobs, type Manifest, pathOf, type Resource, secrets } from "../../../kube/api/object.ts";
import { ignoreNotFound, KubeError } from "../../../kube/client.ts";
import { validateExistingCluster } from "../kinds/cluster.ts";
import type { ValidatedJob } from "../kinds/job.ts";
import { clusterOfJob } from "../kinds/job-cluster.ts";
import { type RayJob, rayJobKind } from "../kinds/job-definition.ts";
import type { RayReport } from "../kinds/job-observed.ts";
import { outputSecret } from "../kinds/job-output.ts";
import { modeOf } from "../kinds/job-spec.ts";
import type { JobAction } from "../kinds/job-step.ts";
import { submission, submitterJob, withSidecar } from "../kinds/job-submitter.ts";
import { hash, rayClusters } from "./dependencies.ts";
import type { Attempt, JobDependencies } from "./job-observer.ts";

/** Carries out the actions of one step. Each may be repeated, and a refusal is thrown as a ReconcileError. */
export class JobActions implements Record<JobAction, () => Promise<unknown>> {
  constructor(
    private readonly deps: JobDependencies,
    private readonly request: Pick<ReconcileRequest<RayJob>, "object" | "event">,
    private readonly validated: Omit<ValidatedJob, "object">,
    private readonly attempt: Attempt,
  ) {}

  /** This has the status as it was last stored. */
  get #job(): ValidatedJob {
    return { ...this.validated, object: this.request.object };
  }

  async createCluster(): Promise<void> {
    const { object } = this.request;
    const plain = clusterOfJob(object, object.status?.rayClusterName ?? "");
    const cluster =
      modeOf(object.spec) === "SidecarMode" ? withSidecar(this.#job, validateExistingCluster(plain)) : plain;
    await this.#create(rayClusters, { ...cluster }, "RayCluster");
  }

  async createSubmitter(): Promise<void> {
    const { cluster } = this.attempt;
    if (cluster)
      await this.#create(jobs, submitterJob(this.#job, cluster, this.deps.features.scheduler), "RayJobSubmitter");
  }

  /** Returns a report only if the submission has failed. */
  async submit(): Promise<RayReport | undefined> {
    this.deps.requireLeading();
    return this.attempt.api?.submit(submission(this.#job));
  }

  async stop(): Promise<boolean | undefined> {
    this.deps.requireLeading();
    return this.attempt.api?.stop();
  }

  async deleteSubmitter(): Promise<void> {
    const metadata = this.attempt.submitterJob?.metadata;
    if (!metadata || metadata.deletionTimestamp) return;
    // By default, the pods of a deleted Job run on.
    const body = { propagationPolicy: "Background", preconditions: { uid: metadata.uid } };
    if (await ignoreNotFound(this.deps.kube.json("DELETE", pathOf(jobs, metadata), { body })))
      this.#record("DeletedRayJobSubmitter", `Deleted Job ${metadata.name}.`);
  }

  async deleteWorkers(): Promise<void> {
    const { cluster } = this.attempt.observed;
    if (!cluster) return;
    const steps = (cluster.spec.workerGroupSpecs ?? []).map((_group, index) => ({
      op: "add",
      path: `/spec/workerGroupSpecs/${index}/suspend`,
      value: true,
    }));
    await ignoreNotFound(this.deps.kube.patch(rayClusters, cluster.metadata, steps));
    this.#record("UpdatedRayCluster", `Suspended every worker group of RayCluster ${cluster.metadata.name}.`);
  }

  async deleteCluster(): Promise<void> {
    const metadata = this.attempt.observed.cluster?.metadata;
    if (!metadata) return;
    const body = { preconditions: { uid: metadata.uid } };
    if (await ignoreNotFound(this.deps.kube.json("DELETE", pathOf(rayClusters, metadata), { body })))
      this.#record("DeletedRayCluster", `Deleted RayCluster ${metadata.name}.`);
  }

  async deleteSelf(): Promise<void> {
    const { metadata } = this.request.object;
    await this.deps.kube.delete(resourceOf(rayJobKind.definition), metadata, { uid: metadata.uid });
  }

  /** Returns the name of the Secret that now holds the output. A job ends all the same if there can be none. */
  async saveOutput(): Promise<string | undefined> {
    const { api, observed } = this.attempt;
    const { object } = this.request;
    // A dashboard that has just missed one call may still give the output of a job that it had.
    const mayHaveOutput = observed.ray?.answer === "none" ? object.status?.jobStatus : observed.ray?.answer === "found";
    if (!mayHaveOutput) return undefined;
    const { uid = "", name: job } = object.metadata;
    // Each attempt has a Secret of its own, so that the operator needs no right to change or delete Secrets.
    const name = `${job}-output-${hash(`${uid}/${object.status?.rayClusterName ?? ""}`).slice(0, 8)}`;
    const output = (await api?.output()) ?? (await api?.output());
    try {
      if (output === undefined) throw new ReconcileError("retryable", "", "The dashboard did not give it.");
      await this.#create(secrets, outputSecret(object, name, output), "OutputSecret");
      return name;
    } catch (error) {
      if (!(error instanceof ReconcileError)) throw error;
      const message = `The driver's output was not saved. ${error.message}`;
      this.request.event({ type: "Warning", reason: "OutputNotSaved", message });
      return undefined;
    }
  }

  /** An object of that name that the job already owns is from an earlier try. `role` ends the reasons of Events. */
  async #create(resource: Resource, manifest: Manifest, role: string): Promise<void> {
    const { kube } = this.deps;
    const what = `${manifest.kind} ${manifest.metadata.name}`;
    try {
      await kube.create(resource, manifest, "Strict");
      this.#record(`Created${role}`, `Created ${what}.`);
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      if (error.status === 409) {
        const existing = await kube.get(resource, manifest.metadata);
        if (!existing) throw error;
        if (controllerOf(existing) === this.request.object.metadata.uid) return;
        const message = `${what} already exists and is not this job's. Delete it, or give the job another name.`;
        throw new ReconcileError("retryable", `FailedToCreate${role}`, message);
      }
      if (error.status >= 500 || error.isTransient) throw error;
      throw new ReconcileError("retryable", `FailedToCreate${role}`, `${what} was refused: ${error.message}`);
    }
  }

  #record(reason: string, message: string): void {
    this.request.event({ type: "Normal", reason, message });
  }
}
