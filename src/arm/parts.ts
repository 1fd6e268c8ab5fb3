import { badRequest } from "./errors.ts";
import { lastName, providedType, segmentsOf } from "./id.ts";
import { at, type JsonObject, objectOrEmpty, omit, ownInAnyCase, textAt } from "./json.ts";

/** A part is a setting in a resource's body that an object of its own manages, as if it were a child resource. */
export interface Part {
  /** Returns the name and the properties of each part of this type that the parent has. */
  itemsIn(parent: JsonObject): [name: string, properties: JsonObject][];
  /** Returns the PATCH of the parent that gives one part these properties, or without them removes it. */
  patch(parent: JsonObject, name: string, properties: JsonObject | undefined): JsonObject;
}

/** An environment has at most one DNS suffix, so its id always ends in this. */
export const ONLY_PART = "default";

const INGRESS = ["properties", "configuration", "ingress"];

const domainsOf = (app: JsonObject): JsonObject[] =>
  [at(app, ...INGRESS, "customDomains") ?? []].flat().map(objectOrEmpty);

const appDomains: Part = {
  itemsIn: (app) => domainsOf(app).map((domain) => [textAt(domain, "name") ?? "", omit(domain, ["name"])]),
  patch(app, name, properties) {
    if (!at(app, ...INGRESS)) {
      const message = `App ${lastName(textAt(app, "id") ?? "")} has no ingress, which a custom domain needs. Give it one.`;
      throw badRequest("IngressNotEnabled", message);
    }
    const others = domainsOf(app).filter((domain) => textAt(domain, "name")?.toLowerCase() !== name.toLowerCase());
    const customDomains = properties ? [...others, { name, ...properties }] : others;
    return { properties: { configuration: { ingress: { customDomains } } } };
  },
};

const environmentDomain: Part = {
  itemsIn(environment) {
    const dnsSuffix = textAt(environment, "properties", "customDomainConfiguration", "dnsSuffix");
    return dnsSuffix ? [[ONLY_PART, { dnsSuffix }]] : [];
  },
  patch: ({ location }, _name, properties) => ({
    location,
    properties: { customDomainConfiguration: properties ?? null },
  }),
};

const PARTS: Record<string, Part> = {
  "Microsoft.App/containerApps/customDomainName": appDomains,
  "Microsoft.App/managedEnvironments/customDomainConfiguration": environmentDomain,
};

/** Returns `undefined` for any type that ARM itself serves. */
export function partOfType(type: string): Part | undefined {
  return ownInAnyCase(PARTS, type);
}

export function partAt(id: string): Part | undefined {
  return partOfType(providedType(segmentsOf(id) ?? []));
}
