import { containerAppType } from "../../../arm/types/container-app/type.ts";
import { managedEnvironmentType } from "../../../arm/types/managed-environment.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { endOperationsAtOnce } from "../../arm/reconcile.ts";
import { startPodCache } from "../../runtime/pods/pod-cache.ts";
import type { ProviderContext } from "../context.ts";
import { AppPods } from "./app-pods.ts";
import { containerApps } from "./apps.ts";
import { certificates } from "./certificates.ts";
import { AppController } from "./controller.ts";
import { daprComponents } from "./dapr-components.ts";
import { environments } from "./environments.ts";
import { identityRoutes, serveIdentity } from "./identity.ts";
import { jobs } from "./jobs.ts";
import { type App, Records } from "./records.ts";
import { resolverAt } from "./resolve.ts";
import { storages } from "./storages.ts";

/** Provides Microsoft.App: environments, their certificates, storages and Dapr components, and apps and jobs. */
export async function containerAppsProvider(context: ProviderContext): Promise<ResourceHandler[]> {
  const { runtime, resources } = context;
  const records = new Records(resources);
  endOperationsAtOnce(context, managedEnvironmentType.name);
  if (!runtime) endOperationsAtOnce(context, containerAppType.name, (app) => (app as App).state.rejection);
  const deps = { ...context, records, controller: await startController(context, records) };
  return [
    environments(deps),
    certificates(deps),
    storages(deps),
    daprComponents(deps),
    containerApps(deps),
    jobs(deps),
  ];
}

async function startController(context: ProviderContext, records: Records): Promise<AppController | undefined> {
  const { runtime, directory, ingress, signal } = context;
  const podCache = context.shared(startPodCache);
  if (!runtime || !podCache) return undefined;
  const identityEndpoint = await serveIdentity(identityRoutes(records, directory), ingress.podAddress, signal);
  const [appPods, resolve] = [new AppPods(runtime, podCache), resolverAt(ingress.podAddress)];
  const controller = new AppController({ ...context, runtime, records, appPods, identityEndpoint, resolve });
  await controller.start();
  return controller;
}
