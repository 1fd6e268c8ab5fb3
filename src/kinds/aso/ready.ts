import type { Progress } from "../azure-kind.ts";
import type { Condition } from "../conditions.ts";

const WAITING_REASONS = ["WaitingForOwner", "ReferenceNotFound", "SecretNotFound", "ConfigMapNotFound"];

/** ASO's Ready: Azure has finished and the exports are written. It says nothing of the containers. */
export function readyCondition(
  progress: Progress,
  generation: number | undefined,
  previous: Condition | undefined,
): Condition {
  const next = { type: "Ready", observedGeneration: generation, ...verdict(progress) };
  if (!previous || previous.observedGeneration !== generation || next.severity !== "Info") return next;
  // Within a generation, a repair or a retry must not hide the last result.
  const displaced =
    previous.severity === "Info" || WAITING_REASONS.includes(previous.reason) || next.reason === "Deleting";
  return displaced ? next : previous;
}

function verdict(progress: Progress): Omit<Condition, "type"> {
  switch (progress.state) {
    case "settled":
      return { status: "True", reason: "Succeeded" };
    case "working":
      return progress.purpose === "delete"
        ? { status: "False", severity: "Info", reason: "Deleting", message: "Azure is deleting the resource." }
        : { status: "False", severity: "Info", reason: "Reconciling", message: "Azure is applying the spec." };
    case "blocked": {
      const { outlook, reason, message } = progress.problem;
      return { status: "False", severity: outlook === "fatal" ? "Error" : "Warning", reason, message };
    }
  }
}
