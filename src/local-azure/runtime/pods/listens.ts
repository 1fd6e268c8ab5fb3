import { once } from "node:events";
import { connect } from "node:net";

/** Says whether a pod accepts a connection. */
export async function listens(address: string, port: number, timeoutMs = 2000): Promise<boolean> {
  const socket = connect({ host: address, port }).on("error", () => undefined);
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(timeoutMs) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
