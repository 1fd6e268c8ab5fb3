import { scaleOf } from "../../../arm/types/container-app/template.ts";
import { NO_CLUSTER } from "../../runtime/pod-runtime.ts";
import type { Revision } from "./records.ts";
import type { Replica } from "./replica.ts";

/** This is the observed state of an active revision. */
export interface ObservedRevision {
  /** Replicas that are being retired are left out. */
  replicas: Replica[];
  /** These are the replicas that are ready, and those that already listen. */
  serving: Replica[];
  wanted: number;
  /** This says why the API server refuses the revision's pods. */
  refusal?: string;
  /** This says which secret or image the app has no access to. No replica is started meanwhile. */
  denial?: string;
}

/** These are the status fields of a revision, under ARM's own names. */
export interface RevisionStatus {
  provisioningState: "Provisioning" | "Provisioned" | "Failed";
  provisioningError?: string;
  runningState: "Activating" | "Running" | "RunningAtMaxScale" | "ScaledToZero" | "Degraded" | "Failed" | "Stopped";
  runningStateDetails?: string;
  healthState: "Healthy" | "Unhealthy" | "None";
}

export const STOPPED: RevisionStatus = {
  provisioningState: "Provisioned",
  runningState: "Stopped",
  healthState: "None",
};

export const NOT_RUN: RevisionStatus = { ...STOPPED, runningStateDetails: NO_CLUSTER, healthState: "Unhealthy" };

/** A container whose image is already on the node starts well within this time. */
const SLOW_CREATION_MS = 5000;
/** An operation waits only this long for running containers to become ready, since they may never do so. */
const READINESS_WAIT_MS = 10_000;

/** Says why no replica of the revision can start, if none can. */
export function provisioningError({ replicas, refusal, denial }: ObservedRevision): string | undefined {
  const current = replicas.filter((replica) => replica.current);
  if (current.some(({ ready }) => ready)) return undefined;
  return denial ?? refusal ?? current.find(({ pullFailure }) => pullFailure)?.pullFailure;
}

/** Only current replicas count, because the old ones that still serve would hide a broken change. */
export function revisionStatus(revision: Revision, observed: ObservedRevision, now: number): RevisionStatus {
  const error = provisioningError(observed);
  if (error) {
    const failed = { runningState: "Failed", runningStateDetails: error, healthState: "Unhealthy" } as const;
    return { provisioningState: "Failed", provisioningError: error, ...failed };
  }
  const current = observed.replicas.filter((replica) => replica.current);
  const runFailure = current.find((replica) => replica.runFailure)?.runFailure;
  const healthy = current.filter((replica) => replica.ready && !replica.runFailure).length;
  const provisioningState = "Provisioned";
  if (runFailure) {
    const runningState = healthy > 0 ? "Degraded" : "Failed";
    return { provisioningState, runningState, runningStateDetails: runFailure, healthState: "Unhealthy" };
  }
  if (observed.wanted === 0) return { provisioningState, runningState: "ScaledToZero", healthState: "Healthy" };
  if (healthy > 0 && revision.proven) {
    const atMost = healthy >= scaleOf(revision.template).maxReplicas;
    return { provisioningState, runningState: atMost ? "RunningAtMaxScale" : "Running", healthState: "Healthy" };
  }
  return {
    provisioningState:
      revision.proven || current.some((replica) => replica.runningSince) ? "Provisioned" : "Provisioning",
    runningState: "Activating",
    runningStateDetails: progressOf(current, now),
    healthState: "None",
  };
}

function progressOf(replicas: Replica[], now: number): string | undefined {
  const replica = replicas.find(({ ready }) => !ready);
  if (!replica) return undefined;
  if (replica.setUpError) return `Its replica could not be set up, and is being tried again: ${replica.setUpError}`;
  const init = replica.initContainers.find(({ state }) => state?.running);
  if (init) return `Init container ${init.name} is running.`;
  const unready = replica.containers.find(({ state, ready }) => state?.running && !ready);
  if (unready) return `Container ${unready.name} has not passed its probes yet.`;
  const slow = now - Date.parse(replica.pod.metadata.creationTimestamp ?? "") > SLOW_CREATION_MS;
  return slow ? "Its containers are being created, after pulling any image that is not here." : undefined;
}

/** Tells whether the revision has got far enough for the operation that made it to succeed. */
export function hasBeenDeployed(revision: Revision, { replicas }: ObservedRevision, now: number): boolean {
  const tried = ({ current, runFailure, runningSince = now }: Replica): boolean =>
    current && (runFailure !== undefined || now - runningSince > READINESS_WAIT_MS);
  return revision.proven || replicas.some(tried);
}
