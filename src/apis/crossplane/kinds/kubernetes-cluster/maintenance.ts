import { type Json, type JsonObject, objectOrEmpty, own, textAt } from "../../../../arm/json.ts";
import type { SeparateChildren } from "../../../../kind/azure-kind.ts";
import { fatalError } from "../../../../kind/reconcile-error.ts";
import { codec } from "../codecs.ts";
import { block, blocks, type Mapping, number, numbers, type Parameter, text, toArm } from "../mapping.ts";

// Each window is a child resource of the cluster. The paths start at that resource's `properties`.

/** Upstream takes a time where ARM takes only its date. */
const DATE = codec(
  (time) => (typeof time === "string" ? time.slice(0, "2006-01-02".length) : time),
  (date) => (typeof date === "string" ? `${date}T00:00:00Z` : date),
);

const span = (options = {}): Mapping => ({
  start: text("start", "Its start, in RFC 3339 form.", options),
  end: text("end", "Its end.", options),
});

/** A list that is left out is sent empty, so that taking it out of the spec is a change. */
const NONE = { initial: [] };

const EXCEPTIONS = "The periods in which it must not happen.";

const SCHEDULES: Record<string, [name: string, interval: string, ...members: string[]]> = {
  Daily: ["daily", "intervalDays"],
  Weekly: ["weekly", "intervalWeeks", "dayOfWeek"],
  AbsoluteMonthly: ["absoluteMonthly", "intervalMonths", "dayOfMonth"],
  RelativeMonthly: ["relativeMonthly", "intervalMonths", "dayOfWeek", "weekIndex"],
};

function withSchedule(value: Json): Json {
  const { schedule, ...window } = objectOrEmpty(objectOrEmpty(value).maintenanceWindow);
  const given = objectOrEmpty(schedule);
  const form = own(SCHEDULES, textAt(given, "frequency") ?? "");
  if (!form) throw fatalError(`A maintenance window's frequency must be one of: ${Object.keys(SCHEDULES).join(", ")}.`);
  const [name, interval, ...members] = form;
  const settings = {
    [interval]: given.interval,
    ...Object.fromEntries(members.map((member) => [member, given[member]])),
  };
  return { maintenanceWindow: { ...window, schedule: { [name]: settings } } };
}

const scheduled = (description: string): Parameter =>
  block(
    undefined,
    description,
    {
      frequency: text("maintenanceWindow.schedule.frequency", "Daily, Weekly, AbsoluteMonthly or RelativeMonthly."),
      interval: number(
        "maintenanceWindow.schedule.interval",
        "How many days, weeks or months lie between two windows.",
      ),
      dayOfWeek: text("maintenanceWindow.schedule.dayOfWeek", "The day, such as Sunday."),
      dayOfMonth: number("maintenanceWindow.schedule.dayOfMonth", "For AbsoluteMonthly: the day of the month."),
      weekIndex: text("maintenanceWindow.schedule.weekIndex", "For RelativeMonthly: the week, such as First or Last."),
      duration: number("maintenanceWindow.durationHours", "Its length in hours."),
      startDate: text("maintenanceWindow.startDate", "When the schedule begins, in RFC 3339 form.", DATE),
      startTime: text("maintenanceWindow.startTime", "When each window opens, as HH:MM."),
      utcOffset: text("maintenanceWindow.utcOffset", "The time zone of that, as +HH:MM."),
      notAllowed: blocks("maintenanceWindow.notAllowedDates", EXCEPTIONS, span(DATE), NONE),
    },
    codec(withSchedule, () => undefined),
  );

export const maintenanceWindows = {
  maintenanceWindow: block(undefined, "When AKS may do its weekly maintenance.", {
    allowed: blocks(
      "timeInWeek",
      "The times at which it may happen.",
      {
        day: text("day", "The day, such as Sunday."),
        hours: numbers("hourSlots", "The hours of that day, from 0 to 23."),
      },
      NONE,
    ),
    notAllowed: blocks("notAllowedTime", EXCEPTIONS, span(), NONE),
  }),
  maintenanceWindowAutoUpgrade: scheduled("When the upgrade channel may upgrade it."),
  maintenanceWindowNodeOs: scheduled("When its nodes' operating system may be upgraded."),
};

const NAMES = {
  maintenanceWindow: "default",
  maintenanceWindowAutoUpgrade: "aksManagedAutoUpgradeSchedule",
  maintenanceWindowNodeOs: "aksManagedNodeOSUpgradeSchedule",
};

export function maintenanceConfigurations(params: JsonObject): SeparateChildren {
  const wanted = Object.entries(maintenanceWindows)
    .filter(([field]) => own(params, field))
    .map(([field, window]) => ({
      name: own(NAMES, field) ?? "",
      field,
      body: toArm({ [field]: { ...window, path: "properties" } }, params, { isNew: true }),
    }));
  return { collection: "maintenanceConfigurations", wanted };
}
