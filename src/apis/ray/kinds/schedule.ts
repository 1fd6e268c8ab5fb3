import { readCron, type Schedule, ScheduleError } from "../../../kube/api/cron.ts";
import { invalid } from "./kubernetes.ts";

/** Throws a ReconcileError that says what is wrong. Without a time zone, the process's own is used. */
export function readSchedule(text: string, timeZone: string | undefined): Schedule {
  if (text.includes("TZ")) throw invalid("spec.schedule cannot name a time zone. Use spec.timeZone.");
  try {
    return readCron(text, timeZone);
  } catch (error) {
    throw error instanceof ScheduleError ? invalid(`spec.${error.subject} ${error.message}`) : error;
  }
}
