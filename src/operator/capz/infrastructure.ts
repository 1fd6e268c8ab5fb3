import type { Cluster } from "../../kinds/capz/core.ts";
import type { ControlPlane, Infrastructure } from "../../kinds/capz/definitions.ts";
import { embeddedIn, underWay, worstOf } from "../../kinds/capz/embedded.ts";
import { ANNOTATIONS, CAPZ_GROUP, FINALIZERS, KINDS } from "../../kinds/capz/names.ts";
import type { Surroundings } from "../../lifecycle/ports.ts";
import type { Turn } from "../object-controller.ts";
import { embedderPass } from "./embedder-pass.ts";
import { type CapzParts, coreOwner, edit } from "./parts.ts";

async function controlPlaneOf(
  { metadata, spec }: Cluster,
  surroundings: Surroundings,
): Promise<ControlPlane | undefined> {
  const ref = {
    group: CAPZ_GROUP,
    kind: KINDS.controlPlane,
    namespace: metadata.namespace,
    name: spec.controlPlaneRef?.name ?? "",
  };
  return (await surroundings.object(ref)) as ControlPlane | undefined;
}

/** An AzureASOManagedCluster is ready once it has the control plane's endpoint, so the control plane never waits for it. */
export async function infrastructurePass(parts: CapzParts, turn: Turn<Infrastructure>): Promise<number | undefined> {
  const { object, resource, surroundings } = turn;
  if (object.metadata.annotations?.[ANNOTATIONS.managedBy] !== undefined) return undefined;
  const cluster = await coreOwner<Cluster>(object, "Cluster", surroundings);
  return embedderPass(parts, turn, {
    finalizer: FINALIZERS.cluster,
    cluster,
    claimant: "Cluster",
    expand: () => Promise.resolve({ resources: embeddedIn(object) }),
    async finish(present, _main, owner) {
      const controlPlane = await controlPlaneOf(owner, surroundings);
      const controlPlaneEndpoint = controlPlane?.status?.controlPlaneEndpoint;
      if (controlPlaneEndpoint?.host)
        return { object: await edit(parts.kube, resource, present, { spec: { controlPlaneEndpoint } }) };
      const absent = {
        ...underWay("ReferenceNotFound", "The Cluster's control plane does not exist. Create it."),
        severity: "Warning" as const,
      };
      return { waiting: (controlPlane && worstOf([controlPlane])) ?? absent };
    },
  });
}
