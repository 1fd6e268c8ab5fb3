import { at, textAt } from "../../../arm/json.ts";
import type { Result } from "../../../controller/controller.ts";
import { resourceOf } from "../../../kind/crd.ts";
import { secretRef } from "../../../kind/lookup.ts";
import type { AnyObject } from "../../../kind/object.ts";
import { nodes, pathOf } from "../../../kube/api/object.ts";
import { KubeClient, type ObjectList } from "../../../kube/client.ts";
import { AKS_GROUP } from "../../aso/kinds/container-service.ts";
import type { ControllerDependencies } from "../../family.ts";
import { type Cluster, clusterKind, type MachinePool, machinePoolKind } from "../kinds/core.ts";
import type { Pool } from "../kinds/definitions.ts";
import { type Embedded, inProgress } from "../kinds/embedded.ts";
import { expandPool, poolName, replicasManager } from "../kinds/injections.ts";
import { accessIn } from "../kinds/kubeconfig.ts";
import { ANNOTATIONS, FINALIZERS, kubeconfigName } from "../kinds/names.ts";
import type { EmbedderRequest } from "./embedded-objects.ts";
import { getNamed, getOwner, patchOther } from "./owners.ts";
import { type EmbedderDependencies, type Outcome, reconcileResources } from "./reconcile-resources.ts";

/** The nodes are in another cluster, which is polled and not watched. */
const POLL_MS = { changing: 2000, atRest: 30_000 };
/** These limits suit a pool of 1,000 nodes. Without them, an endless reply would occupy a worker or fill the memory. */
const NODE_LIST = { timeoutMs: 10_000, bytes: 64 * 1024 * 1024 };

type PoolDependencies = EmbedderDependencies & Pick<ControllerDependencies, "proxyFor">;

export async function reconcilePool(
  { kube, kinds, proxyFor }: PoolDependencies,
  request: EmbedderRequest<Pool>,
): Promise<Result> {
  const { object } = request;
  const machinePool = await getOwner<MachinePool>(request, machinePoolKind);
  // `expand` and `whenReady` run only if there is a Cluster, and the Cluster is found through the MachinePool.
  const owner = machinePool as MachinePool;
  return reconcileResources({ kube, kinds }, request, {
    finalizer: FINALIZERS.cluster,
    cluster: machinePool && (await getNamed<Cluster>(request, clusterKind, machinePool.spec.clusterName)),
    ownerDescription: "MachinePool of an existing Cluster",
    deletedWithCluster: true,
    expand: (findExisting) => Promise.resolve(expandPool(object, owner, findExisting)),
    async whenReady(agentPool, { metadata }) {
      const count = Number(at(agentPool?.status, "count") ?? 0);
      // While something else chooses the count, the MachinePool follows the agent pool, and not the other way round.
      const manager = replicasManager(agentPool as Embedded, owner);
      await patchOther(kube, { ...resourceOf(machinePoolKind.definition), apiVersion: owner.apiVersion }, owner, {
        annotations: { [ANNOTATIONS.replicasManagedBy]: manager ?? null },
        spec: manager === undefined ? {} : { replicas: count },
      });
      return reconcileProviderIds(
        request,
        { agentPool: agentPool as AnyObject, clusterName: metadata.name, count },
        proxyFor,
      );
    },
  });
}

async function reconcileProviderIds(
  request: EmbedderRequest<Pool>,
  { agentPool, clusterName, count }: { agentPool: AnyObject; clusterName: string; count: number },
  proxyFor: PoolDependencies["proxyFor"],
): Promise<Outcome<Pool>> {
  const { reader } = request;
  const { namespace } = request.object.metadata;
  const waiting = (reason: string, message: string): Outcome<Pool> => ({
    notReady: inProgress(reason, message),
    requeueAfter: POLL_MS.changing,
  });
  const kubeconfig = (await reader.object(secretRef(namespace, kubeconfigName(clusterName))))?.data?.value;
  if (!kubeconfig) return waiting("WaitingForKubeconfig", "The control plane has not written its kubeconfig yet.");

  const managedCluster = await reader.object({
    group: AKS_GROUP,
    kind: "ManagedCluster",
    namespace,
    name: textAt(agentPool.spec, "owner", "name") ?? "",
  });
  const labels = {
    agentpool: poolName(agentPool as Embedded),
    cluster: textAt(managedCluster?.status, "nodeResourceGroup"),
  };
  const selector = Object.entries(labels).flatMap(([name, value]) =>
    value ? [`kubernetes.azure.com/${name}=${value.slice(0, 63).replace(/[^a-z0-9]+$/i, "")}`] : [],
  );
  const ids = await providerIds(kubeconfig, selector.join(","), proxyFor);
  if (!ids) return waiting("ClusterUnreachable", "The cluster's API server does not answer the operator.");
  if (ids.includes("")) return waiting("WaitingForNodes", "A node has no provider id yet.");
  await request.patch({ spec: { providerIDList: ids.length > 0 ? ids.sort() : null } });
  return { status: { replicas: count }, requeueAfter: ids.length === count ? POLL_MS.atRest : POLL_MS.changing };
}

/** Returns `undefined` if the cluster does not answer. Its error is not passed on, because a tenant chooses the address. */
async function providerIds(
  kubeconfig: string,
  selector: string,
  proxyFor: PoolDependencies["proxyFor"],
): Promise<string[] | undefined> {
  const { server, tls, token } = accessIn(kubeconfig);
  const headers = (): Promise<Record<string, string>> =>
    Promise.resolve({ ...(token && { authorization: `Bearer ${token}` }) });
  let workload: KubeClient | undefined;
  try {
    workload = new KubeClient({ server, tls, headers, proxy: proxyFor(server) }, undefined, {
      maxResponseSize: NODE_LIST.bytes,
    });
    const { items } = await workload.json<ObjectList<unknown>>("GET", pathOf(nodes), {
      query: { labelSelector: selector },
      signal: AbortSignal.timeout(NODE_LIST.timeoutMs),
    });
    return (items ?? []).map((node) => textAt(node, "spec", "providerID") ?? "");
  } catch {
    return undefined;
  } finally {
    await workload?.close();
  }
}
