import { badRequest } from "./errors.ts";
import { normalLocation, RESOURCE_GROUP_TYPE } from "./id.ts";
import { type JsonObject, objectOrEmpty, textAt } from "./json.ts";
import type { ResourceType } from "./resource-type.ts";

const TAG_LIMITS = { count: 50, name: 512, value: 256 };
/** A tag that links two resources, as a web test's does, has the other's id in its name. */
const LINK = /^hidden-[\w-]+:[^<>%&\\?\p{Cc}]*$/iu;

/** Throws if the location or the tags break the rules that ARM has for every type. */
export function checkEnvelope(type: ResourceType, body: JsonObject): void {
  const location = textAt(body, "location");
  if (location !== undefined && !/^[a-z][a-z0-9]{1,39}$/.test(normalLocation(location))) {
    const isGroup = type.name === RESOURCE_GROUP_TYPE;
    const code = isGroup ? "LocationNotAvailableForResourceGroup" : "LocationNotAvailableForResourceType";
    const message = `"${location}" is not a region. Use one such as westeurope.`;
    throw badRequest(location ? code : "LocationRequired", message, "location");
  }
  const tags = Object.entries(objectOrEmpty(body.tags));
  if (tags.length > TAG_LIMITS.count)
    throw badRequest("InvalidTagCount", `A resource has at most ${TAG_LIMITS.count} tags.`, "tags");
  for (const [name, value] of tags) {
    if (/[<>%&\\?/\p{Cc}]/u.test(name.replace(LINK, "")) || name === "" || name.length > TAG_LIMITS.name) {
      const message = `Tag "${name}" needs a name of 1 to ${TAG_LIMITS.name} characters, with none of < > % & \\ ? /`;
      throw badRequest("InvalidTagNameCharacters", message, "tags");
    }
    if (typeof value === "string" && value.length > TAG_LIMITS.value) {
      const message = `The value of tag "${name}" is longer than ${TAG_LIMITS.value} characters.`;
      throw badRequest("InvalidTagValueLength", message, "tags");
    }
  }
}
