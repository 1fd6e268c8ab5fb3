import { idKey, lastName, normalLocation, parentOf } from "../../../arm/id.ts";
import { at, type Json, type JsonObject, mergePatch, objectOrEmpty, own, textAt } from "../../../arm/json.ts";
import { principalOf, stableGuid } from "../../arm/identities.ts";
import { computedKindOf } from "./computed-kinds.ts";
import { factsOf } from "./record-table.ts";

interface Facts {
  id: string;
  /** The name and the region are in lower case, as they are in a host name. */
  name: string;
  region: string;
  kind: string | undefined;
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

const site: Compute = ({ id, name }) => ({
  customDomainVerificationId: stableGuid("verification", idKey(id)),
  defaultHostName: `${name}.azurewebsites.invalid`,
  hostNames: [`${name}.azurewebsites.invalid`],
  outboundIpAddresses: "192.0.2.1",
  possibleOutboundIpAddresses: "192.0.2.1",
});

/** An account has an endpoint for each API, in one of these zones. */
const AI_APIS = {
  openai: `Azure OpenAI Legacy API - Latest moniker, OpenAI Dall-E API, OpenAI Language Model Instance API,
    OpenAI Moderations API, OpenAI Realtime API, OpenAI Sora API, OpenAI Whisper API, Token Service API`,
  "services.ai": "AI Foundry API, Azure AI Model Inference API, Cohere AI API, Content Understanding, Mistral AI API",
  cognitiveservices: `Computer Vision, Container, Content Safety, DocumentTranslation, FormRecognizer, Language,
    QuestionAnswering, Speech Services Speech to Text, Speech Services Speech to Text (Standard),
    Speech Services Text to Speech (Neural), Text Analytics, TextTranslation, Token, Voice Live Realtime API`,
};

const cognitiveServices: Compute = ({ name, kind, properties }) => {
  const urlIn = (zone: string): string =>
    `https://${textAt(properties, "customSubDomainName")?.toLowerCase() ?? name}.${zone}.invalid/`;
  const endpoints = Object.entries(AI_APIS).flatMap(([zone, apis]) =>
    apis.split(/,\s+/).map((api) => [api, urlIn(zone)] as const),
  );
  return {
    endpoint: urlIn(kind === "OpenAI" ? "openai" : "cognitiveservices"),
    endpoints: Object.fromEntries(endpoints),
  };
};

const cosmosDb: Compute = ({ name, region, properties }) => {
  const regions = [properties.locations ?? { locationName: region }].flat().map((location, failoverPriority) => {
    const locationName = textAt(location, "locationName") ?? region;
    const id = `${name}-${normalLocation(locationName)}`;
    return { id, locationName, failoverPriority, documentEndpoint: `https://${id}.documents.invalid:443/` };
  });
  const documentEndpoint = `https://${name}.documents.invalid:443/`;
  return {
    documentEndpoint,
    sqlEndpoint: documentEndpoint,
    capabilities: properties.capabilities ?? [],
    writeLocations: regions.slice(0, 1),
    readLocations: regions,
  };
};

/** Nobody is there to approve a connection, so each is approved unless it was sent with another status. */
function approved(connections: Json | undefined): Json | undefined {
  const state = { privateLinkServiceConnectionState: { status: "Approved", actionsRequired: "None" } };
  if (!Array.isArray(connections)) return undefined;
  return connections.map((connection) => mergePatch({ properties: state }, objectOrEmpty(connection)));
}

/** Host names end in `.invalid`, so that nothing is sent to a stranger's resource of the same name. */
const FILLED: Record<string, Compute> = {
  "microsoft.apimanagement/service": ({ name }) => ({ gatewayUrl: `https://${name}.azure-api.invalid` }),
  "microsoft.app/managedenvironments/javacomponents": ({ name }) => ({
    ingress: { fqdn: `${name}.azurecontainerapps.invalid` },
  }),
  "microsoft.app/sessionpools": ({ id, region }) => ({
    poolManagementEndpoint: `https://${region}.dynamicsessions.invalid${id.replace(/\/providers\/[^/]+/i, "")}`,
  }),
  "microsoft.appconfiguration/configurationstores": ({ name }) => ({ endpoint: `https://${name}.azconfig.invalid` }),
  "microsoft.cache/redisenterprise/databases": () => ({ port: 10_000 }),
  "microsoft.cache/redisenterprise": ({ name, region }) => ({ hostName: `${name}.${region}.redis.invalid` }),
  "microsoft.cognitiveservices/accounts": cognitiveServices,
  "microsoft.cognitiveservices/accounts/projects": ({ id, name }) => ({
    internalId: stableGuid("internal", idKey(id)).replaceAll("-", ""),
    endpoints: { "AI Foundry API": `https://${lastName(parentOf(id))}.services.ai.invalid/api/projects/${name}` },
  }),
  "microsoft.communication/communicationservices": ({ name }) => ({ hostName: `${name}.communication.invalid` }),
  "microsoft.communication/emailservices/domains"({ id, name, properties }) {
    const domain =
      properties.domainManagement === "AzureManaged" ? `${stableGuid("domain", idKey(id))}.azurecomm.invalid` : name;
    return { fromSenderDomain: domain, mailFromSenderDomain: domain, verificationRecords: {} };
  },
  "microsoft.databricks/workspaces": ({ id, name }) => ({
    workspaceId: stableGuid("workspace", idKey(id)),
    workspaceUrl: `${name}.azuredatabricks.invalid`,
  }),
  "microsoft.dbformariadb/servers": database("mariadb.database"),
  "microsoft.dbformysql/flexibleservers": database("mysql.database"),
  "microsoft.dbforpostgresql/servergroupsv2": ({ name }) => ({
    serverNames: [{ name: `${name}-c`, fullyQualifiedDomainName: `c-${name}.postgres.cosmos.invalid` }],
  }),
  "microsoft.dbforpostgresql/servers": database("postgres.database"),
  "microsoft.devcenter/devcenters": ({ name }) => ({ devCenterUri: `https://${name}.devcenter.invalid/` }),
  "microsoft.digitaltwins/digitaltwinsinstances": ({ name }) => ({ hostName: `${name}.digitaltwins.invalid` }),
  "microsoft.devices/iothubs": ({ name }) => ({
    hostName: `${name}.azure-devices.invalid`,
    eventHubEndpoints: { events: { endpoint: `sb://iothub-ns-${name}.servicebus.invalid/`, path: name } },
  }),
  "microsoft.documentdb/databaseaccounts": cosmosDb,
  "microsoft.documentdb/mongoclusters": ({ name }) => ({
    connectionString: `mongodb+srv://<user>:<password>@${name}.mongocluster.cosmos.invalid/?tls=true`,
  }),
  "microsoft.eventgrid/domains": eventGrid,
  "microsoft.eventgrid/topics": eventGrid,
  "microsoft.eventhub/namespaces": serviceBus,
  "microsoft.insights/components"({ id, tenant }) {
    const key = stableGuid("instrumentation", idKey(id));
    return {
      ApplicationId: lastName(id),
      TenantId: tenant,
      AppId: stableGuid("application", idKey(id)),
      InstrumentationKey: key,
      ConnectionString: `InstrumentationKey=${key};IngestionEndpoint=https://applicationinsights.invalid/`,
    };
  },
  "microsoft.keyvault/vaults/keys"({ id, name }) {
    const keyUri = `https://${lastName(parentOf(id))}.vault.invalid/keys/${name}`;
    return { keyUri, keyUriWithVersion: `${keyUri}/${stableGuid("version", idKey(id)).replaceAll("-", "")}` };
  },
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
    customDnsConfigs: properties.customDnsConfigs ?? [],
    networkInterfaces: [],
    manualPrivateLinkServiceConnections: approved(properties.manualPrivateLinkServiceConnections),
  }),
  "microsoft.network/publicipaddresses": ({ region, properties }) => {
    const label = textAt(properties, "dnsSettings", "domainNameLabel");
    // This range is kept for documentation, so nothing answers there.
    return { ipAddress: "192.0.2.1", dnsSettings: label && { fqdn: `${label}.${region}.cloudapp.invalid` } };
  },
  "microsoft.network/privatelinkservices": ({ id, name, region }) => ({
    alias: `${name}.${stableGuid("alias", idKey(id))}.${region}.azure.privatelinkservice`,
  }),
  "microsoft.network/trafficmanagerprofiles": ({ name, properties }) => ({
    dnsConfig: { fqdn: `${textAt(properties, "dnsConfig", "relativeName") ?? name}.trafficmanager.invalid` },
  }),
  "microsoft.notificationhubs/namespaces": serviceBus,
  "microsoft.relay/namespaces": serviceBus,
  "microsoft.search/searchservices": ({ name }) => ({ endpoint: `https://${name}.search.invalid` }),
  "microsoft.servicebus/namespaces": serviceBus,
  "microsoft.signalrservice/webpubsub": ({ name }) => ({
    hostName: `${name}.webpubsub.invalid`,
    externalIP: "192.0.2.1",
    publicPort: 443,
    serverPort: 443,
  }),
  "microsoft.signalrservice/signalr": ({ name }) => ({ hostName: `${name}.service.signalr.invalid` }),
  "microsoft.sql/servers": database("database"),
  "microsoft.subscription/aliases": ({ id, properties }) => ({
    subscriptionId: textAt(properties, "subscriptionId") ?? stableGuid("subscription", idKey(id)),
  }),
  "microsoft.synapse/workspaces": ({ name }) => ({
    connectivityEndpoints: {
      dev: `https://${name}.dev.azuresynapse.invalid`,
      sql: `${name}.sql.azuresynapse.invalid`,
      sqlOnDemand: `${name}-ondemand.sql.azuresynapse.invalid`,
    },
  }),
  "microsoft.web/sites": site,
  "microsoft.web/sites/slots": site,
  "microsoft.web/staticsites": ({ name }) => ({ defaultHostname: `${name}.azurestaticapps.invalid` }),
};

/** Returns a record's properties, with those that Azure computes and that templates and exports read. */
export function withComputedProperties(type: string, id: string, body: JsonObject, tenant: string): JsonObject {
  const properties = objectOrEmpty(at(body, "properties"));
  const [name, region] = [lastName(id).toLowerCase(), normalLocation(textAt(body, "location") ?? "global")];
  const facts = { id, name, region, kind: textAt(body, "kind"), properties, tenant };
  const computed = own(FILLED, type.toLowerCase())?.(facts) ?? {};
  return mergePatch({ ...fromTable(type, facts), ...properties }, computed);
}

/** Makes up a value for each read-only address and id that ASO's table gives the type. */
function fromTable(type: string, { id, name }: Facts): JsonObject {
  const host = `${name}.${type.replace(/^[^.]*\.|\/.*/g, "").toLowerCase()}.invalid`;
  const members = (factsOf(type).computed ?? []).map((path) => {
    const value = { url: `https://${host}/`, host, guid: stableGuid(path, idKey(id)) }[computedKindOf(path) ?? "guid"];
    return objectOrEmpty(
      path
        .split(".")
        .slice(1)
        .reduceRight<Json>((inner, key) => ({ [key]: inner }), value),
    );
  });
  return members.reduce(mergePatch, {});
}
