import { type Json, own, ownInAnyCase, textAt } from "../../../arm/json.ts";
import { DataTypes } from "./data-types.ts";
import { invalid, LIMITS } from "./errors.ts";
import { copyIndex, expand, isLoopList, type StringEvaluator } from "./expand.ts";
import { ExpressionError, refuse } from "./expressions/errors.ts";
import { evaluateString, type FunctionResolver } from "./expressions/evaluate.ts";
import { texts } from "./ids.ts";
import type { CopyIndices, DeploymentInputs } from "./inputs.ts";
import { defaultValueFunctions, type Functions, scopeFunctions } from "./scope-functions.ts";
import { read, type Template, templateSchema, type UserFunction } from "./template.ts";

/** Lets a caller take part in the evaluation of a template's strings. */
export interface EvaluationHooks {
  /** Adds functions that only some parts of a template may call, such as `reference`. */
  functions?: FunctionResolver;
  /** This is called for each string, in place of `evaluateString`. */
  visit?: (text: string, resolver: FunctionResolver) => Json;
}

export interface EvaluationContext extends EvaluationHooks {
  /** Names the part of the template, such as `Output "url"`. Error messages begin with it. */
  where: string;
  loops?: CopyIndices;
}

export type Evaluator = Pick<EvaluationScope, "evaluate">;

/** Variables, parameters and user-defined functions may refer to each other to this depth. */
const MAX_CHAIN = 100;
/** Without a limit, user-defined functions that each call the next one twice would take exponential time. */
const MAX_CALLS = 200_000;

export function isRuntimeFunction(name: string): boolean {
  return /^(references?|list\w*)$/i.test(name);
}

/** Evaluates expressions against one template's parameters, variables and functions. ARM calls this the scope. */
export class EvaluationScope {
  readonly template: Template;
  readonly types: DataTypes;
  readonly #functions: Functions;
  readonly #variables = new Map<string, () => Json>();
  readonly #known = new Map<string, Json>();
  readonly #chain: string[] = [];
  #calls = 0;

  constructor(private readonly inputs: DeploymentInputs) {
    this.template = read(templateSchema, inputs.template, "The template");
    this.types = new DataTypes(this.template.definitions);
    this.#functions = {
      ...scopeFunctions(inputs),
      parameters: (args) => this.parameter(texts(args).join()),
      variables: (args) => this.#variable(texts(args).join()),
    };
    for (const { namespace, members } of this.template.functions) {
      for (const [member, definition] of Object.entries(members)) {
        const name = `${namespace}.${member}`;
        this.#functions[name.toLowerCase()] = (args) => this.#call(name, definition, args);
      }
    }
    for (const [key, value = null] of Object.entries(this.template.variables)) {
      if (isLoopList(key, value)) for (const loop of value) this.#declare(textAt(loop, "name") ?? "", "copy", [loop]);
      else this.#declare(key, "value", value);
    }
  }

  /** Throws for the first parameter or variable that is invalid, whether or not anything uses it. */
  check(): void {
    const declared = Object.keys(this.template.parameters);
    if (declared.length > LIMITS.parameters) throw invalid("The template", `has over ${LIMITS.parameters} parameters.`);
    const stray = Object.keys(this.inputs.parameters).find((name) => !ownInAnyCase(this.template.parameters, name));
    if (stray !== undefined)
      throw invalid(`Parameter "${stray}"`, `is not in the template, which has: ${declared.join(", ") || "none"}.`);
    for (const name of declared) this.parameter(name);
    for (const variable of this.#variables.values()) variable();
  }

  /** Returns the secure values that are known so far. It evaluates nothing, so it also works after a failure. */
  secrets(): string[] {
    return Object.entries(this.template.parameters).flatMap(([name, spec]) => {
      const value = this.#known.get(`Parameter "${name}"`.toLowerCase()) ?? ownInAnyCase(this.inputs.parameters, name);
      return this.types.secretsIn(spec, value ?? null);
    });
  }

  parameter(name: string): Json {
    const spec = ownInAnyCase(this.template.parameters, name) ?? refuse(`the template has no parameter "${name}"`);
    const where = `Parameter "${name}"`;
    return this.#once(where, () => {
      const extra = defaultValueFunctions(this.inputs, name.toLowerCase());
      const given = ownInAnyCase(this.inputs.parameters, name);
      const value = given ?? this.evaluate(spec.defaultValue ?? null, { where, functions: (key) => own(extra, key) });
      // ARM lets a parameter's defaultValue be null, whatever its type.
      if (value !== null || spec.defaultValue === undefined) this.types.check(spec, value, where);
      return value;
    });
  }

  evaluate(part: Json, { where, loops = {}, functions, visit = evaluateString }: EvaluationContext): Json {
    const resolverFor =
      (indices: CopyIndices): FunctionResolver =>
      (name) => {
        if (name === "copyindex") return (args) => copyIndex(indices, args);
        return functions?.(name) ?? own(this.#functions, name) ?? misplaced(name);
      };
    const by =
      (evaluator: typeof visit): StringEvaluator =>
      (text, indices) => {
        try {
          return evaluator(text, resolverFor(indices));
        } catch (error) {
          throw error instanceof ExpressionError ? invalid(where, `is not valid. ${error.message}`) : error;
        }
      };
    const count = by((text, resolver) => evaluateString(text, (name) => misplaced(name) ?? resolver(name)));
    return expand(part, loops, { where, leaf: by(visit), count });
  }

  /** A variable is evaluated as the only member of an object, because a variable's copy loop has that form too. */
  #declare(name: string, form: "value" | "copy", definition: Json): void {
    const where = `Variable "${name}"`;
    const evaluate = (): Json => Object.values(this.evaluate({ [form]: definition }, { where }) as object)[0] as Json;
    this.#variables.set(name.toLowerCase(), () => this.#once(where, evaluate));
  }

  #variable(name: string): Json {
    const variable = this.#variables.get(name.toLowerCase()) ?? refuse(`the template has no variable "${name}"`);
    return variable();
  }

  #call(name: string, { parameters, output }: UserFunction, args: Json[]): Json {
    const where = `Function ${name}`;
    if (args.length !== parameters.length) refuse(`${name} takes ${parameters.length} argument(s)`);
    if (++this.#calls > MAX_CALLS) throw invalid("The template", `calls its functions over ${MAX_CALLS} times.`);
    const given = Object.fromEntries(parameters.map((spec, index) => [spec.name, args[index] ?? null]));
    for (const spec of parameters)
      this.types.check(spec, given[spec.name] ?? null, `Argument "${spec.name}" of ${name}`);
    const argument = (key: Json[]): Json => {
      const value = ownInAnyCase(given, texts(key).join());
      if (value === undefined) refuse(`${name} has no parameter "${texts(key).join()}"`);
      return value;
    };
    const functions: FunctionResolver = (key) => (key === "parameters" ? argument : undefined);
    const result = this.#within(where, () => this.evaluate(output.value, { where, functions }));
    this.types.check(output, result, `The result of ${name}`);
    return result;
  }

  #once(where: string, compute: () => Json): Json {
    const key = where.toLowerCase();
    if (!this.#known.has(key)) this.#known.set(key, this.#within(where, compute));
    return this.#known.get(key) ?? null;
  }

  #within(where: string, compute: () => Json): Json {
    if (this.#chain.includes(where)) throw invalid(where, `depends on itself: ${[...this.#chain, where].join(" → ")}.`);
    if (this.#chain.length >= MAX_CHAIN) throw invalid(where, `ends a chain of over ${MAX_CHAIN} definitions.`);
    this.#chain.push(where);
    try {
      return compute();
    } finally {
      this.#chain.pop();
    }
  }
}

/** Returns a function that fails with an explanation, if `name` is one that only some parts of a template may call. */
function misplaced(name: string): (() => never) | undefined {
  if (name === "utcnow" || name === "newguid")
    return () => refuse("utcNow and newGuid may be used only in a parameter's default");
  if (!isRuntimeFunction(name)) return undefined;
  return () => refuse("reference and list functions may be used only in a resource's body or an output");
}
