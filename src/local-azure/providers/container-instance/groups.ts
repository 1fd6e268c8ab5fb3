import { formatId, idKey } from "../../../arm/id.ts";
import type { ContainerGroupBody } from "../../../arm/types/container-group/body.ts";
import { containerGroupType } from "../../../arm/types/container-group/type.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { endOperationsAtOnce } from "../../arm/reconcile.ts";
import { requireAccountKey } from "../storage/accounts.ts";
import { imageRefusal } from "./access.ts";
import { Actions, BUSY_CODE, type HandlerDependencies } from "./actions.ts";
import { allocateAddress, newRun } from "./addresses.ts";
import { groupCommands } from "./commands.ts";
import type { Group, GroupState } from "./group.ts";
import { presentGroup } from "./present.ts";
import { unactedFields, whyNotRun } from "./warnings.ts";

export function containerGroups(deps: HandlerDependencies): ResourceHandler<ContainerGroupBody, GroupState> {
  const { resources, controller } = deps;
  const actions = new Actions(deps);
  const stored = (): Group[] => resources.list("", containerGroupType.name) as Group[];
  // With no cluster, nothing else would end an operation that was begun while there was one.
  if (!controller) endOperationsAtOnce(deps, containerGroupType.name);

  return {
    type: containerGroupType,
    ...groupCommands(deps, actions),
    busyCode: BUSY_CODE,
    returnsResourceOn: ["DELETE"],
    defaultedFields: ["ipAddress.ip"],
    quotas: {
      "resource-requests-pt5m": { capacity: 100, perSecond: 100 / 300 },
      "resource-requests-pt1h": { capacity: 300, perSecond: 300 / 3600 },
    },

    accept(id, body, previous) {
      for (const { azureFile } of body.properties.volumes ?? [])
        if (azureFile) requireAccountKey(resources, azureFile.storageAccountName, azureFile.storageAccountKey);
      const others = (): Group[] => stored().filter((group) => idKey(group.id) !== idKey(formatId(id)));
      // Even an identical PUT is a new deployment, as it is on Azure.
      const state = { run: newRun(), ...allocateAddress(id, body, previous, others) };
      return { state, provisioningState: whyNotRun(body, deps) ? "Succeeded" : "Pending" };
    },

    present: (group, detailed) => presentGroup(group, controller?.observe(group), detailed, deps),

    presentOperation({ resourceId, status, startTime }, group) {
      const observed = group && controller?.observe(group);
      const events = [...(observed?.containers.values() ?? [])].flatMap((view) => view.events ?? []);
      return { id: resourceId, status: status === "Running" ? "Pending" : status, startTime, properties: { events } };
    },

    action: (group, path, request) => actions.handle(group, path, request),

    report(group) {
      const why = whyNotRun(group.body, deps);
      const exposure = controller?.exposure(group);
      const state = controller?.observe(group)?.state;
      return {
        urls: exposure?.urls ?? [],
        warnings: [
          ...(why ? [`It is not run: ${why}`] : []),
          ...unactedFields(group.body, deps),
          ...[imageRefusal(deps, group) ?? []].flat(),
          ...(exposure?.warnings ?? []),
        ],
        current: exposure !== undefined && state !== undefined && state !== "Pending",
      };
    },

    isCleaningUp: (scope) => controller?.hasPodsUnder(scope) ?? false,
  };
}
