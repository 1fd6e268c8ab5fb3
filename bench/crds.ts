import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { allKinds } from "../src/apis/families.ts";
import { crdName } from "../src/kind/crd.ts";
import { crds as crdResource } from "../src/kube/api/object.ts";
import { until } from "../src/kube/until.ts";
import { installCrds } from "../src/operator/crds/install.ts";
import { Environment } from "../test/support/environment.ts";
import { PEERS, REFERENCE } from "../test/support/prerequisites.ts";
import { type Benchmark, repeat, type Session } from "./support/benchmark.ts";
import type { Figure } from "./support/figures.ts";

interface Installed {
  spec: { group: string; names: { plural: string }; versions: { name: string; served: boolean }[] };
}

/** Returns the MiB that the API server's Go heap still holds after a collection. */
async function liveHeap({ admin }: Environment): Promise<number> {
  // A pool's contents outlive one collection.
  await admin.text("/debug/pprof/heap", { query: { gc: 1 } });
  const profile = await admin.text("/debug/pprof/heap", { query: { gc: 1, debug: 1 } });
  return Number(/^# HeapAlloc = (\d+)/m.exec(profile)?.[1]) / 2 ** 20;
}

/** The API server goes on publishing new CRDs' OpenAPI for a while, and what that work holds is not counted. */
async function restingHeap(environment: Environment): Promise<number> {
  let [last, steady] = [await liveHeap(environment), 0];
  while (steady < 3) {
    await sleep(3000);
    const now = await liveHeap(environment);
    [last, steady] = [now, Math.abs(now - last) < last / 100 ? steady + 1 : 0];
  }
  return last;
}

/** Measures how much a new API server grows when `install` has added CRDs, and each of their versions has been listed. */
function growthBy(session: Session, install: (environment: Environment) => Promise<unknown>): Promise<number> {
  return session.teardown.after(async () => {
    const environment = await Environment.start({ ...session, network: "private", install: false });
    const { admin } = environment;
    const before = await restingHeap(environment);
    await install(environment);
    for (const { spec } of await admin.list<Installed>(crdResource))
      for (const { name } of spec.versions.filter(({ served }) => served)) {
        const path = `/apis/${spec.group}/${name}/${spec.names.plural}`;
        await until(path, async () => "items" in (await admin.json<object>("GET", path)));
      }
    return (await restingHeap(environment)) - before;
  });
}

/** Compares the CRDs in a folder of ASO's with Slipway's for the same kinds. */
async function compare(session: Session, source: string): Promise<Figure> {
  const folder = session.teardown.folder();
  const kinds = readdirSync(source).flatMap((file) => {
    const bytes = readFileSync(join(source, file));
    const text = String(file.endsWith(".gz") ? gunzipSync(bytes) : bytes);
    const name = /^ {2}name: (\S+)$/m.exec(text)?.[1];
    const kind = allKinds.find(({ definition }) => crdName(definition) === name);
    if (kind) writeFileSync(join(folder, `${name}.yaml`), text);
    return kind ?? [];
  });
  const runs = await repeat(session, async () => ({
    ours: await growthBy(session, ({ admin }) => installCrds(admin, kinds, false)),
    theirs: await growthBy(session, ({ stack }) => stack.kubectl("create", "-f", folder)),
  }));
  const peer = { name: "ASO's", samples: runs.map(({ theirs }) => theirs) };
  const samples = runs.map(({ ours }) => ours);
  return { label: `${kinds.length} CRDs`, unit: "MiB", samples, peer, aim: { ratio: 0.25 } };
}

export const crds: Benchmark = {
  name: "crds",
  title: "The API server's memory for Slipway's CRDs, beside that for ASO's",
  async measure(session) {
    const figures: Figure[] = [];
    for (const source of [join(REFERENCE, "aso/crds"), join(PEERS || "$SLIPWAY_PEERS", "aso/crds")]) {
      if (existsSync(source)) figures.push(await compare(session, source));
      else session.progress(`skipping ${source}, which does not exist`);
    }
    return figures;
  },
};
