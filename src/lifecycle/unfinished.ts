import { policyInForce } from "../kind/azure-kind.ts";
import { ReconcileError } from "../kind/reconcile-error.ts";
import type { ReconcileContext } from "./context.ts";

/** Throws a ReconcileError while a resource that is up to date still cannot be used, as ASO's check after a write does. */
export async function requireFinished({ kind, policy, status, external }: ReconcileContext): Promise<void> {
  const resource = status.resource ?? status.listed;
  const unfinished = resource && kind.type.unfinishedIn?.(resource);
  if (!unfinished) return;
  const mayWrite = policyInForce(policy, status.stored).update && status.stored.claim?.held;
  if (unfinished.action && mayWrite) await external.post(unfinished.action);
  throw new ReconcileError("waiting", "PostReconciliationFailure", unfinished.message);
}
