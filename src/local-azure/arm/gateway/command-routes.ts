import { Readable } from "node:stream";
import { type Context, Hono } from "hono";
import type { Logger } from "pino";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { idsIn } from "../../../arm/id.ts";
import { type Json, objectOrEmpty } from "../../../arm/json.ts";
import type { Health } from "../../../arm/resource-type.ts";
import { maskerOf, splitSecrets } from "../../../arm/secrets.ts";
import { logError } from "../../../kube/log-error.ts";
import { MergedLog } from "../../../kube/pod-logs.ts";
import { type Resources, type StoredResource, shownOperation, shownState } from "../../store/resources.ts";
import type { Deployment, History } from "../deployments/history.ts";
import type { ListLag } from "../faults/list-lag.ts";
import type { OperationFaults } from "../faults/operations.ts";
import { faultRoutes } from "../faults/routes.ts";
import type { FaultRules } from "../faults/rules.ts";
import type { Report, ResourceHandler } from "../handler.ts";
import { present } from "../present.ts";
import type { Router } from "../routing/router.ts";
import { type Directory, requireToken } from "../sign-in.ts";
import type { Journal } from "./journal.ts";

export interface CommandDependencies {
  directory: Directory;
  router: Router;
  resources: Resources;
  journal: Journal;
  history: History;
  faultRules: FaultRules;
  operationFaults: OperationFaults;
  listLag: ListLag;
  log: Logger;
}

export interface ResourceReport extends Report {
  id: string;
  provisioningState: string;
  /** These are the ids of the resources that its body names. */
  references?: string[];
  /** This is set if `slipway logs` works for it, and likewise `slipway restart`. */
  hasLogs?: true;
  canRestart?: true;
}

/** Builds the routes that the command line uses, which have no counterpart in ARM. */
export function commandRoutes(deps: CommandDependencies): Hono {
  const { directory, router, resources, journal, history, faultRules, operationFaults, listLag, log } = deps;
  const resourceOf = (context: Context): StoredResource => {
    const id = context.req.query("id") ?? "";
    const resource = resources.get(id);
    if (resource) return resource;
    throw new ArmError(404, "ResourceNotFound", `The local Azure has no ${id}.`);
  };
  const reportOrFailure = (resource: StoredResource): Promise<ResourceReport> =>
    reportOn(resource, router.handlerFor(resource.id)).catch((error: unknown) => {
      const { id } = resource;
      logError(log, { id }, error, "Its record could not be read");
      const warnings = ["Its record could not be read. The local Azure's log says why. Delete it and create it again."];
      return { id, provisioningState: "Failed", urls: [], warnings, current: true };
    });
  return new Hono()
    .use(async (context, next) => {
      await requireToken(context.req.header("authorization"), directory);
      await next();
    })
    .route(
      "/faults",
      faultRoutes(faultRules, () => {
        listLag.followRules();
        operationFaults.release();
      }),
    )
    .get("/requests", (context) => context.json(journal.all()))
    .get("/journal", (context) =>
      context.json(journal.since(Number(context.req.query("after")) || 0, context.req.query("id"))),
    )
    .get("/deployments", (context) => context.json(history.under("").map(reportOnDeployment)))
    .get("/resource", (context) => {
      const resource = resourceOf(context);
      const handler = router.handlerFor(resource.id);
      return context.json(handler ? present(handler, resource, true) : {});
    })
    .get("/replicas", (context) => {
      const resource = resourceOf(context);
      return context.json(router.handlerFor(resource.id)?.replicaHistory?.(resource) ?? []);
    })
    .get("/resources", async (context) => context.json(await Promise.all(resources.list("").map(reportOrFailure))))
    .get("/kubeconfig", async (context) => {
      const resource = resourceOf(context);
      const kubeconfig = await router.handlerFor(resource.id)?.kubeconfig?.(resource);
      if (!kubeconfig) throw badRequest("NoKubeconfig", `${resource.id} is not a cluster.`);
      return context.text(kubeconfig);
    })
    .post("/upgrade", (context) => {
      const resource = resourceOf(context);
      const version = router.handlerFor(resource.id)?.autoUpgrade?.(resource, context.req.query("version"));
      if (!version) throw badRequest("NoUpgradeChannel", `${resource.id} is not an AKS cluster, so it has no channel.`);
      return context.json({ version });
    })
    .get("/operations", (context) =>
      context.json(resources.operationsOn(context.req.query("id") ?? "").map(shownOperation)),
    )
    .post("/pod", async (context) => {
      const resource = resourceOf(context);
      const pod = await router.handlerFor(resource.id)?.runningPod?.(resource, context.req.query("container"));
      if (!pod) throw badRequest("NotRunning", `${resource.id} runs nothing, so no command can be run in it.`);
      return context.json(pod);
    })
    .post("/restart", async (context) => {
      const resource = resourceOf(context);
      const handler = router.handlerFor(resource.id);
      if (!handler?.restart) throw badRequest("NotRunning", `${resource.id} runs nothing that could be restarted.`);
      await handler.restart(resource);
      return context.json({});
    })
    .get("/logs", async (context) => {
      const { id = "", container, execution, follow, previous, masked } = context.req.query();
      const request = { container, execution, follow: follow === "true", previous: previous === "true" };
      const resource = resourceOf(context);
      const handler = router.handlerFor(id);
      const logs = await handler?.logs?.(resource, request);
      if (!handler || !logs) throw badRequest("NoLogs", `${id} runs nothing, so it has no logs.`);
      const shown = masked === "true" ? withoutSecrets(logs, resource, handler) : logs;
      return new Response(Readable.toWeb(shown) as ReadableStream);
    });
}

function withoutSecrets(log: Readable, resource: StoredResource, handler: ResourceHandler): Readable {
  const { secrets } = splitSecrets(handler.type.shape, objectOrEmpty(resource.body));
  const fromVaults = handler.vaultSecrets?.(resource).map(({ value }) => value) ?? [];
  const mask = maskerOf([...secrets.values(), ...fromVaults]);
  const output = new MergedLog((_pod, text) => mask(text));
  output.add([["", log]]);
  void output.finish();
  return output;
}

async function reportOn(resource: StoredResource, handler: ResourceHandler | undefined): Promise<ResourceReport> {
  const report: Report = { urls: [], warnings: [], current: true, ...handler?.report?.(resource) };
  const unknown = resource.unknown.map((path) => `${path} is not acted on: the local Azure does not know the field.`);
  const health = report.health ?? (handler && (await healthOf(resource, handler)));
  const warnings = [...report.warnings, ...unknown];
  return {
    id: resource.id,
    provisioningState: shownState(resource),
    ...report,
    health,
    warnings,
    references: idsIn(resource.body as Json),
    hasLogs: handler?.logs && true,
    canRestart: handler?.restart && true,
  };
}

function reportOnDeployment({ id, state, error, outputResources }: Deployment): ResourceReport {
  const health = error && { healthy: false, reason: error.code, message: error.message };
  return { id, provisioningState: state, urls: [], warnings: [], current: true, health, references: outputResources };
}

/** Judges a resource's health from the same replies that a client would read. */
async function healthOf(resource: StoredResource, handler: ResourceHandler): Promise<Health | undefined> {
  const { health, healthSource } = handler.type;
  if (!health) return undefined;
  const reply = present(handler, resource, true);
  const segments = healthSource?.(reply)?.split("/");
  if (!segments) return health(reply);
  const request = { method: "GET", segments, query: new URLSearchParams(), body: undefined, origin: "" };
  return health(reply, objectOrEmpty((await handler.action?.(resource, segments, request))?.body));
}
