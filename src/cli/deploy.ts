import type { JsonObject } from "../arm/json.ts";
import { chosenArm } from "../stack/arm-connection.ts";
import { deployTemplate } from "../stack/templates/deployment.ts";
import type { Context } from "./context.ts";
import { withProgress } from "./progress.ts";
import { outputsTable, type TemplateFlags, templateJobs } from "./templates.ts";

export async function deploy({ home, env, print }: Context, paths: string[], flags: TemplateFlags): Promise<void> {
  const jobs = await templateJobs(paths, flags, env);
  const arm = await chosenArm(home, env);
  process.stderr.write(`Deploying to subscription ${arm.subscription} at ${arm.endpoint}\n`);
  const outputs: JsonObject[] = [];
  await withProgress(async (report) => {
    for (const job of jobs) outputs.push((await deployTemplate(arm, job, { report })).outputs);
  });
  print(outputsTable(outputs) || `Deployed ${paths.join(", ")}`);
}
