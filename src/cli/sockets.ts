import { once } from "node:events";
import { exitWithSupervisor, offer } from "../stack/channel.ts";
import { localSockets } from "../stack/node-sockets.ts";

/** The helper that opens sockets on the node's network for the supervisor. */
export async function runSockets(): Promise<void> {
  exitWithSupervisor();
  offer(process, localSockets);
  await once(process, "disconnect");
}
