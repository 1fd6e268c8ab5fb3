import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { create as archive } from "tar";
import { writeFileAtomic } from "../../local-cluster/atomic-file.ts";
import { writeTrustBundle } from "../azure/tls.ts";
import type { StackState } from "../control-socket.ts";
import type { SupervisorDependencies } from "../dependencies.ts";
import { reachableHostPorts } from "../environment/proxies.ts";
import { type HomeSettings, portInUseError } from "../home.ts";
import type { Stack, StackStatus } from "../supervisor.ts";
import { AttachedContainer } from "./attached-container.ts";
import { type EngineClient, HOME_IN_CONTAINER } from "./engine-client.ts";
import { publishAt } from "./host-services.ts";
import { stackImage } from "./image.ts";
import type { TunnelToContainer } from "./protocol.ts";
import { type ContainerRecord, claimRecord, writeRecord } from "./record.ts";
import { TunnelClosedError } from "./tunnel.ts";
import { stackVariables } from "./variables.ts";

/** A paused container never answers, and `down` must still get the status. */
const STATUS_TIMEOUT_MS = 5000;
/** Some engines, and the networks that lead to remote ones, drop a connection that is idle. */
const KEEP_ALIVE_MS = 30_000;

/** A stack that runs in a container. The host keeps the home's ports, and relays them through the tunnel. */
export class ContainerStack implements Stack {
  #phase: StackState["phase"] = "starting";
  #record: ContainerRecord | undefined;
  #container: AttachedContainer | undefined;
  #lastState: StackState | undefined;
  readonly #notes: string[] = [];
  #keepAlive: NodeJS.Timeout | undefined;

  constructor(
    private readonly deps: SupervisorDependencies,
    private readonly settings: HomeSettings,
    private readonly engine: EngineClient,
  ) {}

  /** The container's process ids mean nothing on the host, so the status has no processes and no node. */
  async status(): Promise<StackStatus> {
    if (this.#phase === "running") await Promise.race([this.#fetchState(), sleep(STATUS_TIMEOUT_MS)]);
    const { step = "Starting the container", notes = [], serveUrls, dashboardUrls, leftOut } = this.#lastState ?? {};
    return {
      phase: this.#phase,
      step,
      notes: [...this.#notes, ...notes],
      processes: {},
      container: this.#record?.name,
      serveUrls,
      dashboardUrls,
      leftOut,
    };
  }

  async refreshImages(): Promise<void> {
    await this.#container?.tunnel.call("control", "POST");
  }

  async run(): Promise<void> {
    const { home, options, env } = this.deps;
    this.#keepAlive = setInterval(() => void this.status(), KEEP_ALIVE_MS);
    await this.#relayHomePorts();
    const record = (this.#record = await claimRecord(home, this.engine.name));
    const { name: image } = await stackImage(this.deps);
    await this.engine.removeContainer(record.name);
    await this.engine.createVolume(record.name, record.root);
    if (this.#phase === "stopping") return;
    const variables = stackVariables(env);
    // Downloads go through the proxy even if the cluster is offline.
    const loopbackPorts = reachableHostPorts({ ...options, offline: false }, variables);
    const container = new AttachedContainer(this.engine, { name: record.name, image, loopbackPorts });
    this.#container = container;
    try {
      if (!record.holdsState) await this.#copyStateToVolume(container.tunnel, record);
      const stopped = container.tunnel.call("run", { settings: this.settings, options, variables, loopbackPorts });
      await Promise.race([stopped, this.#untilRunning(container.tunnel, record).then(() => stopped)]);
    } catch (error) {
      throw error instanceof TunnelClosedError ? await container.ended : withVolumeHint(error as Error, record);
    }
  }

  async stop(): Promise<void> {
    this.#phase = "stopping";
    clearInterval(this.#keepAlive);
    await this.#container?.stop().catch((error: unknown) => this.deps.log.warn((error as Error).message));
  }

  async #relayHomePorts(): Promise<void> {
    const { api, arm, ingress } = this.settings.ports;
    const tunnel = (): TunnelToContainer => {
      if (!this.#container) throw new TunnelClosedError();
      return this.#container.tunnel;
    };
    for (const port of this.deps.options.cluster ? [api, arm, ingress] : [arm]) {
      const endpoint = { protocol: "TCP" as const, address: "127.0.0.1", port };
      await publishAt(endpoint, endpoint, tunnel).catch(() => {
        throw portInUseError(this.deps.home, port);
      });
    }
  }

  /** Copies what `--no-cluster` stored on the host into the volume, including the CA that clients already trust. */
  async #copyStateToVolume(tunnel: TunnelToContainer, record: ContainerRecord): Promise<void> {
    const { home } = this.deps;
    const { stream, result } = tunnel.open("adopt", null);
    // LMDB's lock file is left out, because its format differs between systems and LMDB recreates it.
    const filter = (path: string): boolean => !/(^|[\\/])(az-profile|lock\.mdb)$/.test(path);
    const packed = archive({ cwd: home.azure, filter, portable: true, strict: true }, ["."]);
    packed.pipe(stream);
    await Promise.all([result, packed.promise()]);
    stream.destroy();
    if (existsSync(join(home.azure, "store")))
      this.#notes.push(
        `The records of --no-cluster were copied to the volume ${record.name}, where they are kept from now on.`,
      );
  }

  async #untilRunning(tunnel: TunnelToContainer, record: ContainerRecord): Promise<void> {
    const { home, options, stop } = this.deps;
    while (this.#phase === "starting" && (await this.#fetchState())?.phase !== "running") await sleep(150);
    if (this.#phase !== "starting") return;
    // This is recorded only after a successful start, so that a failed one leaves the home usable without the engine.
    if (!record.holdsState) await writeRecord(home, { ...record, holdsState: true });
    const { authorities, kubeconfig } = await tunnel.call("clientFiles", options);
    await writeTrustBundle(home, authorities);
    if (kubeconfig) for (const file of [home.kubeconfig, home.adminKubeconfig]) await writeFileAtomic(file, kubeconfig);
    if (!stop.signal.aborted) this.#phase = "running";
  }

  async #fetchState(): Promise<StackState | undefined> {
    this.#lastState = (await this.#container?.tunnel.call("control", "GET").catch(() => undefined)) ?? this.#lastState;
    return this.#lastState;
  }
}

function withVolumeHint(error: Error, { engine, name }: ContainerRecord): Error {
  if (!error.message.includes(HOME_IN_CONTAINER)) return error;
  return new Error(`${error.message}\n${HOME_IN_CONTAINER} is the ${engine} volume ${name}.`, { cause: error });
}
