import { ownSettings } from "../stack/control.ts";
import { userEnvironment } from "../stack/environment.ts";
import type { Context } from "./context.ts";

export async function env(context: Context, flags: { json?: true }): Promise<void> {
  const variables = userEnvironment(context.home, await ownSettings(context.home), context.env.PATH);
  const exports = Object.entries(variables).map(
    ([name, value]) => `export ${name}='${value.replaceAll("'", "'\\''")}'`,
  );
  context.print(flags.json ? JSON.stringify(variables, null, 2) : exports.join("\n"));
}
