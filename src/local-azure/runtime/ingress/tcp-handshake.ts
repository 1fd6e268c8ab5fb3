import type { Socket } from "node:net";
import { type SecureContext, TLSSocket } from "node:tls";
import type { TcpRoute } from "./virtual-host.ts";

const HANDSHAKE_TIMEOUT_MS = 60_000;

/** Runs the route's handshake, if it has one, and returns the connection that is to be passed on. */
export async function shakeHands(
  client: Socket,
  { handshake }: TcpRoute,
  certificate: () => Promise<SecureContext>,
): Promise<Socket | undefined> {
  if (!handshake) return client;
  const secureContext = await certificate();
  const secure = (): Socket => new TLSSocket(client, { isServer: true, secureContext }).on("error", () => undefined);
  const timer = setTimeout(() => client.destroy(), HANDSHAKE_TIMEOUT_MS);
  return handshake(client, secure).finally(() => clearTimeout(timer));
}
