import type { Dialect, DialectSettings, ObjectPatch, PatchInput, Policy } from "../../../kind/azure-kind.ts";
import { fromObject, type Resolvable } from "../../../kind/lookup.ts";
import { type AnyObject, type CustomObject, type ObjectRef, ownerReferenceTo } from "../../../kind/object.ts";
import { asoConditions } from "./conditions.ts";
import { credentialFor, subscriptionFor } from "./credentials.ts";
import { type Exportables, exportRules } from "./exports.ts";
import type { AsoSpec } from "./fields.ts";
import { CREDENTIAL_FROM, FINALIZER, RECONCILE_POLICY, WRITTEN_ANNOTATIONS, WRITTEN_LABELS } from "./names.ts";
import { reconcilePolicy, SKIP } from "./policies.ts";

interface DialectOptions {
  /** Returns the owning object, unless the owner is given by its ARM id. */
  ownerOf(object: CustomObject<AsoSpec>): ObjectRef | undefined;
  /** Returns the name that the operator keeps in `spec.azureName`, as ASO's webhook does. */
  nameToWrite(object: CustomObject<AsoSpec>): string | undefined;
  exportables: Exportables;
}

export function asoDialect(options: DialectOptions): Dialect<AsoSpec> {
  return {
    finalizer: FINALIZER,
    ownAnnotations: Object.values(WRITTEN_ANNOTATIONS).filter((name) => name !== WRITTEN_ANNOTATIONS.operatorNamespace),
    policy,
    credential: credentialFor,
    subscription: (object, settings) =>
      subscriptionFor(object, object.metadata.annotations?.[CREDENTIAL_FROM], settings),
    patch(object, input) {
      const [ref, azureName] = [options.ownerOf(object), options.nameToWrite(object)];
      const patch = (owner?: AnyObject): ObjectPatch => ({ ...patchFor(object, input, owner), spec: { azureName } });
      return ref ? fromObject(ref, patch) : patch();
    },
    status: (object, { outcome }) => ({ conditions: asoConditions(object, outcome) }),
    exportRules: (object, observed) => exportRules(object, observed, options.exportables),
  };
}

export function azureNameOf({ metadata, spec }: CustomObject<AsoSpec>): string {
  return spec.azureName || metadata.name;
}

function policy(object: AnyObject, settings: DialectSettings): Resolvable<Policy> {
  const { metadata } = object;
  const managedFrom = metadata.annotations?.[WRITTEN_ANNOTATIONS.operatorNamespace];
  if (managedFrom && managedFrom !== settings.operatorNamespace) {
    const cure = `Remove the annotation ${WRITTEN_ANNOTATIONS.operatorNamespace} to hand it to the one in ${settings.operatorNamespace}.`;
    return { ...SKIP, managedElsewhere: `The operator in namespace ${managedFrom} manages this object. ${cure}` };
  }
  return reconcilePolicy(object, [RECONCILE_POLICY], settings);
}

function patchFor(object: CustomObject<AsoSpec>, input: PatchInput, found?: AnyObject): ObjectPatch {
  const { id, stored, settings, isOperationLong } = input;
  const annotations = {
    [WRITTEN_ANNOTATIONS.resourceId]: id,
    [WRITTEN_ANNOTATIONS.operatorNamespace]: settings.operatorNamespace,
    [WRITTEN_ANNOTATIONS.generation]: String(object.metadata.generation ?? 0),
    // An operation that is over by its first poll is not worth two more writes of the object.
    ...((isOperationLong || !stored.operation) && {
      [WRITTEN_ANNOTATIONS.pollerId]: stored.operation?.purpose ?? null,
      [WRITTEN_ANNOTATIONS.pollerToken]: stored.operation?.url ?? null,
    }),
  };
  const owner = found?.metadata.uid ? ownerReferenceTo(found) : undefined;
  const ownerLabels = owner && {
    [WRITTEN_LABELS.ownerName]: labelValue(owner.name),
    [WRITTEN_LABELS.ownerGroupKind]: labelValue(`${owner.kind}.${owner.apiVersion.split("/")[0] ?? ""}`),
    [WRITTEN_LABELS.ownerUid]: owner.uid,
  };
  const labels = { [WRITTEN_LABELS.version]: "slipway", ...ownerLabels };
  return { annotations, labels, owner };
}

function labelValue(text: string): string {
  return text.slice(0, 63).replace(/[.-]+$/, "");
}
