import { location, tags } from "../../../arm/resource-type.ts";
import { open } from "../../../arm/shape.ts";
import { subnetType, virtualNetworkType } from "../../../arm/types/virtual-network.ts";
import { text, texts } from "../../../kind/schema-fields.ts";
import { defineMappedKind } from "./define-mapped.ts";
import { asoResourceGroup } from "./resource-group.ts";

const GROUP = "network.azure.com";
const VERSIONS: [string, ...string[]] = ["v1api20240301", "v1api20201101", "v20250301"];

export const asoVirtualNetwork = defineMappedKind({
  group: GROUP,
  kind: "VirtualNetwork",
  plural: "virtualnetworks",
  versions: VERSIONS,
  description: "A virtual network. Its subnets are objects of their own.",
  type: virtualNetworkType,
  owner: asoResourceGroup,
  optional: {
    location,
    tags,
    addressSpace: open({ addressPrefixes: texts("Ranges in CIDR form.") }).describe("Its addresses."),
  },
});

export const asoSubnet = defineMappedKind({
  group: GROUP,
  kind: "VirtualNetworksSubnet",
  plural: "virtualnetworkssubnets",
  versions: VERSIONS,
  description: "A subnet of a virtual network.",
  type: subnetType,
  owner: asoVirtualNetwork,
  optional: {
    addressPrefix: text("Its range, in CIDR form."),
    addressPrefixes: texts("Several ranges, in place of one."),
  },
  envelope: [],
  wrapped: ["delegations"],
});
