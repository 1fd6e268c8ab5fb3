import type { HostAddress, PortForward } from "../../local-azure/runtime/pod-runtime.ts";
import type { NodeSockets } from "./node-sockets.ts";
import { closeTogether, type PortMapper, type PortMapping } from "./port-mapper.ts";
import { type Destination, type Relay, relayTcp, relayUdp } from "./relay.ts";

interface OpenPort {
  forward: PortForward;
  relay: Promise<PortMapping>;
}

/** The supervisor holds the workloads' ports on the host, so traffic goes on while the local Azure restarts. */
export class HostPorts {
  readonly #owners = new Map<string, Map<string, OpenPort>>();

  constructor(
    private readonly node: NodeSockets,
    private readonly portMapper: PortMapper,
  ) {}

  async publish(owner: string, forwards: PortForward[]): Promise<HostAddress[]> {
    const before = this.#owners.get(owner) ?? new Map<string, OpenPort>();
    const after = new Map<string, OpenPort>();
    for (const [key, { relay }] of before) {
      if (forwards.some((forward) => keyOf(forward) === key)) continue;
      relay.then((mapping) => mapping.close()).catch(() => undefined);
    }
    const relays = forwards.map((forward) => {
      const opened = after.get(keyOf(forward)) ?? before.get(keyOf(forward)) ?? this.#open(forward);
      opened.forward = forward;
      after.set(keyOf(forward), opened);
      opened.relay.catch(() => after.delete(keyOf(forward)));
      return opened.relay;
    });
    if (after.size > 0) this.#owners.set(owner, after);
    else this.#owners.delete(owner);
    return (await Promise.all(relays)).map(({ address, port }) => ({ address, port }));
  }

  close(): void {
    for (const owner of [...this.#owners.keys()]) void this.publish(owner, []);
  }

  #open(forward: PortForward): OpenPort {
    const { protocol, address, port } = forward;
    const destination: Destination = () => {
      const { target, targetPort = port } = opened.forward;
      return target ? { host: target, port: targetPort } : undefined;
    };
    const attempt = (hostPort: number): Promise<Relay> =>
      (protocol === "TCP" ? relayTcp : relayUdp)(address, hostPort, destination, this.node);
    const relay = listenWithFallback(port, attempt).then((listener) =>
      closeTogether(listener, this.portMapper.mapWithFallback({ protocol, address, port: listener.port })),
    );
    const opened: OpenPort = { forward, relay };
    return opened;
  }
}

/** Tries the port, then a fixed second choice (80 becomes 18080) so that URLs survive restarts, then any port. */
export function listenWithFallback<T>(wanted: number, listen: (port: number) => Promise<T>): Promise<T> {
  return listen(wanted)
    .catch(() => listen(18_000 + (wanted % 1000)))
    .catch(() => listen(0));
}

function keyOf({ protocol, address, port }: PortForward): string {
  return `${protocol} ${address}:${port}`;
}
