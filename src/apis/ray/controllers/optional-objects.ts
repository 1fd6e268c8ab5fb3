import type { Manager } from "../../../controller/manager.ts";
import { OwnedObjects } from "../../../controller/owned-objects.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf, type KubeObject, type Manifest, pathOf, type Resource } from "../../../kube/api/object.ts";
import { type KubeClient, KubeError } from "../../../kube/client.ts";
import { scopesOf } from "../../../kube/informer.ts";

/** Keeps owned objects of a kind that few owners need. The kind is not watched until one of them does. */
export class OptionalObjects {
  readonly #owned: OwnedObjects;
  readonly #kube: KubeClient;
  readonly #namespaces: string[];
  #watching = false;

  /** `cure` says what to do if the API server does not serve the kind, and `meanwhile` what that costs. */
  constructor(
    manager: Manager,
    private readonly resource: Resource,
    private readonly cure: string,
    private readonly meanwhile = "Until then no pod is made.",
  ) {
    this.#owned = new OwnedObjects(manager.deps, manager.enqueueOwner);
    this.#kube = manager.deps.kube;
    this.#namespaces = manager.deps.namespaces;
  }

  /** Until this is true, no object has been applied or deleted. */
  get isWatching(): boolean {
    return this.#watching;
  }

  /**
   * Applies `manifests`, and deletes the owner's other objects of the kind. `mayHaveSome` makes it look for those even
   * if nothing has needed the watch since the operator started. An owner that wants none is never refused.
   */
  async apply(
    owner: KubeObject,
    manifests: Manifest[],
    { mayHaveSome = false, formerOwners = [] }: { mayHaveSome?: boolean; formerOwners?: string[] } = {},
  ): Promise<void> {
    if (!this.#watching && manifests.length === 0 && !mayHaveSome) return;
    const obstacle = this.#watching ? undefined : await this.#obstacleToWatch();
    if (obstacle && manifests.length === 0) return;
    if (obstacle)
      throw new ReconcileError("retryable", `FailedToUpdate${this.resource.kind}`, `${obstacle} ${this.meanwhile}`);
    this.#watching = true;
    const apply = (): Promise<unknown> => this.#owned.apply(owner, [this.resource], manifests, formerOwners);
    await apply().catch(async (error: unknown) => {
      if (!(error instanceof ReconcileError && (await this.#takeControl(owner, manifests)))) throw error;
      await apply();
    });
  }

  forget(uid = ""): void {
    this.#owned.forget(uid);
  }

  /** A watch that cannot start in one of its namespaces would be waited for without end, and would hold up every owner. */
  async #obstacleToWatch(): Promise<string | undefined> {
    const { apiVersion, kind } = this.resource;
    try {
      for (const namespace of scopesOf(this.#namespaces))
        await this.#kube.json("GET", pathOf(this.resource, { namespace }), { query: { limit: 1 } });
      return undefined;
    } catch (error) {
      if (!(error instanceof KubeError && [403, 404].includes(error.status))) throw error;
      return error.status === 404
        ? `Kubernetes does not serve ${kind} in ${apiVersion}. ${this.cure}`
        : `The operator may not list ${kind} in ${apiVersion}. Upgrade its chart, or add the kind to its role.`;
    }
  }

  /** KubeRay names a cluster as the owner of some objects but not as their controller. Returns whether any was such. */
  async #takeControl(owner: KubeObject, manifests: Manifest[]): Promise<boolean> {
    let taken = false;
    for (const { metadata } of manifests) {
      const existing = await this.#kube.get(this.resource, metadata);
      const isOwned = existing?.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid);
      if (!existing || !isOwned || controllerOf(existing)) continue;
      await this.#kube.patch(this.resource, metadata, { metadata: { ownerReferences: metadata.ownerReferences } });
      taken = true;
    }
    return taken;
  }
}
