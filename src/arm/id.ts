import { type Json, stringsIn } from "./json.ts";

export const RESOURCE_GROUP_TYPE = "Microsoft.Resources/resourceGroups";
export const ALIAS_TYPE = "Microsoft.Subscription/aliases";

/** The id of a resource group, or of a resource within one. */
export interface ResourceId {
  /** This is empty for a subscription's alias, which belongs to the tenant. */
  subscription: string;
  /** This is empty for a resource on the subscription itself, such as a role assignment. */
  resourceGroup: string;
  /** This is the full type, such as `Microsoft.ContainerService/managedClusters/agentPools`. */
  type: string;
  /** There is one name for each level of the type, and none for a resource group. */
  names: string[];
  /** An extension resource, such as a role assignment, has the resource that it is on here, unless that is a group. */
  scope?: ResourceId;
}

/** Refuses the names that could make an id point somewhere other than it seems to, once it is in a URL. */
export function isValidName(name: string): boolean {
  return /^[^/\\\p{Cc}]+$/u.test(name) && name !== "." && name !== "..";
}

export function parseId(id: string): ResourceId | undefined {
  return parseInGroup(id) ?? parseInSubscription(id) ?? parseQuota(id) ?? parseAlias(id);
}

function parseAlias(id: string): ResourceId | undefined {
  const [, name = ""] = /^\/providers\/Microsoft\.Subscription\/aliases\/([^/]+)$/i.exec(id) ?? [];
  return isValidName(name) ? { subscription: "", resourceGroup: "", type: ALIAS_TYPE, names: [name] } : undefined;
}

/** A quota is an extension of one provider's region in a subscription. */
function parseQuota(id: string): ResourceId | undefined {
  const pattern =
    /^\/subscriptions\/([^/]+)\/providers\/([^/]+\/locations)\/([^/]+)\/providers\/(Microsoft\.Quota\/quotas)\/([^/]+)$/i;
  const [, subscription = "", regions = "", region = "", type = "", name = ""] = pattern.exec(id) ?? [];
  const scope = { subscription, resourceGroup: "", type: regions, names: [region] };
  return segmentsOf(id) && name ? childId(scope, type, name) : undefined;
}

function parseInSubscription(id: string): ResourceId | undefined {
  const [, subscription = "", type = "", name = ""] =
    /^\/subscriptions\/([^/]+)\/providers\/(Microsoft\.Authorization\/\w+)\/([^/]+)$/i.exec(id) ?? [];
  return [subscription, name].every(isValidName) ? { subscription, resourceGroup: "", type, names: [name] } : undefined;
}

function parseInGroup(id: string): ResourceId | undefined {
  const match =
    /^\/subscriptions\/([^/]+)\/resourceGroups\/([^/]+)(?:\/providers\/([^/]+)((?:\/[^/]+\/[^/]+)+))?\/?$/i.exec(id);
  const [, subscription, resourceGroup, provider, rest = ""] = match ?? [];
  if (subscription === undefined || resourceGroup === undefined) return undefined;
  const segments = provider === undefined ? [] : ["providers", provider, ...rest.split("/").slice(1)];
  if (![subscription, resourceGroup, ...segments].every(isValidName)) return undefined;

  let found = groupId(subscription, resourceGroup);
  let above = "";
  for (let index = 0; index < segments.length; index += 2) {
    const [level = "", name = ""] = segments.slice(index, index + 2);
    const opensProvider = level.toLowerCase() === "providers";
    if (opensProvider && index + 2 === segments.length) return undefined;
    above = opensProvider ? name : `${above}/${level}`;
    if (!opensProvider) found = childId(found, above, name);
  }
  return found;
}

export function formatId({ subscription, resourceGroup, type, names, scope }: ResourceId): string {
  const group = resourceGroup || names.length === 0 ? `/resourceGroups/${resourceGroup}` : "";
  const root = type === ALIAS_TYPE && !subscription ? "" : `/subscriptions/${subscription}${group}`;
  const base = scope ? formatId(scope) : root;
  if (names.length === 0) return base;
  const [provider = "", ...levels] = type.split("/");
  return `${base}/providers/${provider}${names.map((name, index) => `/${levels[index] ?? ""}/${name}`).join("")}`;
}

export function groupId(subscription: string, resourceGroup: string): ResourceId {
  return { subscription, resourceGroup, type: RESOURCE_GROUP_TYPE, names: [] };
}

/** A top-level type under a resource gives an extension resource, whose `scope` is that resource. */
export function childId(parent: ResourceId, type: string, name: string): ResourceId {
  if (parent.names.length > 0 && type.split("/").length === 2) return { ...parent, type, names: [name], scope: parent };
  return { ...parent, type, names: [...parent.names, name] };
}

/** Returns the resource or group that holds this resource. A resource group has no parent. */
export function parentId(id: ResourceId): ResourceId | undefined {
  if (id.names.length === 0 || !id.resourceGroup) return undefined;
  if (id.names.length === 1) return id.scope ?? groupId(id.subscription, id.resourceGroup);
  return { ...id, type: id.type.slice(0, id.type.lastIndexOf("/")), names: id.names.slice(0, -1) };
}

/** Splits the id of a subscription, or of anything in one, into segments that alternate between level and name. */
export function segmentsOf(id: string): string[] | undefined {
  const segments = id.replace(/\/$/, "").split("/").slice(1);
  const wellFormed = /^\/subscriptions\//i.test(id) && segments.length % 2 === 0 && segments.every(isValidName);
  return wellFormed ? segments : undefined;
}

/** Returns the type that follows the id's last `providers`. It is empty for a subscription or a resource group. */
export function providedType(segments: string[]): string {
  const start = segments.findLastIndex((segment, index) => index % 2 === 0 && segment.toLowerCase() === "providers");
  return start < 0
    ? ""
    : [segments[start + 1], ...segments.slice(start + 2).filter((_, index) => index % 2 === 0)].join("/");
}

export function isIdOfType(id: string, type: string): boolean {
  const found = providedType(segmentsOf(id) ?? []) || parseId(id)?.type;
  return found?.toLowerCase() === type.toLowerCase();
}

/** Says whether a resource lies directly in its group, and under no other resource. */
export function isTopLevel(id: string): boolean {
  const parsed = parseId(id);
  return parsed?.names.length === 1 && !parsed.scope;
}

export function nameOf(id: ResourceId): string {
  return id.names.at(-1) ?? id.resourceGroup;
}

/** Does what `nameOf` does, for an id in text that is known to be well formed. */
export function lastName(id: string): string {
  return id.slice(id.lastIndexOf("/") + 1);
}

/** Does what `parentId` does, for the well-formed id of a nested resource in text. */
export function parentOf(id: string): string {
  return id.split("/").slice(0, -2).join("/");
}

/** ARM matches ids without regard to case, so this is the form to compare and index by. */
export function idKey(id: ResourceId | string): string {
  return (typeof id === "string" ? id : formatId(id)).toLowerCase();
}

/** Says whether a resource lies within another, at any depth. No resource lies within itself. */
export function isInside(id: string, outer: string): boolean {
  return idKey(id).startsWith(`${idKey(outer)}/`);
}

/** Returns the form in which locations are compared, because `West US 2` and `westus2` are one region. */
export function normalLocation(location: string): string {
  return location.replaceAll(" ", "").toLowerCase();
}

/** Returns the ARM ids that a value names. Some are keys, as those of an identity's `userAssignedIdentities` are. */
export function idsIn(value: Json | undefined): string[] {
  return stringsIn(value, { withKeys: true }).filter((text) => /^\/subscriptions\//i.test(text));
}
