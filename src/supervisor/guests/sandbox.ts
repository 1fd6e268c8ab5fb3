import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { run } from "../../local-cluster/command.ts";
import type { ClusterSettings } from "../../local-cluster/layout.ts";
import {
  type NamespaceHandle,
  type Namespaces,
  onNodeNetwork,
  openNestedNamespaces,
} from "../../local-cluster/namespaces.ts";
import type { Tools } from "../../local-cluster/tools.ts";
import { type SandboxDependencies, SupervisedSandbox } from "../cluster/sandbox.ts";
import type { NodeSockets } from "../ports/node-sockets.ts";
import type { PortMapper } from "../ports/port-mapper.ts";
import { ProcessManager } from "../processes/process-manager.ts";
import type { AzureServices } from "./azure-relay.ts";

export interface GuestDependencies extends SandboxDependencies {
  main: { handle: NamespaceHandle; settings: ClusterSettings; sockets: NodeSockets };
  portMapper: PortMapper;
  tools: Tools;
  /** These ports of the host's loopback are relayed to every node's own. */
  loopbackPorts: number[];
  /** Returns what the local Azure serves at present. */
  azureServices: () => AzureServices;
  log: Logger;
}

/** This runs as the namespaces' root, because containers leave files that belong to the user's subordinate ids. */
export async function removeFolder({ main: { handle } }: GuestDependencies, folder: string): Promise<void> {
  await run(onNodeNetwork(handle, ["rm", "-rf", "--", folder]), { env: { PATH: handle.path } });
}

/** The sandbox of a guest's node or control plane, nested in the main node. Its failures affect no other. */
export class GuestSandbox extends SupervisedSandbox {
  readonly #cleanups: (() => unknown)[] = [];
  #closing: Promise<void> | undefined;

  private constructor(
    private readonly namespaces: Namespaces,
    processes: ProcessManager,
    deps: SandboxDependencies,
  ) {
    super(namespaces.node, processes, deps);
    // Once the namespaces have gone, the process id by which they were entered may be reused, so restarts must stop.
    void namespaces.closed.then(() => this.close());
  }

  /** Opens a sandbox that logs under `folder`, and calls `start` on it. If that fails, nothing is left running. */
  static async start<T>(
    folder: string,
    deps: GuestDependencies,
    start: (sandbox: GuestSandbox) => Promise<T>,
  ): Promise<T> {
    const logs = join(folder, "logs");
    await mkdir(logs, { recursive: true, mode: 0o700 });
    const processes = new ProcessManager({ root: folder, logFile: (name) => join(logs, `${name}.log`) }, deps.log);
    const sandbox = new GuestSandbox(await openNestedNamespaces(deps.main.handle), processes, deps);
    try {
      return await start(sandbox);
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  get closed(): boolean {
    return this.#closing !== undefined;
  }

  /** Registers a cleanup. A socket that the supervisor left open would keep the sandbox's network namespace alive. */
  onClose(cleanup: () => unknown): void {
    if (this.closed) cleanup();
    else this.#cleanups.push(cleanup);
  }

  close(): Promise<void> {
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
    this.#closing ??= this.processes.stop(() => this.namespaces.close());
    return this.#closing;
  }
}
