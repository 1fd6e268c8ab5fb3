import { serveConsole } from "../../console/server/serve.ts";
import { consoleToken } from "../../supervisor/console-process.ts";
import { exitWithSupervisor } from "../../supervisor/processes/ipc.ts";
import { pageFolder } from "../console.ts";
import { stackBackend } from "../console-backends.ts";
import type { Context } from "../context.ts";
import { createLogger, stopOnSignal } from "../foreground.ts";

/** Runs the console as a child of the supervisor, until nobody has looked at it for a while. */
export async function runConsole(context: Context): Promise<void> {
  exitWithSupervisor();
  createLogger(context.env);
  const { controller, stopped } = stopOnSignal();
  const port = await serveConsole({
    token: consoleToken(await context.home.requireSettings()),
    pageFolder: pageFolder(context),
    connect: () => stackBackend(context),
    onIdle: () => controller.abort(),
  });
  process.send?.(port);
  await stopped;
}
