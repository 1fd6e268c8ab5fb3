import { randomUUID } from "node:crypto";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { RESOURCE_GROUP_TYPE } from "../../../arm/id.ts";
import { at, type JsonObject, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { genericType } from "../../../arm/types/catalogue.ts";
import type { Resources } from "../../store/resources.ts";
import { RETRY_SOON } from "../operations.ts";
import { present } from "../present.ts";
import type { ArmReply, ArmRequest } from "../request.ts";
import { checkApiVersion } from "../routing/api-version.ts";
import { groupNotFound } from "../routing/verbs.ts";
import type { Directory } from "../sign-in.ts";
import { DeploymentEngine, type EngineDependencies } from "./engine.ts";
import type { Deployment } from "./history.ts";
import { DEPLOYMENT_TYPE, type DeploymentScope, deploymentId, scopeId } from "./ids.ts";
import { type Nesting, readInputs, type SecretReader } from "./inputs.ts";
import { Plan } from "./plan.ts";
import { preflight } from "./preflight.ts";
import { newDeployment, presentDeployment, presentOperation } from "./present.ts";

export interface DeploymentDependencies extends EngineDependencies {
  resources: Resources;
  directory: Directory;
  readSecret: SecretReader;
  /** Returns the changes that a PUT of this request would make. */
  whatIf: (deployment: ArmRequest) => Promise<JsonObject[]>;
}

interface DeploymentRequest {
  request: ArmRequest;
  target: DeploymentScope;
  name: string;
}

/** Deployment operations also have an older path with no provider in it, which az and the SDKs use. */
const PATH =
  /^subscriptions\/([^/]+)(?:\/resourceGroups\/([^/]+))?(?:\/providers\/Microsoft\.Resources)?\/deployments(?:\/([^/]+)(?:\/([^/]+)(?:\/([^/]+))?)?)?$/i;

/** Serves Microsoft.Resources/deployments. As on Azure, a deployment is not listed among its group's resources. */
export class DeploymentRoutes {
  readonly #engine: DeploymentEngine;

  constructor(private readonly deps: DeploymentDependencies) {
    const { resources, history } = deps;
    this.#engine = new DeploymentEngine(deps);
    this.#engine.resume();
    resources.watch(RESOURCE_GROUP_TYPE, (key) => {
      for (const deployment of resources.get(key) ? [] : history.under(key)) {
        this.#engine.cancel(deployment);
        history.remove(deployment.id);
      }
    });
  }

  /** Returns `undefined` if the request is not for one of these routes. */
  route(request: ArmRequest): ArmReply | Promise<ArmReply> | undefined {
    const [, subscription, resourceGroup, name, action = "", item] = PATH.exec(request.segments.join("/")) ?? [];
    if (subscription === undefined) return undefined;
    checkApiVersion(genericType(DEPLOYMENT_TYPE), request.query.get("api-version") ?? "");
    const target = { subscription, resourceGroup };
    if (resourceGroup !== undefined && !this.#group(target)) throw groupNotFound(resourceGroup);
    if (name === undefined) return request.method === "GET" ? this.#list(target, request) : undefined;

    const named = { request, target, name };
    switch (`${request.method} ${action.toLowerCase()}`.trim()) {
      case "PUT":
        return this.#create(named);
      case "POST validate":
        return this.#validate(named);
      case "GET":
        return { status: 200, body: presentDeployment(this.#existing(named)) };
      case "HEAD":
        this.#existing(named);
        return { status: 204 };
      case "DELETE":
        return this.#delete(named);
      case "POST cancel":
        return this.#cancel(this.#existing(named));
      case "GET operations":
        return this.#operations(this.#existing(named), item);
      case "GET operationstatuses":
        return operationStatus(this.#existing(named), item);
      case "POST listoutputswithsecurevalues":
        return request.nesting && secureOutputs(this.#existing(named));
      case "POST whatif":
        return this.#whatIf(request);
      case "POST exporttemplate":
        throw badRequest("OperationNotSupported", `The local Azure has no ${action}. Use validate, or deploy.`);
      default:
        return undefined;
    }
  }

  #create(named: DeploymentRequest): ArmReply {
    const { origin, query } = named.request;
    const previous = this.deps.history.get(deploymentId(named.target, named.name));
    if (previous?.state === "Running") throw stillRunning(previous);
    const deployment = this.#engine.start(this.#planAndValidate(named).plan);
    const path = deployment.id.split("/").map(encodeURIComponent).join("/");
    const url = `${origin}${path}/operationStatuses/${deployment.correlationId}?${query.toString()}`;
    return {
      status: previous ? 200 : 201,
      body: presentDeployment(deployment, { provisioningState: "Accepted" }),
      headers: { "azure-asyncoperation": url, ...RETRY_SOON },
    };
  }

  #validate(named: DeploymentRequest): ArmReply {
    const { plan, ids } = this.#planAndValidate(named);
    const more = { provisioningState: "Succeeded", validatedResources: ids.map((id) => ({ id })) };
    return { status: 200, body: presentDeployment(newDeployment(plan), more) };
  }

  async #whatIf(request: ArmRequest): Promise<ArmReply> {
    const { whatIfSettings, ...properties } = objectOrEmpty(at(request.body, "properties"));
    const body = { ...objectOrEmpty(request.body), properties };
    const changes = await this.deps.whatIf({
      ...request,
      method: "PUT",
      segments: request.segments.slice(0, -1),
      body,
    });
    const idsOnly = textAt(whatIfSettings, "resultFormat")?.toLowerCase() === "resourceidonly";
    // Asked only for ids, Azure does not say whether a resource that exists would change.
    const brief = ({ resourceId, changeType }: JsonObject): JsonObject => ({
      resourceId,
      changeType: changeType === "Modify" || changeType === "NoChange" ? "Deploy" : changeType,
    });
    return {
      status: 200,
      body: { status: "Succeeded", properties: { changes: idsOnly ? changes.map(brief) : changes } },
    };
  }

  #planAndValidate({ request, target, name }: DeploymentRequest): { plan: Plan; ids: string[] } {
    const { router, directory } = this.deps;
    const context = {
      target,
      name,
      origin: request.origin,
      tenant: directory.tenant,
      deployer: directory.clientId,
      group: this.#group(target),
      correlationId: randomUUID(),
      startTime: new Date().toISOString(),
      nesting: request.nesting as Nesting | undefined,
    };
    const plan = new Plan(readInputs(request.body, context, this.deps.readSecret));
    const ids = preflight(plan, { check: router.check.bind(router), groupOf: (other) => this.#group(other) });
    return { plan, ids };
  }

  #list(target: DeploymentScope, { query }: ArmRequest): ArmReply {
    const filter = query.get("$filter");
    const [, state] = /^provisioningState eq '(\w+)'$/i.exec(filter ?? "") ?? [];
    if (filter !== null && state === undefined)
      throw badRequest(
        "InvalidFilterInQueryString",
        "Deployments can be filtered only by provisioningState eq 'STATE'.",
      );
    const value = this.deps.history
      .under(`${scopeId(target)}/providers/${DEPLOYMENT_TYPE}`)
      .filter((deployment) => state === undefined || deployment.state.toLowerCase() === state.toLowerCase())
      .sort((a, b) => b.startTime.localeCompare(a.startTime))
      .slice(0, Number(query.get("$top")) || undefined);
    return { status: 200, body: { value: value.map((deployment) => presentDeployment(deployment)) } };
  }

  #operations(deployment: Deployment, operationId: string | undefined): ArmReply | undefined {
    const operations = this.deps.history
      .operations(deployment.correlationId)
      .sort((a, b) => b.startTime.localeCompare(a.startTime));
    if (operationId === undefined)
      return { status: 200, body: { value: operations.map((operation) => presentOperation(deployment, operation)) } };
    const operation = operations.find((known) => known.operationId === operationId.toUpperCase());
    return operation && { status: 200, body: presentOperation(deployment, operation) };
  }

  #cancel(deployment: Deployment): ArmReply {
    const { state } = deployment;
    if (state !== "Running")
      throw new ArmError(409, "DeploymentCannotBeCancelled", `The deployment has already ended, as ${state}.`);
    this.#engine.cancel(deployment);
    return { status: 204 };
  }

  /** Deleting a deployment removes it from the history, and leaves its resources alone. */
  #delete({ target, name }: DeploymentRequest): ArmReply {
    const deployment = this.deps.history.get(deploymentId(target, name));
    if (deployment?.state === "Running") throw stillRunning(deployment);
    if (deployment) this.deps.history.remove(deployment.id);
    return { status: 204 };
  }

  #existing({ target, name }: DeploymentRequest): Deployment {
    const deployment = this.deps.history.get(deploymentId(target, name));
    if (deployment) return deployment;
    throw new ArmError(404, "DeploymentNotFound", `There is no deployment "${name}" in ${scopeId(target)}.`);
  }

  #group(target: DeploymentScope): JsonObject | undefined {
    const { resources, router } = this.deps;
    const [group, service] = [resources.get(scopeId(target)), router.handlerFor(scopeId(target))];
    return (
      group && service && { tags: {}, ...objectOrEmpty(JSON.parse(JSON.stringify(present(service, group, true)))) }
    );
  }
}

function operationStatus({ state, error, correlationId }: Deployment, run: string | undefined): ArmReply | undefined {
  if (run !== correlationId) return undefined;
  return { status: 200, body: { status: state, error }, headers: state === "Running" ? RETRY_SOON : {} };
}

function secureOutputs({ outputs = {} }: Deployment): ArmReply {
  return { status: 200, body: Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value])) };
}

function stillRunning({ id }: Deployment): ArmError {
  return new ArmError(409, "DeploymentActive", `${id} is still running. Wait for it, or cancel it.`);
}
