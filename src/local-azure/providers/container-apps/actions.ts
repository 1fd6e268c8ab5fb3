import { randomUUID } from "node:crypto";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { lastName } from "../../../arm/id.ts";
import type { Json, JsonObject } from "../../../arm/json.ts";
import { actionHeaders } from "../../arm/operations.ts";
import type { ArmReply, ArmRequest } from "../../arm/request.ts";
import { requireIdle } from "../../arm/write.ts";
import type { ProviderContext } from "../context.ts";
import { missingSecrets } from "./admission.ts";
import type { AppController } from "./controller.ts";
import { presentReplica, presentRevision, presentSecrets } from "./present.ts";
import { type App, isSingleMode, type Records, type Revision } from "./records.ts";
import { NOT_RUN, type RevisionStatus, revisionStatus, STOPPED } from "./revision-status.ts";
import { deactivated, withRevision } from "./revisions.ts";

export interface HandlerDependencies extends ProviderContext {
  records: Records;
  /** This is absent when there is no cluster. */
  controller?: AppController;
}

export const OPERATIONS = { busyCode: "ContainerAppOperationInProgress", operationPrefix: "containerapp" };

const ok = (body: Json): ArmReply => ({ status: 200, body });

/** Serves the paths below an app: its revisions and replicas, listSecrets, start and stop. */
export class Actions {
  constructor(private readonly deps: HandlerDependencies) {}

  handle(app: App, path: string[], request: ArmRequest): ArmReply | undefined {
    const [first = "", name, ...rest] = path.map((segment) => segment.toLowerCase());
    if (first === "revisions" && name !== undefined)
      return this.#onRevision(app, requireRevision(app, name), request.method, rest);
    switch (`${request.method} ${path.join("/").toLowerCase()}`) {
      case "GET revisions":
        return ok({ value: app.state.revisions.map((revision) => this.#present(app, revision)) });
      case "POST listsecrets":
        return ok({ value: presentSecrets(app.body.properties.configuration) ?? [] });
      case "POST start":
        return this.#setStopped(app, false, request);
      case "POST stop":
        return this.#setStopped(app, true, request);
      default:
        return undefined;
    }
  }

  #onRevision(app: App, revision: Revision, method: string, path: string[]): ArmReply | undefined {
    const [first, name] = path;
    if (method === "GET" && first === "replicas" && path.length === 2) {
      const replica = this.#replicas(app, revision).find((entry) => entry.name === name);
      if (replica) return ok(replica);
      throw new ArmError(404, "ReplicaNotFound", `Revision ${revision.name} has no replica "${name ?? ""}".`);
    }
    switch (`${method} ${path.join("/")}`) {
      case "GET ":
        return ok(this.#present(app, revision));
      case "GET replicas":
        return ok({ value: this.#replicas(app, revision) });
      case "POST activate":
        return this.#change(app, activated(app, revision), "Activate");
      case "POST deactivate":
        return this.#change(app, deactivated(revision, new Date().toISOString()), "Deactivate");
      case "POST restart":
        if (!revision.active)
          throw badRequest("RevisionNotActive", `Revision ${revision.name} is not active. Activate it instead.`);
        return this.#change(app, { ...revision, run: randomUUID() }, "Restart");
      default:
        return undefined;
    }
  }

  #change(app: App, revision: Revision, verb: string): ArmReply {
    requireIdle(OPERATIONS, app);
    this.deps.resources.save(withRevision(app, revision, new Date().toISOString()));
    return ok(`${verb} succeeded`);
  }

  #setStopped(app: App, stopped: boolean, request: ArmRequest): ArmReply {
    requireIdle(OPERATIONS, app);
    const { body, state } = app;
    // A rejected template is dropped, or this operation's success would suggest that it had been deployed.
    const template = (state.rejection && state.revisions.at(-1)?.template) ?? body.properties.template;
    const begun = this.deps.resources.beginOperation({
      ...app,
      body: { ...body, properties: { ...body.properties, template } },
      state: { ...state, stopped, rejection: undefined },
      provisioningState: "InProgress",
    });
    return { status: 202, headers: actionHeaders(begun, request, OPERATIONS.operationPrefix) };
  }

  #present(app: App, revision: Revision): JsonObject {
    const replicas = this.#replicas(app, revision).length;
    return presentRevision(app, revision, { ...this.#status(app, revision), replicas }, this.deps.domain);
  }

  #status(app: App, revision: Revision): RevisionStatus {
    const { controller } = this.deps;
    if (!revision.active || app.state.stopped) return STOPPED;
    if (!controller) return NOT_RUN;
    const observed = controller.reconciler(app)?.revision(revision.name)?.observed;
    return revisionStatus(revision, observed ?? { replicas: [], serving: [], wanted: 1 }, Date.now());
  }

  #replicas(app: App, revision: Revision): JsonObject[] {
    const replicas = this.deps.controller?.reconciler(app)?.revision(revision.name)?.observed?.replicas ?? [];
    return replicas.map((replica) => presentReplica(app, revision, replica));
  }
}

function requireRevision(app: App, name: string): Revision {
  const revision = app.state.revisions.find((entry) => entry.name === name);
  if (revision) return revision;
  throw new ArmError(404, "RevisionNotFound", `App ${lastName(app.id)} has no revision "${name}".`);
}

function activated(app: App, revision: Revision): Revision {
  if (revision.active) return revision;
  if (isSingleMode(app) && revision !== app.state.revisions.at(-1)) {
    const cure = "Set activeRevisionsMode to Multiple, or deploy its template again.";
    throw badRequest("RevisionModeIsSingle", `In Single mode only the latest revision can be activated. ${cure}`);
  }
  const [missing] = missingSecrets(app, revision);
  if (missing)
    throw badRequest(
      "ContainerAppSecretRefNotFound",
      `Revision ${revision.name} uses the secret "${missing}". Add it again first.`,
    );
  return { ...revision, active: true, lastActiveTime: undefined };
}
