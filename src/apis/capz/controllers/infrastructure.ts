import type { Result } from "../../../controller/controller.ts";
import { type Cluster, clusterKind } from "../kinds/core.ts";
import { type ControlPlane, controlPlaneKind, type Infrastructure } from "../kinds/definitions.ts";
import { embeddedIn, inProgress, worstReadiness } from "../kinds/embedded.ts";
import { ANNOTATIONS, FINALIZERS } from "../kinds/names.ts";
import type { EmbedderRequest } from "./embedded-objects.ts";
import { getNamed, getOwner } from "./owners.ts";
import { type EmbedderDependencies, reconcileResources } from "./reconcile-resources.ts";

/** An AzureASOManagedCluster is ready once it has the control plane's endpoint, so the control plane never waits for it. */
export async function reconcileInfrastructure(
  deps: EmbedderDependencies,
  request: EmbedderRequest<Infrastructure>,
): Promise<Result> {
  const { object } = request;
  if (object.metadata.annotations?.[ANNOTATIONS.managedBy] !== undefined) return {};
  return reconcileResources(deps, request, {
    finalizer: FINALIZERS.cluster,
    cluster: await getOwner<Cluster>(request, clusterKind),
    ownerDescription: "Cluster",
    expand: () => Promise.resolve({ resources: embeddedIn(object) }),
    async whenReady(_main, { spec }) {
      const controlPlane = await getNamed<ControlPlane>(request, controlPlaneKind, spec.controlPlaneRef?.name ?? "");
      const controlPlaneEndpoint = controlPlane?.status?.controlPlaneEndpoint;
      if (controlPlaneEndpoint?.host) {
        await request.patch({ spec: { controlPlaneEndpoint } });
        return {};
      }
      const absent = inProgress("ReferenceNotFound", "The Cluster's control plane does not exist. Create it.");
      return { notReady: (controlPlane && worstReadiness([controlPlane])) ?? { ...absent, severity: "Warning" } };
    },
  });
}
