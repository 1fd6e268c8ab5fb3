import { parseId } from "../../../arm/id.ts";
import { at, type Json, type JsonObject, own, ownInAnyCase, textAt } from "../../../arm/json.ts";
import type { ObservedResource } from "../../../kind/azure-kind.ts";
import { fromAzure, type Resolvable } from "../../../kind/lookup.ts";
import { fatalError, ReconcileError } from "../../../kind/reconcile-error.ts";
import { fromArm } from "../table/from-arm.ts";
import type { Version } from "../table/table.ts";
import type { Exportable, Exportables } from "./exports.ts";

type Read = (observed: Required<ObservedResource>, apiVersion: string) => Resolvable<string | undefined>;
type Reads = Record<string, Read>;

function textOf(value: Json | undefined): string | undefined {
  return value === undefined || value === null || typeof value === "object" ? undefined : String(value);
}

const property =
  (path: string): Read =>
  ({ actual }) =>
    textOf(at(actual, "properties", ...path.split(".")));

/** Reads a value from the reply to a POST. The action's path is relative to the resource. */
const posted =
  (action: string, pick: (reply: JsonObject | undefined) => Json | undefined): Read =>
  ({ id }, apiVersion) =>
    fromAzure({ verb: "post", path: `${id}/${action}`, apiVersion }, (reply) => textOf(pick(reply)));

/** Each of these space-separated names is that of a member of the action's reply. */
function members(action: string, names: string): Reads {
  return Object.fromEntries(names.split(" ").map((name) => [name, posted(action, (reply) => at(reply, name))]));
}

function itemWith(list: Json | undefined, key: string, value: string | undefined): Json | undefined {
  return [list ?? []].flat().find((item) => textAt(item, key) === value);
}

const KEYS = "primaryKey secondaryKey";
const RULE_KEYS = `${KEYS} primaryConnectionString secondaryConnectionString`;
const ofRule = members("listKeys", RULE_KEYS);
const ofRootRule = members("authorizationRules/RootManageSharedAccessKey/listKeys", RULE_KEYS);
const ofServer = { fullyQualifiedDomainName: property("fullyQualifiedDomainName") };

const ofConfigurationStore = ["Primary", "Secondary", "Primary Read Only", "Secondary Read Only"].flatMap((name) =>
  Object.entries({ Key: "value", KeyID: "id", ConnectionString: "connectionString" }).map(([suffix, member]) => [
    name.replaceAll(" ", "").replace(/^./, (first) => first.toLowerCase()) + suffix,
    posted("listKeys", (reply) => at(itemWith(reply?.value, "name", name), member)),
  ]),
);

const ofIotHub = ["iotHubOwner", "service", "device", "registryRead", "registryReadWrite"].flatMap((policy) =>
  Object.entries({ PrimaryKey: "primaryKey", SecondaryKey: "secondaryKey" }).map(([suffix, member]) => [
    policy + suffix,
    posted("listkeys", (reply) =>
      at(itemWith(reply?.value, "keyName", policy.replace("HubOwner", "hubowner")), member),
    ),
  ]),
);

const storageKey = (name: string): Read =>
  posted("listKeys", (reply) => at(itemWith(reply?.keys, "keyName", name), "value"));
const storageEndpoints = ["blob", "dfs", "file", "queue", "table", "web"].map((service) => [
  `${service}Endpoint`,
  property(`primaryEndpoints.${service}`),
]);

const ofWorkspace = (...path: string[]): Read => posted("listKeys", (reply) => at(reply, ...path));
const registryPassword = (name: string): Read =>
  posted("listKeys", (reply) =>
    at(itemWith(at(reply, "containerRegistryCredentials", "passwords"), "name", name), "value"),
  );

const decoded = (base64: string | undefined): string | undefined => base64 && Buffer.from(base64, "base64").toString();

/** The error is a passing one, so that an object stays Ready while its credential is being renewed. */
const issuedKubeconfig: Read = ({ id }, apiVersion) =>
  fromAzure({ verb: "issue", path: `${id}/requestAdminCredential`, apiVersion }, (reply) => {
    if (reply) return textAt(reply, "kubeconfig");
    throw new ReconcileError("passing", "CredentialPending", "Azure is issuing the admin credential.", 15_000);
  });

/** This says where Azure has each value of `operatorSpec.secrets`, by ARM type. */
const SECRETS: Record<string, Reads> = {
  "Microsoft.ApiManagement/service/gateways": {
    primaryKey: posted("listKeys", (reply) => reply?.primary),
    secondaryKey: posted("listKeys", (reply) => reply?.secondary),
  },
  "Microsoft.ApiManagement/service/subscriptions": members("listSecrets", KEYS),
  "Microsoft.AppConfiguration/configurationStores": Object.fromEntries(ofConfigurationStore) as Reads,
  "Microsoft.Cache/redis": {
    ...members("listKeys", KEYS),
    hostName: property("hostName"),
    port: property("port"),
    sslPort: property("sslPort"),
  },
  "Microsoft.Cache/redisEnterprise/databases": members("listKeys", KEYS),
  "Microsoft.CognitiveServices/accounts": members("listKeys", "key1 key2"),
  "Microsoft.Communication/communicationServices": ofRule,
  "Microsoft.ContainerService/fleets": {
    userCredentials: posted("listCredentials", (reply) => decoded(textAt([reply?.kubeconfigs].flat()[0], "value"))),
  },
  "Microsoft.DBforMariaDB/servers": ofServer,
  "Microsoft.DBforMySQL/flexibleServers": ofServer,
  "Microsoft.DBforPostgreSQL/flexibleServers": ofServer,
  "Microsoft.Devices/IotHubs": Object.fromEntries(ofIotHub) as Reads,
  "Microsoft.DocumentDB/databaseAccounts": {
    ...members("listKeys", "primaryMasterKey secondaryMasterKey primaryReadonlyMasterKey secondaryReadonlyMasterKey"),
    documentEndpoint: property("documentEndpoint"),
  },
  "Microsoft.EventGrid/topics": members("listKeys", "key1 key2"),
  "Microsoft.EventHub/namespaces": ofRootRule,
  "Microsoft.EventHub/namespaces/authorizationRules": ofRule,
  "Microsoft.EventHub/namespaces/eventhubs/authorizationRules": ofRule,
  "Microsoft.MachineLearningServices/workspaces": {
    ...members("listKeys", "appInsightsInstrumentationKey userStorageKey"),
    containerRegistryUserName: ofWorkspace("containerRegistryCredentials", "username"),
    containerRegistryPassword: registryPassword("password"),
    containerRegistryPassword2: registryPassword("password2"),
    primaryNotebookAccessKey: ofWorkspace("notebookAccessKeys", "primaryAccessKey"),
    secondaryNotebookAccessKey: ofWorkspace("notebookAccessKeys", "secondaryAccessKey"),
  },
  "Microsoft.NotificationHubs/namespaces": ofRootRule,
  "Microsoft.NotificationHubs/namespaces/notificationHubs": members(
    "authorizationRules/DefaultFullSharedAccessSignature/listKeys",
    RULE_KEYS,
  ),
  "Microsoft.RedHatOpenShift/hcpOpenShiftClusters": { adminCredentials: issuedKubeconfig },
  "Microsoft.RedHatOpenShift/openShiftClusters": {
    // ASO leaves this kubeconfig in base64, so that is what its readers expect.
    adminCredentials: posted("listAdminCredentials", (reply) => reply?.kubeconfig),
    username: posted("listCredentials", (reply) => reply?.kubeadminUsername),
    password: posted("listCredentials", (reply) => reply?.kubeadminPassword),
  },
  "Microsoft.Search/searchServices": {
    adminPrimaryKey: posted("listAdminKeys", (reply) => reply?.primaryKey),
    adminSecondaryKey: posted("listAdminKeys", (reply) => reply?.secondaryKey),
    // The query key that a service is created with has no name.
    queryKey: posted("listQueryKeys", (reply) => at(itemWith(reply?.value, "name", undefined), "key")),
  },
  "Microsoft.ServiceBus/namespaces": { ...ofRootRule, endpoint: property("serviceBusEndpoint") },
  "Microsoft.ServiceBus/namespaces/authorizationRules": ofRule,
  "Microsoft.ServiceBus/namespaces/topics/authorizationRules": ofRule,
  "Microsoft.SignalRService/signalR": ofRule,
  "Microsoft.Storage/storageAccounts": {
    key1: storageKey("key1"),
    key2: storageKey("key2"),
    ...(Object.fromEntries(storageEndpoints) as Reads),
  },
};

/** These values of `operatorSpec.configMaps` are not in the resource's own status. */
const CONFIG_MAPS: Reads = {
  primaryNicPrivateIpAddress({ actual }, apiVersion) {
    const path = textAt([at(actual, "properties", "networkInterfaces")].flat()[0], "id") ?? "";
    if (!parseId(path)) return undefined;
    return fromAzure({ verb: "get", path, apiVersion }, (nic) => {
      const addresses = [at(nic, "properties", "ipConfigurations")].flat();
      return textAt(
        addresses.find((address) => at(address, "properties", "primary")),
        "properties",
        "privateIPAddress",
      );
    });
  },
};

/** Returns what one version of a kind can export. A value that Slipway cannot fetch is refused when it is asked for. */
export function exportablesOf(type: string, { secrets, configMaps, status, apiVersion }: Version): Exportables {
  const exportable = (name: string, read: Read | undefined): [string, Exportable] => [
    name,
    {
      description: `Where to write ${name}.`,
      read(observed) {
        if (!read) throw fatalError(`Slipway cannot export ${name} of a ${type}. Take it out of spec.operatorSpec.`);
        return read(observed, apiVersion);
      },
    },
  ];
  const inStatus =
    (path: string): Read =>
    ({ actual }) =>
      textOf(at(fromArm(status, actual), ...path.split(".")));
  const ofConfigMaps = Object.entries(configMaps ?? {}).map(([name, path]) =>
    exportable(name, path ? inStatus(path) : own(CONFIG_MAPS, name)),
  );
  return {
    secrets:
      secrets && Object.fromEntries(secrets.map((name) => exportable(name, own(ownInAnyCase(SECRETS, type), name)))),
    configMaps: configMaps && Object.fromEntries(ofConfigMaps),
  };
}
