import { idKey, isInside, isTopLevel, lastName, parseId } from "../../../arm/id.ts";
import {
  canonical,
  isObject,
  isUnset,
  type Json,
  type JsonObject,
  mapMembers,
  objectOrEmpty,
} from "../../../arm/json.ts";
import { withoutLikelySecrets } from "../../../arm/redact.ts";
import { MASK, scrub } from "../../../arm/secrets.ts";
import type { StoredResource } from "../../store/resources.ts";

export interface Comparison {
  before: StoredResource[];
  after: StoredResource[];
  /** These are the ids that the deployment wrote. */
  deployed: string[];
  /** These are the deployment's secure values, which no change may show. */
  secrets: string[];
}

/** Returns a resource's body without its write-only values. */
type Visible = (id: string, body: JsonObject) => JsonObject;

/** Describes what a deployment has done, in the form of ARM's what-if. */
export function resourceChanges(
  deploymentId: string,
  { before, after, deployed, secrets }: Comparison,
  visible: Visible,
): JsonObject[] {
  const byKey = (list: StoredResource[]): Map<string, StoredResource> => new Map(list.map((it) => [idKey(it.id), it]));
  const [was, is, written] = [byKey(before), byKey(after), new Set(deployed.map(idKey))];
  const group = /^(.*\/resourceGroups\/[^/]+)\/providers\//i.exec(deploymentId)?.[1];
  const hide = (value: Json | undefined, name = ""): Json | undefined =>
    value === undefined ? value : withoutLikelySecrets(scrubbed(value, secrets), name);
  return [...new Map([...was, ...is])].flatMap(([key, { id }]): JsonObject[] => {
    const [old, made] = [was.get(key), is.get(key)].map((it) => it && visible(id, objectOrEmpty(it.body)));
    const whole = (body?: JsonObject): Json | undefined =>
      body && hide({ id, name: lastName(id), type: parseId(id)?.type, ...body });
    const change = (changeType: string, delta?: Json[]): JsonObject[] => [
      { resourceId: id, changeType, before: whole(old), after: whole(made), delta },
    ];
    if (!old || !made) return change(made ? "Create" : "Delete");
    if (canonical(was.get(key)?.body) === canonical(is.get(key)?.body)) {
      if (written.has(key)) return change("NoChange", []);
      return group && isInside(id, group) && isTopLevel(id) ? change("Ignore") : [];
    }
    const delta = differences(old, made, "").map((it) => maskedDifference(it, hide));
    const onlySecrets = canonical(old) === canonical(made);
    if (onlySecrets)
      return change("Modify", [{ path: "properties", propertyChangeType: "Modify", before: MASK, after: MASK }]);
    return change(delta.length > 0 ? "Modify" : "NoChange", delta);
  });
}

interface Difference {
  path: string;
  /** This is the field's name or, for the value of a variable, the variable's. It may show that the value is a secret. */
  name: string;
  before: Json | undefined;
  after: Json | undefined;
}

/** Lists are compared item by item only if they are equally long. */
function differences(before: Json | undefined, after: Json | undefined, path: string, name = ""): Difference[] {
  if (canonical([before]) === canonical([after]) || (isUnset(before) && isUnset(after))) return [];
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
    return before.flatMap((item, index) => differences(item, after[index], `${path}[${index}]`, name));
  if (!isObject(before) || !isObject(after)) return [{ path, name, before, after }];
  const variable = typeof after.name === "string" ? after.name : name;
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
    differences(before[key], after[key], path ? `${path}.${key}` : key, key === "value" ? variable : key),
  );
}

function maskedDifference(
  { path, name, before, after }: Difference,
  hide: (value: Json | undefined, name: string) => Json | undefined,
): Json {
  const shown = hide(after, name);
  // What a secret replaces was probably a secret too.
  const hidesBefore = before !== undefined && canonical([shown]) !== canonical([after]);
  const propertyChangeType = before === undefined ? "Create" : after === undefined ? "Delete" : "Modify";
  return { path, propertyChangeType, before: hidesBefore ? MASK : hide(before, name), after: shown };
}

function scrubbed(value: Json, secrets: string[]): Json {
  if (typeof value === "string") return secrets.includes(value) && value ? MASK : scrub(value, secrets);
  if (Array.isArray(value)) return value.map((item) => scrubbed(item, secrets));
  return isObject(value) ? mapMembers(value, (member) => scrubbed(member, secrets)) : value;
}
