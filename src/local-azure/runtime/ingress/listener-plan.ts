import { createHash } from "node:crypto";
import type { PodNetwork } from "../pod-runtime.ts";
import type { TcpRoute, VirtualHost } from "./virtual-host.ts";

/** A listener is an address and port of the ingress, with the routes that it serves. */
export interface Listener {
  address: string;
  port: number;
  /** This is true if the host connects here, and false if pods do. */
  forHost: boolean;
  /** There are several routes when they share a name. */
  tcp: TcpRoute[];
  /** This is true for the address of a short name, which means a different app in each environment. */
  short?: boolean;
  /** If this is true, a caller that can see none of the TCP routes is served HTTP. */
  web: boolean;
}

export interface ListenerPlan {
  /** This maps each name to the address that pods resolve it to. */
  names: Map<string, string>;
  /** The keys come from `listenerKey`. */
  listeners: Map<string, Listener>;
}

const HOST_RANGE = "127.243.0.0/16";

export function listenerKey({ address, port }: Pick<Listener, "address" | "port">): string {
  return `${address}:${port}`;
}

/**
 * Assigns addresses and listeners. An HTTP request names its host, so one address serves all virtual hosts. A TCP
 * connection does not, so each TCP name gets its own address, and two apps can then use the same port.
 */
export function planListeners(
  web: VirtualHost[],
  tcp: TcpRoute[],
  network: PodNetwork,
  hostPort: number,
): ListenerPlan {
  const tcpHosts = tcp.flatMap(({ hosts }) => hosts);
  const { spareRange } = network;
  const names = spareRange
    ? assignAddresses(tcpHosts, spareRange)
    : new Map(tcpHosts.map((host) => [host, network.address]));
  const listeners = new Map<string, Listener>();
  const listener = (address: string, port: number, forHost = false): Listener => {
    const found = listeners.get(listenerKey({ address, port })) ?? { address, port, forHost, tcp: [], web: false };
    listeners.set(listenerKey(found), found);
    return found;
  };

  for (const [host, address] of names) {
    // With only one address, a connection does not reveal which name was used, so the full name is assumed.
    const short = spareRange !== undefined && !host.includes(".");
    for (const route of tcp.filter(({ hosts }) => hosts.includes(host)))
      Object.assign(listener(address, route.port), { short }).tcp.push(route);
  }
  const external = spareRange ? tcp.filter((route) => route.external) : [];
  for (const [name, address] of assignAddresses(external.map(fullName), HOST_RANGE)) {
    for (const route of external.filter((route) => fullName(route) === name))
      listener(address, route.port, true).tcp.push(route);
  }
  for (const host of web.flatMap(({ hosts }) => hosts)) {
    const address = names.get(host) ?? network.address;
    names.set(host, address);
    // Pods get the host's port too, so that one URL works on both.
    for (const port of [...Object.values(network.webPorts), hostPort]) listener(address, port).web = true;
  }
  return { names, listeners };
}

function fullName({ hosts }: TcpRoute): string {
  return hosts.find((host) => host.includes(".")) ?? hosts.join();
}

/** Gives each name its own address in a /16. It comes from a hash, so that it is the same after a restart. */
function assignAddresses(names: string[], range: string): Map<string, string> {
  const prefix = range.split(".", 2).join(".");
  const taken = new Map<string, string>();
  for (const name of [...new Set(names)].sort()) {
    for (let attempt = 0; ; attempt += 1) {
      const digest = createHash("sha256").update(`${attempt} ${name}`).digest();
      const address = `${prefix}.${digest.readUInt8(0)}.${1 + (digest.readUInt8(1) % 254)}`;
      if (taken.has(address)) continue;
      taken.set(address, name);
      break;
    }
  }
  return new Map([...taken].map(([address, name]) => [name, address]));
}
