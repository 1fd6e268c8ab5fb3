import { ArmError, badRequest } from "../../../arm/errors.ts";
import { at, type JsonObject, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { invalid, LIMITS } from "./errors.ts";
import { type DeploymentScope, scopeId } from "./ids.ts";
import { readInputs } from "./inputs.ts";
import { type Instance, isDeployment } from "./instances.ts";
import { outputValues } from "./outputs.ts";
import { Plan } from "./plan.ts";
import { RuntimeFunctions } from "./runtime-functions.ts";

interface PreflightDependencies {
  /** Throws what a PUT would, except errors that depend on other resources. The body may not be known yet. */
  check(id: string, apiVersion: string, body: JsonObject | undefined): void;
  groupOf(target: DeploymentScope): JsonObject | undefined;
}

/** Validates a deployment and its nested templates before anything is deployed. Returns the ids of the resources. */
export function preflight(top: Plan, deps: PreflightDependencies): string[] {
  const ids: string[] = [];
  const validate = (plan: Plan): void => {
    const runtime = new RuntimeFunctions(plan);
    let bytes = 0;
    try {
      for (const resource of plan.resources.filter(({ role }) => role === "deployed")) {
        if (ids.push(resource.id) > LIMITS.resourcesWithNested)
          throw invalid("The template", `has over ${LIMITS.resourcesWithNested} resources with its nested ones.`);
        const { result, pending } = runtime.attempt((hooks) => plan.bodyOf(resource, hooks));
        const body = pending.length === 0 ? result : undefined;
        bytes += isDeployment(resource) ? 0 : JSON.stringify(result).length;
        if (bytes > LIMITS.bytes) throw invalid("The template", "grows past ARM's limit of 4 MB. Split it up.");
        if (isDeployment(resource)) validateNested(plan, resource, body);
        else if (top.inputs.asksServices) validateWithProvider(resource, body, deps);
      }
      runtime.attempt((hooks) => outputValues(plan, hooks));
    } catch (error) {
      throw error instanceof ArmError ? plan.scrubbed(error) : error;
    }
  };
  const validateNested = (parent: Plan, resource: Instance, body: JsonObject | undefined): void => {
    // A nested deployment whose body needs runtime functions or a vault can only be validated when it starts.
    if (!body || readsVault(body)) return;
    const { name, target } = resource;
    const group =
      target.resourceGroup === undefined ? undefined : (deps.groupOf(target) ?? plannedGroup(parent, target));
    const context = { ...parent.inputs, name, target, group, nesting: parent.nestingFor(resource, body) };
    try {
      validate(
        new Plan(
          readInputs(body, context, () => ""),
          parent,
        ),
      );
    } catch (error) {
      throw error instanceof ArmError ? badRequest(error.code, `In deployment "${name}": ${error.message}`) : error;
    }
  };
  validate(top);
  return ids;
}

function readsVault(body: JsonObject): boolean {
  return Object.values(objectOrEmpty(at(body, "properties", "parameters"))).some((parameter) =>
    at(parameter, "reference"),
  );
}

function validateWithProvider(resource: Instance, body: JsonObject | undefined, deps: PreflightDependencies): void {
  const { id, apiVersion, where } = resource;
  try {
    deps.check(id, apiVersion, body);
  } catch (error) {
    if (!(error instanceof ArmError)) throw error;
    throw badRequest("InvalidTemplateDeployment", `${where} would be refused with ${error.code}: ${error.message}`);
  }
}

/** Returns the value of `resourceGroup()` for a group that does not exist yet. */
function plannedGroup(parent: Plan, target: DeploymentScope): JsonObject {
  const id = scopeId(target);
  const declared = parent.find(id)?.find(({ role }) => role === "deployed");
  const body = declared && new RuntimeFunctions(parent).attempt((hooks) => parent.bodyOf(declared, hooks)).result;
  const location = parent.inputs.location ?? textAt(parent.inputs.group, "location");
  return { id, name: target.resourceGroup, location, tags: {}, properties: {}, ...body };
}
