import { once } from "node:events";
import type { Readable } from "node:stream";
import { type ObjectName, pathOf, pods } from "./api/object.ts";
import type { KubeClient } from "./client.ts";

export interface TerminalSize {
  rows: number;
  columns: number;
}

export interface ExecOptions {
  container: string;
  command: string[];
  stdin?: Readable;
  /** Output waits for as long as a returned promise does. */
  stdout: (chunk: Buffer) => unknown;
  stderr: (chunk: Buffer) => unknown;
  /** With this, the command gets a terminal. It is called once, with the function that sets the terminal's size. */
  terminal?: (resize: (size: TerminalSize) => void) => void;
}

interface Outcome {
  status?: string;
  message?: string;
  details?: { causes?: { reason?: string; message?: string }[] };
}

/** The first byte of each frame says which of these it belongs to. */
const CHANNELS = { stdin: 0, stdout: 1, stderr: 2, outcome: 3, resize: 4, close: 255 };

/** Runs a command in a container, and returns its exit code. Throws if it could not be run, or was cut off. */
export async function exec(kube: KubeClient, pod: ObjectName, options: ExecOptions): Promise<number> {
  const { container, command, stdin, terminal } = options;
  const streams = { stdin: stdin !== undefined, stdout: true, stderr: !terminal, tty: terminal !== undefined };
  const query = new URLSearchParams([
    ...Object.entries({ container, ...streams }).map(([name, value]): [string, string] => [name, String(value)]),
    ...command.map((word): [string, string] => ["command", word]),
  ]);
  const socket = await kube.webSocket(`${pathOf(pods, pod)}/exec?${query.toString()}`, "v5.channel.k8s.io");
  const send = (channel: number, data: Buffer): Promise<unknown> =>
    new Promise((sent) => socket.send(Buffer.concat([Buffer.of(channel), data]), sent));
  let outcome = "";
  socket.on("message", (frame: Buffer) => {
    const [channel, data] = [frame[0], frame.subarray(1)];
    if (channel === CHANNELS.outcome) outcome += data.toString();
    else if (data.length > 0) {
      const written = (channel === CHANNELS.stdout ? options.stdout : options.stderr)(data);
      if (!(written instanceof Promise)) return;
      socket.pause();
      void written.finally(() => socket.resume());
    }
  });
  socket.once("open", () => {
    terminal?.(
      ({ rows, columns }) => void send(CHANNELS.resize, Buffer.from(JSON.stringify({ Width: columns, Height: rows }))),
    );
    const copy = async (input: Readable): Promise<void> => {
      for await (const chunk of input as AsyncIterable<Buffer | string>) await send(CHANNELS.stdin, Buffer.from(chunk));
    };
    const end = (): Promise<unknown> => send(CHANNELS.close, Buffer.of(CHANNELS.stdin));
    if (stdin) void copy(stdin).then(end, end);
  });
  await once(socket, "close");
  return exitCodeOf(JSON.parse(outcome || "{}") as Outcome);
}

function exitCodeOf({ status, message, details }: Outcome): number {
  if (status === "Success") return 0;
  const code = details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  if (code !== undefined) return Number(code);
  throw new Error(message ?? "The connection to the container ended before the command did.");
}
