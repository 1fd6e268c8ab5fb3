import { deepEqual } from "node:assert/strict";
import { selectKinds } from "../../src/apis/families.ts";
import type { JournalEntry } from "../../src/arm/journal.ts";
import { conditionOf } from "../../src/kind/conditions.ts";
import type { AnyObject } from "../../src/kind/object.ts";
import type { Manifest, Resource } from "../../src/kube/api/object.ts";
import type { ResourceReport } from "../../src/local-azure/arm/gateway/command-routes.ts";
import { Environment, type Program } from "../../test/support/environment.ts";
import { containerGroup, resourceGroup } from "../../test/support/manifests.ts";
import { asoCrdNames } from "../../test/support/peer-manifests.ts";
import { installAsoProcess } from "../../test/support/peer-processes.ts";
import type { Creation } from "./apps.ts";
import type { Session } from "./benchmark.ts";
import { createAll, startOperator } from "./environment.ts";
import { secondsUntil } from "./watch-timer.ts";

const NAMESPACE = "default";

/** This is the kind of which a benchmark makes many objects. */
export interface Load {
  crds: string[];
  manifest(name: string): Manifest;
}

export const CONTAINER_GROUPS: Load = {
  crds: asoCrdNames("resourcegroups.resources containergroups.containerinstance"),
  manifest: (name) => containerGroup(name, "bench", {}, { namespace: NAMESPACE }),
};

/** Unlike container groups, these have no quota of their own that would hide the limits of ARM. */
export const VIRTUAL_NETWORKS: Load = {
  crds: asoCrdNames("resourcegroups.resources virtualnetworks.network"),
  manifest: (name) => ({
    apiVersion: "network.azure.com/v1api20240301",
    kind: "VirtualNetwork",
    metadata: { namespace: NAMESPACE, name },
    spec: { owner: { name: "bench" }, location: "westeurope", addressSpace: { addressPrefixes: ["10.0.0.0/16"] } },
  }),
};

/** This is a cluster with the CRDs of one operator of ASO's kinds, and the means to start that operator. */
export interface AsoCluster {
  environment: Environment;
  start(env?: NodeJS.ProcessEnv): Promise<Program>;
}

export async function asoCluster(
  { teardown, progress }: Session,
  operator: "slipway" | "aso",
  crds: string[],
): Promise<AsoCluster> {
  const environment = await Environment.start({ teardown, progress, network: "private", install: false });
  if (operator === "aso") return { environment, start: await installAsoProcess(environment, crds) };
  await environment.install(crds);
  return { environment, start: (env) => startOperator(environment, env, [], [`--apis=${crds.join()}`]) };
}

export function isReady(object: AnyObject): boolean {
  return conditionOf(object, "Ready")?.status === "True";
}

export function resourceFor({ apiVersion, kind }: Manifest): Resource {
  const { definition } = selectKinds(["*"]).find(
    (each) => each.definition.kind === kind && apiVersion.startsWith(`${each.definition.group}/`),
  ) ?? { definition: { plural: "" } };
  return { apiVersion, kind, plural: definition.plural, namespaced: true };
}

/** Creates objects of one kind, and times them until a watch shows `count` of that kind Ready. */
function secondsToReady(
  environment: Environment,
  objects: Manifest[],
  count: number,
  atMost?: number,
): Promise<number> {
  const resource = resourceFor(objects[0] as Manifest);
  return secondsUntil(environment.admin, { resource, count, where: isReady, atMost }, () =>
    createAll(environment, resource, objects),
  );
}

/** An untimed group and one resource in it let the operator sign in and start its watches. */
export async function warmUp(environment: Environment, load: Load): Promise<void> {
  await secondsToReady(environment, [resourceGroup("bench", { namespace: NAMESPACE })], 1);
  await createResources(environment, load, ["first"], 0);
}

/** Submits objects beside the `existing` ones, and waits until all are Ready. Azure must then hold each. */
export async function createResources(
  environment: Environment,
  load: Load,
  names: string[],
  existing = 1,
  atMost?: number,
): Promise<Creation> {
  const { stack } = environment;
  const earlier = (await stack.requests()).length;
  const objects = names.map((name) => load.manifest(name));
  const seconds = await secondsToReady(environment, objects, existing + names.length, atMost);
  const calls: JournalEntry[] = (await stack.requests()).slice(earlier);
  if (seconds === atMost) return { seconds, calls };
  const held: ResourceReport[] = (await stack.arm("GET", "/slipway/resources")).body;
  const provisioned = new Set(
    held.filter(({ provisioningState }) => provisioningState === "Succeeded").map(({ id }) => id.split("/").at(-1)),
  );
  deepEqual(
    names.filter((name) => !provisioned.has(name)),
    [],
  );
  return { seconds, calls };
}
