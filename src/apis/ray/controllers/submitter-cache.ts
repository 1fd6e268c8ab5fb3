import { controllerOf, jobs, keyOf, type ObjectName } from "../../../kube/api/object.ts";
import { type WatchScope, watchAll } from "../../../kube/informer.ts";
import type { SubmitterJob } from "../kinds/job-submitter.ts";
import { LABELS } from "../kinds/names.ts";

/** The Kubernetes Jobs that submit RayJobs, including those that KubeRay made. It may be a little behind. */
export class SubmitterCache {
  readonly #byName = new Map<string, SubmitterJob>();
  #isWatching = false;

  constructor(
    private readonly scope: WatchScope,
    private readonly enqueueOwner: (uid: string) => void,
  ) {}

  /** The first call starts the watch, so an operator without such a job has none. Nothing is found until it has listed. */
  get(name: ObjectName): SubmitterJob | undefined {
    if (!this.#isWatching) this.#watch();
    return this.#byName.get(keyOf(name));
  }

  #watch(): void {
    this.#isWatching = true;
    // The watch retries by itself, and fails only when the operator stops.
    watchAll<SubmitterJob>(this.scope, {
      resource: jobs,
      labelSelector: `${LABELS.originKind}=RayJob`,
      keep: ({ apiVersion, kind, metadata, status }) => ({ apiVersion, kind, metadata, status }),
      onChange: (changed, before, after) => {
        if (after) this.#byName.set(keyOf(changed), after);
        else this.#byName.delete(keyOf(changed));
        for (const job of [before, after]) this.enqueueOwner((job && controllerOf(job)) ?? "");
      },
    }).catch(() => undefined);
  }
}
