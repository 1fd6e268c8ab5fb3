import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { KubeClient } from "../../kube/client.ts";
import { type Credentials, connectionOf } from "../../kube/credentials.ts";
import { writeFileAtomic } from "../../local-cluster/atomic-file.ts";
import type { ComponentContext } from "../../local-cluster/components.ts";
import { admitsPods, isServing, startApiServer, startControllers } from "../../local-cluster/control-plane.ts";
import { imageMirror } from "../../local-cluster/image-mirror.ts";
import { Images } from "../../local-cluster/images.ts";
import { type ClusterSettings, GUEST_MIRROR, GUEST_NETWORK } from "../../local-cluster/layout.ts";
import { router } from "../../local-cluster/network.ts";
import { setUpMachine } from "../../local-cluster/node-setup.ts";
import { ADMINISTRATOR, ClusterPki } from "../../local-cluster/pki.ts";
import { freePorts } from "../home.ts";
import { HostPorts } from "../ports/host-ports.ts";
import type { NodeSockets } from "../ports/node-sockets.ts";
import { relayFrom } from "../ports/relay.ts";
import { type AddOnContext, warningsTo } from "./add-on.ts";
import { AzureRelay } from "./azure-relay.ts";
import { publishLoadBalancers } from "./load-balancers.ts";
import { type GuestDependencies, GuestSandbox, removeFolder } from "./sandbox.ts";
import { provisionVolumes } from "./storage.ts";

const CREDENTIALS_FILE = "administrator.json";

/** Reads the credentials of the latest start. The next start takes the API server's port from them. */
export async function storedCredentials(folder: string): Promise<Credentials | undefined> {
  const file = join(folder, CREDENTIALS_FILE);
  return existsSync(file) ? (JSON.parse(await readFile(file, "utf8")) as Credentials) : undefined;
}

/** Runs a guest's etcd, API server, controllers and DNS, in the sandbox that also routes between its nodes. */
export class GuestControlPlane {
  #stage: "booting" | "controlling" | "admitting" = "booting";
  readonly server: string;
  /** All the guest's nodes share this folder. */
  readonly volumesFolder: string;
  readonly #admin: KubeClient;
  readonly #azure: AzureRelay;
  readonly #addOns: AddOnContext;
  #lastSync: Promise<unknown> = Promise.resolve();

  private constructor(
    readonly sandbox: GuestSandbox,
    readonly context: ComponentContext,
    private readonly deps: GuestDependencies,
    { credentials, sockets }: { credentials: Credentials; sockets: NodeSockets },
  ) {
    this.server = credentials.server;
    this.#admin = new KubeClient(connectionOf(credentials));
    this.volumesFolder = join(context.settings.folder, "volumes");
    this.#azure = new AzureRelay(context.settings, { guest: sockets, main: deps.main.sockets });
    const stop = new AbortController();
    this.#addOns = {
      kube: this.#admin,
      volumesFolder: this.volumesFolder,
      removeFolder: (folder) => removeFolder(deps, folder),
      hostPorts: new HostPorts(sockets, deps.portMapper),
      warn: warningsTo(this.#admin),
      log: deps.log,
      signal: stop.signal,
    };
    sandbox.onClose(() => {
      stop.abort();
      this.#addOns.hostPorts.close();
      this.#azure.close();
      void this.#admin.close();
    });
  }

  /** This returns while the API server is still starting, and `advance` finishes the start. */
  static start(folder: string, deps: GuestDependencies): Promise<GuestControlPlane> {
    return GuestSandbox.start(folder, deps, async (sandbox) => {
      const before = await storedCredentials(folder);
      const settings: ClusterSettings = {
        ...deps.main.settings,
        folder,
        network: GUEST_NETWORK,
        guest: true,
        apiPort: before ? Number(new URL(before.server).port) : await freePorts(1),
        hostsFile: join(folder, "hosts"),
        registriesFolder: join(folder, "certs.d"),
      };
      const pki = await ClusterPki.open(settings);
      const context = { settings, pki, tools: deps.tools };
      await setUpMachine(sandbox.handle, { name: "control-plane", folder }, router(settings, sandbox.handle.path));
      const sockets = sandbox.openSockets();
      await publishApiServer(settings.apiPort, sandbox, sockets, deps);
      await startApiServer(sandbox, context);
      await serveImages(sandbox, sockets, deps);
      const credentials = await pki.credentials(ADMINISTRATOR);
      await writeFileAtomic(join(folder, CREDENTIALS_FILE), JSON.stringify(credentials));
      return new GuestControlPlane(sandbox, context, deps, { credentials, sockets });
    });
  }

  /** Calls run in order, and each takes the latest state. Starting DNS empties its names, so none is written before. */
  syncAzureServices(): Promise<void> {
    const sync = async (): Promise<void> => {
      if (this.#stage !== "booting" && !this.sandbox.closed) await this.#azure.sync(this.deps.azureServices());
    };
    const synced = this.#lastSync.then(sync, sync);
    this.#lastSync = synced;
    return synced;
  }

  /** Takes the next step of starting, if that has become possible, and reports how far the control plane is. */
  async advance(): Promise<{ serving: boolean; admitting: boolean }> {
    if (!(await isServing(this.#admin).catch(() => false))) return { serving: false, admitting: false };
    if (this.#stage === "booting") {
      await startControllers(this.sandbox, this.context, this.#admin);
      await provisionVolumes(this.#addOns);
      publishLoadBalancers(this.#addOns);
      this.#stage = "controlling";
      await this.syncAzureServices();
    }
    if (this.#stage === "controlling" && (await admitsPods(this.#admin).catch(() => false))) this.#stage = "admitting";
    return { serving: true, admitting: this.#stage === "admitting" };
  }
}

/** Gives the API server one loopback address on the host and on the main node, where the operator runs. */
async function publishApiServer(
  port: number,
  sandbox: GuestSandbox,
  inside: NodeSockets,
  { main, portMapper }: GuestDependencies,
): Promise<void> {
  const address = { host: "127.0.0.1", port };
  try {
    for (const listenOn of [() => address, () => main.sockets.listen(port)]) {
      const relay = await relayFrom(await listenOn(), () => address, inside);
      sandbox.onClose(() => relay.close());
    }
    const published = await portMapper.mapExact({ protocol: "TCP", address: address.host, port });
    sandbox.onClose(() => published.close());
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "EADDRINUSE") throw cause;
    throw new Error(`Its API server's port, ${port}, is in use by another program. End that program.`, { cause });
  }
}

async function serveImages(sandbox: GuestSandbox, sockets: NodeSockets, { main }: GuestDependencies): Promise<void> {
  const mirror = createServer(imageMirror(new Images(main.handle), main.settings.folder));
  await once(mirror.listen(await sockets.listen(GUEST_MIRROR.port, GUEST_MIRROR.address)), "listening");
  sandbox.onClose(() => mirror.close().closeAllConnections());
}
