import { lastName } from "../../../arm/id.ts";
import { logError } from "../../../kube/log-error.ts";
import { WorkQueue } from "../../../kube/work-queue.ts";
import type { StoredResource } from "../../store/resources.ts";
import type { ProviderContext } from "../context.ts";

/** Each service has a zone under the local domain, and one of Azure's. */
const ZONES = {
  blob: ["blob.core", "blob.core.windows.net"],
  postgresql: ["postgres.database", "postgres.database.azure.com"],
  queue: ["queue.core", "queue.core.windows.net"],
  redis: ["redis.cache", "redis.cache.windows.net"],
  registry: ["azurecr", "azurecr.io"],
  table: ["table.core", "table.core.windows.net"],
  vault: ["vault", "vault.azure.net"],
} as const;

export type Service = keyof typeof ZONES;
export type Names = Pick<ProviderContext, "domain" | "ingressPort">;

export const HOST_LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i;

/** ARM gives out this name and never Azure's, so that nothing on the host is sent to a stranger's resource. */
export function localHost({ domain }: Pick<Names, "domain">, service: Service, id: string): string {
  return `${lastName(id).toLowerCase()}.${ZONES[service][0]}.${domain}`;
}

export function azureHost(service: Service, id: string): string {
  return `${lastName(id).toLowerCase()}.${ZONES[service][1]}`;
}

/** Returns the local name with the port at which both the host and pods reach it. */
export function localAuthority(names: Names, service: Service, id: string): string {
  return `${localHost(names, service, id)}:${names.ingressPort}`;
}

/** Returns the names that a resource answers to. Only the embedded cluster's pods can be made to trust Azure's own. */
export function hostsOf(context: ProviderContext, service: Service, id: string): string[] {
  return [localHost(context, service, id), ...(context.runtime?.host ? [azureHost(service, id)] : [])];
}

/** Returns the resource's name in a host name of the service, with or without a port. */
export function nameIn({ domain }: Pick<Names, "domain">, service: Service, authority: string): string | undefined {
  const [, name, zone] = /^([^.]+)\.([^:]+)(:\d+)?$/.exec(authority.toLowerCase()) ?? [];
  const [local, azure] = ZONES[service];
  return zone === azure || zone === `${local}.${domain}` ? name : undefined;
}

export function endpointSuffixes({
  domain,
  ingressPort,
}: Names): Record<"acrLoginServer" | "keyVaultDns" | "storage", string> {
  return {
    acrLoginServer: `azurecr.${domain}:${ingressPort}`,
    keyVaultDns: `vault.${domain}:${ingressPort}`,
    storage: `core.${domain}:${ingressPort}`,
  };
}

/**
 * Calls `publish` for each resource of a type at the start and on each change, and with nothing once it has gone. A
 * record that an earlier release stored may have a name that no host can have, and it counts as gone.
 */
export function publishEach(
  { resources, log, signal }: ProviderContext,
  type: string,
  publish: (key: string, resource: StoredResource | undefined) => Promise<unknown>,
): void {
  const queue = new WorkQueue({
    concurrency: 1,
    handle: (key) =>
      publish(key, HOST_LABEL.test(lastName(key)) ? resources.get(key) : undefined).then(() => undefined),
    onError: (key, error) => logError(log, { key }, error),
    signal,
  });
  resources.watch(type, (key) => queue.add(key));
}
