import { equal, match } from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OLD_RELEASE } from "../test/support/prerequisites.ts";
import { buildRelease } from "../test/support/released.ts";
import { CLI, exec } from "../test/support/stack.ts";
import { type Benchmark, repeat, type Session, secondsFor } from "./support/benchmark.ts";
import { startStack } from "./support/stack.ts";

const QUICKSTART = { folder: "examples/quickstart", objects: 5 };

/** Makes a folder with copies of the quickstart's objects, each under a name of its own. */
function manifests({ teardown }: Session, count: number): string {
  const folder = teardown.folder();
  for (const file of readdirSync(QUICKSTART.folder)) {
    const text = readFileSync(join(QUICKSTART.folder, file), "utf8");
    for (let copy = 0; copy < count / QUICKSTART.objects; copy += 1)
      writeFileSync(
        join(folder, `${copy}-${file}`),
        text.replace(/(name|dnsNameLabel): (quickstart|hello)/g, `$&-${copy}`),
      );
  }
  return folder;
}

export const check: Benchmark = {
  name: "check",
  title: "Check manifests offline, beside kubectl's dry run on the API server",
  async measure(session) {
    const [small, large] = [manifests(session, 1000), manifests(session, 10_000)];
    const stack = await startStack(session);
    const timeCheck = (folder: string, count: number): Promise<number> =>
      secondsFor(async () => {
        const { code, stdout, stderr } = await stack.cli(["check", folder]);
        equal(code, 0, stdout + stderr);
        match(stdout + stderr, new RegExp(`\\b${count} objects`));
      });
    const dryRun = async (): Promise<void> => {
      const output: string = await stack.kubectl("apply", "--dry-run=server", "-f", small);
      equal(output.match(/created \(server dry run\)/g)?.length, 1000);
    };
    await stack.kubectl("api-resources");
    const runs = await repeat(session, async () => ({
      theirs: await secondsFor(dryRun),
      ours: await timeCheck(small, 1000),
      oursOfMore: await timeCheck(large, 10_000),
    }));
    const peer = { name: "kubectl", samples: runs.map(({ theirs }) => theirs) };
    return [
      { label: "1,000 manifests", unit: "s", samples: runs.map(({ ours }) => ours), peer, aim: { ratio: 0.2 } },
      { label: "10,000 manifests", unit: "s", samples: runs.map(({ oursOfMore }) => oursOfMore) },
    ];
  },
};

/** One check is so short that a run takes this many, and the two programs take turns. */
const CHECKS_IN_A_RUN = 10;

export const checkQuickstart: Benchmark = {
  name: "check-quickstart",
  title: `Check the quickstart, beside release ${OLD_RELEASE}`,
  async measure(session) {
    const released = await buildRelease(session.teardown.folder());
    const timeOf = (program: string): Promise<number> =>
      secondsFor(async () => {
        const { code, stdout, stderr } = await exec(process.execPath, [program, "check", QUICKSTART.folder]);
        equal(code, 0, stdout + stderr);
      });
    const [ours, theirs]: [number[], number[]] = [[], []];
    while (ours.length < session.runs * CHECKS_IN_A_RUN) {
      ours.push(await timeOf(CLI));
      theirs.push(await timeOf(released));
    }
    return [
      { label: "Time", unit: "s", samples: ours, peer: { name: OLD_RELEASE, samples: theirs }, aim: { ratio: 1.1 } },
    ];
  },
};
