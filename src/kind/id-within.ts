import { isValidName, providedType, RESOURCE_GROUP_TYPE, segmentsOf } from "../arm/id.ts";
import { fatalError } from "./reconcile-error.ts";

/** Builds the id of a resource of any type, below a subscription, a group, or a resource that it is in or extends. */
export function idWithin(parent: string, type: string, name: string): string {
  const segments = segmentsOf(parent);
  if (!segments) throw fatalError(`"${parent}" is not the id of a subscription, or of anything in one.`);
  if (!isValidName(name))
    throw fatalError(`"${name}" cannot be a name in Azure. Take out any slash, and name its parent separately.`);
  const base = `/${segments.join("/")}`;
  const [provider = "", ...levels] = type.split("/");

  if (type.toLowerCase() === RESOURCE_GROUP_TYPE.toLowerCase()) {
    if (segments.length > 2) throw fatalError("A resource group's parent is a subscription.");
    return `${base}/resourceGroups/${name}`;
  }
  if (levels.length === 1) return `${base}/providers/${type}/${name}`;
  // The parent's type is checked, or the id could be of another type than the one that the administrator allowed.
  const expected = [provider, ...levels.slice(0, -1)].join("/");
  if (providedType(segments).toLowerCase() !== expected.toLowerCase())
    throw fatalError(`The parent of a ${type} must be a ${expected}, and ${parent} is not.`);
  return `${base}/${levels.at(-1) ?? ""}/${name}`;
}
