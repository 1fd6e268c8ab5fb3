import type * as z from "zod";
import { defineType, location, type ResourceType, tags } from "../resource-type.ts";
import { open } from "../shape.ts";
import { agentPoolType } from "./agent-pool/type.ts";
import { containerAppType } from "./container-app/type.ts";
import { containerGroupType } from "./container-group/type.ts";
import { containerJobType } from "./container-job.ts";
import { appDomainType, environmentDomainType } from "./custom-domains.ts";
import { daprComponentType } from "./dapr-component.ts";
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
import { withUsualTraits } from "./usual-traits.ts";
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
  environmentDomainType,
  daprComponentType,
  containerAppType,
  appDomainType,
  containerJobType,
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

/** Returns the catalogue's type of this name, in any case, or else a generic type. */
export function typeNamed(name: string): ResourceType {
  return CATALOGUE.find((type) => type.name.toLowerCase() === name.toLowerCase()) ?? withUsualTraits(genericType(name));
}
