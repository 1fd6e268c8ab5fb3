import { at, isObject, type Json, type JsonObject, objectOrEmpty, own, ownInAnyCase, textAt } from "../../arm/json.ts";
import { parseLenientJson } from "../../arm/lenient-json.ts";
import { nearest } from "../../kind/suggest.ts";
import type { ParameterFile, TemplateFile } from "./files.ts";
import { substitute, type Variables } from "./variables.ts";

export interface GivenParameters {
  /** The contents of the parameter files. A later file overrides an earlier one. */
  files: ParameterFile[];
  /** The values typed on the command line, which override the files. */
  typed: [name: string, text: string][];
}

/** A type definition may refer to another, and in a faulty template the references may form a cycle. */
const LONGEST_ALIAS_CHAIN = 32;

/**
 * Throws for a parameter that none of the templates declares, which is usually a misspelling. azd passes over such a
 * parameter, so those in a file that is written for it are returned instead.
 */
export function requireDeclared(templates: TemplateFile[], { files: all, typed }: GivenParameters): string[] {
  const files = all.filter(
    ({ parameters, hasVariables }) => !hasVariables || !/\$\{\w/.test(JSON.stringify(parameters)),
  );
  const declared = Object.assign({}, ...templates.map(({ template }) => declarationsIn(template))) as JsonObject;
  const [inFiles, names] = [files.flatMap((file) => Object.keys(file.parameters)), typed.map(([name]) => name)];
  const stray = [...inFiles, ...names].find((name) => ownInAnyCase(declared, name) === undefined);
  if (stray === undefined)
    return all
      .flatMap(({ parameters }) => Object.keys(parameters))
      .filter((name) => ownInAnyCase(declared, name) === undefined);
  // A name that resembles no parameter is not quoted: it may be the first part of a secret that has an = in it.
  const isName = inFiles.includes(stray) || nearest(stray, Object.keys(declared)) !== undefined;
  const which = isName ? `"${stray}"` : `with the name in -p number ${names.indexOf(stray) + 1}`;
  const known = Object.keys(declared).join(", ") || "none";
  throw new Error(
    `There is no parameter ${which} in ${templates.map(({ path }) => path).join(", ")}. There are: ${known}.`,
  );
}

export interface ChosenParameters {
  parameters: JsonObject;
  /** These environment variables are not set, so the parameters that name them have the template's defaults. */
  unset: string[];
}

/** Returns those of the given parameters that the template declares. Throws for a variable that one cannot do without. */
export function parametersFor(
  { template }: TemplateFile,
  { files, typed }: GivenParameters,
  variables: Variables,
): ChosenParameters {
  const [unset, needed] = [new Set<string>(), new Set<string>()];
  const chosen = (name: string, declaration: Json | undefined): Json | undefined => {
    const text = typed.findLast(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
    if (text !== undefined) return { value: valueOf(name, text, typeOf(declaration, template)) };
    const file = files.findLast(({ parameters }) => ownInAnyCase(parameters, name));
    const given = ownInAnyCase(file?.parameters, name);
    const result = file?.hasVariables ? substitute(name, given ?? null, variables) : undefined;
    if (!result?.changed) return given;
    const isOptional = mayBeLeftOut(objectOrEmpty(declaration));
    for (const variable of result.unset) (isOptional ? unset : needed).add(variable);
    const value = at(result.value, "value");
    // As in azd, a value that comes out empty leaves the parameter to its default.
    if (result.unset.length > 0 || (value === "" && isOptional)) return undefined;
    return typeof value === "string" ? { value: valueOf(name, value, typeOf(declaration, template)) } : result.value;
  };
  const entries = Object.entries(declarationsIn(template)).map(
    ([name, declaration]) => [name, chosen(name, declaration)] as const,
  );
  if (needed.size > 0)
    throw new Error(
      `The parameters file needs environment variables that are not set: ${[...needed].join(", ")}. Set them, or give their parameters with -p.`,
    );
  return {
    parameters: Object.fromEntries(entries.filter(([, parameter]) => parameter !== undefined)),
    unset: [...unset],
  };
}

function declarationsIn(template: JsonObject): JsonObject {
  return objectOrEmpty(ownInAnyCase(template, "parameters"));
}

function typeOf(declaration: Json | undefined, template: JsonObject): string {
  let spec = declaration;
  for (let hops = 0; hops < LONGEST_ALIAS_CHAIN && textAt(spec, "$ref"); hops += 1)
    spec = at(template, ...(textAt(spec, "$ref") ?? "").split("/").slice(1));
  const type = ownInAnyCase(objectOrEmpty(spec), "type");
  return typeof type === "string" ? type.toLowerCase() : "string";
}

const FORMS: Record<string, [words: string, fits: (value: Json) => boolean]> = {
  int: ["a whole number, up to 2^53", Number.isSafeInteger],
  bool: ["true or false", (value) => typeof value === "boolean"],
  array: ["a JSON array", Array.isArray],
  object: ["a JSON object", isObject],
  secureobject: ["a JSON object", isObject],
};

/** A string is taken as typed, so that `007` and `true` stay what they are. Anything else is JSON. */
function valueOf(name: string, text: string, type: string): Json {
  if (type.endsWith("string")) return text;
  const [words, fits] = own(FORMS, type) ?? ["JSON", () => true];
  const message = `Parameter "${name}" is of type ${type}, so its value must be ${words}.`;
  let value: Json;
  try {
    value = parseLenientJson(type === "bool" ? text.toLowerCase() : text);
  } catch (cause) {
    throw new Error(message, { cause });
  }
  // ARM decides whether the parameter may be null.
  if (value === null || fits(value)) return value;
  throw new Error(message);
}

function mayBeLeftOut(declaration: JsonObject): boolean {
  return ownInAnyCase(declaration, "defaultValue") !== undefined || declaration.nullable === true;
}
