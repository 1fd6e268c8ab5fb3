import type { Socket } from "node:net";
import type { Logger } from "pino";
import { logError } from "../../../kube/log-error.ts";
import type { Host, HostAddress, PodRuntime } from "../pod-runtime.ts";
import { type Caller, ipAllowed, localReply, takesClientCertificates, withForwardedHeaders } from "./access.ts";
import { CertificateCache } from "./certificates.ts";
import { forwardConnection, forwardRequest } from "./forward.ts";
import { ListenerManager } from "./listener-manager.ts";
import { type Listener, type ListenerPlan, listenerKey, planListeners } from "./listener-plan.ts";
import { type Exchange, hostName, requestedHost, textReply } from "./message.ts";
import { helloMentions } from "./sniff.ts";
import { shakeHands } from "./tcp-handshake.ts";
import type { KeyPair, RouteTarget, TcpRoute, VirtualHost } from "./virtual-host.ts";
import { serveWeb, type WebHandlers } from "./web-server.ts";

export interface IngressDependencies {
  /** The host reaches the ingress at this port on loopback. */
  port: number;
  domain: string;
  certify: (host: string) => Promise<KeyPair>;
  runtime?: Pick<PodRuntime, "network" | "announce"> & { host?: Pick<Host, "publish"> };
  log: Logger;
  timeoutMs?: number;
}

/** Pods resolve a direct route's name to the workload's own address, and so bypass the proxy. */
export interface DirectRoute {
  host: string;
  /** The port is absent while the workload takes no HTTP from the host. */
  backend: { address: string; port?: number };
}

const LOOPBACK = "127.0.0.1";
const NOT_SERVED = "Nothing is serving under this host name. `slipway status` lists those that are.";
const AZURE_TIMEOUT_MS = 240_000;

/** Publishes the local Azure's host names, and proxies requests to them from the host and from pods. */
export class Ingress {
  /** Pods reach this process's listeners at this address of the node. */
  readonly podAddress: string;
  readonly #virtualHosts = new Map<string, VirtualHost[]>();
  readonly #tcpRoutes = new Map<string, TcpRoute[]>();
  readonly #directRoutes = new Map<string, DirectRoute>();
  readonly #listeners = new ListenerManager(
    (socket, key) => this.#accept(socket, key),
    (listener, error) => logError(this.deps.log, { listener }, error, "The ingress dropped a connection"),
  );
  readonly #web: WebHandlers;
  readonly #certificates: CertificateCache;
  readonly #timeoutMs: number;
  #hostListener?: Listener;
  #planned = new Map<string, Listener>();
  #announced?: string;
  #lastSync: Promise<unknown> = Promise.resolve();

  constructor(private readonly deps: IngressDependencies) {
    this.podAddress = deps.runtime?.network.address ?? LOOPBACK;
    this.#timeoutMs = deps.timeoutMs ?? AZURE_TIMEOUT_MS;
    this.#certificates = new CertificateCache(deps.domain, deps.certify);
    this.#web = {
      answer: (exchange, caller) => {
        try {
          // Only a throw is logged. A later rejection just means that the client or the replica has gone.
          return this.#answer(exchange, caller);
        } catch (error) {
          logError(deps.log, { host: hostName(exchange.request.authority) }, error, "The ingress dropped a request");
          return Promise.reject(new Error("The request was dropped."));
        }
      },
      certificateFor: (host, caller) => this.#certificates.for(host, this.#virtualHostFor(host, caller)?.certificate),
      tunnelsTo: (host) => host.endsWith(`.${deps.domain}`),
      asksForCertificate: (hello) =>
        this.#allVirtualHosts().some(
          (vhost) => takesClientCertificates(vhost) && vhost.hosts.some((host) => helloMentions(hello, host)),
        ),
    };
  }

  /** Opens the host's port. */
  async listen(): Promise<void> {
    this.#hostListener = { address: LOOPBACK, port: this.deps.port, forHost: true, tcp: [], web: true };
    const failure = (await this.#sync()).get(this.#hostListener);
    if (failure) throw failure;
  }

  close(): void {
    this.#listeners.close();
  }

  /** Returns the URL by which the host reaches a host name. */
  url(host: string, secure: boolean): string {
    return `${secure ? "https" : "http"}://${host}:${this.deps.port}/`;
  }

  /** Replaces the owner's virtual hosts. A request under way finishes with the one that it found. */
  async serve(owner: string, vhosts: VirtualHost[]): Promise<void> {
    if (vhosts.length > 0) this.#virtualHosts.set(owner, vhosts);
    else this.#virtualHosts.delete(owner);
    await this.#sync();
  }

  /** Replaces the owner's TCP routes, and returns where the host reaches each external one. Connections stay open. */
  async serveTcp(owner: string, routes: TcpRoute[]): Promise<HostAddress[]> {
    const taken = routes.find(({ port }) => !this.#isPortFree(owner, port));
    if (taken) {
      await this.serveTcp(owner, []);
      throw new Error(`Port ${taken.port} is taken, and here all apps share one address. Choose another exposedPort.`);
    }
    if (routes.length > 0) this.#tcpRoutes.set(owner, routes);
    else this.#tcpRoutes.delete(owner);
    const servesOwner = (listener: Listener): boolean => routes.some((route) => listener.tcp.includes(route));
    const [listener, cause] = [...(await this.#sync())].find(([listener]) => servesOwner(listener)) ?? [];
    if (listener)
      throw new Error(`Port ${listener.port} is in use on the local cluster's node. Choose another exposedPort.`, {
        cause,
      });
    const forwards = routes
      .flatMap((route) => [...this.#planned.values()].filter(({ forHost, tcp }) => forHost && tcp.includes(route)))
      .map(({ address, port }) => ({ protocol: "TCP" as const, address, port, target: address }));
    return (await this.deps.runtime?.host?.publish(`ingress ${owner}`, forwards)) ?? [];
  }

  /** Sets or removes the owner's one direct route. The host cannot reach pods, so its HTTP is proxied. */
  async route(owner: string, route?: DirectRoute): Promise<void> {
    if (route) this.#directRoutes.set(owner, route);
    else this.#directRoutes.delete(owner);
    await this.#sync();
  }

  #isPortFree(owner: string, port: number): boolean {
    const network = this.deps.runtime?.network;
    if (!network || network.spareRange) return true;
    const others = [...this.#tcpRoutes].filter(([other]) => other !== owner).flatMap(([, routes]) => routes);
    return ![...others.map((route) => route.port), ...Object.values(network.webPorts), this.deps.port].includes(port);
  }

  /** Makes the listeners and DNS names match the routes. Calls run in order, so an older plan never lands last. */
  #sync(): Promise<Map<Listener, Error>> {
    const sync = async (): Promise<Map<Listener, Error>> => {
      const { runtime, port, log } = this.deps;
      const tcpRoutes = [...this.#tcpRoutes.values()].flat();
      const { names, listeners }: ListenerPlan = runtime
        ? planListeners(this.#allVirtualHosts(), tcpRoutes, runtime.network, port)
        : { names: new Map(), listeners: new Map() };
      for (const { host, backend } of this.#directRoutes.values()) names.set(host, backend.address);
      if (this.#hostListener) listeners.set(listenerKey(this.#hostListener), this.#hostListener);
      this.#planned = listeners;
      const failures = await this.#listeners.sync(listeners);
      for (const [listener, { message }] of failures)
        log.warn(`The ingress cannot listen at ${listenerKey(listener)}: ${message}`);
      const forPods = [...listeners.values()].flatMap(({ address, port, forHost }) =>
        forHost ? [] : { address, port },
      );
      const list = JSON.stringify([[...names], forPods]);
      if (list !== this.#announced) await runtime?.announce(names, forPods);
      this.#announced = list;
      return failures;
    };
    const synced = this.#lastSync.then(sync, sync);
    this.#lastSync = synced;
    return synced;
  }

  #accept(socket: Socket, key: string): void {
    const [listener, address] = [this.#planned.get(key), socket.remoteAddress];
    if (!listener || !address) return void socket.destroy();
    const httpsPort = listener.forHost ? listener.port : (this.deps.runtime?.network.webPorts.https ?? listener.port);
    const caller = { address, pod: listener.forHost ? undefined : address, httpsPort };
    const route =
      this.#visibleTo(caller, listener.tcp) ?? listener.tcp.find(({ external }) => external && !listener.short);
    if (!route && listener.web) serveWeb(socket, caller, this.#web);
    else if (route && ipAllowed(route.ipRules, address))
      this.#connect(socket, route, listener).catch(() => socket.destroy());
    else socket.resetAndDestroy();
  }

  /** The host reaches a TCP route by its address, so the host's certificate is for that. */
  async #connect(socket: Socket, route: TcpRoute, { forHost, address }: Listener): Promise<void> {
    const name = forHost ? address : (route.hosts[0] ?? "");
    const client = await shakeHands(socket, route, () => this.#certificates.for(name, undefined));
    if (client) await forwardConnection(client, route, this.#timeoutMs);
  }

  #answer(exchange: Exchange, caller: Caller): Promise<void> {
    const { request } = exchange;
    const vhost = this.#virtualHostFor(requestedHost(request), caller);
    if (!vhost) return exchange.send(textReply(404, NOT_SERVED));
    const reply = localReply(vhost, request, caller);
    if (reply) return exchange.send(reply);
    const forwarded = { ...exchange, request: withForwardedHeaders(vhost, request, caller) };
    return forwardRequest(forwarded, vhost, this.#timeoutMs);
  }

  #allVirtualHosts(): VirtualHost[] {
    return [...this.#virtualHosts.values()].flat();
  }

  #virtualHostFor(host: string, caller: Caller): VirtualHost | undefined {
    const routed = [...this.#directRoutes.values()].filter((route) => route.host === host).flatMap(virtualHostsOf);
    return this.#visibleTo(caller, [...this.#allVirtualHosts().filter(({ hosts }) => hosts.includes(host)), ...routed]);
  }

  #visibleTo<T extends RouteTarget>({ pod }: Caller, targets: T[]): T | undefined {
    // Scale rules are polled from the node, which is in no environment. It may reach any name that is unambiguous.
    return targets.find((target) => target.visibleTo(pod) || (pod === this.podAddress && targets.length === 1));
  }
}

function virtualHostsOf({ host, backend: { address, port } }: DirectRoute): VirtualHost[] {
  if (port === undefined) return [];
  const upstream = { acquire: () => Promise.resolve({ address, port, release: () => undefined }) };
  return [
    { hosts: [host], protocol: "http1", allowInsecure: true, transparent: true, upstream, visibleTo: () => true },
  ];
}
