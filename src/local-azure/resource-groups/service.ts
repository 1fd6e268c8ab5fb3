import type { Logger } from "pino";
import { normalLocation } from "../../arm/id.ts";
import { type ResourceGroupBody, resourceGroupType } from "../../arm/types/resource-group.ts";
import { WorkQueue } from "../../kube/work-queue.ts";
import type { Resources } from "../gateway/resources.ts";
import type { Service } from "../gateway/service.ts";

const RECHECK_MS = 250;

/** `members` are the services whose resources a group may hold. */
export function resourceGroups(
  resources: Resources,
  members: Service[],
  log: Logger,
  signal: AbortSignal,
): Service<ResourceGroupBody, null> {
  /** The group goes last, so that a restart at any point finds it still Deleting and goes on. */
  const cascade = (key: string): number | undefined => {
    const group = resources.get(key);
    if (group?.provisioningState !== "Deleting") return undefined;
    for (const member of resources.under(key).reverse()) resources.remove(member);
    if (members.some((service) => service.hasRemains?.(key))) return RECHECK_MS;
    resources.remove(group);
    return undefined;
  };
  const queue = new WorkQueue({
    concurrency: 1,
    handle: (key) => Promise.resolve(cascade(key)),
    onError: (key, error) => log.error({ key }, String(error)),
    signal,
  });
  resources.follow(resourceGroupType.name, (key) => queue.add(key));

  return {
    type: resourceGroupType,
    busyCode: "ResourceGroupBeingDeleted",
    deletesSlowly: true,
    accept: () => ({ state: null, provisioningState: "Succeeded" }),
    present: ({ body }) => ({ ...body, location: normalLocation(body.location) }),
  };
}
