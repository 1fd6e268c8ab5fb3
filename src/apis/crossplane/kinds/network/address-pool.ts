import { READ_ONLY, text, texts } from "../mapping.ts";

export const NETWORK_API_VERSION = "2025-01-01";

export const ADDRESS_POOL = "Takes the addresses from a pool of a network manager's, in place of fixed ranges.";

export const addressPool = {
  id: text("pool.id", "The pool's ARM id."),
  numberOfIpAddresses: text("numberOfIpAddresses", "How many addresses."),
  allocatedIpAddressPrefixes: texts("allocatedAddressPrefixes", "The ranges that the pool gave.", READ_ONLY),
};
