import * as z from "zod";
import { lastName, parentOf, parseId } from "../../../../arm/id.ts";
import { type Json, type JsonObject, stringsIn, textAt } from "../../../../arm/json.ts";
import { typeNamed } from "../../../../arm/types/catalogue.ts";
import { idWithin } from "../../../../kind/id-within.ts";
import { idInGroup, locatingText } from "../arm-id.ts";
import { codec, tags } from "../codecs.ts";
import { defineMappedKinds } from "../define-mapped.ts";
import { blocks, fromArm, number, READ_ONLY, schemasOf, text, textMap, texts, toArm } from "../mapping.ts";
import { RESOURCE_GROUP } from "../references.ts";
import { externalName } from "../spec.ts";

const API_VERSION = "2018-05-01";
const ZONE_TYPE = "Microsoft.Network/dnsZones";
const TXT_TYPE = `${ZONE_TYPE}/TXT`;

const zone = {
  tags,
  nameServers: texts("properties.nameServers", "The servers to delegate it to.", READ_ONLY),
  numberOfRecordSets: number("properties.numberOfRecordSets", "How many record sets it has.", READ_ONLY),
  maxNumberOfRecordSets: number("properties.maxNumberOfRecordSets", "How many it may have.", READ_ONLY),
};

export const crossplaneDnsZones = defineMappedKinds({
  service: "network",
  kind: "DNSZone",
  plural: "dnszones",
  versions: ["v1beta2", "v1beta1"],
  description: "A public DNS zone. The external name is its domain.",
  type: typeNamed(ZONE_TYPE),
  apiVersion: API_VERSION,
  mapping: zone,
  parameters: (scope) =>
    z.object({
      ...schemasOf(zone, scope),
      soaRecord: z.unknown().describe("It is not acted on.").optional(),
    }) as z.ZodObject & z.ZodType<JsonObject>,
  required: [],
  notActedOn: ["soaRecord"],
  body: (params) => ({ location: "global", ...toArm(zone, params) }),
});

/** A string in a TXT record has at most 255 bytes, so upstream cuts a value into pieces of 254 characters. */
const IN_PIECES = codec(
  (value): Json =>
    stringsIn(value)
      .join("")
      .match(/.{1,254}/gs) ?? [],
  (pieces) => stringsIn(pieces).join(""),
);

const txt = {
  resourceGroupName: text(undefined, "The resource group that holds its zone."),
  zoneName: text(undefined, "The domain of its zone."),
  ttl: number("properties.TTL", "Seconds for which an answer may be kept.", { keepsZero: true }),
  record: blocks("properties.TXTRecords", "Its records.", { value: text("value", "The record's text.", IN_PIECES) }),
  tags: textMap("properties.metadata", "Labels on the record set."),
  fqdn: text("properties.fqdn", "Its whole name.", READ_ONLY),
};

export const crossplaneTxtRecords = defineMappedKinds({
  service: "network",
  kind: "DNSTXTRecord",
  plural: "dnstxtrecords",
  versions: ["v1beta1"],
  description: "The TXT records of one name in a public DNS zone. The external name is that name, within the zone.",
  type: typeNamed(TXT_TYPE),
  apiVersion: API_VERSION,
  mapping: txt,
  required: ["record", "ttl"],
  references: { resourceGroupName: RESOURCE_GROUP, zoneName: { service: "network", kind: "DNSZone", value: "name" } },
  notInitial: ["resourceGroupName", "zoneName"],
  id: (params, object, subscription) =>
    idWithin(
      idInGroup(params, subscription, ZONE_TYPE, locatingText(params, "zoneName")),
      TXT_TYPE,
      externalName(object),
    ),
  observe(resource) {
    const id = textAt(resource, "id") ?? "";
    return {
      resourceGroupName: parseId(id)?.resourceGroup,
      zoneName: lastName(parentOf(id)),
      ...fromArm(txt, resource),
    };
  },
});
