import type { Socket } from "node:net";
import { connect as connectTls, TLSSocket } from "node:tls";
import { affinityOf, withAffinity } from "./affinity.ts";
import { corsHeaders, withCors } from "./cors.ts";
import { dial } from "./dial.ts";
import { sendHttp1 } from "./http1.ts";
import { sendHttp2 } from "./http2.ts";
import { type Exchange, type Reply, type Request, textReply } from "./message.ts";
import { splice } from "./splice.ts";
import type { TcpRoute, VirtualHost } from "./virtual-host.ts";

/** Proxies a request to a replica. It gives up if no data moves in either direction for `timeoutMs`. */
export async function forwardRequest(exchange: Exchange, vhost: VirtualHost, timeoutMs: number): Promise<void> {
  const { request, gone } = exchange;
  const done = new AbortController();
  const end = (): void => done.abort();
  gone.addEventListener("abort", end);
  const idle = vhost.transparent ? undefined : setTimeout(end, timeoutMs);
  const onActivity = (): void => void idle?.refresh();
  try {
    const forward = (passed: Request): Promise<Reply> => replyOf(vhost, passed, done.signal, onActivity);
    const reply = await (vhost.filter?.(request, forward) ?? forward(request));
    if (gone.aborted) return;
    onActivity();
    const sent = exchange.send(withCors(reply, corsHeaders(vhost.cors, request)));
    reply.body?.on("data", onActivity);
    // A tunnel uses its socket's own timer, which sees both directions.
    if (reply.tunnel) clearTimeout(idle);
    if (idle) reply.tunnel?.setTimeout(timeoutMs, end);
    await sent;
  } finally {
    clearTimeout(idle);
    end();
  }
}

async function replyOf(
  vhost: VirtualHost,
  request: Request,
  signal: AbortSignal,
  onActivity: () => void,
): Promise<Reply> {
  try {
    const wanted = vhost.sticky ? affinityOf(request) : undefined;
    const { socket, affinity } = (await dial(vhost.upstream, signal, wanted)) ?? {};
    if (!socket) return textReply(503, "No replica can serve this request. `slipway status` says why.");
    // The replica is at an address that this process chose, on the node's own network, so there is nothing to verify.
    const connection = vhost.protocol === "https" ? connectTls({ socket, rejectUnauthorized: false }) : socket;
    const reply = (vhost.protocol === "http2" && !request.upgrade ? sendHttp2 : sendHttp1)(connection, request);
    request.body?.on("data", onActivity);
    return vhost.sticky && affinity && affinity !== wanted ? withAffinity(await reply, affinity, request) : await reply;
  } catch (error) {
    if (signal.aborted) return textReply(504, "The container did not answer in time. `slipway logs` may say why.");
    const { code, message } = error as NodeJS.ErrnoException;
    return textReply(502, `The container did not answer (${code ?? message}). Check its port and transport.`);
  }
}

/** Proxies a TCP connection to a replica. `timeoutMs` limits only the wait for the replica. */
export async function forwardConnection(client: Socket, route: TcpRoute, timeoutMs: number): Promise<void> {
  const done = new AbortController();
  const end = (): void => done.abort();
  const waiting = setTimeout(end, timeoutMs);
  client.allowHalfOpen = true;
  client.once("close", end);
  const replica = await dial(route.upstream, done.signal).catch(() => undefined);
  clearTimeout(waiting);
  // `splice` closes the replica's side from here on, after flushing what is still to be written to it.
  client.off("close", end);
  if (replica) splice(client, replica.socket);
  else if (client instanceof TLSSocket) client.destroy();
  else if (!client.destroyed) client.resetAndDestroy();
}
