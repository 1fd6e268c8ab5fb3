import { own } from "../json.ts";
import type { ResourceType } from "../resource-type.ts";
import type { Shape } from "../shape.ts";

const CASELESS: Shape = { traits: { caseless: true } };
const ignoring = (text: RegExp): Shape => ({ traits: { ignoring: text.source } });

/** API Management indents a policy's XML in its own way. */
const POLICY = { value: ignoring(/(?<=>)\s+(?=<)|\r/) };
/** Azure SQL adds a slash to the container's address. */
const ASSESSMENT = { storageContainerPath: ignoring(/\/$/) };
/** To MySQL, `utf8` is another name for `utf8mb3`. */
const MYSQL_CHARSET = ignoring(/(?<=^utf8)mb3/);

/** These are the traits of some types' `properties` that a merge cannot do without. The keys are in lower case. */
const KNOWN_SETTINGS: Record<string, Record<string, Shape>> = {
  // Others add to a vault's policies through an action of its own, so the list is shared.
  "microsoft.keyvault/vaults": {
    accessPolicies: {
      traits: { keyedBy: ["objectId", "applicationId"], shared: true, children: true },
      items: { properties: { objectId: CASELESS, applicationId: CASELESS } },
    },
  },
  // A scale set's extensions are resources of their own too, but its reply gives no id by which to tell that.
  "microsoft.compute/virtualmachinescalesets": {
    virtualMachineProfile: {
      properties: {
        extensionProfile: {
          properties: {
            extensions: {
              traits: { keyedBy: ["name"], shared: true, children: true },
              items: { properties: { name: CASELESS } },
            },
          },
        },
      },
    },
  },
  // Cosmos DB shows a region by its display name, and adds the failover priority.
  "microsoft.documentdb/databaseaccounts": {
    locations: { traits: { keyedBy: ["locationName"] }, items: { properties: { locationName: CASELESS } } },
  },
  // Cosmos DB leaves its own `_etag` out of every index.
  "microsoft.documentdb/databaseaccounts/sqldatabases/containers": {
    resource: {
      properties: {
        indexingPolicy: {
          properties: { excludedPaths: { traits: { keyedBy: ["path"], azureAdds: '^/"_etag"/\\?$' } } },
        },
      },
    },
  },
  // Cosmos DB shows the type of a custom role as the number 1.
  "microsoft.documentdb/databaseaccounts/mongodbroledefinitions": { type: ignoring(/^(CustomRole|1)$/) },
  "microsoft.apimanagement/service/apis": { path: ignoring(/^\//), type: { traits: { fallback: "http" } } },
  "microsoft.apimanagement/service/policies": POLICY,
  "microsoft.apimanagement/service/apis/policies": POLICY,
  "microsoft.apimanagement/service/products/policies": POLICY,
  // API Management puts the service's id before a scope such as `/apis`.
  "microsoft.apimanagement/service/subscriptions": { scope: ignoring(/^\/subscriptions\/.*?\/service\/[^/]+/) },
  "microsoft.authorization/roledefinitions": { type: CASELESS },
  "microsoft.dbformysql/flexibleservers/databases": { charset: MYSQL_CHARSET, collation: MYSQL_CHARSET },
  "microsoft.dbforpostgresql/flexibleservers/databases": { charset: CASELESS },
  "microsoft.signalrservice/signalr": {
    features: { traits: { keyedBy: ["flag"] }, items: { properties: { value: CASELESS } } },
  },
  "microsoft.sql/servers/vulnerabilityassessments": ASSESSMENT,
  "microsoft.sql/servers/databases/vulnerabilityassessments": ASSESSMENT,
};

/** Azure reads `createMode` when it creates a resource, and mostly does not show it afterwards. */
const USUAL_SETTINGS: Record<string, Shape> = { createMode: { traits: { defaulted: true } } };

/** Adds traits that hold for any type that has these fields. They guide the merge, and refuse no body. */
export function withUsualTraits(type: ResourceType): ResourceType {
  const { properties = {} } = type.shape;
  const sku: Shape = { properties: { name: { traits: { resets: ["tier", "size", "family"] } } } };
  const known = { ...USUAL_SETTINGS, ...own(KNOWN_SETTINGS, type.name.toLowerCase()) };
  const settings = { properties: { ...properties.properties, properties: known } };
  return { ...type, shape: { ...type.shape, properties: { ...properties, sku, ...settings } } };
}
