import { ok } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { JournalEntry } from "../src/arm/journal.ts";
import { SUBSCRIPTION_LIMITS } from "../src/arm/limits.ts";
import type { Manifest } from "../src/kube/api/object.ts";
import { asoCrdNames } from "../test/support/peer-manifests.ts";
import { type Creation, throttled } from "./support/apps.ts";
import {
  asoCluster,
  createResources,
  isReady,
  resourceFor,
  VIRTUAL_NETWORKS,
  warmUp,
} from "./support/aso-resources.ts";
import { type Benchmark, numbered, repeat, type Session } from "./support/benchmark.ts";
import { countReconciles } from "./support/environment.ts";
import { type Figure, median } from "./support/figures.ts";
import { secondsUntil } from "./support/watch-timer.ts";

type Operator = "slipway" | "aso";

/** ASO reconciles one object of a kind at a time by default. These are the other settings that are tried. */
const CONCURRENCIES = [4, 16, 64];
const settingsFor = (concurrency: number): NodeJS.ProcessEnv => ({ MAX_CONCURRENT_RECONCILES: String(concurrency) });

/** Once it is throttled, ASO writes each resource again after any 429, and may go on for very long. */
const LONGEST_SECONDS = 180;

function create(session: Session, operator: Operator, count: number, env = {}): Promise<Creation> {
  return session.teardown.after(async () => {
    const { environment, start } = await asoCluster(session, operator, VIRTUAL_NETWORKS.crds);
    await environment.startAzure();
    await start(env);
    await warmUp(environment, VIRTUAL_NETWORKS);
    const made = await createResources(environment, VIRTUAL_NETWORKS, numbered("network", count), 1, LONGEST_SECONDS);
    const outcome = `${made.seconds.toFixed(1)} s, ${made.calls.length} calls, ${throttled(made.calls)} throttled`;
    session.progress(`${count} under ${operator} with ${JSON.stringify(env)}: ${outcome}`);
    return made;
  });
}

/** Returns the concurrency at which ASO makes 100 resources soonest. */
async function bestConcurrency(session: Session): Promise<number> {
  const trials: [number, number][] = [];
  for (const concurrency of CONCURRENCIES) {
    const { seconds } = await create(session, "aso", 100, settingsFor(concurrency));
    trials.push([concurrency, seconds]);
  }
  return trials.reduce((a, b) => (b[1] < a[1] ? b : a))[0];
}

function creation(count: number): Benchmark {
  const { capacity, perSecond } = SUBSCRIPTION_LIMITS.writes;
  const floor = (count - capacity) / perSecond;
  return {
    name: `aso-${count}`,
    title: `Bring ${count} virtual networks to Ready, beside ASO`,
    needs: ["aso"],
    async measure(session) {
      const best = await bestConcurrency(session);
      const runs = await repeat(session, async () => ({
        ours: await create(session, "slipway", count),
        defaults: await create(session, "aso", count),
        tuned: await create(session, "aso", count, settingsFor(best)),
      }));
      type Side = keyof (typeof runs)[0];
      const compare = (label: string, unit: Figure["unit"], value: (run: Creation) => number, ratio?: number) => {
        const samples = (side: Side): number[] => runs.map((run) => value(run[side]));
        const peers = [
          { name: "ASO", samples: samples("defaults") },
          { name: `ASO at ${best}`, samples: samples("tuned") },
        ].sort((a, b) => median(a.samples) - median(b.samples));
        return peers.map((peer, index): Figure => {
          const aim = index === 0 && ratio !== undefined ? { ratio } : undefined;
          return { label, unit, samples: samples("ours"), peer, aim };
        });
      };
      const samples = runs.map(({ ours }) => ours.seconds);
      const peer = { name: "the write bucket's floor", samples: [floor] };
      return [
        ...compare("Time", "s", ({ seconds }) => seconds, floor > 0 ? undefined : 0.5),
        ...(floor > 0 ? [{ label: "Time", unit: "s", samples, peer, aim: { ratio: 1.1 } } satisfies Figure] : []),
        ...compare("ARM calls", "", ({ calls }) => calls.length, 0.5),
        ...compare("PUTs", "", ({ calls }) => writesIn(calls).length),
        ...compare("Replies of 429", "", ({ calls }) => throttled(calls)),
      ];
    },
  };
}

export const [asoHundred, asoThousand] = [creation(100), creation(1000)];

function writesIn(calls: JournalEntry[]): JournalEntry[] {
  return calls.filter(({ method }) => !["GET", "POST"].includes(method));
}

const RESTARTED = 1000;
/** ASO is throttled within this time, and then goes on for many minutes, so its counts are only a lower bound. */
const WATCHED_MS = 60_000;

function restart(session: Session, operator: Operator): Promise<JournalEntry[]> {
  return session.teardown.after(async () => {
    const { environment, start } = await asoCluster(session, operator, VIRTUAL_NETWORKS.crds);
    const unlimited = await environment.startAzure("--no-limits");
    const creator = await start(settingsFor(16));
    await warmUp(environment, VIRTUAL_NETWORKS);
    await createResources(environment, VIRTUAL_NETWORKS, numbered("network", RESTARTED - 1));
    await creator.stop();
    await unlimited.stop();
    await environment.startAzure();
    const earlier = (await environment.stack.requests()).length;
    await start();
    await sleep(WATCHED_MS);
    if (operator === "slipway")
      ok((await countReconciles(environment)) > RESTARTED, "It has not been over every object.");
    return (await environment.stack.requests()).slice(earlier);
  });
}

export const asoRestart: Benchmark = {
  name: "aso-restart",
  title: "The first minute after a restart with 1,000 virtual networks, beside ASO",
  needs: ["aso"],
  async measure(session) {
    const runs = await repeat(session, async () => ({
      ours: await restart(session, "slipway"),
      theirs: await restart(session, "aso"),
    }));
    const compare = (value: (calls: JournalEntry[]) => number): Pick<Figure, "samples" | "peer"> => ({
      samples: runs.map(({ ours }) => value(ours)),
      peer: { name: "ASO", samples: runs.map(({ theirs }) => value(theirs)) },
    });
    return [
      { label: "Writes", unit: "", ...compare((calls) => writesIn(calls).length), aim: { limit: 0 } },
      { label: "ARM calls", unit: "", ...compare((calls) => calls.length), aim: { ratio: 0.05 } },
    ];
  },
};

const CHAIN_CRDS = asoCrdNames(`resourcegroups.resources namespaces.servicebus namespacestopics.servicebus
  namespacestopicssubscriptions.servicebus namespacestopicssubscriptionsrules.servicebus`);

/** Each object owns the next. */
function chain(name: string): Manifest[] {
  const [metadata, location] = [{ namespace: "default", name }, "westeurope"];
  const owned = (kind: string, spec = {}): Manifest => {
    return { apiVersion: "servicebus.azure.com/v1api20240101", kind, metadata, spec: { owner: { name }, ...spec } };
  };
  return [
    { apiVersion: "resources.azure.com/v1api20200601", kind: "ResourceGroup", metadata, spec: { location } },
    owned("Namespace", { location, sku: { name: "Standard" } }),
    owned("NamespacesTopic"),
    owned("NamespacesTopicsSubscription"),
    owned("NamespacesTopicsSubscriptionsRule", { filterType: "SqlFilter", sqlFilter: { sqlExpression: "1=1" } }),
  ];
}

function secondsForChain(session: Session, operator: Operator): Promise<number> {
  return session.teardown.after(async () => {
    const { environment, start } = await asoCluster(session, operator, CHAIN_CRDS);
    await environment.startAzure();
    await start();
    const make = (name: string, count: number): Promise<number> => {
      const objects = chain(name).map((object) => ({ object, resource: resourceFor(object) }));
      const last = { resource: resourceFor(chain(name)[4] as Manifest), count, where: isReady };
      return secondsUntil(environment.admin, last, async () => {
        for (const { resource, object } of objects) await environment.admin.create(resource, object);
      });
    };
    await make("untimed-chain", 1);
    return make("timed-chain", 2);
  });
}

export const asoChain: Benchmark = {
  name: "aso-chain",
  title: "Bring a chain of five owners to Ready, beside ASO",
  needs: ["aso"],
  async measure(session) {
    const runs = await repeat(session, async () => ({
      ours: await secondsForChain(session, "slipway"),
      theirs: await secondsForChain(session, "aso"),
    }));
    const peer = { name: "ASO", samples: runs.map(({ theirs }) => theirs) };
    return [{ label: "Time", unit: "s", samples: runs.map(({ ours }) => ours), peer, aim: { ratio: 0.25 } }];
  },
};
