import { once } from "node:events";
import { createServer } from "node:https";
import { getRequestListener } from "@hono/node-server";
import type { Logger } from "pino";
import { History } from "./arm/deployments/history.ts";
import { DeploymentRoutes } from "./arm/deployments/routes.ts";
import { ListLag } from "./arm/faults/list-lag.ts";
import { OperationFaults } from "./arm/faults/operations.ts";
import { FaultRules } from "./arm/faults/rules.ts";
import { gateway } from "./arm/gateway/gateway.ts";
import { Journal } from "./arm/gateway/journal.ts";
import type { HandlerLookup } from "./arm/handler.ts";
import { Locks } from "./arm/routing/locks.ts";
import { ResourceProviders } from "./arm/routing/resource-providers.ts";
import { Router } from "./arm/routing/router.ts";
import { Throttle } from "./arm/routing/throttle.ts";
import type { Directory } from "./arm/sign-in.ts";
import { builtInRoles } from "./providers/authorization/built-in-roles.ts";
import { type Provider, startProviders } from "./providers/context.ts";
import { fallbackProvider, PROVIDERS } from "./providers/providers.ts";
import type { ClusterRuntime } from "./runtime/clusters/cluster-runtime.ts";
import { GuestClusterRuntime } from "./runtime/clusters/guest-runtime.ts";
import { Ingress } from "./runtime/ingress/ingress.ts";
import { onUpgrade, type UpgradeListener } from "./runtime/ingress/upgrades.ts";
import type { KeyPair } from "./runtime/ingress/virtual-host.ts";
import type { PodRuntime } from "./runtime/pod-runtime.ts";
import { Resources } from "./store/resources.ts";
import { Store } from "./store/store.ts";

export interface LocalAzureOptions {
  storeFolder: string;
  directory: Directory;
  tls: KeyPair;
  /** Issues a certificate for a name under `domain`. */
  certify: (host: string) => Promise<KeyPair>;
  port: number;
  /** If this is set, ARM listens on every address, and not on loopback alone. */
  exposed?: boolean;
  ingressPort: number;
  /** Every host name that the local Azure gives out ends in this. */
  domain: string;
  /** If this is set, Azure's limits on request rates apply. */
  limits: boolean;
  /** If this is set, a type that no provider serves is refused, and not kept as a record. */
  strict: boolean;
  runtime?: PodRuntime;
  /** A test passes this to stand in for the real clusters that the machine would run. */
  clusters?: ClusterRuntime;
  /** These providers are run. The default is `PROVIDERS`. */
  providers?: Provider[];
  log: Logger;
}

export interface LocalAzure {
  close(): Promise<void>;
}

/** Starts the local Azure, and resolves once it is listening. */
export async function startLocalAzure(options: LocalAzureOptions): Promise<LocalAzure> {
  const { directory, runtime, domain, ingressPort, log } = options;
  const stop = new AbortController();
  const { signal } = stop;
  const store = new Store(options.storeFolder);
  const resources = new Resources(store);
  const ingress = new Ingress({ port: ingressPort, domain, certify: options.certify, runtime, log });
  const clusters =
    options.clusters ??
    (runtime?.host && new GuestClusterRuntime({ host: runtime.host, nodeLists: store.table("rosters"), log, signal }));
  const upgrades = new Map<string, UpgradeListener>();
  const handlers = await startProviders(options.providers ?? PROVIDERS, {
    resources,
    store,
    directory,
    domain,
    runtime,
    clusters,
    ingress,
    ingressPort,
    log,
    signal,
    onUpgrade: (prefix, listener) => upgrades.set(prefix, listener),
  });

  const faultRules = new FaultRules();
  const handlerFor: HandlerLookup = (id) => router.handlerFor(id);
  const operationFaults = new OperationFaults(resources, faultRules, handlerFor, signal);
  const listLag = new ListLag(resources, faultRules, handlerFor);
  const router: Router = new Router({
    resources,
    handlers,
    fallback: options.strict ? undefined : fallbackProvider(directory, resources),
    deployments: (request) => deployments.route(request),
    providers: new ResourceProviders(store, resources, { handlers, strict: options.strict }),
    builtInRoles,
    throttle: new Throttle(options.limits),
    locks: new Locks(resources),
    operationFaults,
    listLag,
    tenant: directory.tenant,
    subscription: directory.subscription,
  });
  operationFaults.release();
  const journal = new Journal(store);
  const history = new History(store);
  const deployments = new DeploymentRoutes({ router, journal, history, resources, directory, log, signal });

  const app = gateway({ directory, router, resources, journal, faultRules, operationFaults, listLag, log, signal });
  const listener = getRequestListener(app.fetch);
  // The timeout is longer than clients keep a connection idle, so that none is closed under a request.
  const arm = createServer(
    { ...options.tls, keepAliveTimeout: 120_000 },
    (request, response) => void listener(request, response),
  );
  onUpgrade(arm, (request, socket, head) => {
    const [, upgrade] = [...upgrades].find(([prefix]) => request.url?.startsWith(prefix)) ?? [];
    if (upgrade) upgrade(request, socket, head);
    else socket.on("error", () => socket.destroy()).end("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
  });

  if (runtime) await ingress.listen();
  await once(arm.listen(options.port, options.exposed ? "0.0.0.0" : "127.0.0.1"), "listening");

  return {
    async close() {
      stop.abort();
      ingress.close();
      arm.close().closeAllConnections();
      journal.save();
      await store.close();
    },
  };
}
