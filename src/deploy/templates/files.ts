import { statSync } from "node:fs";
import { extname } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { at, isObject, type JsonObject, objectOrEmpty, textAt } from "../../arm/json.ts";
import { parseLenientJson } from "../../arm/lenient-json.ts";
import { readSource } from "../../manifests/files.ts";

export interface TemplateFile {
  path: string;
  template: JsonObject;
}

export interface ParameterFile {
  parameters: JsonObject;
  /** Only a JSON file may name environment variables. Bicep has a function for that. */
  hasVariables: boolean;
}

/** Runs the Bicep compiler on a file, and returns what it prints. */
export type Bicep = (command: "build" | "build-params", path: string) => Promise<string>;

export async function splitTemplates(paths: string[]): Promise<{ templates: string[]; manifests: string[] }> {
  const areTemplates = await Promise.all(paths.map(isTemplate));
  return {
    templates: paths.filter((_, index) => areTemplates[index]),
    manifests: paths.filter((_, index) => !areTemplates[index]),
  };
}

/** A template is a Bicep file, or JSON with a template's `$schema`. A folder is never one. */
async function isTemplate(path: string): Promise<boolean> {
  if (extension(path) === ".bicep") return true;
  if (![".json", ".jsonc"].includes(extension(path))) return false;
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  const text = await readText(path);
  return /"\$schema"\s*:\s*"[^"]*DeploymentTemplate\.json#?"/i.test(text);
}

export async function readTemplate(path: string, bicep: Bicep): Promise<TemplateFile> {
  // A Bicep file is read here too, so that a missing file is reported before a missing compiler.
  const text = await readText(path);
  return { path, template: objectIn(extension(path) === ".bicep" ? await bicep("build", path) : text, path) };
}

/** Returns each parameter as ARM takes it: `{value}`, or a `{reference}` to a Key Vault. */
export async function readParameters(path: string, bicep: Bicep): Promise<ParameterFile> {
  let text = await readText(path);
  if (extension(path) === ".bicepparam")
    text = textAt(objectIn(await bicep("build-params", path), path), "parametersJson") ?? "";
  const file = objectIn(text, path);
  // Like az, this also accepts a file that has the parameters at its top level.
  const wrapped =
    "$schema" in file ||
    "contentVersion" in file ||
    (isObject(file.parameters) && at(file, "parameters", "value") === undefined);
  const parameters = wrapped ? objectOrEmpty(file.parameters) : file;
  const bare = Object.keys(parameters).find((name) => !isObject(parameters[name]));
  if (bare !== undefined) throw new Error(`${path}: write parameter "${bare}" as {"value": …}.`);
  return { parameters, hasVariables: extension(path) !== ".bicepparam" };
}

function extension(path: string): string {
  return extname(path).toLowerCase();
}

async function readText(path: string): Promise<string> {
  const { bytes } = await readSource(path).catch((cause: unknown) => {
    throw cause instanceof Error && "code" in cause
      ? new Error(`${path} cannot be read: ${cause.message}`, { cause })
      : cause;
  });
  return legacyHookDecode(bytes, "utf-8");
}

function objectIn(text: string, path: string): JsonObject {
  try {
    const value = parseLenientJson(text);
    if (isObject(value)) return value;
    throw new Error("it must hold a JSON object");
  } catch (cause) {
    throw new Error(`${path} cannot be read: ${(cause as Error).message}.`, { cause });
  }
}
