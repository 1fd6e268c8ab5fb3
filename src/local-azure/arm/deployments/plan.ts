import { ArmError } from "../../../arm/errors.ts";
import { idKey, lastName } from "../../../arm/id.ts";
import { at, isObject, type Json, type JsonObject, objectOrEmpty, ownInAnyCase, textAt } from "../../../arm/json.ts";
import { scrub } from "../../../arm/secrets.ts";
import { invalid, LIMITS } from "./errors.ts";
import { type EvaluationHooks, EvaluationScope, type Evaluator, isRuntimeFunction } from "./evaluation-scope.ts";
import { ExpressionError } from "./expressions/errors.ts";
import { callsIn, evaluateString, type FunctionResolver } from "./expressions/evaluate.ts";
import type { CopyIndices, DeploymentInputs, Nesting } from "./inputs.ts";
import { type Instance, instancesOf, isDeployment } from "./instances.ts";

/** Works out which resources a deployment deploys, and in which order. It depends on nothing but the inputs. */
export class Plan {
  /** This is the scope of the deployment's own template. */
  readonly ownScope: EvaluationScope;
  /** Expressions are evaluated in this scope, which is the parent's if the expression evaluation scope is outer. */
  readonly scope: Evaluator;
  readonly loops: CopyIndices;
  /** These are the instances to deploy or read. Each comes after all that it depends on. */
  readonly resources: Instance[];
  readonly #outer: Plan | undefined;
  readonly #bySymbol = new Map<string, Instance[]>();
  readonly #byName = new Map<string, Instance[]>();
  readonly #dependencies = new Map<Instance, Instance[]>();

  /** Throws an ArmError if the template cannot be deployed. Passing `parent` saves planning that one again. */
  constructor(
    readonly inputs: DeploymentInputs,
    parent?: Plan,
  ) {
    const outer = inputs.nesting?.outer;
    this.ownScope = new EvaluationScope(inputs);
    this.#outer = outer && (parent ?? new Plan(outer.inputs));
    this.scope = this.#outer ? withEscapes(this.#outer.scope, this.ownScope) : this.ownScope;
    this.loops = outer?.loops ?? {};
    try {
      if (!outer) this.ownScope.check();
      this.resources = this.#order(this.#declare());
    } catch (error) {
      throw error instanceof ArmError ? this.scrubbed(error) : error;
    }
  }

  dependenciesOf(instance: Instance): Instance[] {
    return this.#dependencies.get(instance) ?? [];
  }

  /** Finds the instances that a symbolic name, a copy loop's name, a resource id or a plain name refers to. */
  find(name: string): Instance[] | undefined {
    const key = idKey(name);
    return this.#bySymbol.get(key) ?? this.#byName.get(key) ?? this.#outer?.find(name);
  }

  secrets(): string[] {
    return [...(this.inputs.nesting?.secrets ?? []), ...this.ownScope.secrets()];
  }

  /** Removes secure values from an error. Messages quote names and fields, which a template may build from secrets. */
  scrubbed({ status, code, message }: ArmError, more: string[] = []): ArmError {
    return new ArmError(status, code, scrub(message, [...this.secrets(), ...more]));
  }

  /** Evaluates a resource's body. A nested template is left unevaluated, for its own deployment to evaluate. */
  bodyOf(instance: Instance, hooks: EvaluationHooks): JsonObject {
    const evaluate = (part: JsonObject): JsonObject =>
      objectOrEmpty(this.scope.evaluate(part, { ...hooks, where: instance.where, loops: instance.loops }));
    const { template, ...properties } = objectOrEmpty(instance.body.properties);
    if (!isDeployment(instance) || !isObject(template)) return evaluate(instance.body);
    const body = evaluate({ ...instance.body, properties });
    return { ...body, properties: { ...objectOrEmpty(body.properties), template } };
  }

  /** Returns what a nested deployment with this body inherits from this one. */
  nestingFor({ loops, body: declared }: Instance, body: JsonObject): Nesting {
    const options = ownInAnyCase(objectOrEmpty(body.properties), "expressionEvaluationOptions");
    const byDefault = this.ownScope.template.languageVersion === undefined ? "outer" : "inner";
    // A template that is itself an expression has been evaluated in this scope already, and only its own is left.
    const isInner =
      (textAt(options, "scope") ?? byDefault).toLowerCase() === "inner" ||
      !isObject(at(declared, "properties", "template"));
    const depth = (this.inputs.nesting?.depth ?? 0) + 1;
    return { depth, secrets: this.secrets(), outer: isInner ? undefined : { inputs: this.inputs, loops } };
  }

  #declare(): Instance[] {
    const { resources, outputs, languageVersion } = this.ownScope.template;
    if (!Array.isArray(resources) && languageVersion === undefined)
      throw invalid("The template", 'has symbolic names, which need "languageVersion": "2.0".');
    if (Object.keys(outputs).length > LIMITS.outputs)
      throw invalid("The template", `has over ${LIMITS.outputs} outputs.`);
    const context = { scope: this.scope, target: this.inputs.target, loops: this.loops };
    const { instances, emptyCollections } = instancesOf(resources, context);
    const addTo = (index: Map<string, Instance[]>, names: (string | undefined)[], instance: Instance): void => {
      for (const key of new Set(names.flatMap((name) => (name ? idKey(name) : []))))
        index.set(key, [...(index.get(key) ?? []), instance]);
    };
    for (const name of emptyCollections) this.#bySymbol.set(idKey(name), []);
    for (const instance of instances) {
      const { id, name, type, role, symbol, collections, where } = instance;
      if (role === "deployed" && this.#byName.get(idKey(id))?.some((other) => other.role === "deployed"))
        throw invalid(where, "is defined more than once. Give each a name of its own.");
      addTo(this.#bySymbol, [symbol, ...collections], instance);
      addTo(this.#byName, id ? [id, name, lastName(id), relativeId(id), `${type}/${name}`] : [], instance);
    }
    return instances;
  }

  #order(instances: Instance[]): Instance[] {
    const included = new Set(instances.filter(({ role }) => role !== "omitted"));
    const ordered = new Set<Instance>();
    const path: Instance[] = [];
    const visit = (instance: Instance): void => {
      if (ordered.has(instance)) return;
      if (path.includes(instance)) {
        const cycle = [...path.slice(path.indexOf(instance)), instance].map(({ name }) => name).join(" → ");
        throw invalid(instance.where, `has a circular dependency: ${cycle}.`);
      }
      const all = [instance.follows, this.#explicitDependencies(instance), this.#implicitDependencies(instance)];
      const dependencies = [...new Set(all.flat())].filter((other) => included.has(other));
      this.#dependencies.set(instance, dependencies);
      path.push(instance);
      dependencies.forEach(visit);
      path.pop();
      ordered.add(instance);
    };
    included.forEach(visit);
    return [...ordered];
  }

  #explicitDependencies(instance: Instance): Instance[] {
    return instance.dependsOn.flatMap((name) => {
      // Older templates refer to a deployment in another resource group as if it were in their own.
      const found = this.find(name) ?? this.find(relativeId(name));
      if (!found) throw invalid(instance.where, `depends on "${name}", which is not defined in the template.`);
      // Several resources may share a plain name, as a child often does with its parent.
      return found.length > 1 ? found.filter((other) => other !== instance) : found;
    });
  }

  /** A resource implicitly depends on those that its body reads with `reference` or a list function. */
  #implicitDependencies(instance: Instance): Instance[] {
    const read: Instance[] = [];
    const visit = (text: string, resolver: FunctionResolver): Json => {
      for (const call of callsIn(text)) {
        if (!isRuntimeFunction(call.name) || call.argumentCount === 0) continue;
        try {
          const name = call.evaluateArgument(0, resolver);
          if (typeof name === "string") read.push(...(this.find(name) ?? []));
        } catch (error) {
          // The call may be in a branch that is never taken. If the branch is taken, the error comes again then.
          if (!(error instanceof ExpressionError)) throw error;
        }
      }
      return "";
    };
    if (instance.role === "deployed") this.bodyOf(instance, { visit });
    return read.filter((other) => other !== instance);
  }
}

/**
 * With outer scope, ARM evaluates a nested template twice: in the parent's scope, and then in its own. So what the
 * first pass leaves of an escaped `[[…]` is an expression in the second.
 */
function withEscapes(outer: Evaluator, own: Evaluator): Evaluator {
  return {
    evaluate(part, context) {
      const { visit = evaluateString } = context;
      const twice: typeof visit = (text, resolver) =>
        /^\[\[.*\]$/s.test(text) ? own.evaluate(text.slice(1), context) : visit(text, resolver);
      return outer.evaluate(part, { ...context, visit: twice });
    },
  };
}

/** Returns the part of an id after its last `/providers/`. */
function relativeId(id: string): string {
  return id.replace(/^.*\/providers\//i, "");
}
