import { purge, stopStack } from "../stack/launch.ts";
import type { Context } from "./context.ts";

export async function down({ home, env, print }: Context, flags: { purge?: true }): Promise<void> {
  const settings = await home.settings();
  print(settings && (await stopStack(home, settings)) ? "Stopped." : "Slipway was not running.");
  if (!flags.purge || !settings) return;
  await purge(home, env);
  print(`Deleted the state in ${home.root}.`);
}
