import { createHmac, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { DEFAULT_LOCATION } from "../deploy/connection.ts";
import { withoutValues } from "../deploy/templates/bicep-errors.ts";
import { isForSubscription, type TemplateJob } from "../deploy/templates/deployment.ts";
import { type Bicep, readParameters, readTemplate, splitTemplates } from "../deploy/templates/files.ts";
import { parametersFor, requireDeclared } from "../deploy/templates/parameters.ts";
import type { Variables } from "../deploy/templates/variables.ts";
import { CommandError, findProgram, run } from "../local-cluster/command.ts";
import { armEndpoint, type HomeSettings } from "../supervisor/home.ts";
import { type Context, UsageError } from "./context.ts";
import { printNote } from "./table.ts";

export interface TemplateFlags {
  resourceGroup?: string;
  location?: string;
  parameters?: string[];
  parameter?: string[];
}

/** `up` deploys to this group, unless it is given another. */
export const DEFAULT_GROUP = "slipway";

export interface TemplateUse {
  defaultGroup?: string;
  /** The templates go to the Azure that the variables choose, to the local one, to none, or only name a deployment. */
  target?: "chosen" | "local" | "none" | "history";
}

function requireUsable(flags: TemplateFlags, paths: string[]): void {
  if (paths.length === 0 && (flags.resourceGroup ?? flags.location ?? flags.parameters ?? flags.parameter))
    throw new UsageError("--resource-group, --location, --parameters and -p go with a template, and none was named.");
  // az also takes values after this flag. One might be a secret, which the error for a missing file would quote.
  if (flags.parameters?.some((path) => /[={]/.test(path) && !existsSync(path)))
    throw new UsageError("--parameters takes a file that exists. Give a single value as -p name=value.");
}

/** Reads and compiles everything first, so that a fault in any file is found before anything is deployed. */
export async function templateJobs(
  paths: string[],
  flags: TemplateFlags,
  { home, env }: Pick<Context, "home" | "env">,
  { defaultGroup, target = "chosen" }: TemplateUse = {},
): Promise<TemplateJob[]> {
  requireUsable(flags, paths);
  if (paths.length === 0) return [];
  const typed = (flags.parameter ?? []).map(assignment);
  const [templates, files] = await Promise.all([
    Promise.all(paths.map((path) => readTemplate(path, bicepOnPath(env)))),
    Promise.all((flags.parameters ?? []).map((path) => readParameters(path, bicepOnPath(env)))),
  ]);
  const undeclared = requireDeclared(templates, { files, typed });
  if (undeclared.length > 0)
    printNote(`These parameters are not in the template, and are left out: ${undeclared.join(", ")}.`);
  if (flags.resourceGroup !== undefined && templates.every(isForSubscription))
    throw new UsageError(`${paths.join(", ")} is deployed to the subscription. Leave --resource-group out.`);
  const location = flags.location ?? DEFAULT_LOCATION;
  const variables = await variablesFor({ home, env }, target, {
    AZURE_LOCATION: location,
    AZURE_RESOURCE_GROUP: flags.resourceGroup,
  });
  return templates.map((file) => {
    // What was deployed is read from Azure, so the parameters are not needed.
    const { parameters, unset } = parametersFor(
      file,
      target === "history" ? { files: [], typed } : { files, typed },
      variables,
    );
    if (unset.length > 0)
      printNote(`These variables are not set, so their parameters have the template's defaults: ${unset.join(", ")}.`);
    const job = { ...file, parameters, location };
    if (isForSubscription(file)) return job;
    const resourceGroup = flags.resourceGroup ?? defaultGroup;
    if (!resourceGroup)
      throw new UsageError(`${file.path} is deployed to a resource group. Name one with --resource-group.`);
    return { ...job, resourceGroup };
  });
}

/**
 * azd sets the variables in `defaults` by itself, and that of the principal who signs in. A made-up password must be
 * the same each time, and in real Azure only the vault could say what it was, so none is made for that.
 */
async function variablesFor(
  { home, env }: Pick<Context, "home" | "env">,
  target: TemplateUse["target"],
  defaults: Variables["env"],
): Promise<Variables> {
  const settings =
    target === "local" ? await home.ensureSettings() : target === "chosen" ? await home.settings() : undefined;
  const local = settings && (target === "local" || isLocal(settings, env)) ? settings.directory : undefined;
  const { clientId, tokenKey } = target === "none" ? { clientId: randomUUID(), tokenKey: randomUUID() } : (local ?? {});
  return {
    env: { ...defaults, AZURE_PRINCIPAL_ID: clientId, ...env },
    // The start makes the password fit Azure's rules for one.
    passwordFor: (secret) =>
      tokenKey && `Pw0${createHmac("sha256", tokenKey).update(`password ${secret}`).digest("hex").slice(0, 24)}`,
  };
}

function isLocal(settings: HomeSettings, env: NodeJS.ProcessEnv): boolean {
  return !env.AZURE_SUBSCRIPTION_ID || env.AZURE_RESOURCE_MANAGER_ENDPOINT === armEndpoint(settings);
}

function bicepOnPath(env: NodeJS.ProcessEnv): Bicep {
  return async (command, path) => {
    const program = findProgram("bicep", env.PATH ?? "");
    if (!program)
      throw new Error(`${path} needs the Bicep compiler. Put \`bicep\` on PATH, or give the compiled JSON.`);
    return run([program, command, resolve(path), "--stdout"], { env }).catch((cause: unknown) => {
      throw cause instanceof CommandError
        ? new Error(`Bicep could not compile ${path}:\n${withoutValues(cause.stderr, command)}`, { cause })
        : cause;
    });
  };
}

/** The error does not quote the argument, which may be a secret that was given without its name. */
function assignment(text: string): [name: string, value: string] {
  const equals = text.indexOf("=");
  if (equals < 1) throw new UsageError("Write each -p as name=value.");
  return [text.slice(0, equals), text.slice(equals + 1)];
}

/** Reads the paths as templates, if that is what they are. A command takes templates or manifests, and not both. */
export async function templatesAmong(
  paths: string[],
  flags: TemplateFlags,
  context: Context,
  use?: TemplateUse,
): Promise<TemplateJob[]> {
  const { templates, manifests } = await splitTemplates(paths);
  if (templates.length > 0 && manifests.length > 0)
    throw new UsageError("Give templates and manifests in separate commands, in the order that they need.");
  return templateJobs(templates, flags, context, use);
}
