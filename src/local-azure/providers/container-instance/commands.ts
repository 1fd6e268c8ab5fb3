import { badRequest } from "../../../arm/errors.ts";
import type { ContainerGroupBody } from "../../../arm/types/container-group/body.ts";
import { allContainers } from "../../../arm/types/container-group/rules.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { requireContainer } from "../../runtime/pods/logs.ts";
import { notRunning, requireWorkloads, waitFor } from "../shared/workloads.ts";
import type { Actions, HandlerDependencies } from "./actions.ts";
import type { Group, GroupState } from "./group.ts";

/** Serves `slipway logs`, `exec` and `restart` for a container group. */
export function groupCommands(
  deps: HandlerDependencies,
  actions: Actions,
): Pick<ResourceHandler<ContainerGroupBody, GroupState>, "logs" | "runningPod" | "restart"> {
  const { resources, controller } = deps;
  const hasEnded = (id: string): boolean => {
    const group = resources.get(id) as Group | undefined;
    return (
      !group ||
      group.state.stopped !== undefined ||
      ["Succeeded", "Failed"].includes(controller?.observe(group)?.state ?? "")
    );
  };
  return {
    logs(group, request) {
      const container = chosenContainer(group, request.container);
      const spansRuns = request.previous || (request.follow && controller && !hasEnded(group.id));
      if (!spansRuns) return actions.logs(group, container, {});
      return requireWorkloads(deps, group.id).logs(
        group.id,
        { ...request, container },
        { hasEnded: () => hasEnded(group.id) },
      );
    },
    runningPod: (group, container) =>
      Promise.resolve(
        requireWorkloads(deps, group.id).runningPod(group.id, chosenContainer(group, container)) ??
          notRunning(group.id),
      ),
    async restart(group) {
      requireWorkloads(deps, group.id);
      const { operation } = actions.redeploy(group);
      const { error } = await waitFor(deps, () => {
        const latest = resources.operation(operation);
        return latest?.status === "Running" ? undefined : latest;
      });
      if (error) throw badRequest(error.code, error.message);
    },
  };
}

function chosenContainer({ body: { properties } }: Group, container: string | undefined): string {
  const names = properties.containers.map(({ name }) => name);
  const chosen = container ?? (names.length === 1 ? names[0] : undefined);
  if (chosen === undefined)
    throw badRequest("ContainerNotNamed", `The group has several containers. Choose one with -c: ${names.join(", ")}.`);
  requireContainer("group", allContainers(properties), chosen);
  return chosen;
}
