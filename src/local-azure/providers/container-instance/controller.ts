import { idKey, isInside } from "../../../arm/id.ts";
import { scrub, splitSecrets } from "../../../arm/secrets.ts";
import { containerGroupType } from "../../../arm/types/container-group/type.ts";
import { type KubeObject, pathOf, pods, secrets } from "../../../kube/api/object.ts";
import { retrying } from "../../../kube/retry.ts";
import type { WorkQueue } from "../../../kube/work-queue.ts";
import { WORKLOAD_NAMESPACE as namespace, type PodRuntime } from "../../runtime/pod-runtime.ts";
import { retryImagePull } from "../../runtime/pods/image-pull.ts";
import { isRefusal, namePrefix, ownerOf } from "../../runtime/pods/manifest.ts";
import type { PodCache } from "../../runtime/pods/pod-cache.ts";
import { awaitsAccess, expirePulledImages, provisioningMsLeft, reconcileQueue } from "../../runtime/pods/reconcile.ts";
import type { OperationError } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";
import type { Workloads } from "../shared/workloads.ts";
import { accessOf, imageRefusal, imagesOf } from "./access.ts";
import { type Exposure, expose } from "./addresses.ts";
import { CloneError, prepareFolders, removeClones } from "./folders.ts";
import { GROUP_LABEL, type Group, podName } from "./group.ts";
import { type ObservedGroup, observe } from "./observe.ts";
import { podFor } from "./pod.ts";
import { whyNotRun } from "./warnings.ts";

const ACCESS_POLL_MS = 1000;

/**
 * Keeps one pod for each container group that should run, and none for any other. A reconcile reads only the store and
 * the cluster, never a request, so work resumes by itself after a restart.
 */
export class GroupController {
  private readonly podCache: PodCache;
  readonly #queue: WorkQueue;
  readonly #exposures = new Map<string, Exposure & { address?: string }>();

  constructor(
    private readonly deps: ProviderContext & { runtime: PodRuntime },
    private readonly workloads: Workloads,
  ) {
    this.podCache = workloads.podCache;
    this.#queue = reconcileQueue(
      deps,
      (key) => this.#reconcile(key),
      (key) => secretsOf(this.#stored(key)),
    );
  }

  async start(): Promise<void> {
    const { runtime, resources } = this.deps;
    await this.podCache.synced;
    this.podCache.subscribe((pod) => this.#enqueueOwnerOf(pod));
    // A Secret is made first and removed last, so it marks every group that may have left something behind.
    const list = (): Promise<KubeObject[]> => runtime.kube.list(secrets, namespace, GROUP_LABEL);
    for (const secret of await retrying(this.deps, { kind: secrets.kind, namespace }, list))
      this.#enqueueOwnerOf(secret);
    resources.watch(containerGroupType.name, (key) => this.#queue.add(key));
  }

  /** Returns the state of the group's current deployment, if that has a pod. */
  observe(group: Group): ObservedGroup | undefined {
    const pod = this.podCache.get(podName(group));
    if (!pod || pod.metadata.deletionTimestamp) return undefined;
    const events = this.podCache.eventsOf(pod);
    return observe(group, { pod, events, bootedAt: this.deps.runtime.bootedAt, secrets: secretsOf(group) });
  }

  /** Returns the group's URLs and port warnings, unless they are out of date with its pod. */
  exposure(group: Group): Exposure | undefined {
    const exposure = this.#exposures.get(idKey(group.id));
    return exposure?.address === this.observe(group)?.address ? exposure : undefined;
  }

  hasPodsUnder(scope: string): boolean {
    return this.podCache.all().some((pod) => isInside(ownerOf(GROUP_LABEL, pod) ?? "", scope));
  }

  #enqueueOwnerOf(object: KubeObject): void {
    const key = ownerOf(GROUP_LABEL, object);
    if (key) this.#queue.add(key);
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const stored = this.#stored(key);
    const group =
      stored && !stored.state.stopped && !stored.state.fault && !whyNotRun(stored.body, this.deps) ? stored : undefined;
    const observed = group && this.observe(group);
    const exposure = await expose(this.deps, key, group, observed);
    if (group) this.#exposures.set(key, { ...exposure, address: observed?.address });
    else this.#exposures.delete(key);

    const owned = this.podCache.all().filter((pod) => ownerOf(GROUP_LABEL, pod) === key);
    const old = owned.filter(({ metadata }) => !group || metadata.name !== podName(group));
    for (const pod of old.filter(({ metadata }) => !metadata.deletionTimestamp)) {
      await this.workloads.archive.keepIfEnded(pod);
      await this.deps.runtime.kube.delete(pods, pod.metadata);
    }
    if (group && owned.length === 0 && this.#lacksAccess(group)) return ACCESS_POLL_MS;
    // The next pod waits for the last to go, so that two never write to one share.
    if (owned.length === 0) {
      await this.#deploy(key, group).catch(async (error: unknown) => {
        // The operation must end at its deadline even if the pod can never be created.
        if (group) await this.#updateOperation(group, undefined);
        throw error;
      });
    }
    return group && this.#updateOperation(group, observed);
  }

  /** Fails the operation if a local registry refuses an image. The group recovers once it has been given access. */
  #lacksAccess(group: Group): boolean {
    const message = imageRefusal(this.deps, group);
    if (message && group.operation && !awaitsAccess(this.deps.resources, group))
      this.#finish(group, { code: "InaccessibleImage", message });
    return message !== undefined;
  }

  /** Removes the Secrets and clones of earlier deployments, and then creates the pod if there is a `group`. */
  async #deploy(key: string, group: Group | undefined): Promise<void> {
    const { runtime } = this.deps;
    const selector = `${GROUP_LABEL}=${namePrefix(key)}`;
    // The cache may not have seen a pod that was just created. When it does, this group is enqueued again.
    if ((await runtime.kube.list(pods, namespace, selector)).length > 0) return;
    await removeClones(key, runtime);
    await runtime.kube.json("DELETE", pathOf(secrets, { namespace }), { query: { labelSelector: selector } });
    if (!group) return;

    const { pod, secret } = podFor(group, runtime, accessOf(this.deps, group));
    await expirePulledImages(runtime, imagesOf(group));
    try {
      await runtime.kube.create(secrets, secret);
      await prepareFolders(group, runtime);
      await runtime.kube.create(pods, pod);
    } catch (error) {
      const refused = isRefusal(error);
      if (!refused && !(error instanceof CloneError)) throw error;
      const message = scrub(
        refused ? `The group cannot be run as it is written: ${error.message}` : error.message,
        secretsOf(group),
      );
      this.#finish(group, { code: refused ? "InvalidContainerGroup" : "InaccessibleGitRepository", message }, message);
    }
  }

  /** Ends the operation once its outcome is known, and returns the requeueAfter if there is one. */
  async #updateOperation(group: Group, observed: ObservedGroup | undefined): Promise<number | undefined> {
    if (observed?.deployed) {
      // This also clears a failed pull, if the image has been loaded since.
      if (group.provisioningState !== "Succeeded") this.#finish(group);
      return undefined;
    }
    if (observed?.imageFailure) {
      if (group.operation) this.#finish(group, observed.imageFailure);
      return retryImagePull(this.deps.runtime.kube, this.podCache.get(podName(group)));
    }
    const msLeft = provisioningMsLeft(this.deps, group);
    if (msLeft === undefined || msLeft > 0) return msLeft;
    this.#finish(group, {
      code: "ContainerGroupDeploymentNotReady",
      message: "The containers did not start within 30 minutes. Their events say why.",
    });
    return undefined;
  }

  /** A request may have changed the record during this reconcile, so it is read again. */
  #finish(group: Group, failure?: OperationError, fault?: string): void {
    const latest = this.#stored(group.id);
    if (latest?.state.run === group.state.run)
      this.deps.resources.finishOperation({ ...latest, state: { ...latest.state, fault } }, failure);
  }

  #stored(id: string): Group | undefined {
    return this.deps.resources.get(id) as Group | undefined;
  }
}

function secretsOf(group: Group | undefined): string[] {
  return group ? [...splitSecrets(containerGroupType.shape, group.body as never).secrets.values()] : [];
}
