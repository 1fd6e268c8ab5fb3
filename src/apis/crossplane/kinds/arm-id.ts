import { formatId, idKey, isIdOfType, parseId, RESOURCE_GROUP_TYPE } from "../../../arm/id.ts";
import { type JsonObject, textAt } from "../../../arm/json.ts";
import { idWithin } from "../../../kind/id-within.ts";
import { fatalError, ReconcileError } from "../../../kind/reconcile-error.ts";
import { EXTERNAL_NAME, type Managed } from "./spec.ts";

/** Checks that a parameter is the id of a `type`, because it is about to become the path of a request. */
export function armIdIn(parameter: string, value: string | undefined, type: string): string {
  const id = parseId(value ?? "");
  if (id?.type.toLowerCase() === type.toLowerCase()) return formatId(id);
  const fault = value
    ? `must be the ARM id of a ${type}, not "${value}"`
    : "is missing. Set it, or a Ref or Selector that gives it";
  throw fatalError(`spec.forProvider.${parameter} ${fault}.`);
}

/** Returns a parameter that says where the resource is, and so is needed under every policy. */
export function locatingText(params: JsonObject, parameter: string): string {
  const value = textAt(params, parameter);
  if (value) return value;
  throw fatalError(`spec.forProvider.${parameter} is missing. Set it, or a Ref or Selector that gives it.`);
}

/** Returns the id of a resource that lies directly in the group that the parameter `resourceGroupName` names. */
export function idInGroup(params: JsonObject, subscription: string, type: string, name: string): string {
  const group = locatingText(params, "resourceGroupName");
  return idWithin(idWithin(`/subscriptions/${subscription}`, RESOURCE_GROUP_TYPE, group), type, name);
}

/** Returns the id in the external name of a kind that is named by its id, if the object has an external name. */
export function idInExternalName({ metadata }: Managed, type: string): string | undefined {
  const id = metadata.annotations?.[EXTERNAL_NAME];
  if (!id || isIdOfType(id, type)) return id || undefined;
  const cure = "Take it out, and give the name in spec.forProvider.name.";
  throw fatalError(`The annotation ${EXTERNAL_NAME} must be the ARM id of a ${type}, not "${id}". ${cure}`);
}

/** Throws if the external name and the parameters name different resources. */
export function requireAgreement(external: string | undefined, specified: string): string {
  if (!external || idKey(external) === idKey(specified)) return specified;
  const fault = `The annotation ${EXTERNAL_NAME} names ${external}, and spec.forProvider names ${specified}.`;
  throw new ReconcileError("fatal", "ReplacementRequired", `${fault} Make them agree, or create another object.`);
}
