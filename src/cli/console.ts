import { randomBytes } from "node:crypto";
import { dirname, join } from "node:path";
import open from "open";
import { request } from "undici";
import { consoleToken } from "../supervisor/console-process.ts";
import { askSupervisor } from "../supervisor/control-socket.ts";
import { NotRunningError } from "../supervisor/home.ts";
import { VERSION } from "../supervisor/version.ts";
import { type Context, UsageError } from "./context.ts";
import { printNote } from "./table.ts";

export interface ConsoleFlags {
  open: boolean;
  cluster?: true;
  namespace?: string;
}

export function pageFolder({ self }: Context): string {
  return join(dirname(self[1] ?? ""), "console");
}

export async function showConsole(context: Context, flags: ConsoleFlags): Promise<void> {
  if (flags.cluster) return showCluster(context, flags);
  if (flags.namespace !== undefined) throw new UsageError("--namespace goes only with --cluster.");
  const { home } = context;
  const settings = await home.requireSettings();
  const running = await askSupervisor(home, settings);
  if (!running) throw new NotRunningError(home);
  if (running.version !== VERSION) throw new Error("Another build of Slipway is running. Replace it with: slipway up");
  await announce(context, flags, settings.ports.control, consoleToken(settings));
}

async function showCluster(context: Context, flags: ConsoleFlags): Promise<void> {
  const [{ serveConsole }, { clusterBackend }, { stopOnSignal }] = await Promise.all([
    import("../console/server/serve.ts"),
    import("./console-backends.ts"),
    import("./foreground.ts"),
  ]);
  const token = randomBytes(32).toString("base64url");
  const connect = (): ReturnType<typeof clusterBackend> => clusterBackend(context, flags.namespace);
  const port = await serveConsole({ token, pageFolder: pageFolder(context), connect });
  const { stopped } = stopOnSignal();
  await announce(context, flags, port, token);
  printNote("The console runs until you press Ctrl+C.");
  await stopped;
}

/** The first request starts the watches, so the page has its data at once, and a fault shows here and not only there. */
async function announce({ print }: Context, flags: ConsoleFlags, port: number, token: string): Promise<void> {
  const origin = `http://127.0.0.1:${port}`;
  const call = async <Answer>(method: "GET" | "POST", route: string): Promise<Answer> => {
    const headers = { authorization: `Bearer ${token}` };
    const { statusCode, body } = await request(`${origin}/api/${route}`, { method, headers });
    const answer = (await body.json()) as Answer & { error?: string };
    if (statusCode !== 200) throw new Error(answer.error);
    return answer;
  };
  await call("GET", "status");
  print(`${origin}/?token=${token}`);
  if (!flags.open) return;
  const { code } = await call<{ code: string }>("POST", "codes");
  await open(`${origin}/open?code=${code}`).catch(() =>
    printNote("No browser could be started. Open that URL in one."),
  );
}
