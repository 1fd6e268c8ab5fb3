import type { Health } from "../../../arm/resource-type.ts";
import type { RayCluster } from "./cluster-definition.ts";
import type { SubmitterState } from "./job-submitter.ts";

/** What the dashboard said of the job. Times are in milliseconds, and messages hold no secret. */
export type RayReport =
  | { answer: "found"; status: string; message?: string; startTime?: number; endTime?: number }
  | { answer: "absent"; session: string }
  | { answer: "refused"; message: string }
  | { answer: "none"; message: string };

export interface ObservedJob {
  now: number;
  /** These random characters end the names of a new attempt. */
  suffix: string;
  cluster?: RayCluster;
  dashboardAddress?: string;
  /** This is absent if the job has no Kubernetes Job or, in SidecarMode, no head. */
  submitter?: SubmitterState;
  /** This is true if a pod of the submitter has not ended. It is read only while the job is being stopped. */
  submitterHasPod?: boolean;
  /** This says what keeps the submitter's pod from running. */
  submitterTrouble?: Health;
  /** This is present if `asksRay` is true. */
  ray?: RayReport;
  /** The operator has been looking at the job without a break since this time. */
  watchedSince?: number;
}
