import { at, isObject } from "../../../arm/json.ts";
import type { Result } from "../../../controller/controller.ts";
import type { ReconcileRequest } from "../../../controller/request.ts";
import { type Condition, withTransitionTimes } from "../../../kind/conditions.ts";
import type { RayCluster } from "../kinds/cluster-definition.ts";
import { invalid } from "../kinds/kubernetes.ts";
import type { RayService } from "../kinds/service-definition.ts";

/** Returns the required field that an object lacks. KubeRay's CRDs, which may be kept, accept an object with no spec. */
export function missingField(object: RayCluster | RayService): string | undefined {
  const path = ["spec", ...(object.kind === "RayService" ? ["rayClusterConfig"] : []), "headGroupSpec"];
  return isObject(at(object, ...path)) ? undefined : path.join(".");
}

/** Reports the missing field in the Healthy condition, and leaves everything that the object owns as it is. */
export async function reportMissing<T extends RayCluster | RayService>(
  request: ReconcileRequest<T>,
  field: string,
): Promise<Result> {
  const { status, metadata } = request.object;
  const { reason, message } = invalid(`${field} is missing. Add it.`);
  const before = status?.conditions ?? [];
  const healthy: Condition = {
    type: "Healthy",
    status: "False",
    reason,
    message,
    observedGeneration: metadata.generation,
  };
  const others = before.filter(({ type }) => type !== healthy.type);
  await request.updateStatus({
    ...status,
    conditions: [...others, ...withTransitionTimes([healthy], before, new Date())],
  });
  return {};
}
