import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { type RequestListener, request } from "node:http";
import { pipeline } from "node:stream";
import type { ProcessContext } from "./dependencies.ts";
import type { HomeSettings } from "./home.ts";
import { withLogFile } from "./processes/log-file.ts";

/** The token is the same after every start, so that an open page can reconnect. It cannot be used to stop the stack. */
export function consoleToken({ controlToken }: HomeSettings): string {
  return createHmac("sha256", controlToken).update("console").digest("base64url");
}

/**
 * Returns a listener that passes requests on to the console's process, which it starts when one comes and none runs.
 * That process ends by itself when nobody has looked for a while, and when the supervisor ends.
 */
export function consoleProxy(context: ProcessContext): RequestListener {
  let started: Promise<number> | undefined;
  return (incoming, response) => {
    const fail = (): void => void response.destroy();
    const forward = (port: number): void => {
      const { method, url: path, headers } = incoming;
      const outgoing = request({ host: "127.0.0.1", port, method, path, headers }, (reply) => {
        response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
        pipeline(reply, response, () => undefined);
      });
      incoming.pipe(outgoing.on("error", fail));
      response.on("close", () => outgoing.destroy());
    };
    (started ??= startConsole(context, () => (started = undefined))).then(forward).catch(fail);
  };
}

/** Resolves to the port on which the process listens. */
function startConsole({ home, self: [program, ...args], env }: ProcessContext, onExit: () => void): Promise<number> {
  const child = withLogFile(home.logFile("console"), (output) =>
    spawn(program, [...args, "internal", "console"], {
      env,
      windowsHide: true,
      stdio: ["ignore", output, output, "ipc"],
    }),
  );
  return new Promise((resolve, reject) => {
    const ended = (): void => {
      onExit();
      reject(new Error("The console has ended."));
    };
    child.once("message", resolve).once("exit", ended).on("error", ended);
  });
}
