export const RESOURCE_GROUP_TYPE = "Microsoft.Resources/resourceGroups";

/** The id of a resource group, or of a resource within one. */
export interface ResourceId {
  subscription: string;
  resourceGroup: string;
  /** Such as `Microsoft.ContainerService/managedClusters/agentPools`. */
  type: string;
  /** One name for each level of the type; none for a resource group. */
  names: string[];
}

/** Anything else could make an id point somewhere other than it seems to once it is in a URL. */
export function isValidName(name: string): boolean {
  return /^[^/\\\p{Cc}]+$/u.test(name) && name !== "." && name !== "..";
}

export function parseId(id: string): ResourceId | undefined {
  const match =
    /^\/subscriptions\/([^/]+)\/resourceGroups\/([^/]+)(?:\/providers\/([^/]+)((?:\/[^/]+\/[^/]+)+))?\/?$/i.exec(id);
  const [, subscription, resourceGroup, provider, rest = ""] = match ?? [];
  if (subscription === undefined || resourceGroup === undefined) return undefined;
  const segments = rest.split("/").slice(1);
  if (![subscription, resourceGroup, provider ?? "-", ...segments].every(isValidName)) return undefined;
  const type = provider ? [provider, ...segments.filter((_, index) => index % 2 === 0)].join("/") : RESOURCE_GROUP_TYPE;
  return { subscription, resourceGroup, type, names: segments.filter((_, index) => index % 2 === 1) };
}

export function formatId({ subscription, resourceGroup, type, names }: ResourceId): string {
  const group = `/subscriptions/${subscription}/resourceGroups/${resourceGroup}`;
  if (names.length === 0) return group;
  const [provider = "", ...levels] = type.split("/");
  return `${group}/providers/${provider}${names.map((name, index) => `/${levels[index] ?? ""}/${name}`).join("")}`;
}

export function groupId(subscription: string, resourceGroup: string): ResourceId {
  return { subscription, resourceGroup, type: RESOURCE_GROUP_TYPE, names: [] };
}

export function childId(parent: ResourceId, type: string, name: string): ResourceId {
  return { ...parent, type, names: [...parent.names, name] };
}

/** The resource or group that holds this one. A resource group has none. */
export function parentId(id: ResourceId): ResourceId | undefined {
  if (id.names.length === 0) return undefined;
  if (id.names.length === 1) return groupId(id.subscription, id.resourceGroup);
  return { ...id, type: id.type.slice(0, id.type.lastIndexOf("/")), names: id.names.slice(0, -1) };
}

export function nameOf(id: ResourceId): string {
  return id.names.at(-1) ?? id.resourceGroup;
}

/** ARM matches ids without regard to case, so this is the form to compare and index by. */
export function idKey(id: ResourceId | string): string {
  return (typeof id === "string" ? id : formatId(id)).toLowerCase();
}

/** `West US 2` and `westus2` are one place. */
export function normalLocation(location: string): string {
  return location.replaceAll(" ", "").toLowerCase();
}
