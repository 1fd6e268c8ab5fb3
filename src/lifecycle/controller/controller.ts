import type { Sessions } from "../../arm-client/sessions.ts";
import { type Controller, controller, specAndMetadata } from "../../controller/controller.ts";
import type { Manager } from "../../controller/manager.ts";
import type { AzureKind } from "../../kind/azure-kind.ts";
import type { CustomObject } from "../../kind/object.ts";
import { knownId, storedStateOf } from "../../kind/stored-state.ts";
import { KubeError } from "../../kube/client.ts";
import { describeError } from "../../kube/log-error.ts";
import { Claims, claimOf } from "../claims.ts";
import { CredentialObjects } from "../credential-objects.ts";
import { keyedHasher } from "../hasher.ts";
import { type LifecycleSettings, StaleObjectError } from "../interfaces.ts";
import { Lifecycle, type LifecycleDependencies, type ReconcileInput } from "../lifecycle.ts";
import { RequeueSchedule } from "../requeue-schedule.ts";
import { contentsLister } from "./contained-resources.ts";
import { ensureHashKey } from "./hash-key.ts";
import { objectWriter } from "./object-writer.ts";

/** Returns the one controller of every Azure kind, whose reconcile is the lifecycle. */
export async function lifecycleController(
  { manager, sessions, settings }: { manager: Manager; sessions: Sessions; settings: LifecycleSettings },
  kinds: AzureKind[],
): Promise<Controller> {
  const { kube, log } = manager.deps;
  const claims = new Claims(manager.enqueue);
  const deps: LifecycleDependencies = {
    sessions,
    settings,
    claims,
    hash: keyedHasher(await ensureHashKey(kube, settings.operatorNamespace)),
    onUnexpected(error, key, redact) {
      const { message, stack } = describeError(error);
      log.error({ key, stack }, `Will try again: ${redact(message)}`);
    },
    startedAt: Date.now(),
  };

  return controller<CustomObject, Required<Pick<ReconcileInput, "schedule" | "credentialObjects">>>({
    name: "azure",
    maxConcurrentReconciles: 16,
    for: kinds,
    fingerprint: (object, kind: AzureKind) => specAndMetadata(object, kind.dialect.ownAnnotations),
    state: () => ({ schedule: new RequeueSchedule(), credentialObjects: new CredentialObjects() }),
    // After a restart, every stored claim is indexed before any object is reconciled.
    onAdd(object, key, { definition }) {
      const id = knownId(object);
      if (id === undefined) claims.markUnreconciled(key, definition.kind);
      else claims.set(claimOf(key, id, object, storedStateOf(object)));
    },
    onDelete: (_object, key) => claims.delete(key),

    async reconcile(request) {
      const { object, key, reader, state, enqueuedAt } = request;
      const kind = request.kind as AzureKind;
      const lifecycle = new Lifecycle(deps, {
        name: key,
        kind: kind.forObject?.(object) ?? kind,
        object,
        reader,
        writer: objectWriter(kube, request),
        listContents: contentsLister({ manager, kinds, settings }, object, reader),
        ...state,
        requestedAt: enqueuedAt,
      });
      try {
        const requeueAfter = await lifecycle.reconcile();
        if (lifecycle.outcome?.state === "settled") state.credentialObjects.forgetUnused();
        return { requeueAfter };
      } catch (error) {
        throw error instanceof StaleObjectError ? new KubeError(409, error.message) : error;
      } finally {
        claims.markReconciled(key);
      }
    },
  });
}
