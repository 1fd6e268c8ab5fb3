import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import { isIP, type Socket } from "node:net";
import { Readable } from "node:stream";

/** A request has this one form, whichever version of HTTP brought it. */
export interface Request {
  method: string;
  path: string;
  /** This is the host, and any port, as the client wrote them. */
  authority: string;
  headers: IncomingHttpHeaders;
  body?: Readable;
  /** The client asks to switch to this protocol. */
  upgrade?: string;
}

export interface Reply {
  status: number;
  headers: OutgoingHttpHeaders;
  /** This is absent when the reply is only headers, which to gRPC is not the same as an empty body. */
  body?: Readable;
  /** The trailers are known only once the body has ended. */
  trailers?: () => OutgoingHttpHeaders;
  /** This is the connection to the replica, once it has agreed to switch protocols. */
  tunnel?: Socket;
}

/** An exchange is one request and the means to reply to it. */
export interface Exchange {
  request: Request;
  /** This is aborted when the client has gone. */
  gone: AbortSignal;
  /** Resolves when the reply is over. If its body breaks off, the client is cut off too. */
  send(reply: Reply): Promise<void>;
}

export type Handler = (exchange: Exchange) => Promise<void>;

const HOP_BY_HOP = [
  "connection",
  "expect",
  "host",
  "http2-settings",
  "keep-alive",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
];

/** Removes the hop-by-hop headers, which a proxy must not pass on. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const dropped = [...HOP_BY_HOP, ...(headers.connection?.toLowerCase().split(/\s*,\s*/) ?? [])];
  const kept = Object.entries(headers).filter(([name]) => !name.startsWith(":") && !dropped.includes(name));
  // gRPC servers refuse a call that does not say this.
  return { ...Object.fromEntries(kept), ...(headers.te === "trailers" && { te: "trailers" }) };
}

export function hostName(authority: string): string {
  return authority.toLowerCase().replace(/\.?(:\d+)?$/, "");
}

/** containerd asks a mirror at the mirror's own address, and names the registry that it means in `ns`. */
export function requestedHost({ authority, path }: Request): string {
  const mirrored = isIP(hostName(authority)) ? /^\/v2\/.*[?&]ns=([\w.-]+)/.exec(path)?.[1] : undefined;
  return hostName(mirrored ?? authority);
}

/** Reads a request's whole body, or returns nothing if it is longer than `limit` bytes. */
export async function bodyWithin({ body }: Request, limit: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  // The stream is left open, or the client would be cut off before it hears why.
  for await (const chunk of (body?.iterator({ destroyOnReturn: false }) ?? []) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function jsonReply(status: number, body: object, headers: OutgoingHttpHeaders = {}): Reply {
  const bytes = Buffer.from(JSON.stringify(body));
  const described = { "content-type": "application/json; charset=utf-8", "content-length": bytes.length };
  return { status, headers: { ...described, ...headers }, body: Readable.from([bytes]) };
}

export function textReply(status: number, text: string): Reply {
  return { status, headers: { "content-type": "text/plain" }, body: Readable.from([`${text}\n`]) };
}
