import type { Server } from "node:http";
import type { Socket } from "node:net";
import { addAbortSignal } from "node:stream";
import { LABELS } from "../apis/ray/kinds/names.ts";
import { controllerOf, keyOf, type ObjectName, services } from "../kube/api/object.ts";
import type { Service } from "../kube/api/service.ts";
import { Informer } from "../kube/informer.ts";
import { http1Server, sendHttp1 } from "../local-azure/runtime/ingress/http1.ts";
import { textReply } from "../local-azure/runtime/ingress/message.ts";
import type { PortMapping } from "./ports/port-mapper.ts";
import { listenOnLoopback, type RayProxyDependencies } from "./ray/listener.ts";

/**
 * Proxies a loopback address on the host to each RayService's serve Service. Every request gets a new connection to the
 * Service, so even a keep-alive client reaches the new cluster after an upgrade.
 */
export class RayServeProxies {
  readonly #proxies = new Map<string, Promise<PortMapping | undefined>>();
  readonly #urls = new Map<string, string>();
  readonly #services: Informer<Service>;

  constructor(private readonly deps: RayProxyDependencies) {
    const { admin, log, signal } = deps;
    const labelSelector = `${LABELS.originKind}=RayService,${LABELS.serve}`;
    const onChange = (name: ObjectName): void => this.#sync(name);
    this.#services = new Informer<Service>(admin, { resource: services, labelSelector, onChange }, log, signal);
  }

  /** Returns the URL of each proxy, keyed by the uid of its RayService. */
  urls(): Record<string, string> {
    const owned = this.#services
      .all()
      .map((service) => [controllerOf(service), this.#urls.get(keyOf(service.metadata))]);
    return Object.fromEntries(owned.filter((pair) => pair.every(Boolean))) as Record<string, string>;
  }

  #sync(name: ObjectName): void {
    const service = this.#services.get(name);
    const key = keyOf(name);
    const proxy = this.#proxies.get(key);
    if (service && !proxy) this.#proxies.set(key, this.#open(name, httpPort(service)));
    if (service) return;
    this.#proxies.delete(key);
    this.#urls.delete(key);
    void proxy?.then((server) => server?.close());
  }

  async #open(name: ObjectName, port: number): Promise<PortMapping | undefined> {
    const dial = async (): Promise<Socket> => {
      const service = this.#services.get(name);
      if (!service?.spec.clusterIP) throw new Error("The Service has no address.");
      return this.deps.node.connect(service.spec.clusterIP, httpPort(service));
    };
    const proxy = await listenOnLoopback(this.deps, keyOf(name), port, () => serveProxy(dial));
    if (proxy) this.#urls.set(keyOf(name), `http://${proxy.address}:${proxy.port}/`);
    return proxy;
  }
}

function httpPort({ spec: { ports = [] } }: Service): number {
  return (ports.find(({ name }) => name === "serve") ?? ports[0])?.port ?? 0;
}

/** Makes a reverse proxy that sends each request on a new connection from `dial`. */
export function serveProxy(dial: () => Promise<Socket>): Server {
  // The application decides how long a request may take. Closing an idle connection could lose a client's next request.
  return http1Server({ requestTimeout: 0, keepAliveTimeout: 0 }, async (exchange) => {
    try {
      const socket = addAbortSignal(exchange.gone, await dial());
      await exchange.send(await sendHttp1(socket.resume(), exchange.request));
    } catch {
      // If a reply has already begun, this throws too, and the client is disconnected.
      await exchange.send(textReply(502, "Ray Serve did not answer. `slipway status` says why."));
    }
  });
}
