import { lastName, parentOf, parseId } from "../../../arm/id.ts";
import { textAt } from "../../../arm/json.ts";
import { genericType } from "../../../arm/types/catalogue.ts";
import { userAssignedIdentityType } from "../../../arm/types/user-assigned-identity.ts";
import { idWithin } from "../../../kind/id-within.ts";
import { fatalError } from "../../../kind/reconcile-error.ts";
import { armIdIn, idInExternalName, idInGroup, requireAgreement } from "./arm-id.ts";
import { location, noneAs, tags } from "./codecs.ts";
import { defineMappedKinds } from "./define-mapped.ts";
import { RESOURCE_GROUP_NAME } from "./definition.ts";
import { fromArm, READ_ONLY, text, texts } from "./mapping.ts";
import { IDENTITY, RESOURCE_GROUP } from "./references.ts";
import { externalName } from "./spec.ts";

export const IDENTITY_API_VERSION = "2024-11-30";

const identity = {
  name: text(undefined, "Its name in Azure."),
  resourceGroupName: text(undefined, RESOURCE_GROUP_NAME),
  location,
  tags,
  isolationScope: text("properties.isolationScope", "Regional keeps it to resources of its region.", noneAs("None")),
  clientId: text("properties.clientId", "The id with which a workload signs in as it.", READ_ONLY),
  principalId: text("properties.principalId", "Its object id, to which roles are assigned.", READ_ONLY),
  tenantId: text("properties.tenantId", "Its tenant.", READ_ONLY),
};

export const crossplaneIdentities = defineMappedKinds({
  service: "managedidentity",
  kind: "UserAssignedIdentity",
  plural: "userassignedidentities",
  versions: ["v1beta1"],
  description: "A managed identity, which several resources may sign in as.",
  type: userAssignedIdentityType,
  apiVersion: IDENTITY_API_VERSION,
  mapping: identity,
  required: ["location", "name"],
  references: { resourceGroupName: RESOURCE_GROUP },
  namedById: true,
  id(params, object, subscription) {
    const { name: type } = userAssignedIdentityType;
    const [external, name] = [idInExternalName(object, type), textAt(params, "name")];
    if (external && !(name && params.resourceGroupName)) return external;
    if (name) return requireAgreement(external, idInGroup(params, subscription, type, name));
    throw fatalError("spec.forProvider.name is missing. Set it, or give the ARM id as the external name.");
  },
  observe(resource) {
    const id = textAt(resource, "id") ?? "";
    return { name: lastName(id), resourceGroupName: parseId(id)?.resourceGroup, ...fromArm(identity, resource) };
  },
});

const credentialType = genericType(`${userAssignedIdentityType.name}/federatedIdentityCredentials`);

const credential = {
  userAssignedIdentityId: text(undefined, "The ARM id of the identity that the token signs in as."),
  parentId: text(undefined, "The older name of userAssignedIdentityId."),
  resourceGroupName: text(undefined, "It has no effect, because the identity's id has the group."),
  issuer: text("properties.issuer", "The URL of the token's issuer."),
  subject: text("properties.subject", "The token's subject, such as system:serviceaccount:NAMESPACE:NAME."),
  audience: texts("properties.audiences", "The token's one audience, which is usually api://AzureADTokenExchange."),
};

export const crossplaneFederatedCredentials = defineMappedKinds({
  service: "managedidentity",
  kind: "FederatedIdentityCredential",
  plural: "federatedidentitycredentials",
  versions: ["v1beta1"],
  description: "Lets a token from another issuer, such as a cluster, sign in as a managed identity.",
  type: credentialType,
  apiVersion: IDENTITY_API_VERSION,
  mapping: credential,
  required: ["audience", "issuer", "subject"],
  references: { userAssignedIdentityId: IDENTITY, parentId: IDENTITY, resourceGroupName: RESOURCE_GROUP },
  notInitial: ["parentId"],
  notActedOn: ["resourceGroupName"],
  neverLateInitialised: ["userAssignedIdentityId", "parentId", "resourceGroupName"],
  id(params, object) {
    const parentIn = (name: string): string => armIdIn(name, textAt(params, name), userAssignedIdentityType.name);
    const parent = parentIn(params.parentId ? "parentId" : "userAssignedIdentityId");
    if (params.userAssignedIdentityId && parentIn("userAssignedIdentityId").toLowerCase() !== parent.toLowerCase())
      throw fatalError("spec.forProvider.parentId and userAssignedIdentityId name different identities. Take one out.");
    return idWithin(parent, credentialType.name, externalName(object));
  },
  observe(resource) {
    const id = textAt(resource, "id") ?? "";
    const parentId = parentOf(id);
    const resourceGroupName = parseId(id)?.resourceGroup;
    return { userAssignedIdentityId: parentId, parentId, resourceGroupName, ...fromArm(credential, resource) };
  },
});
