import { lastName } from "../../../arm/id.ts";
import { canonical } from "../../../arm/json.ts";
import type { AppIngress } from "../../../arm/types/container-app/body.ts";
import { exposedPortOf } from "../../../arm/types/container-app/ports.ts";
import type { TcpRoute, Upstream, VirtualHost } from "../../runtime/ingress/virtual-host.ts";
import type { ControllerDependencies } from "./dependencies.ts";
import { type App, environmentKey, ingressOf } from "./records.ts";
import { hostOf, routesOf } from "./traffic.ts";

/** Keeps the ingress's virtual hosts and TCP routes for one app in step with its record. */
export class IngressRoutes {
  /** This says why the app's TCP port could not be opened, if it could not. */
  failure: string | undefined;
  #published: string | undefined;
  #tcpUrls: string[] = [];

  /** `upstreamOf` returns the upstream for one of the app's full host names. */
  constructor(
    private readonly key: string,
    private readonly deps: ControllerDependencies,
    private readonly upstreamOf: (host: string) => Upstream,
  ) {}

  async publish(app: App | undefined): Promise<void> {
    const wanted = this.#fingerprint(app);
    if (wanted === this.#published) return;
    // A failure below can leave the ingress half updated, so the next reconcile must publish again.
    this.#published = undefined;
    const settings = app && ingressOf(app);
    const tcp = settings?.transport === "Tcp";
    await this.deps.ingress.serve(this.key, settings && !tcp ? this.#virtualHosts(app, settings) : []);
    try {
      const opened = await this.deps.ingress.serveTcp(this.key, settings ? this.#tcpRoutes(app, settings) : []);
      this.#tcpUrls = opened.map(({ address, port }) => `tcp://${address}:${port}`);
      this.failure = undefined;
    } catch (error) {
      this.failure = (error as Error).message;
      throw error;
    }
    this.#published = wanted;
  }

  isCurrent(app: App): boolean {
    return this.#published === this.#fingerprint(app);
  }

  /** Returns the URLs by which the host can reach a revision, with the app's own first. */
  urls(app: App): string[] {
    const settings = ingressOf(app);
    if (!settings || app.state.stopped || !this.isCurrent(app)) return [];
    if (settings.transport === "Tcp" || !settings.external) return this.#tcpUrls;
    const routes = routesOf(app, this.deps.domain).filter(({ split }) => split.size > 0);
    return [...routes.map(({ host }) => this.deps.ingress.url(host, !settings.allowInsecure)), ...this.#tcpUrls];
  }

  /** Covers every input of the routes. Traffic weights are left out, because each request looks them up. */
  #fingerprint(app: App | undefined): string {
    if (!app) return "";
    const settings = ingressOf(app);
    const certificates = settings?.customDomains?.map(
      ({ certificateId }) => this.deps.records.certificate(app, certificateId)?.state.lastModifiedAt,
    );
    const hosts = routesOf(app, this.deps.domain).map(({ host }) => host);
    return canonical([{ ...settings, traffic: undefined }, settings !== undefined, certificates, hosts]);
  }

  #virtualHosts(app: App, settings: AppIngress): VirtualHost[] {
    const { records, domain } = this.deps;
    const name = lastName(app.id);
    const own = hostOf(app, name, domain);
    const vhost = (host: string, route: string): VirtualHost => ({
      hosts: [host],
      upstream: this.upstreamOf(route),
      visibleTo: settings.external ? () => true : this.#withinEnvironment(app),
      ipRules: settings.ipSecurityRestrictions,
      protocol: settings.transport === "Http2" ? "http2" : "http1",
      allowInsecure: settings.allowInsecure ?? false,
      sticky: settings.stickySessions?.affinity === "sticky",
      cors: settings.corsPolicy,
      clientCertificateMode: settings.clientCertificateMode,
    });
    const custom = (settings.customDomains ?? []).map(({ name, bindingType, certificateId }): VirtualHost => {
      const certificate = bindingType === "Disabled" ? undefined : records.certificate(app, certificateId)?.state.pem;
      return { ...vhost(name.toLowerCase(), own), certificate };
    });
    // No certificate covers a short name, and on Azure a call to it bypasses the environment's IP restrictions.
    const short = { ...vhost(name, own), visibleTo: this.#withinEnvironment(app), allowInsecure: true, ipRules: [] };
    return [...routesOf(app, domain).map(({ host }) => vhost(host, host)), ...custom, short];
  }

  #tcpRoutes(app: App, settings: AppIngress): TcpRoute[] {
    const own = hostOf(app, lastName(app.id), this.deps.domain);
    const replicas = this.upstreamOf(own);
    const atPort = (port: number): Upstream => ({
      acquire: (signal) => replicas.acquire(signal).then((lease) => lease && { ...lease, port }),
    });
    const ports = [
      ...(settings.transport === "Tcp" ? [{ ...settings, upstream: replicas }] : []),
      ...(settings.additionalPortMappings ?? []).map((mapping) => ({
        ...mapping,
        upstream: atPort(mapping.targetPort),
      })),
    ];
    return ports.map((each) => ({
      hosts: [own, lastName(app.id)],
      port: exposedPortOf(each),
      external: each.external ?? false,
      upstream: each.upstream,
      // This guards the short name. The ingress opens an external app's full name to everyone.
      visibleTo: this.#withinEnvironment(app),
      ipRules: settings.ipSecurityRestrictions,
    }));
  }

  #withinEnvironment(app: App): VirtualHost["visibleTo"] {
    const environment = environmentKey(app);
    return (pod) => pod !== undefined && this.deps.appPods.isInEnvironment(environment, pod);
  }
}
