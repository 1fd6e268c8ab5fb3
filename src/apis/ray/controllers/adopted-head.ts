import { pods } from "../../../kube/api/object.ts";
import { KubeError } from "../../../kube/client.ts";
import type { ValidatedCluster } from "../kinds/cluster.ts";
import { ANNOTATIONS } from "../kinds/names.ts";
import { headWithoutRevision } from "../kinds/scaling.ts";
import type { RayDependencies } from "./dependencies.ts";

/** Records the present revision on a head that KubeRay created, so that `Recreate` sees the next edit. */
export async function markAdoptedHead(
  deps: RayDependencies,
  cluster: ValidatedCluster,
  revision: string,
): Promise<void> {
  const head = headWithoutRevision(cluster, deps.pods.of(cluster.object.metadata.uid));
  if (!head) return;
  // The version keeps a lagging cache from replacing a revision that was just recorded with a later one.
  const metadata = {
    resourceVersion: head.metadata.resourceVersion,
    annotations: { [ANNOTATIONS.revision]: revision },
  };
  await deps.kube.patch(pods, head.metadata, { metadata }).catch((error: unknown) => {
    // The pod has changed or gone, and the watch will bring another reconcile.
    if (!(error instanceof KubeError && [404, 409].includes(error.status))) throw error;
  });
}
