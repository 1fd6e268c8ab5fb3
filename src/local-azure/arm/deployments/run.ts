import { ArmError } from "../../../arm/errors.ts";
import { idKey, isTopLevel, lastName } from "../../../arm/id.ts";
import { at, type Json, type JsonObject, stringsIn, textAt } from "../../../arm/json.ts";
import { typeNamed } from "../../../arm/types/catalogue.ts";
import { stableGuid } from "../identities.ts";
import type { DeploymentClient } from "./client.ts";
import type { EvaluationHooks } from "./evaluation-scope.ts";
import type { DeploymentOperation, DeploymentResult, ErrorDetail, History } from "./history.ts";
import { scopeId } from "./ids.ts";
import { type Instance, isDeployment } from "./instances.ts";
import { outputValues, typedOutputs } from "./outputs.ts";
import type { Plan } from "./plan.ts";
import { type ArmCall, RuntimeFunctions } from "./runtime-functions.ts";

/** This api-version is used for ARM's own routes, and for types whose api-versions are not known. */
const ARM_VERSION = "2021-04-01";
const MIN_SECRET_LENGTH = 16;

/**
 * Carries out a plan. Each deployment operation is saved as it goes, and one that has ended is not repeated, so running
 * the same plan after a restart resumes it.
 */
export class DeploymentRun {
  /** List functions have returned these values, so errors must not reveal them. */
  readonly #secrets: string[] = [];

  constructor(
    private readonly plan: Plan,
    private readonly client: DeploymentClient,
    private readonly history: History,
    private readonly signal: AbortSignal,
  ) {}

  /** Rejects only if the run is aborted or the local Azure itself fails. A failed deployment is a result. */
  async execute(): Promise<DeploymentResult> {
    const { plan } = this;
    const done = new Map<Instance, Promise<boolean>>();
    for (const [index, instance] of plan.resources.entries()) {
      const before = Promise.all(plan.dependenciesOf(instance).flatMap((other) => done.get(other) ?? []));
      const succeeded = before.then((results) => results.every(Boolean) && this.#deploy(instance, index));
      done.set(instance, succeeded);
    }
    if (!(await Promise.all(done.values())).every(Boolean)) return this.#failure();
    try {
      const outputResources = await this.#deployedIds();
      const outputs = typedOutputs(plan, await this.#resolve("An output", (hooks) => outputValues(plan, hooks)));
      if (plan.inputs.mode === "Complete" && !(await this.#deleteAllBut(outputResources))) return this.#failure();
      return { state: "Succeeded", outputs, outputResources };
    } catch (error) {
      return { state: "Failed", error: { ...this.#errorDetail(error), code: "DeploymentOutputEvaluationFailed" } };
    }
  }

  secrets(): string[] {
    return [...this.plan.secrets(), ...this.#secrets];
  }

  #deploy(instance: Instance, index: number): Promise<boolean> {
    const { id, type, name, apiVersion, role, where } = instance;
    const resource = { id, resourceType: type, resourceName: name };
    if (role === "existing") {
      return this.#operation(String(index), { action: "Read", resource }, async () => {
        // Other resources are not checked, since Azure makes many itself, such as built-in roles and blob services.
        if (isTopLevel(id) && !isAccessRule(id)) await this.client.read({ method: "GET", path: id, apiVersion });
        return undefined;
      });
    }
    return this.#operation(String(index), { action: "Create", resource }, async () => {
      const body = await this.#resolve(where, (hooks) => this.plan.bodyOf(instance, hooks));
      const nesting = isDeployment(instance) ? this.plan.nestingFor(instance, body) : undefined;
      nesting?.secrets.push(...this.#secrets);
      return this.client.begin({ method: "PUT", path: id, apiVersion, body }, nesting);
    });
  }

  /** Runs a deployment operation, and says whether it succeeded. `begin` returns the URL to poll, if there is one. */
  async #operation(
    key: string,
    what: Pick<DeploymentOperation, "action" | "resource">,
    begin: () => Promise<string | undefined>,
  ): Promise<boolean> {
    const { correlationId } = this.plan.inputs;
    const operationId = stableGuid(correlationId, key).replaceAll("-", "").slice(0, 16).toUpperCase();
    const save = (operation: DeploymentOperation): DeploymentOperation => {
      this.signal.throwIfAborted();
      this.history.saveOperation(correlationId, operation);
      return operation;
    };
    this.signal.throwIfAborted();
    const fresh: DeploymentOperation = { ...what, operationId, state: "Running", startTime: new Date().toISOString() };
    let operation = this.history.operation(correlationId, operationId) ?? fresh;
    if (operation.state === "Succeeded" || (operation.state === "Failed" && operation.action !== "Delete"))
      return operation.state === "Succeeded";
    let error: ErrorDetail | undefined;
    try {
      if (operation.state !== "Running" || !operation.poll) {
        const poll = await begin();
        operation = poll === undefined ? fresh : save({ ...fresh, poll });
      }
      if (operation.poll) await this.client.pollUntilDone(operation.poll);
    } catch (thrown) {
      error = this.#errorDetail(thrown);
    }
    save({ ...operation, state: error ? "Failed" : "Succeeded", error, endTime: new Date().toISOString() });
    return !error;
  }

  /** Calls `evaluate` again and again, fetching what its runtime functions ask for, until they ask for nothing. */
  async #resolve<Result>(where: string, evaluate: (hooks: EvaluationHooks) => Result): Promise<Result> {
    const runtime = new RuntimeFunctions(this.plan);
    // This marks a request as coming from a deployment. Only such a request may read secure outputs.
    const nesting = { depth: 0, secrets: [] };
    for (;;) {
      const { result, pending } = runtime.attempt(evaluate);
      if (pending.length === 0) return result;
      for (const call of pending) {
        const response = await this.client.read(call, nesting).catch((error: unknown) => {
          if (!(error instanceof ArmError)) throw error;
          throw new ArmError(error.status, error.code, `${where} reads ${call.path}, which failed. ${error.message}`);
        });
        this.#secrets.push(...secretsIn(call, response));
        runtime.supply(call, response);
      }
    }
  }

  /** Returns the outputResources. As on Azure, they include a nested deployment's resources, but not the deployment. */
  async #deployedIds(): Promise<string[]> {
    const lists = this.plan.resources
      .filter(({ role }) => role === "deployed")
      .map(async (instance) => {
        if (!isDeployment(instance)) return [instance.id];
        const nested = await this.client.read({ method: "GET", path: instance.id, apiVersion: instance.apiVersion });
        return stringsIn(at(nested, "properties", "outputResources"));
      });
    return [...new Set((await Promise.all(lists)).flat())];
  }

  /** Implements Complete mode. One extra resource may be in use by another, so it retries while any is deleted. */
  async #deleteAllBut(deployed: string[]): Promise<boolean> {
    const kept = deployed.map((id) => `${idKey(id)}/`);
    const isExtra = (id: string): boolean => !isAccessRule(id) && !kept.some((key) => key.startsWith(`${idKey(id)}/`));
    const remove = (member: JsonObject): Promise<boolean> => {
      const [id = "", type = ""] = [textAt(member, "id"), textAt(member, "type")];
      const apiVersion = typeNamed(type).apiVersions.at(-1) ?? ARM_VERSION;
      const resource = { id, resourceType: type, resourceName: lastName(id) };
      return this.#operation(idKey(id), { action: "Delete", resource }, () =>
        this.client.begin({ method: "DELETE", path: id, apiVersion }),
      );
    };
    const all = await this.client.list(`${scopeId(this.plan.inputs.target)}/resources`, ARM_VERSION);
    let extra = all.filter((member) => isExtra(textAt(member, "id") ?? ""));
    while (extra.length > 0) {
      const gone = await Promise.all(extra.map(remove));
      if (!gone.includes(true)) return false;
      extra = extra.filter((_, index) => !gone[index]);
    }
    return true;
  }

  #failure(): DeploymentResult {
    const details = this.history.operations(this.plan.inputs.correlationId).flatMap(({ error, resource }) => {
      if (!error) return [];
      const message = `${resource.resourceType} "${resource.resourceName}" failed with ${error.code}: ${error.message}`;
      return [{ ...this.#errorDetail(new ArmError(400, error.code, message)), target: resource.id }];
    });
    const message = `Deployment "${this.plan.inputs.name}" failed.`;
    return { state: "Failed", error: { code: "DeploymentFailed", message, details } };
  }

  /** Converts an ArmError and removes secrets from it. Any other error is rethrown. */
  #errorDetail(error: unknown): ErrorDetail {
    if (!(error instanceof ArmError)) throw error;
    const { code, message } = this.plan.scrubbed(error, this.#secrets);
    return { code, message };
  }
}

/** ARM does not count role assignments and locks among a group's resources. */
function isAccessRule(id: string): boolean {
  return /\/providers\/Microsoft\.Authorization\//i.test(id);
}

/** Picks the secrets in a list function's response. A short string is a label like "key1", unless it is an output. */
function secretsIn({ method, path }: ArmCall, response: Json): string[] {
  if (method !== "POST") return [];
  return stringsIn(response).filter(({ length }) => length >= MIN_SECRET_LENGTH || /WithSecureValues$/i.test(path));
}
