import type { Socket } from "node:net";
import { LABELS, START_VARIABLE } from "../../apis/ray/kinds/names.ts";
import { isRunning } from "../../apis/ray/kinds/pod-state.ts";
import { at, textAt } from "../../arm/json.ts";
import { type ObjectName, pods, services } from "../../kube/api/object.ts";
import type { Pod } from "../../kube/api/pod.ts";
import type { Service } from "../../kube/api/service.ts";
import { Informer } from "../../kube/informer.ts";
import type { PortMapping } from "../ports/port-mapper.ts";
import { type DashboardAccess, dashboardProxy } from "./dashboard-proxy.ts";
import { listenOnLoopback, type RayProxyDependencies } from "./listener.ts";
import { workloadKey } from "./report.ts";

const DASHBOARD_PORT = 8265;

/**
 * Proxies a loopback address on the host to the dashboard of each object that owns a head's Service. A RayService's
 * Service selects its active cluster, so its address follows an upgrade.
 */
export class RayDashboards {
  readonly #proxies = new Map<string, { opening: Promise<PortMapping | undefined>; url?: string }>();
  readonly #services: Informer<Service>;

  constructor(
    private readonly deps: RayProxyDependencies,
    private readonly access: DashboardAccess,
  ) {
    const { admin, log, signal } = deps;
    const onChange = (_name: ObjectName, before?: Service, after?: Service): void => {
      for (const key of new Set([before, after].map(ownerKey))) if (key) this.#sync(key);
    };
    const labelSelector = `${LABELS.nodeType}=head`;
    this.#services = new Informer<Service>(admin, { resource: services, labelSelector, onChange }, log, signal);
  }

  /** Returns each dashboard's URL by its `workloadKey`. */
  urls(): Record<string, string> {
    return Object.fromEntries([...this.#proxies].flatMap(([key, { url }]) => (url ? [[key, url]] : [])));
  }

  #serviceOf(key: string): Service | undefined {
    return this.#services.all().find((service) => ownerKey(service) === key);
  }

  #sync(key: string): void {
    const known = this.#proxies.get(key);
    if (!this.#serviceOf(key)) {
      this.#proxies.delete(key);
      void known?.opening.then((mapping) => mapping?.close());
    } else if (!known) {
      const makeServer = (): ReturnType<typeof dashboardProxy> => dashboardProxy(() => this.#dial(key), this.access);
      const opening = listenOnLoopback(this.deps, key, DASHBOARD_PORT, makeServer);
      const proxy: { opening: typeof opening; url?: string } = { opening };
      this.#proxies.set(key, proxy);
      const path = this.access.secret === undefined ? "" : `/${this.access.secret}`;
      void opening.then((mapping) => (proxy.url = mapping && `http://${mapping.address}:${mapping.port}${path}`));
    }
  }

  /** The Service is usually headless and need not list the dashboard's port, so the pod itself is dialled. */
  async #dial(key: string): Promise<Socket> {
    const { metadata, spec } = this.#serviceOf(key) ?? {};
    const selector = `${LABELS.cluster}=${spec?.selector?.[LABELS.cluster] ?? ""},${LABELS.nodeType}=head`;
    const head = metadata && (await this.deps.admin.list<Pod>(pods, metadata.namespace, selector)).find(isRunning);
    if (!head?.status?.podIP) throw new Error("No head is running.");
    return this.deps.node.connect(head.status.podIP, dashboardPort(head));
  }
}

function ownerKey(service: Service | undefined): string | undefined {
  const owner = service?.metadata.ownerReferences?.find(({ controller }) => controller);
  if (owner?.kind !== "RayCluster" && owner?.kind !== "RayService") return undefined;
  return workloadKey(owner.kind, service?.metadata.namespace, owner.name);
}

/** Returns the port named `dashboard`, or else the one that Ray was started with. */
function dashboardPort({ spec: { containers } }: Pod): number {
  const named = (field: string, name: string): unknown =>
    containers.flatMap((container) => at(container, field) ?? []).find((item) => textAt(item, "name") === name);
  const option = /--dashboard-port=(\d+)/.exec(textAt(named("env", START_VARIABLE), "value") ?? "")?.[1];
  return Number(at(named("ports", "dashboard"), "containerPort") ?? option ?? DASHBOARD_PORT);
}
