import { normalLocation } from "../../../arm/id.ts";
import { type Json, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { armIdentity, identityIn } from "./identity.ts";
import { block, type Codec, type Parameter, READ_ONLY, text, textMap, texts } from "./mapping.ts";

/** Returns a codec whose `read` is given only the values that Azure shows. */
export function codec(write: Codec["write"], read: (value: Json) => Json | undefined): { codec: Codec } {
  return { codec: { write, read: (value) => (value === undefined ? undefined : read(value)) } };
}

export function wordOf(value: Json | undefined): string {
  return typeof value === "string" ? value.toLowerCase() : "";
}

/** ARM has one of two words for the flag. */
export function words(on: string, off: string): { codec: Codec } {
  return codec(
    (value) => (value ? on : off),
    (value) => wordOf(value) === on.toLowerCase(),
  );
}

export const ENABLED = words("Enabled", "Disabled");
export const FLAG_AS_TEXT = words("true", "false");
export const NUMBER_AS_TEXT = codec((value) => JSON.stringify(value), Number);
export const NEGATED = codec(
  (value) => !value,
  (value) => !value,
);

/** ARM has a word for a parameter that is not set. */
export function noneAs(word: string): { codec: Codec; initial: string } {
  const read = (value: Json): Json | undefined => (wordOf(value) === word.toLowerCase() ? undefined : value);
  return { ...codec((value) => value, read), initial: word };
}

/** ARM has an object for each text of the list, with the text as this member. */
export function eachAs(member: string): { codec: Codec } {
  return codec(
    (value) => [value].flat().map((item) => ({ [member]: item })),
    (value) => [value].flat().flatMap((item) => textAt(item, member) ?? []),
  );
}

/** ARM has a list where the parameter is one block. */
export const AS_LIST = codec(
  (value) => [value],
  (value) => [value].flat()[0],
);

const asRegion = (value: Json): Json => (typeof value === "string" ? normalLocation(value) : value);

export const location = text("location", "The Azure region, such as westeurope.", codec(asRegion, asRegion));
export const tags = textMap("tags", "Labels on the Azure resource.");

export const edgeZone = text(
  "extendedLocation",
  "The edge zone of the region that it lies in.",
  codec(
    (name) => ({ name: asRegion(name), type: "EdgeZone" }),
    (value) => textAt(value, "name"),
  ),
);

export function identity(types: string): Parameter {
  const members = {
    type: text("type", types),
    identityIds: texts("identityIds", "The ARM ids of the user-assigned ones."),
    principalId: text("principalId", "The system-assigned identity's object id.", READ_ONLY),
    tenantId: text("tenantId", "Its tenant.", READ_ONLY),
  };
  const inArm = codec(
    (value) => armIdentity(objectOrEmpty(value)),
    (value) => identityIn({ identity: value }),
  );
  return block("identity", "Its managed identities.", members, inArm);
}
