import { randomBytes } from "node:crypto";
import { ArmError } from "../../../../arm/errors.ts";
import { lastName } from "../../../../arm/id.ts";
import { objectOrEmpty } from "../../../../arm/json.ts";
import { readBody } from "../../../../arm/read-body.ts";
import type { ScaleRule, Template } from "../../../../arm/types/container-app/body.ts";
import { containerJobType, type JobBody } from "../../../../arm/types/container-job.ts";
import { readCron, type Schedule } from "../../../../kube/api/cron.ts";
import type { Timestamps } from "../../../arm/system-data.ts";
import type { StoredResource } from "../../../store/resources.ts";

export interface Execution {
  name: string;
  /** An execution keeps the template that it began with. */
  template: Template;
  status: "Running" | "Succeeded" | "Failed" | "Stopped";
  startTime: string;
  endTime?: string;
  /** This says why it failed. */
  message?: string;
}

export interface JobState extends Timestamps {
  /** The oldest is first. */
  executions?: Execution[];
  /** The schedule's times up to this one have been dealt with. */
  scheduledThrough?: string;
}

export type Job = StoredResource<JobBody, JobState>;

/** Azure keeps this many executions that have ended. */
const HISTORY = 100;
/** A time that was missed by more than this, as while the stack was down, is skipped. */
const STARTING_DEADLINE_MS = 300_000;

/** Returns the job with its body in the schema's spelling. One that was stored as a plain record may not fit at all. */
export function runnable(stored: StoredResource | undefined): Job | undefined {
  try {
    return stored && ({ ...stored, body: readBody(containerJobType, objectOrEmpty(stored.body)).body } as Job);
  } catch (error) {
    if (error instanceof ArmError) return undefined;
    throw error;
  }
}

export function runningOf({ state }: Job): Execution[] {
  return (state.executions ?? []).filter(({ status }) => status === "Running");
}

export function newExecution(job: Job, now: number, template: Template = job.body.properties.template): Execution {
  const name = `${lastName(job.id).toLowerCase()}-${randomBytes(4).toString("hex").slice(1)}`;
  return { name, template, status: "Running", startTime: new Date(now).toISOString() };
}

export function withExecutions(job: Job, added: Execution[]): Job {
  const all = [...(job.state.executions ?? []), ...added];
  const forgotten = all.filter(({ status }) => status !== "Running").slice(0, -HISTORY);
  return { ...job, state: { ...job.state, executions: all.filter((execution) => !forgotten.includes(execution)) } };
}

/** Ends those of the named executions that are still running. */
export function withEnded(job: Job, names: string[], ending: Pick<Execution, "status" | "message">): Job {
  const end = (execution: Execution): Execution =>
    execution.status === "Running" && names.includes(execution.name)
      ? { ...execution, ...ending, endTime: new Date().toISOString() }
      : execution;
  return { ...job, state: { ...job.state, executions: job.state.executions?.map(end) } };
}

/** Returns how many replicas an execution runs at once, and how many must succeed. */
export function replicasOf({ properties: { configuration } }: JobBody): { parallelism: number; completions: number } {
  const { triggerType, manualTriggerConfig, scheduleTriggerConfig, eventTriggerConfig } = configuration;
  const trigger = { Manual: manualTriggerConfig, Schedule: scheduleTriggerConfig, Event: eventTriggerConfig }[
    triggerType
  ];
  return { parallelism: trigger?.parallelism || 1, completions: trigger?.replicaCompletionCount || 1 };
}

/** Throws a ScheduleError for a bad expression. Azure reads it in UTC. */
export function scheduleOf({ properties: { configuration } }: JobBody): Schedule | undefined {
  const expression = configuration.triggerType === "Schedule" && configuration.scheduleTriggerConfig?.cronExpression;
  return expression ? readCron(expression, "UTC") : undefined;
}

/** Returns the schedule's next time that has not been dealt with, which may have passed. */
export function nextTime({ state }: Job, schedule: Schedule, now: number): number {
  return schedule.next(Math.max(Date.parse(state.scheduledThrough ?? state.createdAt), now - STARTING_DEADLINE_MS));
}

export interface EventScale {
  rules: ScaleRule[];
  min: number;
  max: number;
  pollingInterval: number;
}

/** A job's rule is what an app calls a custom one. */
export function eventScaleOf({ properties: { configuration } }: JobBody): EventScale | undefined {
  if (configuration.triggerType !== "Event") return undefined;
  const {
    rules = [],
    minExecutions = 0,
    maxExecutions = 100,
    pollingInterval,
  } = configuration.eventTriggerConfig?.scale ?? {};
  return {
    rules: rules.map(({ name = "", type = "", metadata = {}, auth, identity }) => {
      const texts = Object.fromEntries(Object.entries(metadata).map(([key, value]) => [key, String(value)]));
      return { name, custom: { type, metadata: texts, auth, identity } };
    }),
    min: minExecutions,
    max: maxExecutions,
    pollingInterval: pollingInterval || 30,
  };
}

/** As in KEDA, the running executions are taken to be at work on the backlog, and the minimum runs whatever that is. */
export function executionsToStart({ min, max }: EventScale, demand: number, running: number): number {
  return Math.max(0, Math.min(Math.max(demand, min), max) - running);
}
