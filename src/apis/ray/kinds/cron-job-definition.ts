import * as z from "zod";
import { fields } from "../../../arm/shape.ts";
import { conditionsField } from "../../../kind/conditions.ts";
import { conditionColumn, type ServedKind } from "../../../kind/crd.ts";
import type { TypedObject } from "../../../kind/object.ts";
import { block, flag, text } from "../../../kind/schema-fields.ts";
import { jobSpec } from "./job-spec.ts";
import { COMMON, observedGeneration } from "./shared-definition.ts";

const cronJobSpec = fields(
  {
    schedule: text("Five cron fields, or a word such as @hourly or @every 90m."),
    jobTemplate: jobSpec.describe("The spec of each RayJob."),
  },
  {
    timeZone: z
      .string()
      .min(1)
      .describe("The schedule's time zone, such as Europe/Oslo. The default is the operator's."),
    suspend: flag("Makes no more RayJobs. Those that exist go on."),
  },
);

const cronJobStatus = block("How the schedule is doing.", {
  lastScheduleTime: text("The last time for which a RayJob was made."),
  conditions: conditionsField,
  observedGeneration,
});

export type CronJobSpec = z.infer<typeof cronJobSpec>;
export type CronJobStatus = z.infer<typeof cronJobStatus>;
export type RayCronJob = TypedObject<CronJobSpec, CronJobStatus>;

export const rayCronJobKind: ServedKind<CronJobSpec> = {
  api: "ray",
  definition: {
    ...COMMON,
    kind: "RayCronJob",
    yieldsToUpstream: true,
    plural: "raycronjobs",
    versions: ["v1"],
    description: "Makes a RayJob at each time of a schedule.",
    spec: cronJobSpec.describe("The schedule, and the job."),
    status: cronJobStatus,
    columns: [
      { name: "schedule", jsonPath: ".spec.schedule" },
      { name: "timezone", jsonPath: ".spec.timeZone" },
      { name: "last schedule", jsonPath: ".status.lastScheduleTime", type: "date" },
      { name: "age", jsonPath: ".metadata.creationTimestamp", type: "date" },
      { name: "suspend", jsonPath: ".spec.suspend" },
      conditionColumn("Healthy", "Healthy", "status"),
    ],
  },
};
