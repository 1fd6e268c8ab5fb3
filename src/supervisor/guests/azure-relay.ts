import type { HostAddress } from "../../local-azure/runtime/pod-runtime.ts";
import { GUEST_MIRROR_HOST } from "../../local-cluster/containerd.ts";
import { writeHostsFile } from "../../local-cluster/control-plane.ts";
import type { ClusterSettings } from "../../local-cluster/layout.ts";
import { writeRegistryHosts } from "../../local-cluster/registry-hosts.ts";
import type { NodeSockets } from "../ports/node-sockets.ts";
import { type Relay, relayFrom } from "../ports/relay.ts";

/** This is what the local Azure serves to pods at present. */
export interface AzureServices {
  names: [host: string, address: string][];
  listeners: HostAddress[];
  registries: string[];
}

/** Gives a guest's pods the local Azure's services, under the names and at the addresses that the main cluster has. */
export class AzureRelay {
  readonly #relays = new Map<string, Relay>();
  #closed = false;

  constructor(
    private readonly settings: ClusterSettings,
    private readonly sockets: { guest: NodeSockets; main: NodeSockets },
  ) {}

  /** Calls must not overlap. */
  async sync({ names, listeners, registries }: AzureServices): Promise<void> {
    const wanted = new Map(listeners.map((listener) => [`${listener.address}:${listener.port}`, listener]));
    for (const [key, relay] of this.#relays) if (!wanted.has(key) && this.#relays.delete(key)) relay.close();
    for (const [key, { address, port }] of wanted) {
      if (this.#relays.has(key)) continue;
      const server = await this.sockets.guest.listen(port, address);
      this.#relays.set(key, await relayFrom(server, () => ({ host: address, port }), this.sockets.main));
    }
    if (this.#closed) this.close();
    // A guest is in no Container Apps environment, so it gets none of the names that only an environment has.
    await writeHostsFile(
      this.settings.hostsFile,
      names.filter(([host]) => host.includes(".") && !host.includes(".internal.")),
    );
    await writeRegistryHosts(this.settings.registriesFolder, registries, GUEST_MIRROR_HOST);
  }

  close(): void {
    this.#closed = true;
    for (const relay of this.#relays.values()) relay.close();
    this.#relays.clear();
  }
}
