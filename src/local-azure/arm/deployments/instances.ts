import { ArmError } from "../../../arm/errors.ts";
import { isValidName } from "../../../arm/id.ts";
import { isObject, type Json, type JsonObject } from "../../../arm/json.ts";
import { invalid, LIMITS } from "./errors.ts";
import type { Evaluator } from "./evaluation-scope.ts";
import { indicesOf } from "./expand.ts";
import { EvaluationError, refuse } from "./expressions/errors.ts";
import { DEPLOYMENT_TYPE, type DeploymentScope, idWithin, sameType, scopeId } from "./ids.ts";
import type { CopyIndices } from "./inputs.ts";
import { type Declaration, DIRECTIVES, declaration, read, type Template } from "./template.ts";

/** An instance is one resource of a template, or one copy of a resource that has a copy loop. */
export interface Instance {
  /** An instance whose condition is false is `omitted`. Its id is empty if its name could not be evaluated. */
  role: "deployed" | "existing" | "omitted";
  id: string;
  type: string;
  name: string;
  apiVersion: string;
  /** The instance is in this resource group or subscription. For a nested deployment, this is its scope. */
  target: DeploymentScope;
  /** The symbolic name ends in `[index]` if the instance is a copy. */
  symbol?: string;
  /** In dependsOn, each of these names stands for all the copies of the instance's loop. */
  collections: string[];
  where: string;
  loops: CopyIndices;
  dependsOn: string[];
  /** In a serial copy loop, the instance waits for these, which are the batch before its own. */
  follows: Instance[];
  /** The body's expressions have not been evaluated yet. */
  body: JsonObject;
}

interface Instances {
  instances: Instance[];
  /** These name the copy loops whose count is zero. A resource may still list them in dependsOn. */
  emptyCollections: string[];
}

interface DeclarationContext {
  scope: Evaluator;
  target: DeploymentScope;
  loops: CopyIndices;
  parent?: Instance;
}
type ResourceContext = DeclarationContext & { where: string };

/** Unrolls a template's resources, and evaluates what must be known up front: conditions, names and dependsOn. */
export function instancesOf(resources: Template["resources"], top: DeclarationContext): Instances {
  const found: Instances = { instances: [], emptyCollections: [] };
  const addAll = (declared: Template["resources"], context: DeclarationContext): void => {
    for (const [key, value] of Object.entries(declared)) {
      const symbol = Array.isArray(declared) ? undefined : key;
      const where = symbol ? `Resource "${symbol}"` : `Resource number ${Number(key) + 1}`;
      add(read(declaration, value, where), symbol, context);
    }
  };
  const add = (declared: Declaration, symbol: string | undefined, context: DeclarationContext): void => {
    const { copy } = declared;
    const where = `Resource "${symbol ?? (typeof declared.name === "string" ? declared.name : declared.type)}"`;
    const { indices, batch } = loopOf(declared, { ...context, where });
    const collections = copy ? [copy.name, symbol ?? copy.name] : [];
    if (indices.length === 0) found.emptyCollections.push(...collections);
    const copies: Instance[] = [];
    for (const index of indices) {
      const loops = copy ? { ...context.loops, "": index, [copy.name.toLowerCase()]: index } : context.loops;
      const instance = {
        ...instantiate(declared, { ...context, where, loops }),
        symbol: symbol !== undefined && copy ? `${symbol}[${index}]` : symbol,
        collections,
        loops,
        follows: batchBefore(copies, batch),
      };
      copies.push(instance);
      if (found.instances.push(instance) > LIMITS.resources)
        throw invalid("The template", `has over ${LIMITS.resources} resources, counting copies. Split it up.`);
      addAll(declared.resources ?? [], { ...context, loops, parent: instance });
    }
  };
  addAll(resources, top);
  return found;
}

export function isDeployment({ type }: Pick<Instance, "type">): boolean {
  return sameType(type, DEPLOYMENT_TYPE);
}

/** Evaluates a resource's copy loop. Only a serial loop has a `batch`. A resource with no loop has one copy. */
function loopOf({ copy }: Declaration, context: ResourceContext): { indices: number[]; batch?: number } {
  if (!copy) return { indices: [0] };
  const { where } = context;
  const evaluate = (part: Json): Json => context.scope.evaluate(part, context);
  const indices = indicesOf(evaluate(copy.count), where);
  const [mode, batch] = [evaluate(copy.mode ?? "parallel"), evaluate(copy.batchSize ?? 1)];
  if (typeof mode === "string" && /^parallel$/i.test(mode)) return { indices };
  if (typeof mode === "string" && /^serial$/i.test(mode) && Number.isInteger(batch) && Number(batch) > 0)
    return { indices, batch: Number(batch) };
  throw invalid(where, "has a copy loop whose mode must be parallel or serial, with a batchSize of 1 or more.");
}

/** Returns those of the copies so far that the next copy must wait for. */
function batchBefore(copies: Instance[], batch: number | undefined): Instance[] {
  if (batch === undefined) return [];
  const earlier = copies.slice(0, copies.length - (copies.length % batch));
  return earlier.filter(({ role }) => role !== "omitted").slice(-batch);
}

type InstanceFields = Omit<Instance, "symbol" | "collections" | "loops" | "follows">;

function instantiate(declared: Declaration, context: ResourceContext): InstanceFields {
  const condition = context.scope.evaluate(declared.condition ?? true, context);
  if (typeof condition !== "boolean") throw invalid(context.where, "has a condition that must give true or false.");
  const body = Object.fromEntries(Object.entries(declared).filter(([key]) => !DIRECTIVES.includes(key)));
  if (!condition) {
    const { target, where } = context;
    const omitted = { role: "omitted" as const, dependsOn: [], body };
    try {
      return { ...address(declared, context), ...omitted };
    } catch (error) {
      // A name is often built from the parameter whose absence made the condition false, so it may fail to evaluate.
      if (!(error instanceof ArmError)) throw error;
      return { ...omitted, id: "", type: declared.type, name: "", apiVersion: "", target, where };
    }
  }
  const dependsOn = [context.scope.evaluate(declared.dependsOn ?? [], context)].flat(2);
  if (!dependsOn.every((entry) => typeof entry === "string"))
    throw invalid(context.where, "has a dependsOn that must be a list of names or ids.");
  return { ...address(declared, context), role: declared.existing ? "existing" : "deployed", dependsOn, body };
}

function address(declared: Declaration, context: ResourceContext): Omit<InstanceFields, "role" | "dependsOn" | "body"> {
  const text = (member: "type" | "apiVersion" | "name" | "scope" | "subscriptionId" | "resourceGroup"): string => {
    const value = context.scope.evaluate(declared[member] ?? "", context) ?? "";
    if (isObject(value) || Array.isArray(value))
      throw invalid(context.where, `has a ${member} that must give a string.`);
    return String(value);
  };
  // A child that is written inside its parent may leave out the parent's type and name.
  const parent = text("type").split("/")[0]?.includes(".") ? undefined : context.parent;
  const type = (parent ? `${parent.type}/${text("type")}` : text("type")).replace(/\/$/, "");
  const name = parent ? `${parent.name}/${text("name")}` : text("name");
  const target = targetOf(context.target, text("subscriptionId"), text("resourceGroup"));
  const scope = text("scope");
  const extended = scope.startsWith("/") ? scope.replace(/\/$/, "") : `${scopeId(target)}/providers/${scope}`;
  const where = `Resource ${type} "${name}"`;
  try {
    const id = idWithin(scope ? extended : scopeId(target), type, [name]);
    if (!id.split("/").slice(1).every(isValidName)) refuse("it has a part that no id can hold");
    return { id, type, name, apiVersion: text("apiVersion"), target, where };
  } catch (error) {
    throw error instanceof EvaluationError ? invalid(where, `has a name that does not fit: ${error.message}.`) : error;
  }
}

function targetOf(inherited: DeploymentScope, subscription: string, resourceGroup: string): DeploymentScope {
  if (resourceGroup) return { subscription: subscription || inherited.subscription, resourceGroup };
  return subscription ? { subscription } : inherited;
}
