import { idKey, lastName, parseId } from "../../../arm/id.ts";
import { at, type Json, type JsonObject, own, textAt } from "../../../arm/json.ts";
import { stableGuid } from "../../arm/identities.ts";
import { type Directory, derivedSecret } from "../../arm/sign-in.ts";
import type { Timestamps } from "../../arm/system-data.ts";
import type { StoredResource } from "../../store/resources.ts";

interface Holder {
  /** This is the resource's own name, and `names` has those of its parents too. */
  name: string;
  names: string[];
  kind: string | undefined;
  createdAt: string;
  properties: Json | undefined;
  /** Returns the resource's key for one purpose. */
  key: (purpose: string) => string;
}

type Answer = (holder: Holder) => JsonObject;

/** Each of these space-separated names is that of a member which holds a key. */
const keys =
  (names: string): Answer =>
  ({ key }) =>
    Object.fromEntries(names.split(" ").map((name) => [name, key(name)]));

const PAIR = keys("primaryKey secondaryKey");

function withConnectionStrings(key: Holder["key"], connectionString: (key: string) => string): JsonObject {
  const [primaryKey, secondaryKey] = [key("primaryKey"), key("secondaryKey")];
  return {
    primaryKey,
    secondaryKey,
    primaryConnectionString: connectionString(primaryKey),
    secondaryConnectionString: connectionString(secondaryKey),
  };
}

/** Answers for an authorization rule. `builtIn` names one that Azure makes with the resource. */
const rule =
  (builtIn?: string): Answer =>
  ({ name, names, key }) => {
    const keyName = builtIn ?? name;
    const endpoint = `Endpoint=sb://${names[0]?.toLowerCase()}.servicebus.invalid/;SharedAccessKeyName=${keyName}`;
    const entity = !builtIn && names.length > 2 ? `;EntityPath=${names[1]}` : "";
    return { ...withConnectionStrings(key, (value) => `${endpoint};SharedAccessKey=${value}${entity}`), keyName };
  };

const RULE = { listkeys: rule() };
const NAMESPACE = { "authorizationrules/rootmanagesharedaccesskey/listkeys": rule("RootManageSharedAccessKey") };

const configurationStore: Answer = ({ name: store, key, createdAt }) => ({
  value: ["Primary", "Secondary", "Primary Read Only", "Secondary Read Only"].map((name) => {
    const [id, value] = [key(`${name} id`).replace(/\W/g, "").slice(0, 4), key(name)];
    const connectionString = `Endpoint=https://${store.toLowerCase()}.azconfig.invalid;Id=${id};Secret=${value}`;
    return { id, name, value, connectionString, lastModified: createdAt, readOnly: name.endsWith("Only") };
  }),
  nextLink: null,
});

const COSMOS_KEYS = {
  Primary: "primaryMasterKey",
  Secondary: "secondaryMasterKey",
  PrimaryReadonly: "primaryReadonlyMasterKey",
  SecondaryReadonly: "secondaryReadonlyMasterKey",
};

const cosmosConnections: Answer = ({ name, kind, key }) => ({
  connectionStrings: Object.entries(COSMOS_KEYS).map(([keyKind, purpose]) => {
    const [account, isMongo] = [name.toLowerCase(), kind?.toLowerCase() === "mongodb"];
    const connectionString = isMongo
      ? `mongodb://${account}:${encodeURIComponent(key(purpose))}@${account}.mongo.cosmos.invalid:10255/?ssl=true`
      : `AccountEndpoint=https://${account}.documents.invalid:443/;AccountKey=${key(purpose)};`;
    const description = `${keyKind.replace("Readonly", " Read-Only")} ${isMongo ? "MongoDB" : "SQL"} Connection String`;
    return { connectionString, description, keyKind, type: isMongo ? "MongoDB" : "Sql" };
  }),
});

const IOT_HUB_RIGHTS = {
  iothubowner: "RegistryWrite, ServiceConnect, DeviceConnect",
  service: "ServiceConnect",
  device: "DeviceConnect",
  registryRead: "RegistryRead",
  registryReadWrite: "RegistryWrite",
};

const iotHub: Answer = ({ key }) => ({
  value: Object.entries(IOT_HUB_RIGHTS).map(([keyName, rights]) => ({
    keyName,
    primaryKey: key(`${keyName} primary`),
    secondaryKey: key(`${keyName} secondary`),
    rights,
  })),
});

const registryCredentials: Answer = ({ name: username, key }) => ({
  username,
  passwords: ["password", "password2"].map((name) => ({ name, value: key(name) })),
});

/** A workspace has the keys of the resources that it is linked to. */
const workspace: Answer = (holder) => {
  const [insights, registry] = ["applicationInsights", "containerRegistry"].map((link) =>
    textAt(holder.properties, link),
  );
  return {
    userStorageKey: holder.key("userStorageKey"),
    userStorageArmId: textAt(holder.properties, "storageAccount") ?? null,
    appInsightsInstrumentationKey: insights ? stableGuid("instrumentation", idKey(insights)) : null,
    containerRegistryCredentials: registry ? registryCredentials({ ...holder, name: lastName(registry) }) : null,
    notebookAccessKeys: keys("primaryAccessKey secondaryAccessKey")(holder),
  };
};

/** The server's name does not resolve, since a record runs no cluster. */
function kubeconfig({ name, key }: Holder): string {
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server: `https://${name.toLowerCase()}.invalid` } }],
    users: [{ name, user: { token: key("token") } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
  return Buffer.from(JSON.stringify(config)).toString("base64");
}

/** These are the POST actions that list keys, by type and by path below the resource, both in lower case. */
const ACTIONS: Record<string, Record<string, Answer>> = {
  "microsoft.apimanagement/service/gateways": { listkeys: keys("primary secondary") },
  "microsoft.apimanagement/service/subscriptions": { listsecrets: PAIR },
  "microsoft.appconfiguration/configurationstores": { listkeys: configurationStore },
  "microsoft.batch/batchaccounts": { listkeys: keys("primary secondary") },
  "microsoft.cache/redisenterprise/databases": { listkeys: PAIR },
  "microsoft.cognitiveservices/accounts": { listkeys: keys("key1 key2") },
  "microsoft.communication/communicationservices": {
    listkeys: ({ name, key }) =>
      withConnectionStrings(
        key,
        (value) => `endpoint=https://${name.toLowerCase()}.communication.invalid/;accesskey=${value}`,
      ),
  },
  "microsoft.containerservice/fleets": {
    listcredentials: (holder) => ({ kubeconfigs: [{ name: "clusterUser", value: kubeconfig(holder) }] }),
  },
  "microsoft.devices/iothubs": { listkeys: iotHub },
  "microsoft.documentdb/databaseaccounts": {
    listkeys: keys("primaryMasterKey secondaryMasterKey primaryReadonlyMasterKey secondaryReadonlyMasterKey"),
    readonlykeys: keys("primaryReadonlyMasterKey secondaryReadonlyMasterKey"),
    listconnectionstrings: cosmosConnections,
  },
  "microsoft.documentdb/mongoclusters": {
    listconnectionstrings: ({ name }) => ({
      connectionStrings: [
        { connectionString: `mongodb+srv://<user>:<password>@${name}.mongocluster.cosmos.invalid/?tls=true` },
      ],
    }),
  },
  "microsoft.eventgrid/domains": { listkeys: keys("key1 key2") },
  "microsoft.eventgrid/topics": { listkeys: keys("key1 key2") },
  "microsoft.eventhub/namespaces": NAMESPACE,
  "microsoft.eventhub/namespaces/authorizationrules": RULE,
  "microsoft.eventhub/namespaces/eventhubs/authorizationrules": RULE,
  "microsoft.machinelearningservices/workspaces": { listkeys: workspace },
  "microsoft.machinelearningservices/workspaces/connections": { listsecrets: ({ properties }) => ({ properties }) },
  "microsoft.maps/accounts": { listkeys: PAIR },
  "microsoft.notificationhubs/namespaces": NAMESPACE,
  "microsoft.notificationhubs/namespaces/authorizationrules": RULE,
  "microsoft.notificationhubs/namespaces/notificationhubs": {
    "authorizationrules/defaultfullsharedaccesssignature/listkeys": rule("DefaultFullSharedAccessSignature"),
  },
  "microsoft.redhatopenshift/hcpopenshiftclusters": {
    requestadmincredential: (holder) => ({ kubeconfig: Buffer.from(kubeconfig(holder), "base64").toString() }),
  },
  "microsoft.redhatopenshift/openshiftclusters": {
    listadmincredentials: (holder) => ({ kubeconfig: kubeconfig(holder) }),
    listcredentials: ({ key }) => ({ kubeadminUsername: "kubeadmin", kubeadminPassword: key("password") }),
  },
  "microsoft.relay/namespaces": NAMESPACE,
  "microsoft.relay/namespaces/authorizationrules": RULE,
  "microsoft.search/searchservices": {
    listadminkeys: PAIR,
    listquerykeys: ({ key }) => ({ value: [{ name: null, key: key("query") }], nextLink: null }),
  },
  "microsoft.servicebus/namespaces": NAMESPACE,
  "microsoft.servicebus/namespaces/authorizationrules": RULE,
  "microsoft.servicebus/namespaces/queues/authorizationrules": RULE,
  "microsoft.servicebus/namespaces/topics/authorizationrules": RULE,
  "microsoft.signalrservice/signalr": {
    listkeys: ({ name, key }) =>
      withConnectionStrings(
        key,
        (value) => `Endpoint=https://${name.toLowerCase()}.service.signalr.invalid;AccessKey=${value};Version=1.0;`,
      ),
  },
  "microsoft.signalrservice/webpubsub": {
    listkeys: ({ name, key }) =>
      withConnectionStrings(
        key,
        (value) => `Endpoint=https://${name.toLowerCase()}.webpubsub.invalid;AccessKey=${value};Version=1.0;`,
      ),
  },
  "microsoft.web/sites": {
    "config/appsettings/list": () => ({ properties: {} }),
    "host/default/listkeys": ({ key }) => ({
      masterKey: key("master"),
      functionKeys: { default: key("default") },
      systemKeys: {},
    }),
  },
  "microsoft.web/sites/config": { list: ({ properties }) => ({ properties }) },
  "microsoft.web/staticsites": { listsecrets: ({ key }) => ({ properties: { apiKey: key("apiKey") } }) },
};

/** A record counts how often each of its keys has been regenerated. */
export interface KeyedState extends Timestamps {
  regenerations?: Record<string, number>;
}

type Keyed = StoredResource<unknown, KeyedState>;

/** Returns the record's key for one purpose. It lasts until it is regenerated, or the record is deleted. */
export function keyOf({ id, state }: Keyed, purpose: string, directory: Directory): string {
  const generation = String(own(state.regenerations, purpose) ?? 0);
  return derivedSecret(directory, idKey(id), state.createdAt, purpose, generation).toString("base64");
}

export function withRegeneratedKey<Record extends Keyed>(record: Record, purpose: string): Record {
  const { regenerations } = record.state;
  const state = {
    ...record.state,
    regenerations: { ...regenerations, [purpose]: (own(regenerations, purpose) ?? 0) + 1 },
  };
  return { ...record, state };
}

/** Answers a POST that lists a plain record's keys, which open nothing. */
export function listedKeys(record: Keyed, path: string[], directory: Directory): JsonObject | undefined {
  const { id, body, state } = record;
  const { type = "", names = [] } = parseId(id) ?? {};
  const answer = own(own(ACTIONS, type.toLowerCase()), path.join("/").toLowerCase());
  return answer?.({
    name: lastName(id),
    names,
    kind: textAt(body, "kind"),
    createdAt: state.createdAt,
    properties: at(body, "properties"),
    key: (purpose) => keyOf(record, purpose, directory),
  });
}
