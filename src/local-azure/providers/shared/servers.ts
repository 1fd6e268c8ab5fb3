import { lastName } from "../../../arm/id.ts";
import type { Report, ResourceHandler } from "../../arm/handler.ts";
import { reconcileType } from "../../arm/reconcile.ts";
import type { Timestamps } from "../../arm/system-data.ts";
import { NO_CLUSTER } from "../../runtime/pod-runtime.ts";
import { startPodCache } from "../../runtime/pods/pod-cache.ts";
import { type ServerKind, Servers } from "../../runtime/servers/servers.ts";
import type { ProviderContext } from "../context.ts";
import { notRunning, requireWorkloads } from "./workloads.ts";

/** Also ends the type's operations. Returns nothing outside the embedded cluster, since only that can be given the programs' images. */
export async function startServers(context: ProviderContext, kind: ServerKind): Promise<Servers | undefined> {
  const [{ runtime, directory }, podCache] = [context, context.shared(startPodCache)];
  const runs = runtime?.host && podCache;
  // A write lasts until the server has been brought up to date, if there is one.
  reconcileType(context, kind.type, (resource): undefined => {
    if (resource.provisioningState === "Deleting") context.resources.remove(resource);
    else if (resource.operation && !(runs && kind.specOf(resource).eager)) context.resources.finishOperation(resource);
  });
  if (!runtime?.host || !podCache) return undefined;
  const servers = new Servers({ ...context, runtime, host: runtime.host, podCache, hashKey: directory.tokenKey }, kind);
  await servers.start();
  return servers;
}

/** Returns a handler's hooks for the commands, and for the deletion of a resource group. */
export function serverHooks(
  context: ProviderContext,
  servers: Servers | undefined,
): Pick<ResourceHandler, "logs" | "runningPod" | "restart" | "isCleaningUp"> {
  if (!servers) return {};
  const started = async (id: string): Promise<void> => {
    if (!(await servers.address(id, AbortSignal.timeout(240_000)))) notRunning(id);
  };
  return {
    logs: ({ id }, request) => requireWorkloads(context, id).logs(id, request),
    async runningPod({ id }, container) {
      await started(id);
      return requireWorkloads(context, id).runningPod(id, container) ?? notRunning(id);
    },
    restart: ({ id }) => servers.restart(id).then(() => started(id)),
    isCleaningUp: (scope) => servers.hasServersUnder(scope),
  };
}

export function serverReport(
  { runtime }: ProviderContext,
  servers: Servers | undefined,
  id: string,
  { urls, warnings }: Pick<Report, "urls" | "warnings">,
): Partial<Report> {
  if (!servers)
    return {
      warnings: [`Nothing answers at its addresses: ${runtime ? "that needs `slipway up`." : NO_CLUSTER}`, ...warnings],
    };
  const health = servers.health(id);
  const trouble =
    health && !health.healthy && !health.starting ? [`Nothing answers at its addresses. ${health.message}`] : [];
  return { urls, health, warnings: [...trouble, ...warnings] };
}

/** Lists a resource's children of one type in the form of `ServerSpec.children`, each name after a `prefix`. */
export function childrenOf(
  { resources }: ProviderContext,
  id: string,
  type: string,
  prefix = "",
): Record<string, string> {
  return Object.fromEntries(
    resources.list(id, type).map((child) => [prefix + lastName(child.id), (child.state as Timestamps).createdAt]),
  );
}
