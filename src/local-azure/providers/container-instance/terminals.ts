import { randomBytes, randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { sameSecret } from "../../../arm/same-secret.ts";
import type { KubeClient } from "../../../kube/client.ts";

/** A session takes over a WebSocket once its client has given the right password. */
type Session = (client: WebSocket) => Promise<void>;

const TICKET_LIFE_MS = 60_000;
const CHANNELS = { stdin: 0, stdout: 1, stderr: 2, resize: 4 };

/** Serves the WebSockets of exec and attach. Each URL works once, for a client whose first frame is its password. */
export class Terminals {
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: 1024 * 1024 });
  readonly #tickets = new Map<string, { password: string; session: Session }>();

  register(origin: string, session: Session): { webSocketUri: string; password: string } {
    const [path, password] = [`/terminals/${randomUUID()}`, randomBytes(24).toString("base64url")];
    this.#tickets.set(path, { password, session });
    setTimeout(() => this.#tickets.delete(path), TICKET_LIFE_MS).unref();
    return { webSocketUri: origin.replace(/^http/, "ws") + path, password };
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const ticket = this.#tickets.get(request.url ?? "");
    socket.on("error", () => socket.destroy());
    if (!ticket) return void socket.end("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
    this.#tickets.delete(request.url ?? "");
    this.#server.handleUpgrade(request, socket, head, (client) => {
      const start = (): void =>
        void ticket.session(client).catch(() => client.close(1011, "The container could not be reached."));
      client.on("error", () => client.terminate());
      // The SDKs' attach sends the password as a header instead.
      if (sameSecret(request.headers.authorization ?? "", ticket.password)) {
        start();
        return;
      }
      const silence = setTimeout(() => client.terminate(), TICKET_LIFE_MS).unref();
      client.once("message", (first: Buffer) => {
        clearTimeout(silence);
        if (sameSecret(first.toString(), ticket.password)) start();
        else client.close(1008, "Wrong password.");
      });
    });
  }
}

export interface Exec {
  podPath: string;
  container: string;
  argv: string[];
  size: { rows: number; cols: number };
}

/** Joins a client to a command in a container, through the API server. */
export async function execSession(
  client: WebSocket,
  kube: KubeClient,
  { podPath, container, argv, size }: Exec,
): Promise<void> {
  const frame = (channel: number, data: Buffer): Buffer => Buffer.concat([Buffer.of(channel), data]);
  // Input is buffered until the connection to the container is open.
  const held = [frame(CHANNELS.resize, Buffer.from(JSON.stringify({ Width: size.cols, Height: size.rows })))];
  let send = (data: Buffer): void => void held.push(data);
  client.on("message", (data: Buffer) => send(frame(CHANNELS.stdin, data)));

  const query = new URLSearchParams([
    ...Object.entries({ container, stdin: "true", stdout: "true", tty: "true" }),
    ...argv.map((word): [string, string] => ["command", word]),
  ]);
  const pod = await kube.webSocket(`${podPath}/exec?${query.toString()}`, "v4.channel.k8s.io");
  pod.on("open", () => {
    send = (data) => pod.send(data);
    held.forEach((data) => send(data));
  });
  const decoder = new TextDecoder();
  pod.on("message", (bytes: Buffer) => {
    // Clients expect text frames, so a character split between two chunks is put together first.
    const isOutput = bytes[0] === CHANNELS.stdout || bytes[0] === CHANNELS.stderr;
    if (isOutput && bytes.length > 1) client.send(decoder.decode(bytes.subarray(1), { stream: true }));
  });
  pod.on("error", () => client.close(1011, "The container could not be reached."));
  pod.on("close", () => client.close());
  client.on("close", () => pod.terminate());
}
