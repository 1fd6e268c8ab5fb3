import { idKey, parentOf } from "../../../arm/id.ts";
import { containerAppType } from "../../../arm/types/container-app/type.ts";
import { environmentCertificateType } from "../../../arm/types/environment-certificate.ts";
import { environmentStorageType } from "../../../arm/types/environment-storage.ts";
import { retrying } from "../../../kube/retry.ts";
import type { WorkQueue } from "../../../kube/work-queue.ts";
import { reconcileQueue } from "../../runtime/pods/reconcile.ts";
import { ACCESS_TYPES } from "./access.ts";
import { AppReconciler } from "./app-reconciler.ts";
import type { ControllerDependencies } from "./dependencies.ts";
import { type App, secretsOf } from "./records.ts";

/**
 * Reconciles an app whenever its record, its pods, its environment's storages or certificates, or its access change.
 * A reconcile reads only the store and the cluster, never a request, so work resumes by itself after a restart.
 */
export class AppController {
  readonly #queue: WorkQueue;
  readonly #apps = new Map<string, AppReconciler>();

  constructor(private readonly deps: ControllerDependencies) {
    const secretsByKey = (key: string): Iterable<string> | undefined => {
      const app = deps.records.app(key);
      return app && secretsOf(app).values();
    };
    this.#queue = reconcileQueue(deps, (key) => this.#reconcile(key), secretsByKey);
  }

  async start(): Promise<void> {
    const { appPods, records, resources } = this.deps;
    const enqueue = (id: string): void => this.#queue.add(idKey(id));
    await retrying(this.deps, { type: containerAppType.name }, () => appPods.load());
    appPods.watch(enqueue);
    resources.watch(containerAppType.name, enqueue);
    for (const { name } of [environmentStorageType, environmentCertificateType])
      resources.watch(name, (key) => records.appsIn(parentOf(key)).forEach(({ id }) => enqueue(id)));
    // One pass over the apps serves any number of changes, such as a deployment's role assignments.
    const recheck = reconcileQueue(
      this.deps,
      () => {
        for (const { id } of records.apps()) enqueue(id);
        return Promise.resolve(undefined);
      },
      () => [],
    );
    for (const type of ACCESS_TYPES) resources.watch(type, () => recheck.add("access"));
  }

  /** An app has no reconciler until it is first reconciled. */
  reconciler({ id }: App): AppReconciler | undefined {
    return this.#apps.get(idKey(id));
  }

  hasObjectsUnder(scope: string): boolean {
    return this.deps.appPods.hasObjectsUnder(scope);
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const reconciler = this.#apps.get(key) ?? new AppReconciler(key, this.deps, () => this.#queue.add(key));
    this.#apps.set(key, reconciler);
    const existed = this.deps.records.app(key) !== undefined;
    const requeueAfter = await reconciler.reconcile();
    if (!existed && requeueAfter === undefined) this.#apps.delete(key);
    return requeueAfter;
  }
}
