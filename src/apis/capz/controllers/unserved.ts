import { crdName, type ServedKind } from "../../../kind/crd.ts";
import type { AnyObject } from "../../../kind/object.ts";
import { ReconcileError } from "../../../kind/reconcile-error.ts";
import { aso } from "../../aso/family.ts";
import { type Embedded, kindNameOf } from "../kinds/embedded.ts";

type Typed = Pick<Embedded, "apiVersion" | "kind">;

function asoKindOf(object: Typed): ServedKind | undefined {
  const { group, kind } = kindNameOf(object);
  return aso.kinds.find(({ definition }) => definition.group === group && definition.kind === kind);
}

/** Returns the error for an embedded object whose kind or version the API server does not have. */
export function withoutCrd(object: Typed): ReconcileError {
  const definition = asoKindOf(object)?.definition;
  const cure = definition?.versions.includes(kindNameOf(object).version)
    ? `Add ${crdName(definition)} to the operator's --apis and install its CRD, or run Azure Service Operator for it.`
    : "Install Azure Service Operator for it, or use an ArmResource.";
  const message = `Nothing in this cluster serves ${object.kind} in ${object.apiVersion}. ${cure}`;
  return new ReconcileError("waiting", "KindNotServed", message);
}

/** A CRD may be installed although no operator serves its kind. Such an object never gets a status. */
export function withoutOperator(objects: AnyObject[], served: ServedKind[]): ReconcileError | undefined {
  for (const object of objects.filter(({ status }) => !status)) {
    const kind = asoKindOf(object);
    if (!kind || served.includes(kind)) continue;
    const cure = `Add ${crdName(kind.definition)} to its --apis, or run Azure Service Operator for it.`;
    const message = `${object.kind} ${object.metadata.name} has no status, and this operator does not serve its kind. ${cure}`;
    return new ReconcileError("waiting", "KindNotServed", message);
  }
  return undefined;
}
