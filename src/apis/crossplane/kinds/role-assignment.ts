import { uuid5 } from "../../../arm/guid.ts";
import { idKey, lastName } from "../../../arm/id.ts";
import { at, type JsonObject, mergePatch, objectOrEmpty, textAt } from "../../../arm/json.ts";
import { defineType } from "../../../arm/resource-type.ts";
import { open } from "../../../arm/shape.ts";
import { caseless, defaulted, immutable, text as plainText } from "../../../arm/types/traits.ts";
import { builtInRoleId, NO_ROLE, ROLE_API_VERSION, ROLE_DEFINITIONS } from "../../../kind/built-in-roles.ts";
import { idWithin } from "../../../kind/id-within.ts";
import { andThen, fromAzure, type Resolvable } from "../../../kind/lookup.ts";
import { fatalError, ReconcileError } from "../../../kind/reconcile-error.ts";
import { storedStateOf } from "../../../kind/stored-state.ts";
import { idInExternalName, requireAgreement } from "./arm-id.ts";
import { defineMappedKinds } from "./define-mapped.ts";
import { flag, fromArm, text, toArm } from "./mapping.ts";
import type { Managed } from "./spec.ts";

const roleOf = (body: JsonObject | undefined): string => textAt(body, "properties", "roleDefinitionId") ?? "";

/** A role has an id under every scope, and Azure shows the subscription's whichever was sent. */
const isSameRole = (one: string, other: string): boolean => idKey(lastName(one)) === idKey(lastName(other));

const assignmentType = defineType({
  name: "Microsoft.Authorization/roleAssignments",
  body: open({
    properties: open({
      roleDefinitionId: immutable(caseless),
      principalId: immutable(caseless),
      principalType: defaulted(caseless),
      delegatedManagedIdentityResourceId: immutable(caseless),
      description: plainText,
      condition: plainText,
      conditionVersion: plainText,
    }),
  }),
  filledByAzure: ["scope", "createdOn", "updatedOn", "createdBy", "updatedBy"],
  withChosenValues: (wanted, { actual }) =>
    actual && isSameRole(roleOf(wanted), roleOf(actual))
      ? mergePatch(wanted, { properties: { roleDefinitionId: roleOf(actual) } })
      : wanted,
});

const mapping = {
  name: text(
    undefined,
    "Its name in Azure, which is a GUID. By default it is derived from the scope and the object's name.",
  ),
  scope: text(undefined, "The ARM id of the subscription, group or resource in which the role applies."),
  principalId: text("properties.principalId", "The object id of the user, group or identity that gets the role."),
  principalType: text("properties.principalType", "User, Group or ServicePrincipal."),
  roleDefinitionId: text("properties.roleDefinitionId", "The ARM id of the role."),
  roleDefinitionName: text(undefined, "The role's name, such as AcrPull, in place of its id."),
  description: text("properties.description", "A note."),
  condition: text("properties.condition", "An expression that limits what the role allows."),
  conditionVersion: text("properties.conditionVersion", "The version of the condition's syntax. The default is 2.0."),
  delegatedManagedIdentityResourceId: text(
    "properties.delegatedManagedIdentityResourceId",
    "The ARM id of a resource that holds the principal, if that is in another tenant.",
  ),
  skipServicePrincipalAadCheck: flag(undefined, "Whether Azure takes the principal for a service principal, unseen."),
};

export const crossplaneRoleAssignments = defineMappedKinds({
  service: "authorization",
  kind: "RoleAssignment",
  plural: "roleassignments",
  versions: ["v1beta1"],
  description: "Gives a principal a role in a subscription, a resource group or a resource.",
  type: assignmentType,
  apiVersion: ROLE_API_VERSION,
  mapping,
  required: ["principalId", "scope"],
  references: { roleDefinitionId: { service: "authorization", kind: "RoleDefinition", value: "id" } },
  namedById: true,
  id: idOf,
  observe: (resource, { roleDefinitionName, skipServicePrincipalAadCheck }) => ({
    ...fromArm(mapping, resource),
    name: textAt(resource, "name"),
    scope: textAt(resource, "properties", "scope"),
    roleDefinitionName,
    skipServicePrincipalAadCheck,
  }),
  neverLateInitialised: ["roleDefinitionId", "conditionVersion"],
  body(params, _object, { id }) {
    const { properties } = toArm(mapping, { ...(params.condition && { conditionVersion: "2.0" }), ...params });
    if (params.conditionVersion && !params.condition)
      throw fatalError("spec.forProvider.conditionVersion has no use without a condition. Take it out.");
    return { properties: { ...objectOrEmpty(properties), roleDefinitionId: roleIdOf(params, id) } };
  },
  additions: ({ skipServicePrincipalAadCheck, principalType }, { actual }) =>
    skipServicePrincipalAadCheck && !principalType && !actual
      ? { properties: { principalType: "ServicePrincipal" } }
      : {},
});

/** Generated names are derived in this namespace, so it must never change. */
const NAMESPACE = "5f0c6b0e7a1d4c39b8e2d47a9c31f6a4";

/**
 * Upstream picks a random name. One that is derived is the same after a crash, and in every run of `deploy`. It does not
 * depend on the role or the principal, since an edit of those would then leave the old grant in force.
 */
function idOf(params: JsonObject, object: Managed): string {
  const external = idInExternalName(object, assignmentType.name);
  const scope = textAt(params, "scope");
  if (!scope && external) return external;
  if (!scope) throw fatalError("spec.forProvider.scope is missing. Set it, or give the ARM id as the external name.");
  const seed = [scope.toLowerCase(), object.metadata.namespace ?? "", object.metadata.name].join(" ");
  const known = external ?? storedStateOf(object).id;
  const name = textAt(params, "name") || (known ? lastName(known) : uuid5(NAMESPACE, seed));
  return requireAgreement(external, idWithin(scope, assignmentType.name, name));
}

/** Upstream copies a role's name into a spec that gives its id, so a spec may have both if they agree. */
function roleIdOf(params: JsonObject, id: string): Resolvable<string> {
  const [given, name] = [textAt(params, "roleDefinitionId"), textAt(params, "roleDefinitionName")];
  if (!name && given) return given;
  if (!name) throw fatalError("spec.forProvider needs roleDefinitionName or roleDefinitionId.");
  return andThen(
    builtInRoleId(id, name, () => customRoleId(id, name)),
    (named) => {
      if (!given || isSameRole(given, named) || named.endsWith(NO_ROLE)) return given || named;
      throw fatalError("spec.forProvider.roleDefinitionName and roleDefinitionId name different roles. Take one out.");
    },
  );
}

function customRoleId(id: string, name: string): Resolvable<string> {
  const path = id.slice(0, id.toLowerCase().lastIndexOf("/providers/")) + ROLE_DEFINITIONS;
  return fromAzure({ verb: "list", path, apiVersion: ROLE_API_VERSION }, (reply) => {
    const isNamed = (role: unknown): boolean =>
      textAt(role, "properties", "roleName")?.toLowerCase() === name.toLowerCase();
    const found = textAt([at(reply, "value")].flat().find(isNamed), "id");
    if (found) return found;
    const message = `Azure has no role named "${name}" in this scope. Create it, or correct roleDefinitionName.`;
    throw new ReconcileError("retryable", "RoleDefinitionDoesNotExist", message);
  });
}
