import fc from "fast-check";
import { expect, test } from "vitest";
import { endingOf } from "../../src/local-azure/providers/container-apps/jobs/execution.ts";
import {
  executionsToStart,
  nextTime,
  scheduleOf,
  withEnded,
  withExecutions,
} from "../../src/local-azure/providers/container-apps/jobs/job.ts";
import { commandsFor } from "../../src/local-azure/providers/postgresql/server.ts";

const scheduled = (cronExpression) => ({
  properties: { configuration: { triggerType: "Schedule", scheduleTriggerConfig: { cronExpression } } },
});

test.for([
  ["the next time, in UTC", "2026-03-01T01:00:00Z", "2026-03-01T01:10:00Z", "2026-03-01T02:30:00.000Z"],
  ["a time that has just been missed", "2026-03-01T01:00:00Z", "2026-03-01T02:33:00Z", "2026-03-01T02:30:00.000Z"],
  ["no time that was missed long ago", "2026-02-01T01:00:00Z", "2026-03-01T09:00:00Z", "2026-03-02T02:30:00.000Z"],
  ["no time twice", "2026-03-01T02:30:00.004Z", "2026-03-01T02:30:01Z", "2026-03-02T02:30:00.000Z"],
])("a schedule gives %s", ([, scheduledThrough, now, expected]) => {
  const next = nextTime({ state: { scheduledThrough } }, scheduleOf(scheduled("30 2 * * *")), Date.parse(now));
  expect(new Date(next).toISOString()).toBe(expected);
});

test("events never start more than the maximum, nor leave fewer than the minimum or the demand", () => {
  const small = fc.nat(20);
  fc.assert(
    fc.property(small, small, small, small, (min, extra, demand, running) => {
      const max = min + extra;
      const after = running + executionsToStart({ min, max }, demand, running);
      expect(after).toBeGreaterThanOrEqual(Math.max(running, min, Math.min(demand, max)));
      expect(after).toBeLessThanOrEqual(Math.max(running, Math.min(max, Math.max(min, demand))));
    }),
    { seed: 1 },
  );
});

test("the history keeps the last hundred that ended and all that run, and an ending is final", () => {
  const executions = Array.from({ length: 150 }, (_, index) => ({
    name: `e${index}`,
    status: index === 0 ? "Running" : "Failed",
  }));
  const job = withExecutions({ state: {} }, executions);
  expect(job.state.executions.map(({ name }) => name).slice(0, 2)).toEqual(["e0", "e50"]);
  const stopped = withEnded(job, ["e0", "e50"], { status: "Stopped" });
  expect(stopped.state.executions.slice(0, 2).map(({ status }) => status)).toEqual(["Stopped", "Failed"]);
});

test("an execution whose replica has failed goes on while it may be retried", () => {
  const pod = { status: { containerStatuses: [{ name: "main", state: { terminated: { exitCode: 3 } } }] } };
  expect(endingOf({ status: {} }, [pod], [])).toBeUndefined();
  expect(endingOf({ status: { conditions: [{ type: "Failed", status: "True" }] } }, [pod], [])?.message).toContain(
    "main exited with code 3",
  );
});

test("PostgreSQL's own database is never dropped", () => {
  expect(commandsFor({ databases: [] }, ["postgres"])).not.toContain("DROP");
  expect(commandsFor({ databases: [] }, ["shop"])).toContain("DROP");
});
