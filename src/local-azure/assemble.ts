import type { Logger } from "pino";
import { History } from "./arm/deployments/history.ts";
import { type DeploymentDependencies, DeploymentRoutes } from "./arm/deployments/routes.ts";
import { ListLag } from "./arm/faults/list-lag.ts";
import { OperationFaults } from "./arm/faults/operations.ts";
import { FaultRules } from "./arm/faults/rules.ts";
import { Journal } from "./arm/gateway/journal.ts";
import type { HandlerLookup, ResourceHandler } from "./arm/handler.ts";
import { Locks } from "./arm/routing/locks.ts";
import { ResourceProviders } from "./arm/routing/resource-providers.ts";
import { Router } from "./arm/routing/router.ts";
import { Throttle } from "./arm/routing/throttle.ts";
import type { Directory } from "./arm/sign-in.ts";
import { builtInRoles } from "./providers/authorization/built-in-roles.ts";
import { secretForTemplate } from "./providers/key-vault/readers.ts";
import { fallbackProvider } from "./providers/providers.ts";
import type { Resources } from "./store/resources.ts";
import type { Store } from "./store/store.ts";

export interface ArmInputs extends Pick<DeploymentDependencies, "whatIf" | "onSecrets"> {
  store: Store;
  resources: Resources;
  handlers: ResourceHandler[];
  directory: Directory;
  limits: boolean;
  strict: boolean;
  log: Logger;
  signal: AbortSignal;
}

export interface ArmParts {
  router: Router;
  journal: Journal;
  history: History;
  faultRules: FaultRules;
  operationFaults: OperationFaults;
  listLag: ListLag;
}

/** Puts ARM together around the providers' handlers. Nothing listens yet. */
export function assembleArm({
  store,
  resources,
  handlers,
  directory,
  limits,
  strict,
  log,
  signal,
  ...hooks
}: ArmInputs): ArmParts {
  const faultRules = new FaultRules();
  const handlerFor: HandlerLookup = (id) => router.handlerFor(id);
  const operationFaults = new OperationFaults(resources, faultRules, handlerFor, signal);
  const listLag = new ListLag(resources, faultRules, handlerFor);
  const router: Router = new Router({
    resources,
    handlers,
    fallback: strict ? undefined : fallbackProvider(directory, resources),
    deployments: (request) => deployments.route(request),
    providers: new ResourceProviders(store, resources, { handlers, strict }),
    builtInRoles,
    throttle: new Throttle(limits),
    locks: new Locks(resources),
    operationFaults,
    listLag,
    tenant: directory.tenant,
    subscription: directory.subscription,
  });
  operationFaults.release();
  const [journal, history, readSecret] = [new Journal(store), new History(store), secretForTemplate(resources)];
  const deployments = new DeploymentRoutes({
    router,
    journal,
    history,
    resources,
    directory,
    readSecret,
    log,
    signal,
    whatIf: hooks.whatIf,
    onSecrets: hooks.onSecrets,
  });
  return { router, journal, history, faultRules, operationFaults, listLag };
}
