import { childId, formatId, idKey, isValidName, lastName, type ResourceId } from "../../../arm/id.ts";
import { at, type Json, type JsonObject, mergePatch, objectOrEmpty, omit, own, textAt } from "../../../arm/json.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { present } from "../../arm/present.ts";
import { write } from "../../arm/write.ts";
import type { Resources, StoredResource } from "../../store/resources.ts";

interface ChildList {
  /** This is the list's path below `properties`. Its last step is also the name of the children's type. */
  path: string[];
  /** By default, a PUT that has no list deletes the children, as one with an empty list does. */
  keptIfOmitted?: true;
  /** Returns an item from the child's own reply. By default they are the same. */
  asItem?: (child: JsonObject) => JsonObject;
}

/** These parents list children that are also resources of their own. The keys are in lower case. */
const LISTS: Record<string, ChildList> = {
  "microsoft.compute/virtualmachinescalesets": {
    path: ["virtualMachineProfile", "extensionProfile", "extensions"],
    asItem: ({ name, properties }) => ({
      name,
      properties: omit(objectOrEmpty(properties), ["protectedSettings", "provisioningState"]),
    }),
  },
  "microsoft.network/loadbalancers": { path: ["inboundNatRules"] },
  "microsoft.network/networksecuritygroups": { path: ["securityRules"] },
  "microsoft.network/routetables": { path: ["routes"] },
  "microsoft.network/virtualnetworks": { path: ["virtualNetworkPeerings"], keptIfOmitted: true },
};

const nameIn = (item: Json): string => textAt(item, "name") ?? "";

/** Keeps a parent's list and the children's own records as one, so that a PUT of the parent can erase a child. */
export class ListedChildren {
  constructor(
    private readonly resources: Resources,
    private readonly handlerOf: (type: string) => ResourceHandler,
  ) {}

  /** Makes the children those that a body lists. Returns the body without them. */
  store<Body>(parent: ResourceId, body: Body): Body {
    const list = own(LISTS, parent.type.toLowerCase());
    if (!list) return body;
    const listed = at(body, "properties", ...list.path) ?? (list.keptIfOmitted ? undefined : []);
    if (!Array.isArray(listed)) return body;
    const type = `${parent.type}/${list.path.at(-1)}`;
    const named = listed.filter((item) => isValidName(nameIn(item)));
    const kept = new Set(named.map((item) => idKey(nameIn(item))));
    for (const child of this.resources.list(formatId(parent), type))
      if (!kept.has(idKey(lastName(child.id)))) this.resources.remove(child);
    for (const item of named)
      write(this.resources, this.handlerOf(type), {
        id: childId(parent, type, nameIn(item)),
        sent: objectOrEmpty(item),
      });
    const rest = listed.filter((item) => !named.includes(item));
    return (named.length > 0 ? withList(objectOrEmpty(body), list, rest) : body) as Body;
  }

  /** Undoes what `store` did to a body. */
  restore(type: string, id: string, body: JsonObject): JsonObject {
    return this.#add(type, id, body, (child) => ({ name: lastName(child.id), ...objectOrEmpty(child.body) }));
  }

  /** Adds the children to a reply. */
  show(type: string, id: string, shown: JsonObject): JsonObject {
    return this.#add(type, id, shown, (child, { path, asItem = (item) => item }) =>
      asItem(omit(present(this.handlerOf(`${type}/${path.at(-1)}`), child, false), ["systemData"])),
    );
  }

  /** An item that has no record of its own, as in an older store, stays in the list. */
  #add(
    type: string,
    id: string,
    body: JsonObject,
    itemOf: (child: StoredResource, list: ChildList) => Json,
  ): JsonObject {
    const list = own(LISTS, type.toLowerCase());
    if (!list) return body;
    const children = this.resources.list(id, `${type}/${list.path.at(-1)}`).map((child) => itemOf(child, list));
    const others = [at(body, "properties", ...list.path) ?? []]
      .flat()
      .filter((item) => !children.some((child) => idKey(nameIn(child)) === idKey(nameIn(item))));
    return children.length > 0 ? withList(body, list, [...others, ...children]) : body;
  }
}

function withList(body: JsonObject, { path }: ChildList, items: Json[]): JsonObject {
  return mergePatch(body, { properties: path.reduceRight<Json>((inner, key) => ({ [key]: inner }), items) });
}
