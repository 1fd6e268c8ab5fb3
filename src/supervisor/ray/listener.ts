import { createHash } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import type { Logger } from "pino";
import type { KubeClient } from "../../kube/client.ts";
import { listenWithFallback } from "../ports/host-ports.ts";
import type { NodeSockets } from "../ports/node-sockets.ts";
import { closeTogether, type PortMapper, type PortMapping } from "../ports/port-mapper.ts";

export interface RayProxyDependencies {
  admin: KubeClient;
  node: NodeSockets;
  portMapper: PortMapper;
  /** This is hashed into each address, so that two homes on one machine get different ones. */
  seed: string;
  log: Logger;
  signal: AbortSignal;
}

/** Listens on a loopback address that `key` always gets. If it cannot, it logs why and resolves to `undefined`. */
export function listenOnLoopback(
  { portMapper, seed, log }: RayProxyDependencies,
  key: string,
  port: number,
  makeServer: () => Server,
): Promise<PortMapping | undefined> {
  const [a = 0, b = 0, c = 0] = createHash("sha256")
    .update(seed + key)
    .digest();
  const address = `127.${1 + (a % 254)}.${b}.${1 + (c % 254)}`;
  const listen = async (hostPort: number): Promise<PortMapping> => {
    const server = makeServer().listen(hostPort, address);
    await once(server, "listening");
    const endpoint = { protocol: "TCP" as const, address, port: (server.address() as AddressInfo).port };
    return closeTogether(server, portMapper.mapWithFallback(endpoint));
  };
  return listenWithFallback(port, listen).catch((error: unknown) => {
    log.warn(`${key} has no URL: ${String(error)}`);
    return undefined;
  });
}
