import { ArmError, badRequest } from "../../../arm/errors.ts";
import { childId, formatId, parentOf, parseId, RESOURCE_GROUP_TYPE, type ResourceId } from "../../../arm/id.ts";
import type { JsonObject } from "../../../arm/json.ts";
import { providerNamespaceOf } from "../../../arm/provider-namespace.ts";
import { NO_RESOURCES } from "../../../arm/validation-context.ts";
import type { Resources } from "../../store/resources.ts";
import type { ListLag } from "../faults/list-lag.ts";
import type { OperationFaults } from "../faults/operations.ts";
import type { ResourceHandler, Route } from "../handler.ts";
import { operationResult, operationStatus } from "../operations.ts";
import { inApiVersion, present } from "../present.ts";
import type { ArmReply, ArmRequest } from "../request.ts";
import { checkBody } from "../write.ts";
import { checkApiVersion } from "./api-version.ts";
import { Lists } from "./lists.ts";
import type { Locks } from "./locks.ts";
import type { ResourceProviders } from "./resource-providers.ts";
import { builtInRoleReply } from "./role-definitions.ts";
import type { Throttle } from "./throttle.ts";
import { groupNotFound, locate, Verbs } from "./verbs.ts";

export interface RouterDependencies {
  resources: Resources;
  handlers: ResourceHandler[];
  /** Makes a handler for a type that no provider serves. Without it, such a type is refused. */
  fallback?: (type: string) => ResourceHandler | undefined;
  /** Answers the paths of template deployments, which are not resources, and no others. */
  deployments: (request: ArmRequest) => ArmReply | Promise<ArmReply> | undefined;
  providers: ResourceProviders;
  builtInRoles: () => JsonObject[];
  throttle: Throttle;
  locks: Locks;
  operationFaults: OperationFaults;
  listLag: ListLag;
  tenant: string;
  /** This subscription is the one that is listed. Any other is served too. */
  subscription: string;
}

/** A top-level resource's path is /subscriptions/S/resourceGroups/G/providers/NAMESPACE/TYPE/NAME. */
const TOP_LEVEL_SEGMENTS = 8;

function idOf(segments: string[]): ResourceId | undefined {
  return parseId(`/${segments.join("/")}`);
}

function opensProvider(segment: string): boolean {
  return segment.toLowerCase() === "providers";
}

/** Finds what an ARM path means. Paths are matched here because ARM ignores case, and web frameworks do not. */
export class Router {
  readonly #lists: Lists;

  constructor(private readonly deps: RouterDependencies) {
    this.#lists = new Lists({ ...deps, handlerFor: (id) => this.handlerFor(id) });
  }

  handlerFor(resourceId: string): ResourceHandler | undefined {
    const type = parseId(resourceId)?.type ?? "";
    return this.#handler(type) ?? this.deps.fallback?.(type);
  }

  /** Answers a client's request, or throws an ArmError. What it puts in `headers` is sent either way. */
  async route(request: ArmRequest, headers: Record<string, string>): Promise<ArmReply> {
    const { method, segments, query } = request;
    if (!query.get("api-version")) throw badRequest("MissingApiVersionParameter", "Every request needs ?api-version=.");
    const subscription = segments[0]?.toLowerCase() === "subscriptions" ? segments[1] : undefined;
    if (subscription !== undefined) this.deps.throttle.charge(subscription, method, headers);
    return this.dispatch(request, headers);
  }

  /** Answers a request without charging the subscription's rate limit. Deployments call this directly. */
  async dispatch(request: ArmRequest, headers: Record<string, string>): Promise<ArmReply> {
    const { method, segments } = request;
    this.deps.locks.requireUnlocked(request);
    const reply =
      this.#metadata(request) ??
      (await this.deps.deployments(request)) ??
      this.#collection(request) ??
      (await this.#resource(request, headers));
    if (reply) return reply;
    throw new ArmError(404, "NotFound", `The local Azure has no route for ${method} /${segments.join("/")}.`);
  }

  /** Throws what a PUT would, as far as that can be told from the resource alone. Nothing is written. */
  check(resourceId: string, apiVersion: string, body: JsonObject | undefined): void {
    const id = parseId(resourceId);
    if (!id) {
      const served = "Outside a resource group, the local Azure holds only groups and Microsoft.Authorization's types.";
      throw badRequest("InvalidResourceType", served);
    }
    const handler = this.#requireHandler(id.type, { query: new URLSearchParams({ "api-version": apiVersion }) });
    const { resources } = this.deps;
    // A nested type's handler may consult the parent as it reads the body, and the parent may be yet to come.
    const hasParent = id.names.length < 2 || resources.get(parentOf(resourceId));
    // The deployment may change the other resources before it reaches this one, so their rules wait for the PUT.
    const judge = hasParent ? handler : { type: handler.type };
    if (body) checkBody(judge, { id, sent: body }, resources.get(resourceId), NO_RESOURCES);
  }

  /** Answers the paths of tenants, subscriptions, resource providers and operations. */
  #metadata(request: ArmRequest): ArmReply | undefined {
    const { resources, providers, tenant } = this.deps;
    const { method, segments } = request;
    const line = `${method} /${segments.join("/")}`;
    const [, subscription = this.deps.subscription, , provider = ""] = segments;
    const ok = (body: JsonObject): ArmReply => ({ status: 200, body });
    const described = {
      id: `/subscriptions/${subscription}`,
      subscriptionId: subscription,
      tenantId: tenant,
      displayName: "Slipway",
      state: "Enabled",
    };
    const role = builtInRoleReply(request, () => this.deps.builtInRoles());
    if (role) return ok(role);
    const routes: Route[] = [
      ...this.deps.handlers.flatMap((handler) => handler.routes ?? []),
      [/^GET \/tenants$/i, () => ok({ value: [{ id: `/tenants/${tenant}`, tenantId: tenant }] })],
      [/^GET \/providers\/Microsoft\.Authorization\/roleDefinitions$/i, () => ok({ value: this.deps.builtInRoles() })],
      [/^GET \/subscriptions$/i, () => ok({ value: [described] })],
      [/^GET \/subscriptions\/[^/]+$/i, () => ok(described)],
      [/^GET \/subscriptions\/[^/]+\/providers$/i, () => ok({ value: providers.list(subscription) })],
      [/^GET \/subscriptions\/[^/]+\/providers\/[^/]+$/i, () => ok(providers.get(subscription, provider))],
      [
        /^POST \/subscriptions\/[^/]+\/providers\/[^/]+\/register$/i,
        () => ok(providers.register(subscription, provider)),
      ],
      [
        /^POST \/subscriptions\/[^/]+\/providers\/[^/]+\/unregister$/i,
        () => ok(providers.unregister(subscription, provider)),
      ],
      [
        /^GET \/subscriptions\/[^/]+\/operationresults\/[^/]+$/i,
        () => operationResult(resources, request, () => ({ status: 200 })),
      ],
      [
        /^GET \/subscriptions\/[^/]+\/providers\/[^/]+\/locations\/[^/]+\/(\w+OperationResults|asyncoperations)\/[^/]+$/i,
        () => operationResult(resources, request, (id) => this.#operationOutcome(id, request)),
      ],
      // Terraform looks here before it creates a workspace. A deleted one is never kept for recovery.
      [/^GET \/.*\/providers\/Microsoft\.OperationalInsights\/deletedWorkspaces$/i, () => ok({ value: [] })],
      [
        /^GET \/subscriptions\/[^/]+\/providers\/[^/]+\/locations\/[^/]+\/(operations|\w*OperationStatuses)\/[^/]+$/i,
        () => operationStatus(resources, request, (id) => this.handlerFor(id)),
      ],
    ];
    return routes.find(([pattern]) => pattern.test(line))?.[1](request);
  }

  #operationOutcome(id: string, request: ArmRequest): ArmReply {
    const [handler, resource] = [this.handlerFor(id), this.deps.resources.get(id)];
    if (!handler || !resource) return { status: 204 };
    return { status: 200, body: inApiVersion(handler, present(handler, resource, true), request) };
  }

  #collection(request: ArmRequest): ArmReply | undefined {
    const pattern =
      /^(\/subscriptions\/[^/]+(?:\/resourceGroups\/([^/]+))?)\/(?:(resourceGroups)|resources|providers\/([^/]+\/[^/]+))$/i;
    const [, scope, group, ofGroups, providerType] = pattern.exec(`/${request.segments.join("/")}`) ?? [];
    if (scope === undefined || request.method !== "GET") return undefined;
    const type = ofGroups ? RESOURCE_GROUP_TYPE : providerType;
    const handler = type === undefined ? undefined : this.#requireHandler(type, request);
    if (group !== undefined && !this.deps.resources.get(scope)) throw groupNotFound(group);
    return handler ? this.#lists.ofType(scope, handler, request) : this.#lists.ofTracked(scope, request);
  }

  /** Answers the path of a resource, of an action on one, or of a list of its children. */
  async #resource(request: ArmRequest, headers: Record<string, string>): Promise<ArmReply | undefined> {
    const id = idOf(request.segments);
    if (id && this.#handler(id.type)) return this.#verb(id, request, headers);
    // What looks like a resource may be a route of its parent's handler, as an app's revision is.
    const owner = this.#owner(request.segments);
    if (owner) {
      const handler = this.#requireHandler(owner.id.type, request);
      const resource = this.#verbs(handler, owner.id, request).existing();
      const reply = await handler.action?.(resource, owner.path, request);
      if (reply) return reply;
    }
    // Clients look for optional children, and must hear that there are none even where such a type is refused.
    if (id)
      return owner && !this.deps.fallback && request.method === "GET" ? undefined : this.#verb(id, request, headers);
    return request.method === "GET" ? this.#children(request) : this.#recordAction(request);
  }

  /** Gives an action to the deepest plain record in its path, since Azure makes some children by itself. */
  async #recordAction(request: ArmRequest): Promise<ArmReply | undefined> {
    const { segments } = request;
    for (let length = segments.length - 1; length >= TOP_LEVEL_SEGMENTS; length -= 2) {
      const id = idOf(segments.slice(0, length));
      const resource = id && !this.#handler(id.type) ? this.deps.resources.get(formatId(id)) : undefined;
      if (resource) return this.handlerFor(resource.id)?.action?.(resource, segments.slice(length), request);
    }
    return undefined;
  }

  /** Splits a path into the id of the deepest resource that a provider serves, and the segments after it. */
  #owner(segments: string[]): { id: ResourceId; path: string[] } | undefined {
    for (let length = segments.length - 1; length >= TOP_LEVEL_SEGMENTS; length -= 1) {
      const [id, path] = [idOf(segments.slice(0, length)), segments.slice(length)];
      if (id && this.#handler(id.type)) return path.some(opensProvider) ? undefined : { id, path };
    }
    return undefined;
  }

  /** Answers a path that is a resource's id followed by a nested type's name, or by `providers/NAMESPACE/TYPE`. */
  #children(request: ArmRequest): ArmReply | undefined {
    const { segments } = request;
    const extension = opensProvider(segments.at(-3) ?? "");
    const parent = idOf(segments.slice(0, extension ? -3 : -1));
    if (!parent?.names.length) return undefined;
    const type = (extension ? segments.slice(-2) : [parent.type, ...segments.slice(-1)]).join("/");
    const handler = this.#requireHandler(type, request);
    const { resources } = this.deps;
    // This throws the 404 for whatever is missing above the children.
    locate(resources, childId(parent, type, "any"), type);
    return this.#lists.ofChildren(formatId(parent), handler, request);
  }

  #verbs(handler: ResourceHandler, id: ResourceId, request: ArmRequest): Verbs {
    const { resources } = this.deps;
    return new Verbs(this.deps, handler, locate(resources, id, handler.type.name, handler.noParentCode), request);
  }

  #verb(id: ResourceId, request: ArmRequest, headers: Record<string, string>): ArmReply {
    const { method } = request;
    const handler = this.#requireHandler(id.type, request);
    if (handler.quotas && (method === "PUT" || method === "DELETE")) {
      const scope = `${id.subscription} ${handler.type.name} ${method}`;
      this.deps.throttle.take(scope, handler.quotas, headers, "ResourceRequestsThrottled");
    }
    const verbs = this.#verbs(handler, id, request);
    switch (method) {
      case "GET":
        return verbs.get();
      case "HEAD":
        return { ...verbs.get(), status: 204, body: undefined };
      case "PUT":
        this.#requireRegistered(id, request);
        return verbs.put();
      case "PATCH":
        return verbs.patch();
      case "DELETE":
        return verbs.delete();
      default:
        throw new ArmError(
          405,
          "MethodNotAllowed",
          `${method} is not a verb for a resource. Use GET, PUT, PATCH or DELETE.`,
        );
    }
  }

  /** A template deployment registers the providers of its resources by itself. */
  #requireRegistered({ subscription }: ResourceId, { segments, byDeployment }: ArmRequest): void {
    const namespace = providerNamespaceOf(segments);
    if (byDeployment) this.deps.providers.register(subscription, namespace);
    else this.deps.providers.requireRegistered(subscription, namespace);
  }

  #handler(type: string): ResourceHandler | undefined {
    return this.deps.handlers.find((handler) => handler.type.name.toLowerCase() === type.toLowerCase());
  }

  #requireHandler(type: string, { query }: Pick<ArmRequest, "query">): ResourceHandler {
    const handler = this.#handler(type) ?? this.deps.fallback?.(type);
    if (!handler) {
      const served = this.deps.handlers.map((known) => known.type.name).join(", ");
      throw badRequest("InvalidResourceType", `The local Azure does not serve ${type}. It serves ${served}.`);
    }
    checkApiVersion(handler.type, query.get("api-version") ?? "");
    return handler;
  }
}
