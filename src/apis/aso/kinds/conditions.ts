import type { ReconcileOutcome } from "../../../kind/azure-kind.ts";
import { type Condition, conditionOf, severityOf } from "../../../kind/conditions.ts";
import type { AnyObject } from "../../../kind/object.ts";

/** These reasons stop work from starting and can be cured without a new generation, so they end once work starts. */
const PRECONDITION_REASONS = [
  "WaitingForOwner",
  "ReferenceNotFound",
  "SecretNotFound",
  "ConfigMapNotFound",
  "ReconciliationBlocked",
  "ClusterStopped",
  "ServerStopped",
  "TypeNotAllowed",
  "AzureResourceNotFound",
  "ReplacementRequired",
  "SubscriptionMismatch",
  "ManagedElsewhere",
  "AuthenticationFailed",
  "WriteUnanswered",
  "UnknownPolicy",
  "SecretWouldBeLost",
  "ResourceGroupNotEmpty",
  "ResourceNotEmpty",
];

/**
 * A failure to reach Azure does not undo Ready, or an outage of ARM would fail every rollout that waits for it. A
 * Synced condition, which ASO does not have, reports the failure for as long as it lasts.
 */
export function asoConditions(object: AnyObject, outcome: ReconcileOutcome): Condition[] {
  const { generation } = object.metadata;
  const previous = conditionOf(object, "Ready");
  const next = readyCondition(outcome, generation, previous);
  const wasReady = previous?.status === "True" && previous.observedGeneration === generation;
  return wasReady && outcome.state === "blocked" && outcome.inconclusive
    ? [previous, { ...next, type: "Synced" }]
    : [next];
}

/** As in ASO, Ready means that Azure has finished and the exports are written. It says nothing of the containers. */
export function readyCondition(
  outcome: ReconcileOutcome,
  generation: number | undefined,
  previous: Condition | undefined,
): Condition {
  const next = { type: "Ready", observedGeneration: generation, ...readyFields(outcome) };
  if (!previous || previous.observedGeneration !== generation || next.severity !== "Info") return next;
  // Within a generation, a repair or a retry must not hide the last result.
  const replaces =
    previous.severity === "Info" || PRECONDITION_REASONS.includes(previous.reason) || next.reason === "Deleting";
  return replaces ? next : previous;
}

function readyFields(outcome: ReconcileOutcome): Omit<Condition, "type"> {
  switch (outcome.state) {
    case "settled":
      return { status: "True", reason: "Succeeded", message: outcome.notApplied };
    case "working":
      return outcome.purpose === "delete"
        ? { status: "False", severity: "Info", reason: "Deleting", message: "Azure is deleting the resource." }
        : {
            status: "False",
            severity: "Info",
            reason: "Reconciling",
            message: "Azure is working on the resource. An edit made meanwhile waits for it.",
          };
    case "paused":
      return { status: "False", severity: "Warning", reason: "Paused", message: outcome.why };
    case "blocked": {
      const { classification, reason, message } = outcome.error;
      return { status: "False", severity: severityOf(classification), reason, message };
    }
  }
}
