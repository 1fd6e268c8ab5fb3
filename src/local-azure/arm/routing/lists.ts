import { idKey, isTopLevel, normalLocation } from "../../../arm/id.ts";
import type { JsonObject } from "../../../arm/json.ts";
import { type Resources, type StoredResource, shownState } from "../../store/resources.ts";
import type { Listed, ListLag } from "../faults/list-lag.ts";
import type { HandlerLookup, ResourceHandler } from "../handler.ts";
import { inApiVersion, present } from "../present.ts";
import type { ArmReply, ArmRequest } from "../request.ts";
import { listFilter } from "./list-filter.ts";

export interface ListDependencies {
  resources: Resources;
  listLag: ListLag;
  handlerFor: HandlerLookup;
}

const PAGE_SIZE = 100;

/** ARM's own list of tracked resources shows only these members. */
const TRACKED = "id name type sku kind managedBy location zones extendedLocation identity plan tags systemData";

/** Answers requests for the resources that a subscription, a group or a parent holds. */
export class Lists {
  constructor(private readonly deps: ListDependencies) {}

  ofType(scope: string, handler: ResourceHandler, request: ArmRequest): ArmReply {
    const filter = request.query.get("$filter");
    const own = handler.listAt?.(scope, filter);
    const members = own ? inKeyOrder(own) : this.#members(scope, handler.type.name, request);
    const show = (member: Listed): JsonObject =>
      inApiVersion(handler, member.shown ?? present(handler, member, false), request);
    return page({ members, wanted: listFilter(own ? null : filter) }, show, request);
  }

  /** Each of Azure's services has its own filters for children. Only a handler with `listAt` acts on them. */
  ofChildren(parent: string, handler: ResourceHandler, request: ArmRequest): ArmReply {
    const query = new URLSearchParams(request.query);
    if (!handler.listAt) query.delete("$filter");
    return this.ofType(parent, handler, { ...request, query });
  }

  /** Answers ARM's own list, `/resources`, which has every tracked type. */
  ofTracked(scope: string, request: ArmRequest): ArmReply {
    const matches = listFilter(request.query.get("$filter"));
    const wanted = (member: Listed): boolean => isTracked(member) && matches(member);
    const withState = /\bprovisioningState\b/i.test(request.query.get("$expand") ?? "");
    const show = (member: Listed): JsonObject => {
      const handler = this.deps.handlerFor(member.id);
      const shown = member.shown ?? (handler ? present(handler, member, false) : { id: member.id });
      return {
        ...Object.fromEntries(TRACKED.split(" ").map((name) => [name, shown[name]])),
        // This list has ARM's spelling of a type and a region, even where the service's replies have another.
        type: handler?.type.name,
        location: typeof shown.location === "string" ? normalLocation(shown.location) : undefined,
        provisioningState: withState ? shownState(member) : undefined,
      };
    };
    return page({ members: this.#members(scope, undefined, request), wanted }, show, request);
  }

  #members(scope: string, type: string | undefined, request: ArmRequest): Iterable<Listed> {
    const { resources, listLag } = this.deps;
    const past = listLag.asSeenBy(request, { scope, type });
    return past ? inKeyOrder(past) : resources.range({ scope, type, after: String(lastKeyGiven(request)) });
  }
}

/** Locks, role assignments and policies are not among a group's resources. */
function isTracked({ id }: StoredResource): boolean {
  return isTopLevel(id) && !/\/Microsoft\.Authorization\/[^/]+\/[^/]+$/i.test(id);
}

function inKeyOrder(members: Listed[]): Listed[] {
  return members
    .map((member) => ({ member, key: keyOf(member) }))
    .sort((a, b) => a.key.compare(b.key))
    .map(({ member }) => member);
}

function keyOf({ id }: Listed): Buffer {
  return Buffer.from(idKey(id));
}

/** The token is the last key given, so writes between pages skip nothing. */
function lastKeyGiven({ query }: ArmRequest): Buffer {
  return Buffer.from(query.get("$skiptoken") ?? "", "base64url");
}

/** Returns one page of the `wanted` members, which must come in key order. It reads no more of them than it needs. */
function page(
  { members, wanted }: { members: Iterable<Listed>; wanted: (member: Listed) => boolean },
  show: (member: Listed) => JsonObject,
  request: ArmRequest,
): ArmReply {
  const { origin, segments, query } = request;
  const top = Number(query.get("$top"));
  const size = Number.isInteger(top) && top > 0 ? Math.min(top, PAGE_SIZE) : PAGE_SIZE;
  const after = lastKeyGiven(request);
  const found: Listed[] = [];
  for (const member of members) {
    if (keyOf(member).compare(after) > 0 && wanted(member)) found.push(member);
    if (found.length > size) break;
  }
  const last = found.length > size ? found[size - 1] : undefined;

  const next = new URLSearchParams(query);
  if (last) next.set("$skiptoken", keyOf(last).toString("base64url"));
  const nextLink = last && `${origin}/${segments.map(encodeURIComponent).join("/")}?${next.toString()}`;
  return { status: 200, body: { value: found.slice(0, size).map(show), nextLink } };
}
