import { ArmError } from "../arm/errors.ts";
import { NoReplyError, NotSentError, OverBudgetError, SignInError } from "../arm-client/errors.ts";
import { REGISTERING } from "../arm-client/registrations.ts";
import { type Backoff, type ErrorClassification, ReconcileError } from "../kind/reconcile-error.ts";
import { classifyForType } from "./service-errors.ts";

const CODES: [ErrorClassification, string][] = [
  ["passing", REGISTERING],
  [
    "fatal",
    `InvalidRequestContent InvalidResourceType InvalidTemplate InvalidValuesForRequestParameters LocationRequired
     MissingRequiredParameter PropertyChangeNotAllowed PasswordTooLong PrivateIPAddressInReservedRange PrivateIPAddressNotInSubnet
     PublicIpForGatewayIsRequired InvalidGatewaySkuProvidedForGatewayVpnType InvalidGatewaySize`,
  ],
  [
    "lasting",
    "InvalidResourceGroupLocation MethodNotAllowed RegionIsOfferRestricted ScopeLocked SkuNotAvailable SubscriptionNotFound",
  ],
  [
    "retryable",
    `Conflict AnotherOperationInProgress AuthorizationFailed ResourceGroupNotFound ParentResourceNotFound
     InvalidResourceReference ManagedEnvironmentNotProvisioned ResourceQuotaExceeded RequestDisallowedByPolicy
     InternalServerError InternalOperationError RetryableError ServiceUnavailable GatewayTimeout
     AllocationFailed FailedIdentityOperation LinkedAuthorizationFailed PrincipalNotFound NotFound ResourceNotFound`,
  ],
];
const CLASSIFICATION_BY_CODE = new Map(
  CODES.flatMap(([classification, codes]) => codes.split(/\s+/).map((code) => [code, classification] as const)),
);

const HOUR_MS = 3_600_000;
const BACKOFF: Record<ErrorClassification, Backoff> = {
  waiting: { baseMs: 5000, maxMs: 30_000 },
  passing: { baseMs: 500, maxMs: 30_000 },
  retryable: { baseMs: 1000, maxMs: 180_000 },
  lasting: { baseMs: 30_000, maxMs: HOUR_MS },
  fatal: { baseMs: HOUR_MS, maxMs: HOUR_MS },
};

/**
 * Classifies an error from Azure or from the manifest. Any other error is unexpected, and gives `undefined`. `type` is
 * the ARM type of the resource whose write failed.
 */
export function asReconcileError(error: unknown, type = ""): ReconcileError | undefined {
  if (error instanceof ReconcileError) return error;
  if (error instanceof ArmError) {
    const classification = classifyForType(type, error) ?? classify(error);
    return new ReconcileError(classification, error.code, error.message, error.details.retryAfterMs);
  }
  if (error instanceof OverBudgetError)
    return new ReconcileError("passing", "Throttled", error.message, error.retryAfterMs);
  if (error instanceof SignInError) return new ReconcileError("passing", "AuthenticationFailed", error.message);
  if (error instanceof NoReplyError || error instanceof NotSentError)
    return new ReconcileError("passing", "AzureUnreachable", error.message);
  return undefined;
}

function classify({ status, code }: ArmError): ErrorClassification {
  if (status >= 500 || [408, 412, 429].includes(status)) return "passing";
  // Status 200 stands for an operation that was accepted and then failed.
  return CLASSIFICATION_BY_CODE.get(code) ?? (status === 400 || status === 200 ? "lasting" : "retryable");
}

/** Returns whether a write that ended in this error is known to have changed nothing. */
export function changedNothing(error: unknown): boolean {
  return error instanceof NotSentError || (error instanceof ArmError && error.status < 500 && error.status !== 408);
}

/** Returns whether a write that ended in this error may still be in flight, and take effect later. */
export function mayStillTakeEffect(error: unknown): boolean {
  return error instanceof NoReplyError || (error instanceof ArmError && [408, 502, 504].includes(error.status));
}

/** This is as long as ARM allows for one resource of a deployment. */
const OVERDUE_HOURS = 2;

export function isOverdue(since: number, now: number): boolean {
  return now - since > OVERDUE_HOURS * HOUR_MS;
}

/** The error is retryable because only Azure can end the operation, so it must go on being polled. */
export function overdueError(state: string): ReconcileError {
  const cure = "Look at the resource's activity log, or ask Azure's support to end the operation.";
  const message = `The resource has been ${state} for over ${OVERDUE_HOURS} hours. ${cure}`;
  return new ReconcileError("retryable", "OperationOverdue", message);
}

/** Every error is retried eventually, even a fatal one. `failures` includes this failure. */
export function retryDelay(
  { classification, retryAfterMs }: Pick<ReconcileError, "classification" | "retryAfterMs">,
  failures: number,
  { baseMs, maxMs }: Backoff = BACKOFF[classification],
): number {
  return retryAfterMs ?? Math.min(baseMs * 2 ** (failures - 1), maxMs);
}
