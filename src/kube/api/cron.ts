// Kubernetes and KubeRay read schedules with the standard parser of robfig/cron. croner and cron-parser have no `@every`,
// and differ from it on the hours that daylight saving skips and repeats, so its rules are written out here.

/** The message is a sentence without its subject, which is the schedule or its time zone. */
export class ScheduleError extends Error {
  constructor(
    message: string,
    readonly subject: "schedule" | "timeZone" = "schedule",
  ) {
    super(message);
  }
}

export interface Schedule {
  /** Returns the first time after `time`, in milliseconds, or Infinity if there is none. */
  next(time: number): number;
  /** Returns the last of the times that follow `since` and are not after `now`. There must be one. */
  latest(since: number, now: number): number;
}

interface Field {
  values: Set<number>;
  /** This is true for a field that has `*` or `?` without a step. */
  isAny: boolean;
}

interface FieldRange {
  name: string;
  min: number;
  max: number;
  words?: string[];
}

const WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const RANGES: FieldRange[] = [
  { name: "minute", min: 0, max: 59 },
  { name: "hour", min: 0, max: 23 },
  { name: "day of the month", min: 1, max: 31 },
  { name: "month", min: 1, max: 12, words: MONTHS },
  { name: "day of the week", min: 0, max: 6, words: WEEKDAYS },
];

const DESCRIPTORS = new Map([
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
  ["@monthly", "0 0 1 * *"],
  ["@weekly", "0 0 * * 0"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@hourly", "0 * * * *"],
]);

/** A schedule that lists every value of every field is less than half as long. */
const LONGEST_TEXT = 1000;
const MINUTE_MS = 60_000;
/** Two leap days are at most eight years apart. */
const HORIZON_MS = 9 * 366 * 24 * 60 * MINUTE_MS;
const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: MINUTE_MS, h: 3_600_000 };

/** Throws a ScheduleError. Without a time zone, the process's own is used. */
export function readCron(text: string, timeZone: string | undefined): Schedule {
  if (text.length > LONGEST_TEXT) throw new ScheduleError(`is longer than ${LONGEST_TEXT} characters. Use ranges.`);
  const clock = wallClock(timeZone);
  if (text.startsWith("@every ")) return interval(text.slice("@every ".length));
  const parts = (DESCRIPTORS.get(text) ?? text).trim().split(/\s+/);
  if (parts.length !== RANGES.length)
    throw new ScheduleError(`needs five fields, as in "30 2 * * *", or a word such as @daily or @every 90m.`);
  const fields = RANGES.map((range, index) => readField(parts[index] ?? "", range));
  const next = (time: number): number => nextMatch(fields, clock, time);
  return { next, latest: (since, now) => latestMatch(next, since, now) };
}

function interval(duration: string): Schedule {
  const terms = [...duration.matchAll(/(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h)/gy)];
  if (terms.length === 0 || terms.map(([term]) => term).join("") !== duration)
    throw new ScheduleError("needs a duration after @every, such as 90m or 1h30m.");
  const total = terms.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  const every = Math.max(Math.floor(total / 1000), 1) * 1000;
  if (every > 30 * HORIZON_MS) throw new ScheduleError("has a duration of centuries. Shorten it.");
  return {
    next: (time) => Math.floor(time / 1000) * 1000 + every,
    latest: (since, now) => now - ((now - since) % every),
  };
}

function readField(text: string, range: FieldRange): Field {
  const parts = text
    .split(",")
    .filter(Boolean)
    .map((part) => readPart(part, range));
  if (parts.length === 0) throw new ScheduleError(`has no value for the ${range.name}. Give one, or *.`);
  return { values: new Set(parts.flatMap(({ values }) => [...values])), isAny: parts.some(({ isAny }) => isAny) };
}

function readPart(part: string, { name, min, max, words = [] }: FieldRange): Field {
  const [, star, from = "", to, step] = /^(?:([*?])|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(part) ?? [];
  const numberOf = (word: string): number => {
    const index = words.indexOf(word.toLowerCase());
    if (index >= 0) return min + index;
    return /^\d+$/.test(word) ? Number(word) : Number.NaN;
  };
  // A single value with a step runs to the end of the range.
  const [first, last] = star ? [min, max] : [numberOf(from), numberOf(to ?? (step ? String(max) : from))];
  const stride = Number(step ?? 1);
  if (!(min <= first && first <= last && last <= max && stride > 0))
    throw new ScheduleError(`has "${part}" for the ${name}, which takes ${min} to ${max}, ranges, lists and steps.`);
  const values = Array.from({ length: Math.floor((last - first) / stride) + 1 }, (_, index) => first + index * stride);
  return { values: new Set(values), isAny: star !== undefined && stride === 1 };
}

/** A clock returns the values of a schedule's five fields at a time. */
type Clock = (time: number) => number[];

function wallClock(timeZone: string | undefined): Clock {
  const valuesOf = (date: Date): number[] => [
    date.getUTCMinutes(),
    date.getUTCHours(),
    date.getUTCDate(),
    date.getUTCMonth() + 1,
    date.getUTCDay(),
  ];
  // Intl's tables take megabytes, so they are loaded only for a schedule that names a zone.
  if (timeZone === undefined || timeZone === "Local")
    return (time) => valuesOf(new Date(time - new Date(time).getTimezoneOffset() * MINUTE_MS));
  if (timeZone === "UTC") return (time) => valuesOf(new Date(time));
  const format = offsetFormat(timeZone);
  return (time) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return valuesOf(new Date(time + (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS));
  };
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    throw new ScheduleError(
      `is "${timeZone.slice(0, 100)}", which is no time zone. Use a name such as Europe/Oslo.`,
      "timeZone",
    );
  }
}

/** Real time is walked, so a time that the clock skips never matches, and one that it repeats matches twice. */
function nextMatch(fields: Field[], clock: Clock, after: number): number {
  let time = (Math.floor(after / MINUTE_MS) + 1) * MINUTE_MS;
  while (time - after < HORIZON_MS) {
    const minutes = minutesToSkip(fields, clock(time));
    if (minutes === 0) return time;
    time += minutes * MINUTE_MS;
  }
  return Number.POSITIVE_INFINITY;
}

function minutesToSkip(fields: Field[], values: number[]): number {
  const [minute = 0, hour = 0] = values;
  const [hasMinute, hasHour, hasDay, hasMonth, hasWeekday] = fields.map((field, index) =>
    field.values.has(values[index] ?? -1),
  );
  // If both day fields are restricted, either is enough.
  const isDay = fields[2]?.isAny || fields[4]?.isAny ? hasDay && hasWeekday : hasDay || hasWeekday;
  // The jump stops short of midnight, because the day may be a short one.
  if (!hasMonth || !isDay) return Math.max(21 - hour, 0) * 60 + 60 - minute;
  if (!hasHour) return 60 - minute;
  return hasMinute ? 0 : 1;
}

/** Looks back ever further from `now`, so that the work does not grow with the number of times that were missed. */
function latestMatch(next: Schedule["next"], since: number, now: number): number {
  let span = MINUTE_MS;
  while (now - span > since && next(now - span) > now) span *= 2;
  let latest = next(Math.max(now - span, since));
  while (next(latest) <= now) latest = next(latest);
  return latest;
}
