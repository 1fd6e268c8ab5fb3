import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nextRun, scheduledJob, validateCronJob } from "../../src/apis/ray/kinds/cron-job.ts";
import { readSchedule } from "../../src/apis/ray/kinds/schedule.ts";
import { jobSpec, rayCronJob } from "../support/ray-job.ts";

const NEW_YORK = "America/New_York";
const MINUTE = 60_000;

describe("a schedule", () => {
  // The times are those of TestNext and TestActivation in robfig/cron v3's spec_test.go, which KubeRay uses.
  test.each([
    ["0/15 * * * *", "UTC", "2012-07-09T14:45Z", "2012-07-09T15:00Z"],
    ["20-35/15 * * * *", "UTC", "2012-07-09T23:45Z", "2012-07-10T00:20Z"],
    ["0 0 9 Apr-Oct ?", "UTC", "2012-07-09T23:35Z", "2012-08-09T00:00Z"],
    ["0 0 */5 Apr,Aug,Oct Mon", "UTC", "2012-07-09T23:35Z", "2012-08-01T00:00Z"],
    ["0 0 * Feb Mon", "UTC", "2012-07-09T23:35Z", "2013-02-04T00:00Z"],
    ["0 0 * Feb Mon/2", "UTC", "2012-07-09T23:35Z", "2013-02-01T00:00Z"],
    ["0 0 29 Feb ?", "UTC", "2012-07-09T23:35Z", "2016-02-29T00:00Z"],
    ["@weekly", "UTC", "2012-07-07T12:00Z", "2012-07-08T00:00Z"],
    ["30 2 11 Mar ?", NEW_YORK, "2012-03-11T00:00-05:00", "2013-03-11T02:30-04:00"],
    ["0 * * * ?", NEW_YORK, "2012-03-11T01:00-05:00", "2012-03-11T03:00-04:00"],
    ["0 2 * * ?", NEW_YORK, "2012-03-11T00:00-05:00", "2012-03-12T02:00-04:00"],
    ["30 1 04 Nov ?", NEW_YORK, "2012-11-04T01:45-04:00", "2012-11-04T01:30-05:00"],
    ["0 1 * * ?", NEW_YORK, "2012-11-04T01:00-04:00", "2012-11-04T01:00-05:00"],
    ["0 3 3 * ?", NEW_YORK, "2012-11-04T00:00-04:00", "2012-12-03T03:00-05:00"],
    ["0 9 10 * ?", "America/Sao_Paulo", "2018-10-17T05:00-04:00", "2018-11-10T06:00-05:00"],
    // These are from its constantdelay_test.go.
    ["@every 15m50ns", "UTC", "2012-07-09T14:45Z", "2012-07-09T15:00Z"],
    ["@every 25h44m24s", "UTC", "2012-07-09T23:35:51Z", "2012-07-11T01:20:15Z"],
    ["@every 15ms", "UTC", "2012-07-09T14:45Z", "2012-07-09T14:45:01Z"],
  ])("%s in %s goes from %s to %s", (text, zone, from, to) => {
    expect(new Date(readSchedule(text, zone).next(Date.parse(from)))).toEqual(new Date(to));
  });

  test("has as its latest time the last of those that it steps through", () => {
    const texts = ["*/7 * * * *", "0 0 * * 1", "30 1,2 * * *", "15 0 1 * *", "@every 95m"];
    const zones = ["Australia/Lord_Howe", "Asia/Kathmandu", NEW_YORK];
    const minutes = fc.integer({ min: 0, max: 525_600 });
    fc.assert(
      fc.property(
        fc.constantFrom(...texts),
        fc.constantFrom(...zones),
        minutes,
        fc.nat(4),
        (text, zone, start, steps) => {
          const [schedule, since] = [readSchedule(text, zone), Date.UTC(2026, 0) + start * MINUTE];
          let time = schedule.next(since);
          for (let step = 0; step < steps; step += 1) time = schedule.next(time);
          for (const now of [time, schedule.next(time) - 1]) expect(schedule.latest(since, now)).toBe(time);
        },
      ),
      { seed: 17, numRuns: 25 },
    );
  });
});

describe("a RayCronJob", () => {
  // KubeRay's ValidateRayCronJobSpec refuses these, but for a time that never comes and a schedule too long to read.
  test.each([
    [rayCronJob("a", "* * * * * *"), "five fields"],
    [rayCronJob("a", "@fortnightly"), "five fields"],
    [rayCronJob("a", "@every day"), "a duration"],
    [rayCronJob("a", "60 * * * *"), '"60" for the minute'],
    [rayCronJob("a", "* * * * 7"), '"7" for the day of the week'],
    [rayCronJob("a", "*/0 * * * *"), '"*/0"'],
    [rayCronJob("a", "* 5-3 * * *"), '"5-3"'],
    [rayCronJob("a", "* * L * *"), '"L"'],
    [rayCronJob("a", "0 0 30 Feb *"), "never comes"],
    [rayCronJob("a", ", * * * *"), "no value for the minute"],
    [rayCronJob("a", `${"*,".repeat(500)}* * * * *`), "longer than 1000"],
    [rayCronJob("a", "CRON_TZ=UTC * * * * *"), "Use spec.timeZone"],
    [rayCronJob("a", "@daily", { timeZone: "Mars/Olympus" }), "no time zone"],
    [rayCronJob("a".repeat(37), "@daily"), "36 characters"],
    [rayCronJob("a", "@daily", { jobTemplate: jobSpec({ backoffLimit: -1 }) }), "spec.jobTemplate.backoffLimit"],
  ])("is refused: %#", (object, cause) => {
    expect(() => validateCronJob(object)).toThrow(cause);
  });

  test("names and labels its job as raycronjob_controller.go does", () => {
    expect(scheduledJob(rayCronJob("a", "@daily"), Date.UTC(2026, 0)).metadata).toMatchObject({
      name: "a-29453760",
      labels: { "ray.io/cronjob-name": "a" },
      annotations: { "ray.io/cronjob-scheduled-timestamp": "2026-01-01T00:00:00Z" },
      ownerReferences: [{ kind: "RayCronJob", controller: true }],
    });
  });

  test("waits for the next minute once a minute has its job", () => {
    const object = { ...rayCronJob("a", "@every 7s"), status: { lastScheduleTime: "2026-01-01T00:00:01Z" } };
    const { at } = nextRun(object, validateCronJob(object).schedule, Date.UTC(2026, 0, 1, 0, 0, 30));
    expect(new Date(at)).toEqual(new Date("2026-01-01T00:01:04Z"));
  });

  test("catches up on 100 missed times, and on only the latest of more", () => {
    const object = rayCronJob("a", "* * * * *", {}, { creationTimestamp: "2026-01-01T00:00:30Z" });
    const [{ schedule }, start] = [validateCronJob(object), Date.UTC(2026, 0)];
    const after = (minutes) => nextRun(object, schedule, start + minutes * MINUTE + 5);
    expect([after(0), after(100), after(101), after(1_000_000)]).toEqual([
      { at: start + MINUTE, skips: false },
      { at: start + MINUTE, skips: false },
      { at: start + 101 * MINUTE, skips: true },
      { at: start + 1_000_000 * MINUTE, skips: true },
    ]);
  });
});
