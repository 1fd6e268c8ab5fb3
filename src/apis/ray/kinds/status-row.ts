import { type Condition, currentCondition } from "../../../kind/conditions.ts";
import type { AnyObject } from "../../../kind/object.ts";
import { type LiveState, PENDING, type Row, rowOf, type StatusHooks, type Summary } from "../../../kind/status-row.ts";
import { controllerOf } from "../../../kube/api/object.ts";
import type { RayCluster } from "./cluster-definition.ts";
import { deploymentStatusOf, type RayJob, rayJobKind } from "./job-definition.ts";
import { LABELS } from "./names.ts";
import { policyWarnings } from "./network-policy.ts";
import type { RayService } from "./service-definition.ts";

const TRANSIENT_REASONS = ["Starting", "Deploying", "NotReady"];
const FATAL_REASONS = ["ValidationFailed", "ServeConfigRefused", "InitializingTimeout", "UpgradeWaiting"];

export const rayStatus: StatusHooks = {
  rows: (kind) => (kind === rayJobKind ? jobRow : rayRow),
  position: "last",
  workload: { mainPod: "head", healthPath: "-/healthz" },
};

function rayRow(object: AnyObject, { endpoint }: LiveState): Row {
  const service = object.kind === "RayService" ? (object as RayService) : undefined;
  let health = currentCondition(object, "Healthy");
  // A stored Healthy may be from before the machine was last stopped, so Serve itself must agree with it.
  if (service && health?.status === "True" && endpoint?.answers === false)
    health = { type: "Healthy", status: "False", reason: "NotReady", message: "Serve does not answer yet." };
  const row = rowOf(object, summarise(health, currentCondition(object, "UpgradeInProgress")), {
    healthy: health?.status === "True",
    urls: endpoint?.url ? [endpoint.url] : [],
    warnings:
      object.kind === "RayCluster"
        ? policyWarnings((object as RayCluster).spec)
        : service?.status?.slipway?.draining?.map(
            ({ cluster, deadline }) => `${cluster} is finishing its requests, until ${deadline} at the latest.`,
          ),
  });
  return {
    ...row,
    key: object.metadata.uid,
    parent: controllerOf(object),
    pods: podsOf(object.metadata.name, service),
  };
}

/** A job that runs is still working, so that `up` waits for its outcome. */
function jobRow(object: AnyObject): Row {
  const health = currentCondition(object, "Healthy");
  const summary = health ? { ...health, stage: jobStage(object as RayJob, health) } : PENDING;
  const { name, uid } = object.metadata;
  const cluster = (object as RayJob).status?.rayClusterName ?? name;
  return {
    ...rowOf(object, summary, { healthy: health?.status === "True" }),
    key: uid,
    parent: controllerOf(object),
    pods: { ...podsOf(cluster, undefined), namePrefix: name },
  };
}

function jobStage(job: RayJob, { reason }: Condition): Row["stage"] {
  const phase = deploymentStatusOf(job);
  if (phase === "Failed" || reason === "ValidationFailed") return "failed";
  // A suspended job and one that waits for its id have got as far as they can without the user.
  if (["Complete", "Suspended", "Waiting"].includes(phase)) return "done";
  const goesOn = [...TRANSIENT_REASONS, "Running", "Retrying", "Suspended", "DashboardUnreachable"].includes(reason);
  return goesOn ? "working" : "stuck";
}

/** The main pod is the head of a RayCluster, or of a RayService's newest cluster. */
function podsOf(name: string, service: RayService | undefined): NonNullable<Row["pods"]> {
  const { pendingServiceStatus, activeServiceStatus } = service?.status ?? {};
  const cluster = (pendingServiceStatus ?? activeServiceStatus)?.rayClusterName ?? name;
  const clusterSelector = `${LABELS.cluster}=${cluster}`;
  return { namePrefix: name.slice(0, 50), mainSelector: `${clusterSelector},${LABELS.nodeType}=head`, clusterSelector };
}

function summarise(health: Condition | undefined, upgrade: Condition | undefined): Summary {
  if (!health) return PENDING;
  if (health.status === "True" && upgrade?.status === "True")
    return { ...upgrade, reason: "Upgrading", stage: "working" };
  const worst = health.status === "True" && upgrade?.reason === "UpgradeWaiting" ? upgrade : health;
  if (FATAL_REASONS.includes(worst.reason)) return { ...worst, stage: "failed" };
  if (worst.status === "True" || worst.reason === "Suspended") return { ...worst, stage: "done" };
  return { ...worst, stage: TRANSIENT_REASONS.includes(worst.reason) ? "working" : "stuck" };
}
