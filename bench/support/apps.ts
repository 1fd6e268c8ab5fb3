import { equal } from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { JournalEntry } from "../../src/arm/journal.ts";
import { conditionOf } from "../../src/kind/conditions.ts";
import type { AnyObject } from "../../src/kind/object.ts";
import type { Manifest, Resource } from "../../src/kube/api/object.ts";
import type { ResourceReport } from "../../src/local-azure/arm/gateway/command-routes.ts";
import { app, environment, group, WEB } from "../../test/support/crossplane.ts";
import type { Environment } from "../../test/support/environment.ts";
import { numbered } from "./benchmark.ts";
import { createAll } from "./environment.ts";
import { countProcessorTime, type ProcessorTimes } from "./processor.ts";
import { secondsUntil } from "./watch-timer.ts";

export const GROUP = "bench";

const APPS: Resource = {
  apiVersion: "containerapp.azure.upbound.io/v1beta2",
  kind: "ContainerApp",
  plural: "containerapps",
  namespaced: false,
};

export function environmentId(subscription: string): string {
  return `/subscriptions/${subscription}/resourceGroups/${GROUP}/providers/Microsoft.App/managedEnvironments/${GROUP}`;
}

/** Writes the resource group and environment that are deployed before any clock starts, and returns the file. */
export function writeFoundation(folder: string): string {
  const file = join(folder, "foundation.json");
  const objects = [group(GROUP), environment(GROUP, { resourceGroupNameRef: { name: GROUP } })];
  writeFileSync(file, objects.map((object) => JSON.stringify(object)).join("\n"));
  return file;
}

export function appManifests(count: number, subscription: string): Manifest[] {
  const parameters = { resourceGroupName: GROUP, containerAppEnvironmentId: environmentId(subscription), ingress: WEB };
  return numbered("app", count).map((name) => app(name, parameters));
}

export interface Creation {
  seconds: number;
  /** These are all the ARM requests that were made while the clock ran. */
  calls: JournalEntry[];
}

/** Submits the apps to a running operator, and waits until all are Ready. Azure must then hold each, written once. */
export async function createApps(
  environment: Environment,
  count: number,
): Promise<Creation & { processor: ProcessorTimes }> {
  const { stack, admin } = environment;
  await stack.slipway("deploy", writeFoundation(stack.home));
  const manifests = appManifests(count, stack.settings.directory.subscription);
  const earlier = (await stack.requests()).length;
  const where = (object: AnyObject): boolean => conditionOf(object, "Ready")?.status === "True";
  const processorSince = countProcessorTime();
  const seconds = await secondsUntil(admin, { resource: APPS, count, where }, () =>
    createAll(environment, APPS, manifests),
  );
  const processor = processorSince();
  const calls: JournalEntry[] = (await stack.requests()).slice(earlier);
  const held: ResourceReport[] = (await stack.arm("GET", "/slipway/resources")).body;
  const provisioned = held.filter(({ provisioningState }) => provisioningState === "Succeeded");
  requireCreated(
    count,
    calls,
    provisioned.map(({ id }) => id.split("/").at(-1) ?? ""),
  );
  return { seconds, calls, processor };
}

export function requireCreated(count: number, calls: JournalEntry[], provisioned: string[]): void {
  const missing = numbered("app", count).filter((name) => !provisioned.includes(name));
  equal(missing.length, 0, `Azure has not provisioned ${missing.join(", ")}.`);
  const puts = calls.filter(({ method, status }) => method === "PUT" && status < 300).length;
  equal(puts, count, `Azure took ${puts} PUTs for ${count} apps.`);
}

export function throttled(calls: JournalEntry[]): number {
  return calls.filter(({ status }) => status === 429).length;
}
