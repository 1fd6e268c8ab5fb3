import * as z from "zod";
import { type ArmError, badRequest } from "../errors.ts";
import { nameOf } from "../id.ts";
import { isObject, type Json, type JsonObject, mapMembers, objectOrEmpty } from "../json.ts";
import { defineType, location, tags } from "../resource-type.ts";
import { open } from "../shape.ts";
import { parseRange } from "./address-range.ts";
import { monthlyVersions } from "./api-versions.ts";
import { caseless, childList, keyedList, link, resetting, text } from "./traits.ts";
import { repeated, type ValidationErrors } from "./validation.ts";

const API_VERSIONS = monthlyVersions(2017, 2026, ["01"]);

const subnetProperties = open({
  addressPrefix: resetting(text, "addressPrefixes"),
  addressPrefixes: resetting(z.array(text), "addressPrefix"),
  delegations: keyedList(open({ name: caseless, properties: open({ serviceName: caseless }) }), "name"),
  serviceEndpoints: keyedList(open({ service: caseless }), "service"),
  natGateway: link,
  networkSecurityGroup: link,
  routeTable: link,
  privateEndpointNetworkPolicies: caseless,
  privateLinkServiceNetworkPolicies: caseless,
});

const subnetBody = open({ properties: subnetProperties });

const networkBody = open({
  tags,
  properties: open({
    addressSpace: open({ addressPrefixes: z.array(text) }),
    subnets: childList(open({ name: caseless, properties: subnetProperties })),
    ddosProtectionPlan: link,
  }),
}).extend({ location });

export type SubnetBody = z.infer<typeof subnetBody>;
export type VirtualNetworkBody = z.infer<typeof networkBody>;

export function subnetPrefixes({ properties }: SubnetBody): string[] {
  return properties?.addressPrefix ? [properties.addressPrefix] : (properties?.addressPrefixes ?? []);
}

function* validateName(name: string, longest: number): ValidationErrors {
  if (/^[a-z0-9]([-\w.]*\w)?$/i.test(name) && name.length <= longest) return;
  const rule = `Use up to ${longest} letters, digits, and inner hyphens, underscores or full stops.`;
  yield badRequest("InvalidResourceName", `"${name}" cannot be the name of a network or subnet. ${rule}`);
}

function validatePrefixes(owner: string, prefixes: string[]): ArmError[] {
  const example = "such as 10.1.0.0/16";
  if (prefixes.length === 0) return [badRequest("NoAddressPrefix", `${owner} needs an address prefix, ${example}.`)];
  return prefixes
    .filter((prefix) => !parseRange(prefix))
    .map((prefix) =>
      badRequest("InvalidCIDRNotation", `${owner}: "${prefix}" is not a block's first address and length, ${example}.`),
    );
}

function validateSubnet(name: string, subnet: SubnetBody): ArmError[] {
  return [...validateName(name, 80), ...validatePrefixes(`Subnet "${name}"`, subnetPrefixes(subnet))];
}

/** A subnet lists every address that is in use. With Azure CNI, that is thousands of entries and some megabytes. */
function withoutIpConfigurations(resource: JsonObject): JsonObject {
  const without = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(without);
    if (!isObject(value)) return value;
    return mapMembers(value, (member, key) => (key === "ipConfigurations" ? undefined : without(member)));
  };
  return { ...resource, properties: without(objectOrEmpty(resource.properties)) };
}

export const virtualNetworkType = defineType({
  name: "Microsoft.Network/virtualNetworks",
  apiVersions: API_VERSIONS,
  body: networkBody,
  filledByAzure: ["resourceGuid", "ipConfigurations"],
  forStatus: withoutIpConfigurations,
  immutableCode: "InvalidRequestFormat",
  stateTracksCreation: true,
  validate: ({ properties: { addressSpace, subnets = [] } = {} }, id) => [
    ...validateName(nameOf(id), 64),
    ...validatePrefixes("addressSpace", addressSpace?.addressPrefixes ?? []),
    ...subnets.flatMap((subnet) => validateSubnet(subnet.name ?? "", subnet)),
    ...repeated(subnets.map(({ name = "" }) => name.toLowerCase())).map((name) =>
      badRequest("InvalidRequestFormat", `Two subnets are named "${name}". Rename one.`),
    ),
  ],
});

export const subnetType = defineType({
  name: "Microsoft.Network/virtualNetworks/subnets",
  apiVersions: API_VERSIONS,
  body: subnetBody,
  filledByAzure: ["ipConfigurations"],
  forStatus: withoutIpConfigurations,
  immutableCode: "InvalidRequestFormat",
  stateTracksCreation: true,
  validate: (subnet, id) => validateSubnet(nameOf(id), subnet),
});
