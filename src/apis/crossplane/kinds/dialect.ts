import { parentOf } from "../../../arm/id.ts";
import type { Dialect, ObjectPatch, PatchInput, StatusInput } from "../../../kind/azure-kind.ts";
import { timestamp } from "../../../kind/conditions.ts";
import { andThen } from "../../../kind/lookup.ts";
import { CREATED_ANNOTATION } from "../../../kind/stored-state.ts";
import { conditionsOf } from "./conditions.ts";
import { credentialOf, subscriptionOf } from "./credentials.ts";
import { policyOf } from "./policies.ts";
import { type ReferenceTarget, resolveReferences } from "./references.ts";
import { EXTERNAL_NAME, externalName, FINALIZER, type Managed, type ManagedSpec } from "./spec.ts";

const CREATE = {
  pending: "crossplane.io/external-create-pending",
  succeeded: CREATED_ANNOTATION,
  failed: "crossplane.io/external-create-failed",
};
const RECONCILE_REQUESTED = "crossplane.io/reconcile-requested-at";

const EVENT_REASONS = {
  Creating: "CreatedExternalResource",
  Updating: "UpdatedExternalResource",
  Deleting: "DeletedExternalResource",
  ReferenceNotFound: "CannotResolveResourceReferences",
  ProviderConfigNotFound: "CannotConnectToProvider",
  ProviderConfigUnusable: "CannotConnectToProvider",
  AuthenticationFailed: "CannotConnectToProvider",
  AzureUnreachable: "CannotObserveExternalResource",
  AzureResourceNotFound: "CannotObserveExternalResource",
};

interface DialectOptions {
  targets: Record<string, ReferenceTarget>;
  namedById?: true | "parent";
  notActedOn: (object: Managed) => string[];
}

export function crossplaneDialect({ targets, namedById, notActedOn }: DialectOptions): Dialect<ManagedSpec> {
  return {
    finalizer: FINALIZER,
    ownAnnotations: Object.values(CREATE),
    eventReasons: EVENT_REASONS,
    policy: policyOf,
    initialise: (object) =>
      andThen(resolveReferences(object, targets), (spec) => ({
        annotations: namedById ? undefined : { [EXTERNAL_NAME]: externalName(object) },
        spec,
      })),
    credential: credentialOf,
    subscription: subscriptionOf,
    // Another controller's finalizer may stand for something that still uses the resource.
    deletionBlockedBy: ({ metadata: { deletionTimestamp, finalizers = [] } }) =>
      (deletionTimestamp && finalizers.filter((name) => name !== FINALIZER).join(" and ")) || undefined,
    patch(object, input) {
      const patch = creationAnnotations(input);
      const { id } = input.stored;
      if (!namedById || !id || object.metadata.annotations?.[EXTERNAL_NAME]) return patch;
      return { annotations: { ...patch.annotations, [EXTERNAL_NAME]: namedById === "parent" ? parentOf(id) : id } };
    },
    status: (object, input) => ({
      conditions: conditionsOf(object, withNotActedOn(input, notActedOn(object))),
      observedGeneration: object.metadata.generation,
      lastHandledReconcileAt: object.metadata.annotations?.[RECONCILE_REQUESTED],
    }),
  };
}

/** Both annotations are written at once, because upstream's provider halts if it takes over a lone `pending`. */
function creationAnnotations({ creation }: PatchInput): ObjectPatch {
  if (!creation) return {};
  const time = timestamp(creation.at);
  return { annotations: { [CREATE.pending]: time, [creation.accepted ? CREATE.succeeded : CREATE.failed]: time } };
}

function withNotActedOn(input: StatusInput, fields: string[]): StatusInput {
  const { outcome } = input;
  if (outcome.state !== "settled" || fields.length === 0) return input;
  const notApplied = [outcome.notApplied, `Slipway does not act on ${fields.join(", ")}.`].filter(Boolean).join(" ");
  return { ...input, outcome: { ...outcome, notApplied } };
}
