import { normalLocation, parentOf } from "../../../arm/id.ts";
import { type JsonObject, textAt } from "../../../arm/json.ts";
import { outcomeOf, provisioningState, type ResourceType } from "../../../arm/resource-type.ts";
import { managedEnvironmentType } from "../../../arm/types/managed-environment.ts";
import { idWithin } from "../../../kind/id-within.ts";
import { fromAzure, type Resolvable } from "../../../kind/lookup.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { armIdIn } from "./arm-id.ts";
import { APP_API_VERSION } from "./environment.ts";
import type { ManagedKind } from "./managed-kind.ts";
import type { ReferenceTarget } from "./references.ts";
import { externalName } from "./spec.ts";

export const ENVIRONMENT: ReferenceTarget = { service: "containerapp", kind: "Environment", value: "id" };

interface InEnvironment {
  containerAppEnvironmentId?: string;
}

type ChildFields = "service" | "versions" | "onRequest" | "type" | "apiVersion" | "id" | "locatedBy" | "notInitial";

/** Returns what the kinds of an environment's children have in common. */
export function childOfEnvironment(type: ResourceType): Pick<ManagedKind<InEnvironment>, ChildFields> {
  return {
    service: "containerapp",
    versions: ["v1beta1"],
    onRequest: true,
    type,
    apiVersion: APP_API_VERSION,
    id: (params, object) => idWithin(environmentIdIn(params), type.name, externalName(object)),
    locatedBy: ["containerAppEnvironmentId"],
    notInitial: ["containerAppEnvironmentId"],
  };
}

export function environmentIdIn({ containerAppEnvironmentId }: InEnvironment): string {
  return armIdIn("containerAppEnvironmentId", containerAppEnvironmentId, managedEnvironmentType.name);
}

export function parentIdOf(child: JsonObject): string {
  return parentOf(textAt(child, "id") ?? "");
}

export function regionOf(environment: string): Resolvable<string> {
  return fromAzure({ verb: "cachedGet", path: environment, apiVersion: APP_API_VERSION }, (found) => {
    if (!found) {
      const cure = "Create it, or correct containerAppEnvironmentId.";
      throw new ReconcileError("retryable", "ManagedEnvironmentNotFound", `Azure has no ${environment}. ${cure}`);
    }
    const state = provisioningState(found);
    if (outcomeOf(state) === "succeeded") return normalLocation(textAt(found, "location") ?? "");
    const classification = outcomeOf(state) === "running" ? "passing" : "retryable";
    const message = `${environment} is ${state}, so nothing can be created in it yet.`;
    throw new ReconcileError(classification, "ManagedEnvironmentNotProvisioned", message);
  });
}
