import type { Context } from "./context.ts";
import type { DeployFlags } from "./deploy.ts";
import { destroyManifests } from "./deploy-manifests.ts";
import { templatesAmong } from "./templates.ts";

export async function destroy(context: Context, paths: string[], flags: DeployFlags): Promise<void> {
  const jobs = await templatesAmong(paths, flags, context, { target: "history" });
  if (jobs.length === 0) return destroyManifests(context, paths, flags);
  return (await import("./template-commands.ts")).destroyTemplates(context, jobs, flags);
}
