import type { Manifest, Resource } from "../../src/kube/api/object.ts";
import { Environment, type Program } from "../../test/support/environment.ts";
import type { Session } from "./benchmark.ts";

const SUBMITTERS = 8;

/** Starts etcd and an API server on a network with no way out, where the measured programs run too. */
export function startEnvironment({ teardown, progress }: Session): Promise<Environment> {
  return Environment.start({ teardown, progress, network: "private" });
}

/** Starts the operator with the flags that the chart gives it. */
export function startOperator(
  environment: Environment,
  env: NodeJS.ProcessEnv = {},
  launcher: string[] = [],
  moreFlags: string[] = [],
): Promise<Program> {
  const flags = ["--leader-elect=slipway", `--metrics-port=${environment.metricsPort}`, ...moreFlags];
  return environment.startOperator(flags, env, launcher);
}

/** Reads from the operator's metrics how many reconciles it has run. */
export async function countReconciles(environment: Environment): Promise<number> {
  const metrics = await (await fetch(`http://127.0.0.1:${environment.metricsPort}/metrics`)).text();
  return [...metrics.matchAll(/^slipway_reconciles_total\S* (\d+)/gm)].reduce((sum, [, n]) => sum + Number(n), 0);
}

export async function createAll({ admin }: Environment, resource: Resource, objects: Manifest[]): Promise<void> {
  const waiting = objects.values();
  const submitter = async (): Promise<void> => {
    for (const object of waiting) await admin.create(resource, object);
  };
  await Promise.all(Array.from({ length: SUBMITTERS }, submitter));
}
