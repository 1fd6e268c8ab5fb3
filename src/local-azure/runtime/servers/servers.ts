import type { Database } from "lmdb";
import type { Logger } from "pino";
import { idKey, isInside } from "../../../arm/id.ts";
import type { Health } from "../../../arm/resource-type.ts";
import { type KubeObject, pods, secrets } from "../../../kube/api/object.ts";
import type { ContainerStatus, Pod } from "../../../kube/api/pod.ts";
import { describeError } from "../../../kube/log-error.ts";
import { retrying } from "../../../kube/retry.ts";
import type { WorkQueue } from "../../../kube/work-queue.ts";
import type { Resources, StoredResource } from "../../store/resources.ts";
import type { Store } from "../../store/store.ts";
import type { KeyPair, Upstream } from "../ingress/virtual-host.ts";
import { type Host, WORKLOAD_NAMESPACE as namespace, type PodRuntime, type Program } from "../pod-runtime.ts";
import { listens } from "../pods/listens.ts";
import { namePrefix, ownerOf } from "../pods/manifest.ts";
import type { PodCache } from "../pods/pod-cache.ts";
import { reconcileQueue } from "../pods/reconcile.ts";
import { withoutStaleState } from "../pods/status.ts";
import { FOLDER_ANNOTATION, labelOf, type ServerSpec, serverFolder, serverName, serverObjects } from "./server-spec.ts";

export interface ServerDependencies {
  resources: Resources;
  store: Store;
  runtime: PodRuntime;
  host: Host;
  podCache: PodCache;
  certify: (host: string) => Promise<KeyPair>;
  domain: string;
  /** This keys the hash in each pod's name. */
  hashKey: string;
  log: Logger;
  signal: AbortSignal;
}

/** Says which resources have a server, and what it is. */
export interface ServerKind {
  type: string;
  program: Program["name"];
  specOf: (resource: StoredResource) => ServerSpec;
}

interface ServerState {
  health: Health;
  /** Requests are let through to this address. It is absent from each change until the server has been configured. */
  address?: string;
  /** This counts the changes, so that a reconcile can tell whether it has been overtaken. */
  changes: number;
  waiting: Set<() => void>;
}

const POLL_MS = 50;
/** A server may listen for this long before it takes commands, as a database does while it recovers. */
const CONFIGURE_GRACE_MS = 60_000;
const starting = (reason: string, message: string): Health => ({ healthy: false, reason, message, starting: true });
const STARTING = starting("Starting", "Its server is starting.");
const CRASHING = {
  healthy: false,
  reason: "CrashLoopBackOff",
  message: "Its server keeps exiting. `slipway logs` may say why.",
};

/** Keeps one pod, with a folder that outlives it, for each resource of a type. */
export class Servers {
  readonly #queue: WorkQueue;
  /** A server that nobody has needed yet has no state. */
  readonly #states = new Map<string, ServerState>();
  /** This holds each server's `children` as they were when it was last configured, by its folder. */
  readonly #children: Database<Record<string, string>, string>;
  readonly #label: string;

  constructor(
    private readonly deps: ServerDependencies,
    private readonly kind: ServerKind,
  ) {
    this.#label = labelOf(kind.program);
    this.#children = deps.store.table("server-children");
    const secretsOf = (key: string): string[] => Object.values(this.#specOf(key)?.variables ?? {});
    this.#queue = reconcileQueue(deps, (key) => this.#reconcile(key), secretsOf);
  }

  async start(): Promise<void> {
    const { podCache, resources, runtime } = this.deps;
    await podCache.synced;
    // A Secret is made first and removed last, so it marks every server that has ever run.
    const list = (): Promise<KubeObject[]> => runtime.kube.list(secrets, namespace, this.#label);
    const changed = (object: KubeObject): void => {
      const key = ownerOf(this.#label, object);
      if (key) this.#invalidate(key, this.#need(key));
    };
    (await retrying(this.deps, { kind: secrets.kind, namespace }, list)).forEach(changed);
    podCache.subscribe(changed);
    resources.watch(this.kind.type, (key) => this.#queue.add(key));
    const ownId = new RegExp(`^.*/providers/${this.kind.type}/[^/]+`, "i");
    resources.watchAll((changedKey) => {
      const key = ownId.exec(changedKey)?.[0];
      if (key) this.#invalidate(key, this.#states.get(key));
    });
  }

  /** Returns nothing for a server that has not been needed yet. */
  health(id: string): Health | undefined {
    return this.#states.get(idKey(id))?.health;
  }

  hasServersUnder(scope: string): boolean {
    return [...this.#states.keys()].some((key) => isInside(key, scope));
  }

  upstream(id: string, port: number): Upstream {
    return {
      acquire: async (signal) => {
        const address = await this.address(id, signal);
        return address === undefined ? undefined : { address, port, release: () => undefined };
      },
    };
  }

  /** Starts the server if need be, and waits for it. Returns nothing if it cannot start. */
  async address(id: string, signal: AbortSignal): Promise<string | undefined> {
    const key = idKey(id);
    if (!this.#states.has(key)) this.#queue.add(key);
    const state = this.#need(key);
    while (!state.address && state.health.starting && this.#states.get(key) === state) {
      signal.throwIfAborted();
      await new Promise<void>((resolve) => {
        const resume = (): void => {
          state.waiting.delete(resume);
          signal.removeEventListener("abort", resume);
          resolve();
        };
        state.waiting.add(resume);
        signal.addEventListener("abort", resume);
      });
    }
    return state.address;
  }

  async restart(id: string): Promise<void> {
    const { podCache, runtime } = this.deps;
    for (const pod of podCache.ownedBy(id)) await runtime.kube.delete(pods, pod.metadata);
    this.#invalidate(idKey(id), this.#states.get(idKey(id)));
  }

  #need(key: string): ServerState {
    const state = this.#states.get(key) ?? { health: STARTING, changes: 0, waiting: new Set() };
    this.#states.set(key, state);
    return state;
  }

  #invalidate(key: string, state: ServerState | undefined): void {
    if (state) Object.assign(state, { address: undefined, changes: state.changes + 1 });
    if (state?.health.healthy) state.health = STARTING;
    this.#queue.add(key);
  }

  #specOf(key: string): ServerSpec | undefined {
    const resource = this.deps.resources.get(key);
    return resource && this.kind.specOf(resource);
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const spec = this.#specOf(key);
    const state = spec?.eager ? this.#need(key) : this.#states.get(key);
    if (!state) return undefined;
    try {
      return await this.#converge(key, spec, state);
    } catch (error) {
      state.health = { healthy: false, reason: "CannotStart", message: describeError(error).message };
      throw error;
    } finally {
      for (const resume of [...state.waiting]) resume();
      // A server that cannot run here still has its record, so its operation succeeds, and its health says the rest.
      const resource = this.deps.resources.get(key);
      if (resource?.operation && resource.provisioningState !== "Deleting" && !state.health.starting)
        this.deps.resources.finishOperation(resource);
    }
  }

  async #converge(key: string, spec: ServerSpec | undefined, state: ServerState): Promise<number | undefined> {
    const { podCache, runtime, hashKey } = this.deps;
    const name = spec && serverName(key, spec, hashKey);
    const owned = podCache.ownedBy(key);
    const old = owned.filter(({ metadata, status }) => metadata.name !== name || status?.phase === "Failed");
    for (const pod of old.filter(({ metadata }) => !metadata.deletionTimestamp))
      await runtime.kube.delete(pods, pod.metadata);
    const [pod] = owned;
    // The next pod waits for the last to go, so that two never write to one folder.
    if (old.length > 0 || pod?.metadata.deletionTimestamp) return undefined;
    if (pod && spec) return state.address ? undefined : this.#configure(key, spec, pod, state);
    await this.#replace(key, spec, state);
    return undefined;
  }

  /** Removes what earlier pods left behind, and then creates the pod if there is a `spec`. */
  async #replace(key: string, spec: ServerSpec | undefined, state: ServerState): Promise<void> {
    const { runtime, host, store, certify, domain, hashKey } = this.deps;
    const selector = `${this.#label}=${namePrefix(key)}`;
    // The cache may not have seen a pod that was just created. When it does, this server is enqueued again.
    if ((await runtime.kube.list(pods, namespace, selector)).length > 0) return;
    if (spec && state.health.starting)
      state.health = starting("PullingImage", `${spec.program.name} is being fetched.`);
    const image = spec && (await host.images.provideImage(spec.program));
    for (const { metadata } of await runtime.kube.list(secrets, namespace, selector)) {
      const folder = metadata.annotations?.[FOLDER_ANNOTATION];
      if (folder && folder !== (spec && serverFolder(key, spec))) {
        await runtime.folders.remove(folder);
        store.transaction(() => this.#children.removeSync(folder));
      }
      await runtime.kube.delete(secrets, metadata);
    }
    if (!spec || !image) return void this.#states.delete(key);
    state.health = STARTING;
    const inputs = { name: serverName(key, spec, hashKey), image, tls: await certify(`server.${domain}`), runtime };
    const { pod, secret } = serverObjects(key, spec, inputs);
    await runtime.kube.create(secrets, secret);
    await runtime.folders.make(serverFolder(key, spec));
    await runtime.kube.create(pods, pod);
  }

  async #configure(key: string, spec: ServerSpec, pod: Pod, state: ServerState): Promise<number | undefined> {
    const { changes } = state;
    const [reported] = pod.status?.containerStatuses ?? [];
    const status = reported && withoutStaleState(reported, this.deps.runtime.bootedAt, true);
    const address = pod.status?.podIP;
    if (!status?.state?.running || !address) {
      state.health = isCrashing(status) ? CRASHING : STARTING;
      return undefined;
    }
    if ((await Promise.all(spec.ports.map((port) => listens(address, port)))).includes(false)) return POLL_MS;
    try {
      await this.#applyChildren(key, spec, { address, pod: pod.metadata });
    } catch (error) {
      if (Date.now() - Date.parse(status.state.running.startedAt ?? "") > CONFIGURE_GRACE_MS) throw error;
      return 10 * POLL_MS;
    }
    if (state.changes === changes)
      Object.assign(state, {
        address,
        health: { healthy: true, reason: "Running", message: "Its server is running." },
      });
    return undefined;
  }

  async #applyChildren(
    key: string,
    spec: ServerSpec,
    server: { address: string; pod: Pod["metadata"] },
  ): Promise<void> {
    const [folder, children] = [serverFolder(key, spec), spec.children ?? {}];
    const before = Object.entries(this.#children.get(folder) ?? {});
    const removed = before.filter(([name, createdAt]) => children[name] !== createdAt).map(([name]) => name);
    await spec.configure?.({ ...server, removed });
    this.deps.store.transaction(() => this.#children.putSync(folder, children));
  }
}

function isCrashing(status: ContainerStatus | undefined): boolean {
  return Boolean(status?.lastState?.terminated && status.state?.waiting);
}
