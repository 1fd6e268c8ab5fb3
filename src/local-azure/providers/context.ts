import type { Logger } from "pino";
import type { ResourceHandler } from "../arm/handler.ts";
import type { Directory } from "../arm/sign-in.ts";
import type { ClusterRuntime } from "../runtime/clusters/cluster-runtime.ts";
import type { Ingress } from "../runtime/ingress/ingress.ts";
import type { UpgradeListener } from "../runtime/ingress/upgrades.ts";
import type { KeyPair } from "../runtime/ingress/virtual-host.ts";
import type { PodRuntime } from "../runtime/pod-runtime.ts";
import type { Resources } from "../store/resources.ts";
import type { Store } from "../store/store.ts";

/** Starts one Azure service, and returns a handler for each of its types, each after the types that it depends on. */
export type Provider = (context: ProviderContext) => ResourceHandler[] | Promise<ResourceHandler[]>;

/** What every provider is given. */
export interface ProviderContext {
  resources: Resources;
  /** A provider that keeps more than its resources opens a table here. */
  store: Store;
  /** This holds the tenant, the subscription and the one principal that can sign in. */
  directory: Directory;
  /** Every host name that the local Azure gives out ends in this. */
  domain: string;
  /** This is the cluster that runs pods. It is absent when the local Azure only keeps records. */
  runtime?: PodRuntime;
  /** This runs the clusters behind AKS. It is absent when none can be run. */
  clusters?: ClusterRuntime;
  /** This reverse proxy is in front of pods and data planes. The host and pods both reach it at `ingressPort`. */
  ingress: Ingress;
  ingressPort: number;
  /** Issues a certificate for a local host name. */
  certify: (host: string) => Promise<KeyPair>;
  log: Logger;
  /** This is aborted when the local Azure closes. */
  signal: AbortSignal;
  /** These are the handlers of all providers, in order. The list is complete by the time of a handler's `start`. */
  handlers: readonly ResourceHandler[];
  /** Calls `create` once, and gives every provider that passes the same function the same result. */
  shared: <Value>(create: (context: ProviderContext) => Value) => Value;
  /** Sends `listener` the upgrade requests to ARM's port whose path begins with `prefix`. No token is checked first. */
  onUpgrade: (prefix: string, listener: UpgradeListener) => void;
}

/** Starts the providers in order, and returns all their handlers. */
export async function startProviders(
  providers: Provider[],
  base: Omit<ProviderContext, "handlers" | "shared">,
): Promise<ResourceHandler[]> {
  const handlers: ResourceHandler[] = [];
  const values = new Map<unknown, unknown>();
  const shared = <Value>(create: (context: ProviderContext) => Value): Value => {
    if (!values.has(create)) values.set(create, create(context));
    return values.get(create) as Value;
  };
  const context: ProviderContext = { ...base, handlers, shared };
  for (const provider of providers) handlers.push(...(await provider(context)));
  for (const handler of handlers) handler.start?.();
  return handlers;
}
