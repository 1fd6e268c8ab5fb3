import type { Health } from "../../../arm/resource-type.ts";
import { controllerOf, type KubeObject, type Resource } from "../../../kube/api/object.ts";
import { type KubeClient, KubeError } from "../../../kube/client.ts";
import {
  type Backend,
  classOf,
  faultOfGateway,
  faultOfRoute,
  gatewayFault,
  gatewayManifest,
  gatewayName,
  gateways,
  hasBackends,
  httpRoutes,
  NO_GATEWAY_API,
  type ObservedGateway,
  routeManifest,
  routeName,
} from "../kinds/gateway.ts";
import { isIncremental } from "../kinds/incremental.ts";
import type { RayService } from "../kinds/service-definition.ts";

/** A gateway's controller reports a route as accepted a little before its proxies have loaded it. */
const SETTLE_MS = 2000;

class NotOursError extends Error {}
class UnreadableError extends Error {}

/** Says why the Gateway or its route cannot be kept, and throws an error that may pass by itself. */
function refusalIn(error: unknown): string {
  if (error instanceof NotOursError || error instanceof UnreadableError) return error.message;
  if (!(error instanceof KubeError) || error.isTransient) throw error;
  return error.status === 404 ? NO_GATEWAY_API : `The Gateway or its route was refused: ${error.message}`;
}

/**
 * Keeps one service's Gateway and HTTPRoute. They are read at each poll and not watched, because their CRDs may be
 * installed or removed at any time.
 */
export class ServiceGateway {
  #accepted: { version: string; at: number } | undefined;

  constructor(private readonly kube: KubeClient) {}

  /**
   * With no `backends`, the route is left as it is. Under another strategy nothing is created, but a route that exists
   * still follows the traffic, because clients may have the Gateway's address.
   */
  async reconcile(service: RayService, backends: Backend[]): Promise<ObservedGateway> {
    try {
      const [fault, route] = [await this.#gateway(service), await this.#route(service, backends)];
      if (!route) return { fault, routed: false, gone: !isIncremental(service.spec) };
      const routeFault = faultOfRoute(service, route);
      return { fault, routeFault, routed: !fault && !routeFault && this.#hasSettled(route) };
    } catch (error) {
      const message = refusalIn(error);
      if (isIncremental(service.spec) || error instanceof KubeError)
        return { fault: gatewayFault(message), refused: true, routed: false };
      // Another strategy is the cure for such a fault. A route that may not be read may still exist, and need its Services.
      return { routed: false, gone: error instanceof NotOursError };
    }
  }

  /** What the operator may not read is left, so that a missing right does not keep a suspended service's pods running. */
  async delete(service: RayService): Promise<void> {
    for (const [resource, name] of [
      [httpRoutes, routeName(service)],
      [gateways, gatewayName(service)],
    ] as const) {
      const found = await this.#own(service, resource, name).catch((error: unknown) => {
        if (!(error instanceof NotOursError || error instanceof UnreadableError)) throw error;
      });
      if (found) await this.kube.delete(resource, found.metadata);
    }
  }

  async #gateway(service: RayService): Promise<Health | undefined> {
    const wanted = service.spec.upgradeStrategy?.clusterUpgradeOptions?.gatewayClassName;
    if (!isIncremental(service.spec) || !wanted) return undefined;
    const found = await this.#own(service, gateways, gatewayName(service));
    return faultOfGateway(
      found && classOf(found) === wanted
        ? found
        : await this.kube.apply(gatewayManifest(service, wanted), { resource: gateways }),
    );
  }

  async #route(service: RayService, backends: Backend[]): Promise<KubeObject | undefined> {
    const found = await this.#own(service, httpRoutes, routeName(service));
    if (backends.length === 0 || hasBackends(found, backends) || (!found && !isIncremental(service.spec))) return found;
    return this.kube.apply(routeManifest(service, backends), { resource: httpRoutes });
  }

  async #own({ metadata }: RayService, resource: Resource, name: string): Promise<KubeObject | undefined> {
    const found = await this.kube.get(resource, { namespace: metadata.namespace, name }).catch((error: unknown) => {
      if (!(error instanceof KubeError && error.status === 403)) throw error;
      throw new UnreadableError(
        `The operator may not get ${resource.kind} in ${resource.apiVersion}. Upgrade its chart, add Gateways and HTTPRoutes to its role, or set upgradeStrategy.type to NewCluster.`,
      );
    });
    if (!found || controllerOf(found) === metadata.uid) return found;
    throw new NotOursError(
      `${resource.kind} ${name} already exists and is not this service's, so it was left alone. Delete it, or use another name.`,
    );
  }

  #hasSettled({ metadata: { uid = "", generation = 0 } }: KubeObject): boolean {
    const version = `${uid} ${generation}`;
    if (this.#accepted?.version !== version) this.#accepted = { version, at: Date.now() };
    return Date.now() - this.#accepted.at >= SETTLE_MS;
  }
}
