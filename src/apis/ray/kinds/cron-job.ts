import { timestamp } from "../../../kind/conditions.ts";
import { ownedMetadata } from "../../../kind/object.ts";
import type { Schedule } from "../../../kube/api/cron.ts";
import type { RayCronJob } from "./cron-job-definition.ts";
import { LONGEST_JOB_NAME, requireName, type ValidatedJob, validateJob } from "./job.ts";
import type { RayJob } from "./job-definition.ts";
import { invalid } from "./kubernetes.ts";
import { RAY_GROUP } from "./names.ts";
import { readSchedule } from "./schedule.ts";

/** Kubernetes' CronJob also takes more missed times than this as too many. */
export const MOST_MISSED = 100;

/** Throws a ReconcileError that names the invalid field. */
export function validateCronJob(object: RayCronJob): { schedule: Schedule; job: ValidatedJob } {
  // KubeRay keeps 11 characters for the hyphen and the number that end a job's name.
  requireName(object.metadata.name, LONGEST_JOB_NAME - 11);
  const schedule = readSchedule(object.spec.schedule, object.spec.timeZone);
  if (!Number.isFinite(schedule.next(0))) throw invalid("spec.schedule names a day that never comes. Correct it.");
  return { schedule, job: validateJob(scheduledJob(object, 0), undefined, "spec.jobTemplate") };
}

function minuteOf(time: number): number {
  return Math.floor(time / 60_000);
}

/** Returns the time of the job after the one for `time`. A minute has one job, so its later times are passed over. */
export function timeAfter(schedule: Schedule, time: number): number {
  let next = schedule.next(time);
  while (minuteOf(next) === minuteOf(time)) next = schedule.next(next);
  return next;
}

/** The name follows from the time, so the API server refuses a second job for one time. */
export function scheduledJob(cronJob: RayCronJob, time: number): RayJob {
  const { name } = cronJob.metadata;
  return {
    apiVersion: `${RAY_GROUP}/v1`,
    kind: "RayJob",
    metadata: ownedMetadata(cronJob, `${name}-${minuteOf(time)}`, {
      labels: { "ray.io/cronjob-name": name },
      annotations: { "ray.io/cronjob-scheduled-timestamp": timestamp(new Date(time)) },
    }),
    spec: cronJob.spec.jobTemplate,
  };
}

/** Returns the time of the next job, which may have passed. If too many have, it `skips` all but the latest. */
export function nextRun(
  { metadata, status }: RayCronJob,
  schedule: Schedule,
  now: number,
): { at: number; skips: boolean } {
  const since = Date.parse(status?.lastScheduleTime ?? metadata.creationTimestamp ?? "");
  const at = status?.lastScheduleTime ? timeAfter(schedule, since) : schedule.next(since);
  let time = at;
  for (let missed = 0; missed < MOST_MISSED && time <= now; missed += 1) time = timeAfter(schedule, time);
  return time <= now ? { at: schedule.latest(since, now), skips: true } : { at, skips: false };
}
