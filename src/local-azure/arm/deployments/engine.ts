import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { idKey } from "../../../arm/id.ts";
import { logError } from "../../../kube/log-error.ts";
import { DiskFullError } from "../../store/store.ts";
import { type ClientDependencies, DeploymentClient } from "./client.ts";
import type { Deployment, DeploymentResult, History } from "./history.ts";
import { DEPLOYMENT_TYPE, deploymentId, sameType } from "./ids.ts";
import type { DeploymentInputs } from "./inputs.ts";
import { Plan } from "./plan.ts";
import { newDeployment } from "./present.ts";
import { DeploymentRun } from "./run.ts";

export interface EngineDependencies extends ClientDependencies {
  history: History;
  /** This is given each deployment's secure values, and the keys that it has listed, before it ends. */
  onSecrets?: (secrets: string[]) => void;
  log: Logger;
  signal: AbortSignal;
}

const RETRY_MS = 2000;

/** Runs every deployment that the history records as running. */
export class DeploymentEngine {
  readonly #running = new Map<string, AbortController>();

  constructor(private readonly deps: EngineDependencies) {
    deps.signal.addEventListener("abort", () => this.#running.forEach((run) => run.abort()));
  }

  /** Resumes the deployments that were running when the local Azure last stopped. */
  resume(): void {
    for (const inputs of this.deps.history.unfinished()) void this.#run(inputs, () => new Plan(inputs));
  }

  start(plan: Plan): Deployment {
    const deployment = newDeployment(plan);
    this.deps.history.begin(deployment, plan.inputs);
    void this.#run(plan.inputs, () => plan);
    return deployment;
  }

  /** Cancels a deployment and those nested in it. A write that a provider has already accepted goes on. */
  cancel(deployment: Deployment): void {
    const { history } = this.deps;
    if (deployment.state !== "Running") return;
    this.#running.get(idKey(deployment.id))?.abort();
    for (const { state, resource } of history.operations(deployment.correlationId)) {
      const nested =
        state === "Running" && sameType(resource.resourceType, DEPLOYMENT_TYPE) && history.get(resource.id);
      if (nested && nested.correlationId !== deployment.correlationId) this.cancel(nested);
    }
    const error = { code: "DeploymentCanceled", message: "The deployment was cancelled." };
    history.end(deployment.id, { state: "Canceled", error });
  }

  /** Never rejects. If an attempt's progress cannot be saved, as on a full disk, another resumes from the history. */
  async #run(inputs: DeploymentInputs, planOf: () => Plan): Promise<void> {
    const id = deploymentId(inputs.target, inputs.name);
    const run = new AbortController();
    const { signal } = run;
    this.#running.set(idKey(id), run);
    while (!signal.aborted) {
      try {
        await this.#attempt(inputs, planOf, signal);
        break;
      } catch (error) {
        logError(this.deps.log, { id }, error);
        await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
      }
    }
    if (this.#running.get(idKey(id)) === run) this.#running.delete(idKey(id));
  }

  async #attempt(inputs: DeploymentInputs, planOf: () => Plan, stopped: AbortSignal): Promise<void> {
    const { history, log } = this.deps;
    const id = deploymentId(inputs.target, inputs.name);
    const attempt = new AbortController();
    const { signal } = attempt;
    stopped.addEventListener("abort", () => attempt.abort(), { signal });
    // Every deployment operation that is waiting listens to this signal, and there may be hundreds.
    setMaxListeners(0, signal);
    let result: DeploymentResult;
    try {
      const client = new DeploymentClient(this.deps, inputs.origin, signal);
      const run = new DeploymentRun(planOf(), client, history, signal);
      result = await run.execute();
      this.deps.onSecrets?.(run.secrets());
    } catch (error) {
      if (stopped.aborted) return;
      if (error instanceof DiskFullError) throw error;
      logError(log, { id }, error, "The deployment failed");
      const message = "The local Azure failed. Its log says why.";
      result = { state: "Failed", error: { code: "InternalServerError", message } };
    } finally {
      attempt.abort();
    }
    if (!stopped.aborted) history.end(id, result);
  }
}
