import { at, type Json, type JsonObject, ownInAnyCase, textAt } from "../../../arm/json.ts";
import {
  type Obstacle,
  outcomeOf,
  type ParentRules,
  provisioningState,
  type ResourceType,
  type Unfinished,
} from "../../../arm/resource-type.ts";

/** A PostgreSQL server's state is not its provisioningState, and only in these does it take a write. */
const SERVER_AT_REST = /^(Ready|Succeeded|Failed|Canceled)$/i;

function serverObstacle(server: JsonObject): Obstacle | undefined {
  const state = textAt(server, "properties", "state");
  if (!state || SERVER_AT_REST.test(state)) return undefined;
  return /^(Stopped|Disabled)$/i.test(state)
    ? { reason: "ServerStopped", message: `The server is ${state}, and Azure takes no changes to it. Start it.` }
    : { reason: "ReconciliationBlocked", message: `The server is ${state}. The change waits until it is Ready.` };
}

function busyCluster(cluster: JsonObject): Obstacle | undefined {
  const state = provisioningState(cluster);
  const message = `The cluster is ${state}. The change waits until Azure has finished with it.`;
  return outcomeOf(state) === "running" ? { reason: "ReconciliationBlocked", message } : undefined;
}

function heldBackBy(obstacleIn: ParentRules["obstacleIn"]): Partial<ResourceType> {
  return { parent: { obstacleIn, childIn: () => undefined, mayHaveChosen: () => false } };
}

function unapprovedConnections(endpoint: JsonObject): Unfinished | undefined {
  const statusOf = (connection: Json): string =>
    textAt(connection, "properties", "privateLinkServiceConnectionState", "status") ?? "Pending";
  const waiting = [at(endpoint, "properties", "manualPrivateLinkServiceConnections") ?? []]
    .flat()
    .filter((connection) => statusOf(connection) !== "Approved")
    .map((connection) => `The connection ${textAt(connection, "name")} is ${statusOf(connection)}.`);
  if (waiting.length === 0) return undefined;
  return { message: `${waiting.join(" ")} Ask the owner of the service to approve it.` };
}

const PROTECTION_AT_REST =
  /^(ProtectionConfigured|ConfiguringProtectionFailed|Invalid|NotProtected|SoftDeleted|ProtectionStopped|(Backup|Retention)SchedulesSuspended)$/i;

/** A user's error is usually a role that the vault has yet to be given, and only a sync makes Azure try again. */
function unfinishedProtection(instance: JsonObject): Unfinished | undefined {
  const protection = at(instance, "properties", "protectionStatus");
  const [status, code] = [textAt(protection, "status"), textAt(protection, "errorDetails", "code")];
  if (!status || PROTECTION_AT_REST.test(status)) return undefined;
  const needsSync = /^ProtectionError$/i.test(status) && /UserError/i.test(code ?? "");
  return {
    message: `The backup instance's protection status is ${status}${code ? `, with the error ${code}` : ""}.`,
    action: needsSync ? { path: "sync", body: { syncType: "Default" } } : undefined,
  };
}

const RULES: Record<string, Partial<ResourceType>> = {
  // Azure gives a product a subscription of its own accord, and refuses to delete a product that has any.
  "Microsoft.ApiManagement/service/products": { deletion: { query: { deleteSubscriptions: "true" }, ifMatch: "*" } },
  "Microsoft.DataProtection/backupVaults/backupInstances": { unfinishedIn: unfinishedProtection },
  "Microsoft.DBforPostgreSQL/flexibleServers": { obstacleIn: serverObstacle },
  "Microsoft.DBforPostgreSQL/flexibleServers/databases": heldBackBy(serverObstacle),
  "Microsoft.DBforPostgreSQL/flexibleServers/firewallRules": heldBackBy(serverObstacle),
  "Microsoft.DocumentDB/cassandraClusters/dataCenters": heldBackBy(busyCluster),
  "Microsoft.Kusto/clusters/databases": heldBackBy(busyCluster),
  "Microsoft.Network/privateEndpoints": { unfinishedIn: unapprovedConnections },
};

/** Returns what ASO does around the writes and the deletion of one ARM type, beyond what it does for all. */
export function rulesOf(type: string): Partial<ResourceType> {
  return ownInAnyCase(RULES, type) ?? {};
}
