import { ok } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { JournalEntry } from "../src/arm/journal.ts";
import { until } from "../src/kube/until.ts";
import type { Environment, Program } from "../test/support/environment.ts";
import { createApps, GROUP } from "./support/apps.ts";
import { type Benchmark, repeat } from "./support/benchmark.ts";
import { countReconciles, startEnvironment, startOperator } from "./support/environment.ts";

const COUNT = 1000;
const PERIOD_MS = 20_000;
const LEAD_MS = 3000;
/** These names are spread over the pages of a list. */
const TAMPERED = ["app-199", "app-399", "app-599", "app-799", "app-999"];

/** The operator also compares everything at its start, so this waits until the first periodic check is nearly due. */
async function startAndSettle(environment: Environment, period: string): Promise<Program> {
  const operator = await startOperator(environment, { AZURE_SYNC_PERIOD: period });
  await sleep(PERIOD_MS - LEAD_MS);
  ok((await countReconciles(environment)) >= COUNT, "The operator has not been over every app since it started.");
  return operator;
}

/** Returns the ARM requests of the period that begins at `from`. */
async function callsInPeriod({ stack }: Environment, from: number): Promise<JournalEntry[]> {
  await sleep(from + PERIOD_MS - Date.now());
  const calls: JournalEntry[] = await stack.requests();
  return calls.filter(({ time }) => Date.parse(time) >= from && Date.parse(time) < from + PERIOD_MS);
}

/** A check that looked at nothing would cost nothing, so this proves that drift is really repaired. */
async function requireRepair(environment: Environment): Promise<void> {
  const { stack } = environment;
  const idOf = (name: string): string => `${stack.idOf(GROUP)}/providers/Microsoft.App/containerApps/${name}`;
  const port = (body: { properties: { configuration: { ingress: { targetPort: number } } } }): number =>
    body.properties.configuration.ingress.targetPort;
  const ports = (): Promise<number[]> =>
    Promise.all(TAMPERED.map(async (name) => port((await stack.arm("GET", idOf(name))).body)));
  const wanted = await ports();
  for (const name of TAMPERED) {
    const { status } = await stack.arm("PATCH", idOf(name), {
      properties: { configuration: { ingress: { targetPort: 81 } } },
    });
    if (status >= 300) throw new Error(`Azure answered ${status} to a change of ${name}.`);
  }
  await until("the drift to be repaired", async () => isDeepStrictEqual(await ports(), wanted), 2 * PERIOD_MS);
}

const reads = (calls: JournalEntry[]): number => calls.filter(({ method }) => method === "GET").length;

export const drift: Benchmark = {
  name: "drift",
  title: "Check 1,000 container apps for drift, beside ASO's one PUT for each",
  async measure(session) {
    session.progress("creating the apps");
    const environment = await startEnvironment(session);
    const unlimited = await environment.startAzure("--no-limits");
    const creator = await startOperator(environment, { AZURE_SYNC_PERIOD: "never" });
    await createApps(environment, COUNT);
    await creator.stop();
    await unlimited.stop();
    await environment.startAzure();

    session.progress("counting the reads for health, with the check turned off");
    const control = await startAndSettle(environment, "never");
    const healthReads = reads(await callsInPeriod(environment, Date.now()));
    await control.stop();

    await startAndSettle(environment, `${PERIOD_MS}ms`);
    const from = Date.now();
    const runs = await repeat(session, async (run) => {
      const before = await countReconciles(environment);
      const calls = await callsInPeriod(environment, from + (run - 1) * PERIOD_MS);
      ok(
        (await countReconciles(environment)) - before >= COUNT,
        "The check did not reach every app within its period.",
      );
      return calls;
    });
    await requireRepair(environment);

    return [
      {
        label: "Writes",
        unit: "",
        samples: runs.map((calls) => calls.length - reads(calls)),
        peer: { name: "ASO, by its design", samples: [COUNT] },
        aim: { limit: 0 },
      },
      { label: "Reads", unit: "", samples: runs.map((calls) => reads(calls) - healthReads), aim: { limit: 50 } },
      { label: `Reads for health, in the same ${PERIOD_MS / 1000} s`, unit: "", samples: [healthReads] },
    ];
  },
};
