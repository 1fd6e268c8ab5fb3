import type { EventEmitter } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { createServer as createTlsServer, type SecureContext, type TLSSocket } from "node:tls";
import type { Caller } from "./access.ts";
import { http1Server } from "./http1.ts";
import { http2Server } from "./http2.ts";
import { type Exchange, type Handler, hostName } from "./message.ts";
import { sniff } from "./sniff.ts";

export interface WebHandlers {
  /** This may reject, but must never throw. */
  answer(exchange: Exchange, caller: Caller): Promise<void>;
  certificateFor(host: string, caller: Caller): Promise<SecureContext>;
  /** Asking every client for a certificate would make browsers prompt for one at every host name. */
  asksForCertificate(hello: Buffer): boolean;
  /** Says whether a client that takes the ingress for its proxy may open a tunnel to this host. */
  tunnelsTo(host: string): boolean;
}

const FIRST_BYTES_TIMEOUT_MS = 60_000;
/** This is longer than clients keep a connection idle, so that none is closed just as a request is sent. */
const KEEP_ALIVE_MS = 3_600_000;

/**
 * Serves HTTP/1 or HTTP/2 on a connection, with or without TLS, as its first bytes decide. Node's servers never listen
 * here: each is made for one connection, so that its handler knows the caller.
 */
export function serveWeb(socket: Socket, caller: Caller, handlers: WebHandlers): void {
  sniff(socket, FIRST_BYTES_TIMEOUT_MS, (protocol, bytes) => {
    if (protocol === "tls") serveTls(socket, caller, handlers, handlers.asksForCertificate(bytes));
    else
      serveHttp(protocol, socket, (exchange) => handlers.answer(exchange, caller)).on(
        "connect",
        ({ url = "" }: IncomingMessage, _socket: Socket, head: Buffer) => {
          socket.unshift(head);
          openTunnel(hostName(url), socket, caller, handlers);
        },
      );
  });
}

/** The tunnel leads back to the ingress, whatever port it names, so no request can leave this machine by it. */
function openTunnel(host: string, socket: Socket, caller: Caller, handlers: WebHandlers): void {
  if (!handlers.tunnelsTo(host))
    return void socket.end("HTTP/1.1 403 Slipway's proxy leads only to the local Azure\r\nContent-Length: 0\r\n\r\n");
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  serveWeb(socket, caller, handlers);
  socket.resume();
}

function serveTls(socket: Socket, caller: Caller, handlers: WebHandlers, requestCert: boolean): void {
  const server = createTlsServer({
    ALPNProtocols: ["h2", "http/1.1"],
    requestCert,
    rejectUnauthorized: false,
    SNICallback: (host, done) =>
      void handlers.certificateFor(host.toLowerCase(), caller).then((context) => done(null, context), done),
  });
  server.on("tlsClientError", () => socket.destroy());
  server.on("secureConnection", (secure: TLSSocket) => {
    const known = { ...caller, tls: { certificate: secure.getPeerX509Certificate() } };
    secure.on("error", () => undefined);
    const protocol = secure.alpnProtocol === "h2" ? "http2" : "http1";
    serveHttp(protocol, secure, (exchange) => handlers.answer(exchange, known));
  });
  server.emit("connection", socket);
}

function serveHttp(protocol: "http1" | "http2", socket: Socket, handle: Handler): EventEmitter {
  const server = protocol === "http2" ? http2Server(handle) : http1Server({ keepAliveTimeout: KEEP_ALIVE_MS }, handle);
  server.emit("connection", socket);
  if (protocol === "http1") socket.resume();
  return server;
}
