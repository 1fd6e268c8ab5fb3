import { idKey, lastName, normalLocation, parentOf } from "../../../arm/id.ts";
import { at, type Json, type JsonObject, mergePatch, objectOrEmpty, own, textAt } from "../../../arm/json.ts";
import { principalOf, stableGuid } from "../../arm/identities.ts";

interface Facts {
  id: string;
  /** The name and the region are in lower case, as they are in a host name. */
  name: string;
  region: string;
  /** These are the properties that were sent. */
  properties: JsonObject;
  tenant: string;
}

type Compute = (facts: Facts) => JsonObject;

const database =
  (service: string): Compute =>
  ({ name }) => ({ fullyQualifiedDomainName: `${name}.${service}.invalid` });

const serviceBus: Compute = ({ name }) => ({ serviceBusEndpoint: `https://${name}.servicebus.invalid:443/` });

const eventGrid: Compute = ({ name, region }) => ({
  endpoint: `https://${name}.${region}-1.eventgrid.invalid/api/events`,
});

/** Nobody is there to approve a connection, so each is approved unless it was sent with another status. */
function approved(connections: Json | undefined): Json | undefined {
  const state = { privateLinkServiceConnectionState: { status: "Approved", actionsRequired: "None" } };
  if (!Array.isArray(connections)) return undefined;
  return connections.map((connection) => mergePatch({ properties: state }, objectOrEmpty(connection)));
}

/** Host names end in `.invalid`, so that nothing is sent to a stranger's resource of the same name. */
const FILLED: Record<string, Compute> = {
  "microsoft.appconfiguration/configurationstores": ({ name }) => ({ endpoint: `https://${name}.azconfig.invalid` }),
  "microsoft.cache/redis": ({ name }) => ({ hostName: `${name}.redis.cache.invalid`, port: 6379, sslPort: 6380 }),
  "microsoft.cache/redisenterprise": ({ name, region }) => ({ hostName: `${name}.${region}.redis.invalid` }),
  "microsoft.cognitiveservices/accounts": ({ name }) => ({
    endpoint: `https://${name}.cognitiveservices.invalid/`,
    endpoints: { "OpenAI Language Model Instance API": `https://${name}.openai.invalid/` },
  }),
  "microsoft.communication/communicationservices": ({ name }) => ({ hostName: `${name}.communication.invalid` }),
  "microsoft.containerregistry/registries": ({ name }) => ({ loginServer: `${name}.azurecr.invalid` }),
  "microsoft.dbformariadb/servers": database("mariadb.database"),
  "microsoft.dbformysql/flexibleservers": database("mysql.database"),
  "microsoft.dbforpostgresql/flexibleservers": database("postgres.database"),
  "microsoft.devices/iothubs": ({ name }) => ({ hostName: `${name}.azure-devices.invalid` }),
  "microsoft.documentdb/databaseaccounts": ({ name }) => ({
    documentEndpoint: `https://${name}.documents.invalid:443/`,
  }),
  "microsoft.documentdb/mongoclusters": ({ name }) => ({
    connectionString: `mongodb+srv://<user>:<password>@${name}.mongocluster.cosmos.invalid/?tls=true`,
  }),
  "microsoft.eventgrid/domains": eventGrid,
  "microsoft.eventgrid/topics": eventGrid,
  "microsoft.eventhub/namespaces": serviceBus,
  "microsoft.insights/components"({ id }) {
    const key = stableGuid("instrumentation", idKey(id));
    return {
      AppId: stableGuid("application", idKey(id)),
      InstrumentationKey: key,
      ConnectionString: `InstrumentationKey=${key};IngestionEndpoint=https://applicationinsights.invalid/`,
    };
  },
  "microsoft.keyvault/vaults": ({ name }) => ({ vaultUri: `https://${name}.vault.invalid/` }),
  "microsoft.kubernetesconfiguration/extensions": ({ id, tenant }) => ({
    aksAssignedIdentity: { principalId: principalOf(id).principalId, tenantId: tenant },
  }),
  "microsoft.kusto/clusters": ({ name, region }) => ({
    uri: `https://${name}.${region}.kusto.invalid`,
    dataIngestionUri: `https://ingest-${name}.${region}.kusto.invalid`,
  }),
  "microsoft.machinelearningservices/registries": ({ id, name, region }) => ({
    discoveryUrl: `https://${region}.api.azureml.invalid/registrymanagement/v1.0/registries/${name}/discovery`,
    mlFlowRegistryUri: `azureml://${region}.api.azureml.invalid/mlflow/v1.0${id}`,
  }),
  "microsoft.network/dnszones": () => ({ nameServers: [1, 2, 3, 4].map((n) => `ns${n}-01.azure-dns.invalid.`) }),
  "microsoft.network/dnszones/txt": ({ id, name }) => ({
    fqdn: `${name === "@" ? "" : `${name}.`}${lastName(parentOf(id))}.`,
  }),
  "microsoft.network/privateendpoints": ({ properties }) => ({
    privateLinkServiceConnections: approved(properties.privateLinkServiceConnections),
    manualPrivateLinkServiceConnections: approved(properties.manualPrivateLinkServiceConnections),
  }),
  "microsoft.network/privatelinkservices": ({ id, name, region }) => ({
    alias: `${name}.${stableGuid("alias", idKey(id))}.${region}.azure.privatelinkservice`,
  }),
  "microsoft.network/trafficmanagerprofiles": ({ name, properties }) => ({
    dnsConfig: { fqdn: `${textAt(properties, "dnsConfig", "relativeName") ?? name}.trafficmanager.invalid` },
  }),
  "microsoft.notificationhubs/namespaces": serviceBus,
  "microsoft.servicebus/namespaces": serviceBus,
  "microsoft.signalrservice/signalr": ({ name }) => ({ hostName: `${name}.service.signalr.invalid` }),
  "microsoft.sql/servers": database("database"),
  "microsoft.subscription/aliases": ({ id, properties }) => ({
    subscriptionId: textAt(properties, "subscriptionId") ?? stableGuid("subscription", idKey(id)),
  }),
  "microsoft.web/sites": ({ name }) => ({ defaultHostName: `${name}.azurewebsites.invalid` }),
};

/** Returns a record's properties, with those that Azure computes and that templates and exports read. */
export function withComputedProperties(type: string, id: string, body: JsonObject, tenant: string): JsonObject {
  const properties = objectOrEmpty(at(body, "properties"));
  const [name, region] = [lastName(id).toLowerCase(), normalLocation(textAt(body, "location") ?? "global")];
  const computed = own(FILLED, type.toLowerCase())?.({ id, name, region, properties, tenant });
  return computed ? mergePatch(properties, computed) : properties;
}
