import { cpus, loadavg, totalmem } from "node:os";
import { Argument, Command, InvalidArgumentError } from "commander";
import { needs } from "../test/support/prerequisites.ts";
import { Teardown } from "../test/support/teardown.ts";
import { asoChain, asoHundred, asoRestart, asoThousand } from "./aso.ts";
import { atRest } from "./at-rest.ts";
import { check, checkQuickstart } from "./check.ts";
import { webConsole } from "./console.ts";
import { crds } from "./crds.ts";
import { createHundred } from "./create-100.ts";
import { createThousand } from "./create-1000.ts";
import { drift } from "./drift.ts";
import { idle, idleEveryKind, idleUpstream } from "./idle.ts";
import { newImage } from "./new-image.ts";
import { rayPods } from "./ray-pods.ts";
import { startUp } from "./start-up.ts";
import type { Benchmark } from "./support/benchmark.ts";
import { describe, meetsAim } from "./support/figures.ts";
import { wake } from "./wake.ts";

const BENCHMARKS = [
  createHundred,
  createThousand,
  drift,
  asoHundred,
  asoThousand,
  asoRestart,
  asoChain,
  atRest,
  rayPods,
  idle,
  idleEveryKind,
  idleUpstream,
  crds,
  wake,
  newImage,
  check,
  checkQuickstart,
  startUp,
  webConsole,
];

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number, 1 or more.");
}

function load(): string {
  return (loadavg()[0] ?? 0).toFixed(1);
}

/** Returns whether it ran, and met its aims. */
async function report(benchmark: Benchmark, runs: number, teardown: Teardown): Promise<boolean> {
  const progress = (step: string): void => console.error(`  … ${step}`);
  const before = load();
  console.log(`\n${benchmark.name}: ${benchmark.title}`);
  const { meta } = needs(...(benchmark.needs ?? []));
  if (meta) {
    console.log(`  Skipped, because ${meta.skippedBecause}.`);
    return true;
  }
  try {
    const figures = await teardown.after(() => benchmark.measure({ runs, teardown, progress }));
    for (const figure of figures) console.log(describe(figure));
    console.log(`          Load average: ${before} before, ${load()} after`);
    return figures.every((figure) => meetsAim(figure) !== false);
  } catch (error) {
    console.log(`  FAILED  ${error instanceof Error ? error.message : String(error)}`);
    return false;
  }
}

const names = BENCHMARKS.map(({ name }) => name);
const command = new Command("npm run bench --")
  .description("Measures Slipway beside its peers. Exits with 1 if an aim is missed or a benchmark fails.")
  .addArgument(new Argument("[name...]", "which benchmarks; all by default").choices(names))
  .option("--runs <count>", "how many runs each median is of", count, 3)
  .parse();
const { runs } = command.opts<{ runs: number }>();
const chosen = BENCHMARKS.filter(({ name }) => command.args.length === 0 || command.args.includes(name));

const teardown = new Teardown();
for (const event of ["SIGINT", "SIGTERM", "uncaughtException"]) {
  process.once(event, (cause) => {
    console.error("Stopping:", cause);
    void teardown.run().then(() => process.exit(1));
  });
}

const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}, Node ${process.version}. Medians of ${runs}, with the range.`);
const wanting: string[] = [];
for (const benchmark of chosen) if (!(await report(benchmark, runs, teardown))) wanting.push(benchmark.name);
console.log(wanting.length > 0 ? `\nMissed or failed: ${wanting.join(", ")}` : "\nEvery aim is met.");
process.exit(wanting.length > 0 ? 1 : 0);
