import { once } from "node:events";
import { createServer } from "node:https";
import { getRequestListener } from "@hono/node-server";
import type { Logger } from "pino";
import type { JsonObject } from "../arm/json.ts";
import { gateway } from "./arm/gateway/gateway.ts";
import type { ArmRequest } from "./arm/request.ts";
import type { Directory } from "./arm/sign-in.ts";
import { assembleArm } from "./assemble.ts";
import { type Provider, startProviders } from "./providers/context.ts";
import { PROVIDERS } from "./providers/providers.ts";
import { endpointSuffixes } from "./providers/shared/host-names.ts";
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
    certify: options.certify,
    log,
    signal,
    onUpgrade: (prefix, listener) => upgrades.set(prefix, listener),
  });

  const whatIf = async (request: ArmRequest): Promise<JsonObject[]> =>
    (await import("./what-if.ts")).whatIf({ ...options, existing: resources.list("") }, request);
  const parts = assembleArm({ ...options, store, resources, handlers, signal, whatIf });
  const app = gateway({ ...parts, directory, resources, suffixes: endpointSuffixes(options), log, signal });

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

  await ingress.listen();
  if (runtime?.host) await serveArmToPods(ingress, options.port);
  await once(arm.listen(options.port, options.exposed ? "0.0.0.0" : "127.0.0.1"), "listening");

  return {
    async close() {
      stop.abort();
      ingress.close();
      arm.close().closeAllConnections();
      parts.journal.save();
      await store.close();
    },
  };
}

/** Pods reach ARM and its sign-in under Azure's own names too, so that a program needs no setting to find them. */
function serveArmToPods(ingress: Ingress, port: number): Promise<void> {
  const upstream = { acquire: () => Promise.resolve({ address: "127.0.0.1", port, release: () => undefined }) };
  const hosts = ["management.azure.com", "login.microsoftonline.com"];
  return ingress.serve("arm", [{ hosts, upstream, protocol: "https", allowInsecure: false, visibleTo: Boolean }]);
}
