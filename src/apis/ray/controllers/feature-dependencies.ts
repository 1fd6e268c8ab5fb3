import type { ControllerDependencies } from "../../family.ts";
import { type BatchScheduler, POD_GROUPS } from "../kinds/batch-scheduler.ts";
import { disruptionBudgets } from "../kinds/disruption-budget.ts";
import { networkPolicies } from "../kinds/network-policy.ts";
import { OptionalObjects } from "./optional-objects.ts";

/** What the optional features of every cluster and service share. */
export interface FeatureDependencies {
  scheduler: BatchScheduler | undefined;
  operatorNamespace: string;
  policies: OptionalObjects;
  budgets: OptionalObjects;
  /** This is absent unless the scheduler has a PodGroup kind. */
  podGroups?: OptionalObjects;
}

export function featureDependencies({
  manager,
  settings: { batchScheduler: scheduler, operatorNamespace },
}: Pick<ControllerDependencies, "manager" | "settings">): FeatureDependencies {
  const podGroups = scheduler && POD_GROUPS[scheduler];
  const install = `Install ${scheduler ?? ""}, or start the operator without --batch-scheduler.`;
  return {
    scheduler,
    operatorNamespace,
    policies: new OptionalObjects(manager, networkPolicies, "Turn that API on, or take networkPolicy out."),
    budgets: new OptionalObjects(
      manager,
      disruptionBudgets,
      "Turn that API on, or take the annotation out.",
      "Until then the service has no disruption budget.",
    ),
    podGroups: podGroups && new OptionalObjects(manager, podGroups, install),
  };
}
