import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { allKinds } from "../src/apis/families.ts";
import { crdName } from "../src/kind/crd.ts";
import { OPERATOR_ACCOUNT as ACCOUNT, Environment, type Program } from "../test/support/environment.ts";
import { ASO_CRDS_OF_CAPZ } from "../test/support/peer-manifests.ts";
import { installAsoProcess, installKuberay, startCapz, startClusterApi } from "../test/support/peer-processes.ts";
import { ASO_FILES, PEERS } from "../test/support/prerequisites.ts";
import { type Benchmark, repeat, type Session, secondsFor } from "./support/benchmark.ts";
import { startEnvironment, startOperator } from "./support/environment.ts";
import type { Figure } from "./support/figures.ts";
import { memoryOf } from "./support/memory.ts";

const IDLE_MS = 45_000;

/** In a pod the operator signs in with files at a fixed path, so it is given a /run of its own that has them. */
async function startAsInPod(environment: Environment, flags: string[] = []): Promise<Program> {
  const { admin, stack, pki } = environment;
  await admin.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: ACCOUNT });
  const path = `/api/v1/namespaces/${ACCOUNT.namespace}/serviceaccounts/${ACCOUNT.name}/token`;
  const { status } = await admin.json<{ status: { token: string } }>("POST", path, { body: { spec: {} } });
  const files = join(stack.home, "secrets/kubernetes.io/serviceaccount");
  mkdirSync(files, { recursive: true });
  writeFileSync(join(files, "token"), status.token);
  writeFileSync(join(files, "ca.crt"), readFileSync(pki.file("ca.crt")));
  const script = 'mount -t tmpfs tmpfs /var/run && cp -r "$0" /var/run && exec "$@"';
  return startOperator(
    environment,
    { KUBECONFIG: "", KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: String(stack.settings.ports.api) },
    ["unshare", "--mount", "sh", "-c", script, join(stack.home, "secrets")],
    flags,
  );
}

export const idle: Benchmark = {
  name: "idle",
  title: "The idle operator with its default kinds, beside bare Node",
  async measure(session) {
    // Idle programs do not disturb one another, so all runs share one wait.
    const runs: Record<"inPod" | "withKubeconfig" | "bare", Program>[] = [];
    while (runs.length < session.runs) {
      session.progress(`starting run ${runs.length + 1} of ${session.runs}`);
      const [first, second] = await Promise.all([startEnvironment(session), startEnvironment(session)]);
      runs.push({
        inPod: await startAsInPod(first),
        withKubeconfig: await startOperator(second),
        bare: await second.run(
          "bare-node",
          [process.execPath, "-e", "console.log('idle'); setInterval(() => {}, 1e9)"],
          "idle",
        ),
      });
    }
    await sleep(IDLE_MS);
    const samples = (which: keyof (typeof runs)[0]): number[] =>
      runs.map((run) => memoryOf(run[which].pid, "resident"));
    const beside = { unit: "MiB", peer: { name: "bare Node", samples: samples("bare") }, aim: { ratio: 2 } } as const;
    return [
      { label: "With a service account, as in a pod", samples: samples("inPod"), ...beside },
      { label: "With a kubeconfig", samples: samples("withKubeconfig"), ...beside },
    ] satisfies Figure[];
  },
};

export const idleEveryKind: Benchmark = {
  name: "idle-every-kind",
  title: `The idle operator with all ${allKinds.length} kinds`,
  async measure(session) {
    const apis = allKinds.map(({ definition }) => crdName(definition));
    const runs = await repeat(session, async () => {
      const environment = await startEnvironment(session);
      await environment.install(apis);
      const starting = startAsInPod(environment, [`--apis=${apis.join()}`]);
      const seconds = await secondsFor(() => starting);
      await sleep(IDLE_MS);
      const { pid } = await starting;
      return { seconds, resident: memoryOf(pid, "resident"), peak: memoryOf(pid, "peak") };
    });
    return [
      { label: "Memory", unit: "MiB", samples: runs.map(({ resident }) => resident), aim: { limit: 100 } },
      { label: "Peak memory", unit: "MiB", samples: runs.map(({ peak }) => peak) },
      { label: "Until every kind is watched", unit: "s", samples: runs.map(({ seconds }) => seconds) },
    ];
  },
};

/** Returns each program's memory. `asoCrds` are those that ASO serves. */
async function upstreamAtIdle({ teardown, progress }: Session, asoCrds: string[]): Promise<Record<string, number>> {
  const environment = await Environment.start({ teardown, progress, network: "private", install: false });
  const programs = {
    "core Cluster API": await startClusterApi(environment),
    ASO: await (await installAsoProcess(environment, asoCrds))(),
    CAPZ: await startCapz(environment),
    KubeRay: await (await installKuberay(environment))(),
  };
  await sleep(IDLE_MS);
  return Object.fromEntries(Object.entries(programs).map(([name, { pid }]) => [name, memoryOf(pid, "resident")]));
}

async function slipwayAtIdle(session: Session, apis?: string[]): Promise<number> {
  const environment = await startEnvironment(session);
  if (apis) await environment.install(apis);
  const { pid } = await startAsInPod(environment, apis && [`--apis=${apis.join()}`]);
  await sleep(IDLE_MS);
  return memoryOf(pid, "resident");
}

export const idleUpstream: Benchmark = {
  name: "idle-upstream",
  title: "The idle operator, beside ASO, CAPZ, core Cluster API and KubeRay together",
  needs: ["aso", "peers", "kubeadm", "capzBuilt", "kuberayManager"],
  async measure(session) {
    const everyCrd = readdirSync(resolve(PEERS, ASO_FILES.crds)).map((file) => file.replace(/\.yaml$/, ""));
    const cases = [
      { label: "With every kind", apis: allKinds.map(({ definition }) => crdName(definition)), asoCrds: everyCrd },
      { label: "With the default kinds", apis: undefined, asoCrds: ASO_CRDS_OF_CAPZ },
    ];
    const figures: Figure[] = [];
    for (const { label, apis, asoCrds } of cases) {
      const runs = await repeat(session, async () => ({
        ours: await session.teardown.after(() => slipwayAtIdle(session, apis)),
        theirs: await upstreamAtIdle(session, asoCrds),
      }));
      const sums = runs.map(({ theirs }) => Object.values(theirs).reduce((sum, each) => sum + each));
      const samples = runs.map(({ ours }) => ours);
      const aim = apis && { ratio: 0.25 };
      figures.push({ label, unit: "MiB", samples, peer: { name: "the four", samples: sums }, aim });
      for (const name of Object.keys(runs[0]?.theirs ?? {}))
        figures.push({ label: `  ${name}`, unit: "MiB", samples: runs.map(({ theirs }) => theirs[name] ?? NaN) });
    }
    return figures;
  },
};
