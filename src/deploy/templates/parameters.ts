import { at, isObject, type Json, type JsonObject, objectOrEmpty, own, ownInAnyCase, textAt } from "../../arm/json.ts";
import { parseLenientJson } from "../../arm/lenient-json.ts";
import { nearest } from "../../kind/suggest.ts";
import type { TemplateFile } from "./files.ts";

export interface GivenParameters {
  /** The contents of the parameter files. A later file overrides an earlier one. */
  files: JsonObject[];
  /** The values typed on the command line, which override the files. */
  typed: [name: string, text: string][];
}

/** A type definition may refer to another, and in a faulty template the references may form a cycle. */
const LONGEST_ALIAS_CHAIN = 32;

/** Throws for a parameter that none of the templates declares, which is usually a misspelling. */
export function requireDeclared(templates: TemplateFile[], { files, typed }: GivenParameters): void {
  const declared = Object.assign({}, ...templates.map(({ template }) => declarationsIn(template))) as JsonObject;
  const [inFiles, names] = [files.flatMap((file) => Object.keys(file)), typed.map(([name]) => name)];
  const stray = [...inFiles, ...names].find((name) => ownInAnyCase(declared, name) === undefined);
  if (stray === undefined) return;
  // A name that resembles no parameter is not quoted: it may be the first part of a secret that has an = in it.
  const isName = inFiles.includes(stray) || nearest(stray, Object.keys(declared)) !== undefined;
  const which = isName ? `"${stray}"` : `with the name in -p number ${names.indexOf(stray) + 1}`;
  const known = Object.keys(declared).join(", ") || "none";
  throw new Error(
    `There is no parameter ${which} in ${templates.map(({ path }) => path).join(", ")}. There are: ${known}.`,
  );
}

/** Returns those of the given parameters that the template declares. */
export function parametersFor({ template }: TemplateFile, { files, typed }: GivenParameters): JsonObject {
  const entries = Object.entries(declarationsIn(template)).map(([name, declaration]) => {
    const text = typed.findLast(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
    if (text !== undefined) return [name, { value: valueOf(name, text, typeOf(declaration, template)) }] as const;
    return [name, files.map((file) => ownInAnyCase(file, name)).findLast(Boolean)] as const;
  });
  return Object.fromEntries(entries.filter(([, parameter]) => parameter !== undefined));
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
