import { location, tags } from "../../../arm/resource-type.ts";
import { open } from "../../../arm/shape.ts";
import { text, texts } from "../../../kind/schema-fields.ts";
import { defineMappedKind } from "./define-mapped.ts";

const GROUP = "network.azure.com";
const VERSIONS: [string, ...string[]] = ["v1api20240301", "v1api20201101"];

export const asoVirtualNetwork = defineMappedKind({
  group: GROUP,
  kind: "VirtualNetwork",
  versions: VERSIONS,
  description: "A virtual network. Its subnets are objects of their own.",
  optional: {
    location,
    tags,
    addressSpace: open({ addressPrefixes: texts("Ranges in CIDR form.") }).describe("Its addresses."),
  },
  omitted: ["etag", "subnets", "virtualNetworkPeerings"],
});

export const asoSubnet = defineMappedKind({
  group: GROUP,
  kind: "VirtualNetworksSubnet",
  versions: VERSIONS,
  description: "A subnet of a virtual network.",
  optional: {
    addressPrefix: text("Its range, in CIDR form."),
    addressPrefixes: texts("Several ranges, in place of one."),
  },
});
