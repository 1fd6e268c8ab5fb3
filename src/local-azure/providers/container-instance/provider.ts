import type { ResourceHandler } from "../../arm/handler.ts";
import type { ProviderContext } from "../context.ts";
import { startWorkloads } from "../shared/workloads.ts";
import { GroupController } from "./controller.ts";
import { containerGroups } from "./groups.ts";
import { Terminals } from "./terminals.ts";

/** Provides Microsoft.ContainerInstance, whose container groups each run as one pod. */
export async function containerInstanceProvider(context: ProviderContext): Promise<ResourceHandler[]> {
  const { runtime } = context;
  const terminals = new Terminals();
  context.onUpgrade("/terminals/", (request, socket, head) => terminals.upgrade(request, socket, head));
  const workloads = context.shared(startWorkloads);
  const controller = runtime && workloads && new GroupController({ ...context, runtime }, workloads);
  await controller?.start();
  return [containerGroups({ ...context, terminals, controller })];
}
