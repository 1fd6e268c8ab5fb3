import { askSupervisor } from "../supervisor/control-socket.ts";
import { proxyEnvironment, userEnvironment } from "../supervisor/environment/variables.ts";
import { DEFAULT_OPTIONS } from "../supervisor/options.ts";
import type { Context } from "./context.ts";
import { assignments, defaultShell, type Shell } from "./shells.ts";

export interface EnvFlags {
  json?: true;
  proxy?: true;
  shell?: Shell;
}

export async function env({ home, env, print }: Context, flags: EnvFlags): Promise<void> {
  const settings = await home.requireSettings();
  const running = await askSupervisor(home, settings);
  const variables = {
    ...userEnvironment(home, settings, env, running?.options ?? DEFAULT_OPTIONS),
    ...(flags.proxy && proxyEnvironment(settings)),
  };
  // An unchanged PATH is left out: Git Bash hands it to programs in Windows's form, which it cannot use itself.
  const { PATH, ...others } = variables;
  const unchanged = process.platform !== "linux" && PATH === env.PATH;
  const shell = flags.shell ?? defaultShell(env, process.platform);
  print(flags.json ? JSON.stringify(variables, null, 2) : assignments(shell, unchanged ? others : variables));
}
