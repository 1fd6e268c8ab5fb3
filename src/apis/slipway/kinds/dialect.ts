import { type Credential, hasOwnSecret } from "../../../arm/credential.ts";
import type { Dialect, DialectSettings } from "../../../kind/azure-kind.ts";
import { andThen, fromObject, type Resolvable } from "../../../kind/lookup.ts";
import { type CustomObject, type ObjectRef, ownerReferenceTo } from "../../../kind/object.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { asoConditions } from "../../aso/kinds/conditions.ts";
import { operatorCredential, subscriptionFor, tenantCredential } from "../../aso/kinds/credentials.ts";
import { exportRules } from "../../aso/kinds/exports.ts";
import { CREDENTIAL_FROM, RECONCILE_POLICY } from "../../aso/kinds/names.ts";
import { reconcilePolicy } from "../../aso/kinds/policies.ts";
import { schemaMismatchCondition } from "./body-findings.ts";
import { type ArmResourceSpec, typeNameOf } from "./spec.ts";

type ArmResource = CustomObject<ArmResourceSpec>;

/**
 * ArmResource follows ASO's conventions under Slipway's own annotations. It reads ASO's annotations too, so that one
 * Secret and one policy can serve both.
 */
export function slipwayDialect(parentOf: (object: ArmResource) => ObjectRef | undefined): Dialect<ArmResourceSpec> {
  return {
    finalizer: "slipway.dev/finalizer",
    ownAnnotations: [],
    policy: (object, settings) => reconcilePolicy(object, ["slipway.dev/reconcile-policy", RECONCILE_POLICY], settings),
    credential,
    subscription: (object, settings) => subscriptionFor(object, credentialName(object), settings),
    requireOperatorCredential: requireAllowedType,
    patch(object) {
      const ref = parentOf(object);
      return ref ? fromObject(ref, (parent) => (parent?.metadata.uid ? { owner: ownerReferenceTo(parent) } : {})) : {};
    },
    status: (object, { outcome }) => ({
      conditions: [...asoConditions(object, outcome), ...schemaMismatchCondition(object)],
    }),
    exportRules: (object, observed) => exportRules(object, observed, {}),
  };
}

function credentialName({ metadata: { annotations = {} } }: ArmResource): string | undefined {
  return annotations["slipway.dev/credential-from"] ?? annotations[CREDENTIAL_FROM];
}

function credential(object: ArmResource, settings: DialectSettings): Resolvable<Credential | undefined> {
  return andThen(tenantCredential(object, credentialName(object), settings), (own) => {
    if (!own || !hasOwnSecret(own)) requireAllowedType(object, settings);
    return own ?? operatorCredential(settings);
  });
}

function requireAllowedType({ spec }: ArmResource, { armResourceTypes = [] }: DialectSettings): void {
  const type = typeNameOf(spec).toLowerCase();
  const matches = (pattern: string): boolean =>
    pattern.endsWith("*") ? type.startsWith(pattern.slice(0, -1)) : type === pattern;
  if (armResourceTypes.some((pattern) => matches(pattern.toLowerCase()))) return;
  const cure =
    "Give the namespace a client secret of its own, or have the administrator add the type to ARM_RESOURCE_TYPES.";
  const message = `The operator's own identity may not be used for ${typeNameOf(spec)}. ${cure}`;
  throw new ReconcileError("lasting", "TypeNotAllowed", message);
}
