import { createHmac } from "node:crypto";
import { badRequest } from "../../../arm/errors.ts";
import { lastName } from "../../../arm/id.ts";
import { type Json, textAt } from "../../../arm/json.ts";
import type { Account } from "./types.ts";

const VERSION = "2015-04-05";

/** Answers listAccountSas with a signature that Azurite accepts. */
export function accountSas({ id, state }: Account, body: Json | undefined): string {
  const field = (name: string): string => textAt(body, `signed${name}`) ?? "";
  const missing = ["Services", "ResourceTypes", "Permission", "Expiry"].find((name) => !field(name));
  if (missing) throw badRequest("InvalidValuesForRequestParameters", `The request needs signed${missing}.`);
  // The members are in the order in which they are signed.
  const signed = {
    sp: field("Permission"),
    ss: field("Services"),
    srt: field("ResourceTypes"),
    st: field("Start"),
    se: field("Expiry"),
    sip: field("Ip"),
    spr: field("Protocol"),
    sv: VERSION,
  };
  const key = Buffer.from(textAt(body, "keyToSign") === "key2" ? state.keys.key2 : state.keys.key1, "base64");
  const sig = createHmac("sha256", key)
    .update([lastName(id), ...Object.values(signed), ""].join("\n"))
    .digest("base64");
  return new URLSearchParams(Object.entries({ ...signed, sig }).filter(([, value]) => value)).toString();
}
