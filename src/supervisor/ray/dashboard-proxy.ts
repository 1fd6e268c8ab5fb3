import { createHash, timingSafeEqual } from "node:crypto";
import { createServer, type Server, type Socket } from "node:net";
import { addAbortSignal } from "node:stream";
import { http1Server, sendHttp1 } from "../../local-azure/runtime/ingress/http1.ts";
import { hostName, type Request, textReply } from "../../local-azure/runtime/ingress/message.ts";
import { peerUid } from "../ports/socket-owner.ts";

export interface DashboardAccess {
  /** Only these uids may connect. */
  users: number[];
  /** If this is set, every path must begin with it as its first segment. */
  secret?: string;
}

/**
 * Makes a reverse proxy to a Ray dashboard, which runs any code that it is sent. So it serves only connections that
 * one of `users` has opened, and no request that a browser makes for another site.
 */
export function dashboardProxy(dial: () => Promise<Socket>, { users, secret }: DashboardAccess): Server {
  const forwarding = http1Server({ requestTimeout: 0, keepAliveTimeout: 0 }, async (exchange) => {
    const refusal = refusalOf(exchange.request);
    if (refusal) return exchange.send(textReply(403, refusal));
    const path = secret === undefined ? exchange.request.path : pathBelow(secret, exchange.request.path);
    if (path === undefined) return exchange.send(textReply(403, "Use the whole URL, as `slipway status` gives it."));
    // The dashboard's page names its files by relative paths, which need the final slash.
    if (path === "") return exchange.send({ status: 308, headers: { location: `${exchange.request.path}/` } });
    try {
      const socket = addAbortSignal(exchange.gone, await dial());
      await exchange.send(await sendHttp1(socket.resume(), { ...exchange.request, path }));
    } catch {
      // If a reply has already begun, this throws too, and the client is disconnected.
      await exchange.send(textReply(502, "Ray's dashboard did not answer. `slipway status` says why."));
    }
  });
  const refusing = http1Server({}, (exchange) =>
    exchange.send(textReply(403, "Only the user who started Slipway may use this dashboard.")),
  );
  return createServer({ pauseOnConnect: true, allowHalfOpen: true, noDelay: true }, (socket) => {
    socket.on("error", () => undefined);
    void peerUid(socket).then((uid) => {
      if (socket.destroyed) return;
      (uid !== undefined && users.includes(uid) ? forwarding : refusing).emit("connection", socket);
      socket.resume();
    });
  });
}

function refusalOf({ authority, headers }: Request): string | undefined {
  // A site can point its own name at this address, and the browser then takes the dashboard to be part of that site.
  if (!/^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(hostName(authority)))
    return "Use the dashboard's address as `slipway status` gives it, and not a host name.";
  // Browsers send Origin with every POST and WebSocket, and Sec-Fetch-Site with links, frames and images too.
  const { origin = `http://${authority}`, "sec-fetch-site": site = "none" } = headers;
  if (origin !== `http://${authority}` || (site !== "none" && site !== "same-origin"))
    return "Another web page may not use this dashboard. Type its address into the browser.";
  return undefined;
}

/** Returns the rest of a path whose first segment is `secret`. */
function pathBelow(secret: string, path: string): string | undefined {
  const [, first = "", rest = ""] = /^\/([^/]*)(.*)$/.exec(path) ?? [];
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(first), digest(secret)) ? rest : undefined;
}
