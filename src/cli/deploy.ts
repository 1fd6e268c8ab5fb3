import type { JsonObject } from "../arm/json.ts";
import { withDeadline } from "../deploy/retry.ts";
import { deployTemplate, type TemplateJob } from "../deploy/templates/deployment.ts";
import { askSupervisor } from "../supervisor/control-socket.ts";
import { armEndpoint } from "../supervisor/home.ts";
import { DEFAULT_OPTIONS } from "../supervisor/options.ts";
import { chosenArm } from "./arm-connection.ts";
import type { Context } from "./context.ts";
import { deployManifests, type ManifestFlags } from "./deploy-manifests.ts";
import { outputsTable } from "./outputs.ts";
import { withProgress } from "./progress.ts";
import { type TemplateFlags, templatesAmong } from "./templates.ts";

export type DeployFlags = TemplateFlags & ManifestFlags;

export async function deploy(context: Context, paths: string[], flags: DeployFlags): Promise<void> {
  const jobs = await templatesAmong(paths, flags, context);
  return jobs.length > 0 ? deployTemplates(context, jobs, flags) : deployManifests(context, paths, flags);
}

async function deployTemplates(
  { home, env, print }: Context,
  jobs: TemplateJob[],
  { timeout }: DeployFlags,
): Promise<void> {
  const arm = await chosenArm(home, env);
  process.stderr.write(`Deploying to subscription ${arm.subscription} at ${arm.endpoint}\n`);
  const deadline = Date.now() + timeout;
  const outputs: JsonObject[] = [];
  await withProgress(async (report) => {
    for (const [index, job] of jobs.entries()) {
      const unfinished = jobs.slice(index).map(({ path }) => path);
      const late = `Unfinished when --timeout ran out: ${unfinished.join(", ")}. Azure goes on with a deployment that it has taken.`;
      outputs.push((await withDeadline(deadline, deployTemplate(arm, job, { report }), late)).outputs);
    }
  });
  const settings = await home.settings();
  const isLocal = settings && arm.endpoint.startsWith(armEndpoint(settings));
  const { domain } = (isLocal && (await askSupervisor(home, settings))?.options) || DEFAULT_OPTIONS;
  print(
    outputsTable(outputs, isLocal ? { domain, ingressPort: settings.ports.ingress } : undefined) ||
      `Deployed ${jobs.map(({ path }) => path).join(", ")}`,
  );
}
