import { idKey, isInside, lastName, parseId, providedType, RESOURCE_GROUP_TYPE, segmentsOf } from "./id.ts";
import { at, type JsonObject, ownInAnyCase, textAt } from "./json.ts";
import { defaultPoolName } from "./types/hybrid/instance/body.ts";

/** A collection of child resources, which ARM deletes with their parent whoever made them. */
export interface ChildCollection {
  /** The collection's path is relative to the parent's id. */
  path: string;
  /** The parent's body may declare the children in this member of its `properties`. */
  declaredIn?: string;
  /** Only some parents of the type have the collection. The others answer a list request with 400. */
  optional?: true;
  /** Only a parent of this `kind` has the collection, and no other is asked for it. */
  parentKind?: string;
  /** A collection of another provider's is listed with this api-version, and not with the parent's. */
  apiVersion?: string;
  /** Says whether Azure made this child by itself, or needs it for as long as the parent exists. */
  isPartOfParent?(child: JsonObject, siblings: JsonObject[], parentId: string): boolean;
}

const named =
  (...names: string[]) =>
  (child: JsonObject): boolean =>
    names.includes(lastName(idKey(textAt(child, "id") ?? "")));

const plain = (...paths: string[]): ChildCollection[] => paths.map((path) => ({ path }));

const optional = (...paths: string[]): ChildCollection[] => paths.map((path) => ({ path, optional: true }));

/** Azure Monitor creates these beside an Application Insights component, or a workspace that a cluster logs to. */
const MONITORING = [
  /\/microsoft\.alertsmanagement\/smartdetectoralertrules\/failure anomalies - [^/]+$/,
  /\/microsoft\.insights\/actiongroups\/application insights smart detection$/,
  /\/microsoft\.operationsmanagement\/solutions\/(containerinsights|containers)\([^/]+\)$/,
];

function isCreatedByAzure(member: JsonObject, _siblings: JsonObject[], groupId: string): boolean {
  // The managing resource is in the same list, so whether it may be deleted is judged there.
  const isManagedHere = isInside(textAt(member, "managedBy") ?? "", groupId);
  const id = idKey(textAt(member, "id") ?? "");
  // Any attached disk has its machine in `managedBy`, so only its name tells whether Azure made it.
  if (id.includes("/microsoft.compute/disks/")) return isManagedHere && /_(osdisk|disk1)_[^/]*$/.test(id);
  return isManagedHere || MONITORING.some((pattern) => pattern.test(id));
}

function isOnlySystemPool(pool: JsonObject, pools: JsonObject[]): boolean {
  const system = pools.filter((each) => textAt(each, "properties", "mode")?.toLowerCase() === "system");
  return system.length === 1 && system[0] === pool;
}

function isUnnamedPool(pool: JsonObject, _pools: JsonObject[], instanceId: string): boolean {
  return named(idKey(defaultPoolName(instanceId)))(pool);
}

const RECORD_SETS = plain("A", "AAAA", "CNAME", "MX", "PTR", "SRV", "TXT");

const pools = { path: "agentPools", declaredIn: "agentPoolProfiles" };

const CHILDREN: Record<string, ChildCollection[]> = {
  [RESOURCE_GROUP_TYPE]: [{ path: "resources", isPartOfParent: isCreatedByAzure }],
  "Microsoft.App/managedEnvironments": plain("certificates", "daprComponents", "storages"),
  "Microsoft.ContainerService/managedClusters": [{ ...pools, isPartOfParent: isOnlySystemPool }],
  "Microsoft.DBforMySQL/flexibleServers": [
    { path: "databases", isPartOfParent: named("information_schema", "mysql", "performance_schema", "sys") },
  ],
  "Microsoft.DBforPostgreSQL/flexibleServers": [
    { path: "databases", isPartOfParent: named("azure_maintenance", "azure_sys", "postgres") },
  ],
  "Microsoft.DocumentDB/databaseAccounts": optional(
    "sqlDatabases",
    "mongodbDatabases",
    "cassandraKeyspaces",
    "gremlinDatabases",
    "tables",
  ),
  "Microsoft.EventHub/namespaces": plain("eventhubs"),
  "Microsoft.HybridContainerService/provisionedClusters": [pools],
  "Microsoft.HybridContainerService/provisionedClusterInstances": [{ ...pools, isPartOfParent: isUnnamedPool }],
  "Microsoft.Kubernetes/connectedClusters": [
    {
      path: "providers/Microsoft.HybridContainerService/provisionedClusterInstances",
      parentKind: "ProvisionedCluster",
      apiVersion: "2024-01-01",
    },
  ],
  "Microsoft.ManagedIdentity/userAssignedIdentities": plain("federatedIdentityCredentials"),
  "Microsoft.Network/dnsZones": [...RECORD_SETS, ...plain("CAA"), { path: "NS", isPartOfParent: named("@") }],
  "Microsoft.Network/privateDnsZones": [...RECORD_SETS, ...plain("virtualNetworkLinks")],
  "Microsoft.Network/virtualNetworks": ["subnets", "virtualNetworkPeerings"].map((path) => ({
    path,
    declaredIn: path,
  })),
  "Microsoft.ServiceBus/namespaces": plain("queues", "topics"),
  "Microsoft.ServiceBus/namespaces/topics": plain("subscriptions"),
  "Microsoft.Sql/servers": [{ path: "databases", isPartOfParent: named("master") }],
  "Microsoft.Storage/storageAccounts": optional(
    "blobServices/default/containers",
    "fileServices/default/shares",
    "queueServices/default/queues",
    "tableServices/default/tables",
  ),
};

export function childCollections(id: string): ChildCollection[] {
  return ownInAnyCase(CHILDREN, providedType(segmentsOf(id) ?? []) || (parseId(id)?.type ?? RESOURCE_GROUP_TYPE)) ?? [];
}

/** Returns the children that a body declares inline, each as its path below the parent's id. */
export function declaredChildren(id: string, body: JsonObject): string[] {
  return childCollections(id).flatMap(({ path, declaredIn }) =>
    [(declaredIn && at(body, "properties", declaredIn)) ?? []]
      .flat()
      .flatMap((child) => textAt(child, "name") ?? [])
      .map((name) => idKey(`${path}/${name}`)),
  );
}
