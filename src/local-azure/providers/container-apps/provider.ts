import { containerAppType } from "../../../arm/types/container-app/type.ts";
import { containerJobType } from "../../../arm/types/container-job.ts";
import { managedEnvironmentType } from "../../../arm/types/managed-environment.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { endOperationsAtOnce } from "../../arm/reconcile.ts";
import { latestPush } from "../container-registry/pulls.ts";
import type { ProviderContext } from "../context.ts";
import { identityEndpoint } from "../managed-identity/endpoint.ts";
import { startWorkloads } from "../shared/workloads.ts";
import { AppPods } from "./app-pods.ts";
import { containerApps } from "./apps.ts";
import { certificates } from "./certificates.ts";
import { AppController } from "./controller.ts";
import { daprComponents } from "./dapr-components.ts";
import { environments } from "./environments.ts";
import { JobController } from "./jobs/controller.ts";
import { jobs } from "./jobs/handler.ts";
import { type App, Records } from "./records.ts";
import { resolverAt } from "./resolve.ts";
import { storages } from "./storages.ts";

/** Provides Microsoft.App: environments, their certificates, storages and Dapr components, and apps and jobs. */
export async function containerAppsProvider(context: ProviderContext): Promise<ResourceHandler[]> {
  const records = new Records(context.resources);
  endOperationsAtOnce(context, managedEnvironmentType.name);
  const controllers = await startControllers(context, records);
  if (!controllers) {
    endOperationsAtOnce(context, containerAppType.name, (app) => (app as App).state.rejection);
    endOperationsAtOnce(context, containerJobType.name);
  }
  const deps = { ...context, records, controller: controllers?.apps };
  return [
    environments(deps),
    certificates(deps),
    storages(deps),
    daprComponents(deps),
    containerApps(deps),
    jobs(deps, controllers?.jobs),
  ];
}

async function startControllers(
  context: ProviderContext,
  records: Records,
): Promise<{ apps: AppController; jobs: JobController } | undefined> {
  const [{ runtime, ingress }, workloads] = [context, context.shared(startWorkloads)];
  if (!runtime || !workloads) return undefined;
  const [appPods, resolve] = [new AppPods(runtime, workloads.podCache), resolverAt(ingress.podAddress)];
  const deps = {
    ...context,
    runtime,
    records,
    appPods,
    identityEndpoint: identityEndpoint(context),
    resolve,
    latestPush: context.shared(latestPush),
  };
  const controllers = { apps: new AppController(deps), jobs: new JobController(deps, workloads) };
  await controllers.apps.start();
  controllers.jobs.start();
  return controllers;
}
