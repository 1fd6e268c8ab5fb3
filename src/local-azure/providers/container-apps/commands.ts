import { randomUUID } from "node:crypto";
import { badRequest } from "../../../arm/errors.ts";
import { lastName } from "../../../arm/id.ts";
import type { ContainerAppBody } from "../../../arm/types/container-app/body.ts";
import { allContainers } from "../../../arm/types/container-app/template.ts";
import type { Pod } from "../../../kube/api/pod.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { requireIdle } from "../../arm/write.ts";
import { requireContainer } from "../../runtime/pods/logs.ts";
import { notRunning, requireWorkloads, waitFor } from "../shared/workloads.ts";
import { type HandlerDependencies, OPERATIONS } from "./actions.ts";
import { ANNOTATIONS } from "./pod.ts";
import type { App, AppState } from "./records.ts";
import { type ObservedRevision, provisioningError } from "./revision-status.ts";
import { servingRevision } from "./revisions.ts";

const WAKE_TIMEOUT_MS = 240_000;

/** Serves `slipway logs`, `exec`, `restart` and the console for an app. */
export function appCommands(
  deps: HandlerDependencies,
): Pick<
  ResourceHandler<ContainerAppBody, AppState>,
  "logs" | "runningPod" | "restart" | "replicaHistory" | "vaultSecrets"
> {
  const { controller, resources } = deps;
  const observedOf = (app: App): ObservedRevision[] =>
    app.state.revisions.flatMap(({ name }) => controller?.reconciler(app)?.revision(name)?.observed ?? []);
  return {
    replicaHistory: (app) => controller?.reconciler(app)?.history ?? [],
    vaultSecrets: ({ state }) => state.vaultSecrets ?? [],
    logs(app, request) {
      requireKnown(app, request.container);
      return requireWorkloads(deps, app.id).logs(app.id, request, { newest: (pods) => ofNewestRevision(app, pods) });
    },
    async runningPod(app, container) {
      requireKnown(app, container);
      const workloads = requireWorkloads(deps, app.id);
      const running = workloads.runningPod(app.id, container);
      if (running) return running;
      // An idle app is woken as a request would wake it.
      const revision = controller?.reconciler(app)?.revision(servingRevision(app.state.revisions)?.name ?? "");
      (await revision?.balancer.acquire(AbortSignal.timeout(WAKE_TIMEOUT_MS)).catch(() => undefined))?.release();
      return workloads.runningPod(app.id, container) ?? notRunning(app.id);
    },
    async restart(app) {
      const old = requireWorkloads(deps, app.id)
        .podCache.ownedBy(app.id)
        .map(({ metadata }) => metadata.name);
      requireIdle(OPERATIONS, app);
      if (app.state.stopped) throw badRequest("NotRunning", `${lastName(app.id)} has been stopped. Start it instead.`);
      const revisions = app.state.revisions.map((revision) =>
        revision.active ? { ...revision, run: randomUUID() } : revision,
      );
      resources.save({ ...app, state: { ...app.state, revisions } });
      const isReplaced = (observed: ObservedRevision): boolean => {
        const fresh = observed.replicas.filter(({ name }) => !old.includes(name));
        const failure =
          provisioningError({ ...observed, replicas: fresh }) ?? fresh.find((it) => it.runFailure)?.runFailure;
        if (failure && (fresh.length > 0 || observed.denial)) throw badRequest("RestartFailed", failure);
        return fresh.length === observed.replicas.length && observed.serving.length >= observed.wanted;
      };
      await waitFor(deps, () => observedOf(app).every(isReplaced) || undefined);
    },
  };
}

function requireKnown({ state }: App, container: string | undefined): void {
  const containers = new Map(
    state.revisions.flatMap(({ template }) => allContainers(template)).map((it) => [it.name, it]),
  );
  if (container !== undefined) requireContainer("app", [...containers.values()], container);
}

/** A replica that is being deleted is shown only if its revision has no other. */
function ofNewestRevision({ state }: App, pods: Pod[]): Pod[] {
  const byRevision = state.revisions.map(({ name }) =>
    pods.filter(({ metadata }) => metadata.annotations?.[ANNOTATIONS.revision] === name),
  );
  const newest = byRevision.findLast((own) => own.length > 0) ?? [];
  const staying = newest.filter(({ metadata }) => !metadata.deletionTimestamp);
  return staying.length > 0 ? staying : newest;
}
