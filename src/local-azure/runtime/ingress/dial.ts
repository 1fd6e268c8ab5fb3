import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { AcquiredEndpoint, Upstream } from "./virtual-host.ts";

const CONNECT_TIMEOUT_MS = 2000;
const RETRY_PAUSES_MS = [0, 100, 300, 900];

/**
 * Connects to a replica, or returns nothing if none can start. Closing the socket releases the lease, and `signal`
 * closes it. Connections are not pooled: a replica could close an idle one just as it is reused, and a request with a
 * streamed body cannot be sent twice. A failure to connect is always safe to retry.
 */
export async function dial(
  upstream: Upstream,
  signal: AbortSignal,
  affinity?: string,
  attempt = 0,
): Promise<{ socket: Socket; affinity?: string } | undefined> {
  const lease = await upstream.acquire(signal, affinity);
  if (!lease) return undefined;
  try {
    return { socket: await open(lease, signal), affinity: lease.affinity };
  } catch (error) {
    lease.release();
    if (attempt >= RETRY_PAUSES_MS.length) throw error;
    await sleep(RETRY_PAUSES_MS[attempt], undefined, { signal });
    return dial(upstream, signal, undefined, attempt + 1);
  }
}

async function open(lease: AcquiredEndpoint, signal: AbortSignal): Promise<Socket> {
  signal.throwIfAborted();
  const socket = connect({ host: lease.address, port: lease.port, noDelay: true, signal });
  const timer = setTimeout(() => socket.destroy(new Error("connect timed out")), CONNECT_TIMEOUT_MS);
  socket.on("error", () => undefined);
  await once(socket, "connect").finally(() => clearTimeout(timer));
  return socket.once("close", () => lease.release());
}
