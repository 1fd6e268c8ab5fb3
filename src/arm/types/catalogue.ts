import type * as z from "zod";
import { own } from "../json.ts";
import { defineType, location, type ResourceType, tags } from "../resource-type.ts";
import { open, type Shape } from "../shape.ts";
import { agentPoolType } from "./agent-pool/type.ts";
import { containerAppType } from "./container-app/type.ts";
import { containerGroupType } from "./container-group/type.ts";
import { environmentCertificateType } from "./environment-certificate.ts";
import { environmentStorageType } from "./environment-storage.ts";
import { hybridAgentPoolType } from "./hybrid/agent-pool.ts";
import { connectedClusterType } from "./hybrid/connected-cluster.ts";
import { hybridVirtualNetworkType, storageSpaceType } from "./hybrid/infrastructure.ts";
import { instancePoolType, instanceType } from "./hybrid/instance/type.ts";
import { provisionedClusterType } from "./hybrid/provisioned-cluster.ts";
import { managedClusterType } from "./managed-cluster/type.ts";
import { managedEnvironmentType } from "./managed-environment.ts";
import { managementLockType } from "./management-lock.ts";
import { resourceGroupType } from "./resource-group.ts";
import { openIdentity, textSet } from "./traits.ts";
import { userAssignedIdentityType } from "./user-assigned-identity.ts";
import { subnetType, virtualNetworkType } from "./virtual-network.ts";
import { workspaceType } from "./workspace.ts";

/**
 * ArmResource, `check` and `plan` apply these types' schemas and traits. A test checks that every type in this folder
 * is listed. A type that only the local Azure needs is defined in its provider's folder instead.
 */
const CATALOGUE: ResourceType[] = [
  resourceGroupType,
  containerGroupType,
  workspaceType,
  managedEnvironmentType,
  environmentCertificateType,
  environmentStorageType,
  containerAppType,
  managedClusterType,
  agentPoolType,
  provisionedClusterType,
  hybridAgentPoolType,
  connectedClusterType,
  instanceType,
  instancePoolType,
  hybridVirtualNetworkType,
  storageSpaceType,
  virtualNetworkType,
  subnetType,
  userAssignedIdentityType,
  managementLockType,
];

const anyBody = open({ location, tags, identity: openIdentity, zones: textSet, properties: open({}) });

const generic = defineType({ name: "", body: anyBody, immutableCode: "InvalidResourceLocation" });

/** Returns a type of which only ARM's envelope is known. It accepts any api-version. */
export function genericType(name: string): ResourceType<z.infer<typeof anyBody>> {
  return { ...generic, name };
}

const CASELESS: Shape = { traits: { caseless: true } };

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
};

/** Adds traits that hold for any type that has these fields. They guide the merge, and refuse no body. */
function withUsualTraits(type: ResourceType): ResourceType {
  const { properties = {} } = type.shape;
  const sku: Shape = { properties: { name: { traits: { resets: ["tier", "size", "family"] } } } };
  const known = own(KNOWN_SETTINGS, type.name.toLowerCase());
  const settings = known && { properties: { ...properties.properties, properties: known } };
  return { ...type, shape: { ...type.shape, properties: { ...properties, sku, ...settings } } };
}

/** Returns the catalogue's type of this name, in any case, or else a generic type. */
export function typeNamed(name: string): ResourceType {
  return CATALOGUE.find((type) => type.name.toLowerCase() === name.toLowerCase()) ?? withUsualTraits(genericType(name));
}
