import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { GuestApi } from "../../local-azure/runtime/clusters/guest-api.ts";
import { Images } from "../../local-cluster/images.ts";
import type { AzureServices } from "./azure-relay.ts";
import { storedCredentials } from "./control-plane.ts";
import { Guest } from "./guest.ts";
import type { GuestDependencies, GuestSandbox } from "./sandbox.ts";

/** Ids and node names become folders that are later deleted, so they must not be able to name any other path. */
const FOLDER_NAME = /^[a-z0-9][a-z0-9.-]*$/;

/** The supervisor holds the guest clusters, each in its own folder, so they run on while the local Azure restarts. */
export class GuestClusters {
  readonly #guests = new Map<string, Guest>();
  #azureServices: AzureServices = { names: [], listeners: [], registries: [] };
  #closed = false;

  constructor(
    private readonly folder: string,
    private readonly deps: Omit<GuestDependencies, "azureServices">,
  ) {}

  readonly api: GuestApi = {
    listGuests: () => readdir(this.folder).catch(() => []),
    runGuest: async (id, nodes) => {
      for (const { name } of nodes) checkName(name);
      return this.#guest(id).run(nodes);
    },
    stopGuest: async (id) => this.#guest(id).stop(),
    deleteGuest: async (id) => {
      await this.#guest(id).delete();
      this.#guests.delete(id);
    },
    guestCredentials: async (id) => storedCredentials(join(this.folder, checkName(id))),
  };

  async refreshImages(): Promise<void> {
    try {
      const source = await new Images(this.deps.main.handle).digests();
      await Promise.all([...this.#guests.values()].map((guest) => guest.dropOutdatedImages(source)));
    } catch (error) {
      this.deps.log.warn(`A guest's node may keep an outdated image until it restarts: ${String(error)}`);
    }
  }

  announce(served: Omit<AzureServices, "registries">): Promise<void> {
    return this.#syncAzureServices(served);
  }

  mirrorRegistries(registries: string[]): Promise<void> {
    return this.#syncAzureServices({ registries });
  }

  async untagImages(names: string[]): Promise<void> {
    await this.#onEachGuest((guest) => guest.untagImages(names), "may keep an outdated image");
  }

  #syncAzureServices(changed: Partial<AzureServices>): Promise<void> {
    this.#azureServices = { ...this.#azureServices, ...changed };
    return this.#onEachGuest((guest) => guest.syncAzureServices(), "may not reach all of the local Azure");
  }

  /** One guest's trouble must not fail what the local Azure is doing for others. */
  async #onEachGuest(work: (guest: Guest) => Promise<void>, consequence: string): Promise<void> {
    const warn = (error: unknown): void => this.deps.log.warn(`A guest ${consequence}: ${String(error)}`);
    await Promise.all([...this.#guests.values()].map((guest) => work(guest).catch(warn)));
  }

  /** The keys have the form GUEST/SANDBOX/PROGRAM. */
  pids(): Record<string, number | undefined> {
    const entries = this.#sandboxes().flatMap(([path, { processes }]) =>
      Object.entries(processes.pids()).map(([name, pid]) => [`${path}/${name}`, pid] as const),
    );
    return Object.fromEntries(entries);
  }

  /** This does not wait for operations in progress. A sandbox that is still starting ends with the main node. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#sandboxes().map(([, sandbox]) => sandbox.close()));
  }

  #sandboxes(): [string, GuestSandbox][] {
    return [...this.#guests].flatMap(([id, guest]) =>
      [...guest.sandboxes()].map(([name, sandbox]): [string, GuestSandbox] => [`${id}/${name}`, sandbox]),
    );
  }

  #guest(id: string): Guest {
    if (this.#closed) throw new Error("Slipway is stopping.");
    const log = this.deps.log.child({ guest: id });
    const guest =
      this.#guests.get(id) ??
      new Guest(join(this.folder, checkName(id)), { ...this.deps, log, azureServices: () => this.#azureServices });
    this.#guests.set(id, guest);
    return guest;
  }
}

function checkName(name: string): string {
  if (FOLDER_NAME.test(name)) return name;
  throw new Error(`"${name}" cannot name a node or a cluster. Use lower-case letters, digits, dots and hyphens.`);
}
