import { textAt } from "../../../arm/json.ts";
import type { Result } from "../../../controller/controller.ts";
import { secretRef } from "../../../kind/lookup.ts";
import { type AnyObject, ownedMetadata } from "../../../kind/object.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { controllerOf, secrets } from "../../../kube/api/object.ts";
import type { KubeClient } from "../../../kube/client.ts";
import { type Cluster, clusterKind } from "../kinds/core.ts";
import type { ControlPlane, Pool } from "../kinds/definitions.ts";
import { type Embedded, inProgress, invalidSpec } from "../kinds/embedded.ts";
import { credentialsExport, expandControlPlane, expandPool } from "../kinds/injections.ts";
import { accessIn, withToken } from "../kinds/kubeconfig.ts";
import { CAPZ_GROUP, CLUSTER_LABEL, FINALIZERS, KINDS, kubeconfigName } from "../kinds/names.ts";
import type { ClusterToken } from "./cluster-token.ts";
import type { EmbedderRequest } from "./embedded-objects.ts";
import { getOwner, machinePoolsOf } from "./owners.ts";
import { type EmbedderDependencies, type Outcome, reconcileResources } from "./reconcile-resources.ts";

/** A token is renewed five minutes before its end, so it must be asked for more often than that. */
const TOKEN_CHECK_MS = 60_000;

interface Dependencies extends EmbedderDependencies {
  clusterToken: ClusterToken;
}

type Request = EmbedderRequest<ControlPlane>;

export async function reconcileControlPlane(deps: Dependencies, request: Request): Promise<Result> {
  const { object } = request;
  return reconcileResources(deps, request, {
    finalizer: FINALIZERS.controlPlane,
    cluster: await getOwner<Cluster>(request, clusterKind),
    ownerDescription: "Cluster",
    expand: async (findExisting, cluster) =>
      expandControlPlane(object, cluster, findExisting, await agentPoolsOf(request, cluster)),
    whenReady: (managedCluster, cluster) => reconcileKubeconfig(deps, request, managedCluster, cluster),
  });
}

/** Returns a function that gives the cluster's agent pools or throws, because only a new ManagedCluster needs them. */
async function agentPoolsOf({ reader }: Request, cluster: Cluster): Promise<() => Embedded[]> {
  const { namespace, name } = cluster.metadata;
  const pools = (await reader.list({
    group: CAPZ_GROUP,
    kind: KINDS.pool,
    namespace,
    labels: { [CLUSTER_LABEL]: name },
  })) as unknown as Pool[];
  const machinePools = await machinePoolsOf(cluster, reader);
  return () => {
    const claimed = pools.flatMap((pool) => {
      const owner = machinePools.find(({ metadata: { uid } }) =>
        pool.metadata.ownerReferences?.some((known) => known.uid === uid),
      );
      return owner ? [expandPool(pool, owner, () => undefined).main] : [];
    });
    if (claimed.length < Math.max(pools.length, machinePools.length))
      throw new ReconcileError(
        "waiting",
        "WaitingForPools",
        `Each MachinePool of ${name} needs its ${KINDS.pool}, and each of those its MachinePool.`,
      );
    if (claimed.some(({ spec }) => spec.mode === "System")) return claimed;
    throw new ReconcileError(
      "waiting",
      "WaitingForPools",
      `AKS needs a pool with mode System to make a cluster. Give ${name} a MachinePool with one.`,
    );
  };
}

/** Writes the Secret through which Cluster API reaches the cluster. By default the ManagedCluster exports to it too. */
async function reconcileKubeconfig(
  deps: Dependencies,
  request: Request,
  managedCluster: AnyObject | undefined,
  cluster: Cluster,
): Promise<Outcome<ControlPlane>> {
  const { object, reader } = request;
  const { namespace } = object.metadata;
  const source = managedCluster && credentialsExport(managedCluster as Embedded);
  const exported = source && (await reader.object(secretRef(namespace, source.name)))?.data?.[source.key];
  if (!managedCluster || !exported)
    return { notReady: inProgress("WaitingForKubeconfig", "The ManagedCluster has not written its kubeconfig yet.") };

  const name = kubeconfigName(cluster.metadata.name);
  const { server, needsPlugin } = accessIn(exported);
  if (needsPlugin && source.name === name)
    throw invalidSpec(
      `The kubeconfig needs a token, so the ManagedCluster cannot export it to ${name} itself. Choose another name in operatorSpec.secrets.`,
    );
  const value = needsPlugin ? withToken(exported, await deps.clusterToken(managedCluster, reader)) : exported;
  await writeKubeconfig(deps.kube, request, {
    cluster: cluster.metadata.name,
    value,
    isExported: source.name === name,
  });

  const status = statusOf(managedCluster, server);
  // Cluster API reads the endpoint from the spec, and does so as soon as the status says `controlPlaneInitialized`.
  await request.patch({ spec: { controlPlaneEndpoint: status.controlPlaneEndpoint } });
  return { status, requeueAfter: needsPlugin ? TOKEN_CHECK_MS : undefined };
}

function statusOf({ status }: AnyObject, server: string): NonNullable<ControlPlane["status"]> {
  const host = textAt(status, "privateFQDN") ?? textAt(status, "fqdn");
  const address = URL.parse(server);
  const controlPlaneEndpoint = { host, port: (address?.hostname === host && Number(address?.port)) || 443 };
  const version = textAt(status, "currentKubernetesVersion");
  return { initialized: true, controlPlaneEndpoint, version: version && `v${version}` };
}

/** `isExported` says that the ManagedCluster writes this same Secret. */
async function writeKubeconfig(
  kube: KubeClient,
  { object, reader }: Request,
  { cluster, value, isExported }: { cluster: string; value: string; isExported: boolean },
): Promise<void> {
  const name = kubeconfigName(cluster);
  const existing = await reader.object(secretRef(object.metadata.namespace, name));
  const isOurs = existing !== undefined && controllerOf(existing) === object.metadata.uid;
  // Core Cluster API sees only the Secrets that have this label.
  if (isOurs && existing.data?.value === value && existing.metadata.labels?.[CLUSTER_LABEL] === cluster) return;
  if (existing && !isOurs && !isExported)
    throw new ReconcileError(
      "waiting",
      "ManagedElsewhere",
      `Secret ${name} already exists and is not this object's. Delete it.`,
    );
  const metadata = ownedMetadata(object, name, { labels: { [CLUSTER_LABEL]: cluster } });
  // The contract names a type. A Secret's type cannot change, so one that exists keeps its own.
  const type = existing ? textAt(existing, "type") : "cluster.x-k8s.io/secret";
  await kube.apply(
    { apiVersion: "v1", kind: "Secret", metadata, type, data: { value: Buffer.from(value).toString("base64") } },
    { resource: secrets },
  );
}
