import { randomBytes, randomUUID } from "node:crypto";
import { formatId, nameOf } from "../../../arm/id.ts";
import type { ContainerAppBody } from "../../../arm/types/container-app/body.ts";
import { containerAppType } from "../../../arm/types/container-app/type.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import { nextTimestamps } from "../../arm/system-data.ts";
import { NO_CLUSTER } from "../../runtime/pod-runtime.ts";
import { Actions, type HandlerDependencies, OPERATIONS } from "./actions.ts";
import { admit, outgoingSecrets } from "./admission.ts";
import { appCommands } from "./commands.ts";
import { presentApp } from "./present.ts";
import { type AppState, environmentKey } from "./records.ts";
import { APP_REPLIES } from "./replies.ts";
import { applyTemplate, pruneRevisions, retentionOf } from "./revisions.ts";
import { appWarnings } from "./warnings.ts";

export function containerApps(deps: HandlerDependencies): ResourceHandler<ContainerAppBody, AppState> {
  const { records, controller } = deps;
  const actions = new Actions(deps);

  return {
    type: containerAppType,
    ...OPERATIONS,
    ...APP_REPLIES,
    ...appCommands(deps),
    putStatus: 201,
    asyncDelete: true,
    mergesPatches: true,

    normalise({ properties, ...body }) {
      const environmentId = properties.environmentId || properties.managedEnvironmentId;
      const managedEnvironmentId = properties.managedEnvironmentId || environmentId;
      return { ...body, properties: { ...properties, environmentId, managedEnvironmentId } };
    },

    accept(id, body, previous) {
      const draft = { id: formatId(id), body };
      const { zone } = admit(body.properties.environmentId, records).state;
      const stamps = nextTimestamps(previous?.state);
      const random = randomBytes(4).toString("hex").slice(1);
      const inputs = { appName: nameOf(id), now: stamps.lastModifiedAt, random };
      const revised = applyTemplate(previous?.state.revisions ?? [], body.properties.template, inputs);
      const revisions = pruneRevisions(revised.revisions, retentionOf(draft), inputs.now);
      const state = {
        ...stamps,
        zone,
        revisions,
        rejection: revised.rejection,
        outgoingSecrets: outgoingSecrets(draft, revisions, previous),
        identityHeader: previous?.state.identityHeader ?? randomUUID(),
        vaultSecrets: previous?.state.vaultSecrets,
        stopped: previous?.state.stopped,
      };
      return { state, provisioningState: "InProgress" };
    },

    present: (app) => presentApp(app, records.environment(environmentKey(app)), deps),
    action: (app, path, request) => Promise.resolve(actions.handle(app, path, request)),

    report(app) {
      const reconciler = controller?.reconciler(app);
      return {
        urls: reconciler?.ingressRoutes.urls(app) ?? [],
        warnings: [
          ...(controller ? [] : [`It is not run: ${NO_CLUSTER}`]),
          ...appWarnings(app, deps),
          ...app.state.revisions.flatMap(({ name }) => reconciler?.revision(name)?.poller.warnings ?? []),
        ],
        current: reconciler?.ingressRoutes.isCurrent(app) ?? false,
      };
    },

    isCleaningUp: (scope) => controller?.hasObjectsUnder(scope) ?? false,
  };
}
