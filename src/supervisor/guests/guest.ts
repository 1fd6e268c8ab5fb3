import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { GuestNodeSpec, GuestStatus } from "../../local-azure/runtime/clusters/guest-api.ts";
import { GuestControlPlane } from "./control-plane.ts";
import { GuestNode } from "./node.ts";
import { type GuestDependencies, type GuestSandbox, removeFolder } from "./sandbox.ts";

/** Manages the processes and files of one guest cluster. Its operations run one at a time. */
export class Guest {
  #controlPlane: GuestControlPlane | undefined;
  readonly #nodes = new Map<string, GuestNode>();
  #lastOperation: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly folder: string,
    private readonly deps: GuestDependencies,
  ) {}

  run(specs: GuestNodeSpec[]): Promise<GuestStatus> {
    return this.#serialise(async () => {
      // The nodes' network links ended with the control plane's sandbox, so the nodes must restart too.
      if (this.#controlPlane?.sandbox.closed) await this.#stop();
      const plane = (this.#controlPlane ??= await GuestControlPlane.start(this.folder, this.deps));
      await this.#removeNodesExcept(specs);
      const started = await Promise.allSettled(specs.map((spec) => this.#startNode(spec, plane)));
      const progress = await plane.advance();
      if (progress.serving) for (const spec of specs) await this.#nodes.get(spec.name)?.join(spec);

      const [trouble] = [
        ...started.flatMap((result) => (result.status === "rejected" ? [result.reason as Error] : [])),
        ...[...this.sandboxes().values()].flatMap((sandbox) => sandbox.processes.crashLoopError() ?? []),
      ];
      const startedAt = Object.fromEntries([...this.#nodes].map(([name, node]) => [name, node.startedAt]));
      return { server: plane.server, ...progress, startedAt, trouble: trouble?.message };
    });
  }

  stop(): Promise<void> {
    return this.#serialise(() => this.#stop());
  }

  delete(): Promise<void> {
    return this.#serialise(async () => {
      await this.#stop();
      await removeFolder(this.deps, this.folder);
    });
  }

  /** This need not wait for other operations, because a node that is starting checks its own images. */
  async dropOutdatedImages(source: Map<string, string>): Promise<void> {
    await Promise.all([...this.#nodes.values()].map(({ images }) => images.dropOutdated(source)));
  }

  async untagImages(names: string[]): Promise<void> {
    await Promise.all([...this.#nodes.values()].map(({ images }) => images.untag(names)));
  }

  async syncAzureServices(): Promise<void> {
    await this.#controlPlane?.syncAzureServices();
  }

  sandboxes(): Map<string, GuestSandbox> {
    const sandboxes = new Map([...this.#nodes].map(([name, { sandbox }]) => [name, sandbox]));
    return this.#controlPlane ? sandboxes.set("control-plane", this.#controlPlane.sandbox) : sandboxes;
  }

  async #startNode(spec: GuestNodeSpec, plane: GuestControlPlane): Promise<void> {
    if (this.#nodes.get(spec.name)?.sandbox.closed === false) return;
    await this.#stopNode(spec.name);
    const folder = join(this.folder, "nodes", spec.name);
    this.#nodes.set(spec.name, await GuestNode.start(folder, spec, plane, this.deps));
  }

  async #removeNodesExcept(specs: GuestNodeSpec[]): Promise<void> {
    const folder = join(this.folder, "nodes");
    const present = await readdir(folder).catch(() => []);
    for (const name of present.filter((name) => !specs.some((spec) => spec.name === name))) {
      await this.#stopNode(name);
      await removeFolder(this.deps, join(folder, name));
    }
  }

  async #stopNode(name: string): Promise<void> {
    await this.#nodes.get(name)?.sandbox.close();
    this.#nodes.delete(name);
  }

  async #stop(): Promise<void> {
    await Promise.all([...this.sandboxes().values()].map((sandbox) => sandbox.close()));
    this.#nodes.clear();
    this.#controlPlane = undefined;
  }

  #serialise<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#lastOperation.then(work);
    this.#lastOperation = result.catch(() => undefined);
    return result;
  }
}
