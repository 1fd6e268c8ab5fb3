import { parse } from "yaml";
import { type RayService, rayServiceKind } from "../../apis/ray/kinds/service-definition.ts";
import { parseId } from "../../arm/id.ts";
import { at, type Json, type JsonObject, objectOrEmpty, own, textAt } from "../../arm/json.ts";
import type { Row } from "../../kind/status-row.ts";
import type { Node } from "../../kube/api/node.ts";
import { nodes } from "../../kube/api/object.ts";
import { KubeClient } from "../../kube/client.ts";
import { connectionOf } from "../../kube/credentials.ts";
import type { Details, NodeRow } from "../api.ts";
import { executionRow, nodeRow, operationRow, poolRow, revisionRow } from "./arm-lists.ts";
import type { Backend, LocalAzure } from "./backend.ts";
import type { Snapshot } from "./feed.ts";
import { masked } from "./masking.ts";
import { podRow } from "./pods.ts";
import { armIdOfRow } from "./resources.ts";
import { rolloutOf } from "./rollout.ts";

export const DEPLOYMENTS = { type: "Microsoft.Resources/deployments", apiVersion: "2021-04-01" };
const APPS_VERSION = "2025-07-01";

type Part = Partial<Omit<Details, "notes">>;
type List = (collection: string, apiVersion: string) => Promise<JsonObject[]>;
type Reader = (list: List, id: string, local: LocalAzure | undefined) => Promise<Part>;

const clusterIn =
  (apiVersion: string): Reader =>
  async (list, id, local) => ({
    pools: (await list("agentPools", apiVersion)).map(poolRow),
    // A cluster that is starting or stopped has pools, and no API server to ask for its nodes.
    nodes: await (local && nodesOf(local, id).catch(() => [])),
  });

/** These read what is particular to a type of resource. */
const READERS: Record<string, Reader> = {
  "microsoft.app/containerapps": async (list, id, local) => ({
    revisions: (await list("revisions", APPS_VERSION)).map(revisionRow),
    replicaHistory: await local?.replicaHistory(id),
  }),
  "microsoft.app/jobs": async (list) => ({ executions: (await list("executions", APPS_VERSION)).map(executionRow) }),
  "microsoft.containerservice/managedclusters": clusterIn("2025-08-01"),
  "microsoft.hybridcontainerservice/provisionedclusters": clusterIn("2022-09-01-preview"),
  "microsoft.hybridcontainerservice/provisionedclusterinstances": clusterIn("2024-01-01"),
  [DEPLOYMENTS.type.toLowerCase()]: async (list) => ({
    operations: (await list("operations", DEPLOYMENTS.apiVersion)).map(operationRow),
  }),
};

/** Gathers what a resource's first tab shows. A part that cannot be read leaves a note, and does not hide the others. */
export async function detailsOf({ backend, pods, rows }: Snapshot, row: Row): Promise<Details> {
  const { source } = row;
  const notes: string[] = [];
  const parts = await Promise.all(
    [
      pods.of(row, rows.values()).then((found): Part => ({ pods: found?.map(podRow) })),
      tagsOf(backend, row),
      fromAzure(backend, armIdOfRow(managedClusterOf(row, [...rows.values()]) ?? row) ?? ""),
    ].map((part) => part.catch((error: unknown) => void notes.push((error as Error).message))),
  );
  const conditions = (source?.object.status?.conditions ?? []).map(
    ({ type, status, reason, message = "", lastTransitionTime: since }) => ({ type, status, reason, message, since }),
  );
  const rollout = source?.kind === rayServiceKind ? rolloutOf(source.object as RayService) : undefined;
  return parts.reduce<Details>((all, part) => ({ ...all, ...part }), { conditions, rollout, tags: {}, notes });
}

/** Cluster API's Cluster and its control plane stand for the ManagedCluster that the latter embeds. */
function managedClusterOf(row: Row, rows: Row[]): Row | undefined {
  const reference = at(row.source?.object.spec, "controlPlaneRef");
  const { uid } =
    rows.find(
      ({ entry: { kind, name, namespace } }) =>
        kind === textAt(reference, "kind") && name === textAt(reference, "name") && namespace === row.entry.namespace,
    ) ?? row;
  return rows.find(({ embeddedIn, entry }) => uid && embeddedIn === uid && entry.kind === "ManagedCluster");
}

async function tagsOf({ localAzure }: Backend, { source, report, entry }: Row): Promise<Part> {
  const { status } = source?.object ?? {};
  const held =
    report && entry.kind !== DEPLOYMENTS.type
      ? (await localAzure?.resource(report.id))?.tags
      : (at(status, "tags") ?? at(status, "atProvider", "tags"));
  return { tags: masked(objectOrEmpty(held)) as Record<string, string> };
}

async function fromAzure({ azure, localAzure }: Backend, id: string): Promise<Part> {
  const read = own(READERS, parseId(id)?.type.toLowerCase() ?? "");
  if (!read) return {};
  if (!azure) throw new Error("To see more, run az login, and start the console with AZURE_SUBSCRIPTION_ID set.");
  return read((collection, apiVersion) => azure.client.list(`${id}/${collection}`, apiVersion), id, localAzure);
}

async function nodesOf(local: LocalAzure, id: string): Promise<NodeRow[]> {
  const config = parse(await local.kubeconfig(id)) as Record<string, JsonObject[]>;
  const [cluster, user]: (Json | undefined)[] = [config.clusters?.[0]?.cluster, config.users?.[0]?.user];
  const pem = (holder: Json | undefined, name: string): string => atob(textAt(holder, `${name}-data`) ?? "");
  const [ca, cert, key] = [
    pem(cluster, "certificate-authority"),
    pem(user, "client-certificate"),
    pem(user, "client-key"),
  ];
  const guest = new KubeClient(connectionOf({ server: textAt(cluster, "server") ?? "", ca, cert, key }));
  try {
    return (await guest.list<Node>(nodes)).map(nodeRow);
  } finally {
    await guest.close();
  }
}
