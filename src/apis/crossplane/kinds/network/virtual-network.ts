import { virtualNetworkType } from "../../../../arm/types/virtual-network.ts";
import { edgeZone, location, tags } from "../codecs.ts";
import { defineMappedKinds } from "../define-mapped.ts";
import { block, blocks, flag, number, READ_ONLY, text, texts } from "../mapping.ts";
import { ADDRESS_POOL, addressPool, NETWORK_API_VERSION } from "./address-pool.ts";
import { subnetSettings } from "./subnet.ts";

const subnet = {
  id: text("id", "Its ARM id."),
  name: text("name", "Its name."),
  ...subnetSettings,
  routeTableId: text("properties.routeTable.id", "The ARM id of its route table."),
  securityGroup: text("properties.networkSecurityGroup.id", "The ARM id of its security group."),
};

export const crossplaneVirtualNetworks = defineMappedKinds({
  service: "network",
  kind: "VirtualNetwork",
  plural: "virtualnetworks",
  versions: ["v1beta2", "v1beta1"],
  listsInV1beta1: true,
  description: "A virtual network. Its subnets are objects of their own.",
  type: virtualNetworkType,
  apiVersion: NETWORK_API_VERSION,
  required: ["location"],
  mapping: {
    location,
    tags,
    edgeZone,
    addressSpace: texts("properties.addressSpace.addressPrefixes", "Its ranges, in CIDR form."),
    ipAddressPool: blocks("properties.addressSpace.ipamPoolPrefixAllocations", ADDRESS_POOL, addressPool),
    bgpCommunity: text("properties.bgpCommunities.virtualNetworkCommunity", "Its BGP community, as 12076:VALUE."),
    ddosProtectionPlan: block("properties", "The plan that protects it from floods of traffic.", {
      id: text("ddosProtectionPlan.id", "The plan's ARM id."),
      enable: flag("enableDdosProtection", "Whether the plan is in force."),
    }),
    encryption: block(
      "properties.encryption",
      "Encrypts the traffic between its machines.",
      { enforcement: text("enforcement", "AllowUnencrypted or DropUnencrypted.") },
      { toggle: ["enabled", true, false] },
    ),
    flowTimeoutInMinutes: number("properties.flowTimeoutInMinutes", "How long an idle connection is tracked."),
    privateEndpointVnetPolicies: text(
      "properties.privateEndpointVNetPolicies",
      "Basic allows more private endpoints.",
      { initial: "Disabled" },
    ),
    guid: text("properties.resourceGuid", "The GUID that Azure gave it.", READ_ONLY),
    dnsServers: texts("properties.dhcpOptions.dnsServers", "The addresses of its own DNS servers.", READ_ONLY),
    subnet: blocks("properties.subnets", "Its subnets.", subnet, READ_ONLY),
  },
});
