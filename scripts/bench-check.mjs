// Times `slipway check` beside `kubectl apply --dry-run=server` on the same files, with an offline stack of its own.
import { execFileSync } from "node:child_process";
import console from "node:console";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { performance } from "node:perf_hooks";
import process from "node:process";

const RUNS = 3;
const folder = mkdtempSync(join(tmpdir(), "slipway-bench-"));
const run = (program, args, env) =>
  execFileSync(program, args, { env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
const slipway = (...args) => run(process.execPath, ["dist/cli.js", ...args], { SLIPWAY_HOME: join(folder, "home") });

/** A folder with copies of the quickstart's five objects, under names of their own. */
function manifests(count) {
  const path = join(folder, String(count));
  mkdirSync(path);
  for (const file of readdirSync("examples/quickstart")) {
    const text = readFileSync(join("examples/quickstart", file), "utf8");
    for (let copy = 0; copy < count / 5; copy++)
      writeFileSync(join(path, `${copy}-${file}`), text.replace(/name: (quickstart|hello)/g, `$&-${copy}`));
  }
  return path;
}

function report(label, work) {
  const seconds = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    work();
    return (performance.now() - start) / 1000;
  }).sort((a, b) => a - b);
  console.log(`${label}: ${seconds[(RUNS - 1) / 2].toFixed(1)} s`);
}

const [thousand, tenThousand] = [manifests(1000), manifests(10_000)];
try {
  slipway("up", "--offline");
  const env = JSON.parse(slipway("env", "--json"));
  const flags = ["--dry-run=server", "--cache-dir", join(folder, "cache")];
  report("kubectl, 1,000 manifests", () => run("kubectl", ["apply", ...flags, "-f", thousand], env));
  report("check, 1,000 manifests", () => slipway("check", thousand));
  report("check, 10,000 manifests", () => slipway("check", tenThousand));
} finally {
  slipway("down", "--purge");
  rmSync(folder, { recursive: true });
}
