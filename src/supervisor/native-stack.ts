import { join } from "node:path";
import { type Namespaces, openNamespaces } from "../local-cluster/namespaces.ts";
import { ensureTools, type Tools } from "../local-cluster/tools.ts";
import { LocalAzureClient } from "./azure/client.ts";
import { azureCommand } from "./azure/supervisor-api.ts";
import { prepareAzureTls } from "./azure/tls.ts";
import { type ClusterDependencies, type ClusterServices, startCluster } from "./cluster/start.ts";
import { ProcessManager } from "./processes/process-manager.ts";
import type { Stack, StackStatus } from "./supervisor.ts";

/** A stack whose processes are children of this one. */
export class NativeStack implements Stack {
  readonly #status: Omit<StackStatus, "processes"> = { phase: "starting", step: "Starting", notes: [] };
  readonly #processes: ProcessManager;
  #namespaces: Namespaces | undefined;
  #services: ClusterServices | undefined;

  /** `up` passes the `tools` that it found when it checked the host. In a container, the checks are run from here. */
  constructor(
    private readonly deps: Omit<ClusterDependencies, "processes" | "report">,
    private readonly tools?: Tools,
  ) {
    this.#processes = new ProcessManager(deps.home, deps.log);
  }

  async run(): Promise<void> {
    // A crash loop fails the start. Once the stack is running, a process is restarted for as long as it takes.
    const failure = await Promise.race([this.#start(), this.#processes.firstCrashLoop]);
    if (failure) throw failure;
    await new Promise(() => undefined);
  }

  status(): StackStatus {
    const processes = { ...this.#processes.pids(), ...this.#services?.guests.pids() };
    return { ...this.#status, processes, ...this.#services?.rayReport() };
  }

  async refreshImages(): Promise<void> {
    await this.#services?.guests.refreshImages();
  }

  async stop(): Promise<void> {
    this.#status.phase = "stopping";
    await Promise.all([this.#services?.guests.close(), this.#processes.stop(async () => this.#namespaces?.close())]);
  }

  async #start(): Promise<undefined> {
    const { home, settings, options, self, env } = this.deps;
    await prepareAzureTls(home, options.domain);
    if (options.cluster) await this.#startCluster();
    else {
      this.#report("Starting the local Azure");
      const argv = azureCommand(self, { options });
      this.#processes.keepRunning({
        name: "local-azure",
        argv,
        env: { ...env, SLIPWAY_HOME: home.root },
        onChannel: () => undefined,
      });
    }
    if (!options.onlyCluster) await new LocalAzureClient(home, settings).untilAnswering();
    this.#status.phase = "running";
    this.#report("Running");
  }

  async #startCluster(): Promise<void> {
    const { home, options, env, stop } = this.deps;
    const report = this.#report;
    const tools = this.tools ?? (await ensureTools(home.cache, env, report, { ...options, home: home.root }));
    this.#status.notes = tools.warnings;
    const { node, closed } = (this.#namespaces = await openNamespaces(join(home.cluster, "lock"), tools.path));
    void closed.then(() => stop.abort());
    this.#status.node = node;
    this.#services = await startCluster({ ...this.deps, processes: this.#processes, report }, node, tools);
  }

  readonly #report = (step: string): void => {
    this.#status.step = step;
    this.deps.log.info(step);
  };
}
