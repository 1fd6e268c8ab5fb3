import { lastName, parentOf, parseId } from "../../../../arm/id.ts";
import { at, type JsonObject, mergePatch, textAt } from "../../../../arm/json.ts";
import { subnetType, virtualNetworkType } from "../../../../arm/types/virtual-network.ts";
import { idWithin } from "../../../../kind/id-within.ts";
import { idInGroup, locatingText } from "../arm-id.ts";
import { AS_LIST, codec, ENABLED, eachAs } from "../codecs.ts";
import { defineMappedKinds } from "../define-mapped.ts";
import { block, blocks, flag, fromArm, text, texts, toArm } from "../mapping.ts";
import { RESOURCE_GROUP } from "../references.ts";
import { externalName } from "../spec.ts";
import { ADDRESS_POOL, addressPool, NETWORK_API_VERSION } from "./address-pool.ts";

/** A network's status shows these for each of its subnets too. */
export const subnetSettings = {
  addressPrefixes: texts(
    "properties",
    "Its ranges, in CIDR form.",
    codec(
      (value) =>
        Array.isArray(value) && value.length === 1 ? { addressPrefix: value[0] } : { addressPrefixes: value },
      (value) =>
        textAt(value, "addressPrefix") ? [textAt(value, "addressPrefix") ?? ""] : at(value, "addressPrefixes"),
    ),
  ),
  defaultOutboundAccessEnabled: flag(
    "properties.defaultOutboundAccess",
    "Whether it reaches the internet with no gateway.",
    { initial: true },
  ),
  delegation: blocks("properties.delegations", "The services that may put their own resources in it.", {
    name: text("name", "A name for the delegation."),
    serviceDelegation: block("properties", "The service.", {
      name: text("serviceName", "Its type, such as Microsoft.App/environments."),
      actions: texts("actions", "What it may do. Azure decides this by the service, so it is never compared.", {
        createOnly: true,
      }),
    }),
  }),
  privateEndpointNetworkPolicies: text(
    "properties.privateEndpointNetworkPolicies",
    "What applies to its private endpoints: Disabled, Enabled, NetworkSecurityGroupEnabled or RouteTableEnabled.",
    { initial: "Disabled" },
  ),
  privateLinkServiceNetworkPoliciesEnabled: flag(
    "properties.privateLinkServiceNetworkPolicies",
    "Whether network policies apply to its private link services.",
    { ...ENABLED, initial: true },
  ),
  serviceEndpoints: texts(
    "properties.serviceEndpoints",
    "The services that it reaches directly, such as Microsoft.Storage.",
    eachAs("service"),
  ),
  serviceEndpointPolicyIds: texts(
    "properties.serviceEndpointPolicies",
    "The ARM ids of the policies for those.",
    eachAs("id"),
  ),
};

const mapping = {
  resourceGroupName: text(undefined, "The resource group that holds its network."),
  virtualNetworkName: text(undefined, "The name of its network in Azure."),
  ...subnetSettings,
  ipAddressPool: block("properties.ipamPoolPrefixAllocations", ADDRESS_POOL, addressPool, AS_LIST),
  sharingScope: text("properties.sharingScope", "Tenant shares it with the tenant's other subscriptions."),
};

export const crossplaneSubnets = defineMappedKinds({
  service: "network",
  kind: "Subnet",
  plural: "subnets",
  versions: ["v1beta2", "v1beta1"],
  listsInV1beta1: true,
  description: "A subnet of a virtual network.",
  type: subnetType,
  apiVersion: NETWORK_API_VERSION,
  mapping,
  required: [],
  references: {
    resourceGroupName: RESOURCE_GROUP,
    virtualNetworkName: { service: "network", kind: "VirtualNetwork", value: "name" },
  },
  notInitial: ["resourceGroupName", "virtualNetworkName"],
  id(params, object, subscription) {
    const network = idInGroup(
      params,
      subscription,
      virtualNetworkType.name,
      locatingText(params, "virtualNetworkName"),
    );
    return idWithin(network, subnetType.name, externalName(object));
  },
  observe(resource) {
    const id = textAt(resource, "id") ?? "";
    const place = { resourceGroupName: parseId(id)?.resourceGroup, virtualNetworkName: lastName(parentOf(id)) };
    return { ...place, ...fromArm(mapping, resource) };
  },
  body: (params, _object, { actual }) => inFormOf(actual, toArm(mapping, params)),
});

/** Azure has two fields for a single range, and which of them holds it is no reason for a write. */
function inFormOf(actual: JsonObject | undefined, body: JsonObject): JsonObject {
  const range = textAt(body, "properties", "addressPrefix");
  const usesList = !textAt(actual, "properties", "addressPrefix") && at(actual, "properties", "addressPrefixes");
  return range && usesList ? mergePatch(body, { properties: { addressPrefix: null, addressPrefixes: [range] } }) : body;
}
