import * as z from "zod";
import { ArmError, badRequest } from "../../../arm/errors.ts";
import { formatId, lastName, nameOf } from "../../../arm/id.ts";
import { objectOrEmpty, textAt } from "../../../arm/json.ts";
import { defineType } from "../../../arm/resource-type.ts";
import { caseless, immutable } from "../../../arm/types/traits.ts";
import type { ResourceHandler } from "../../arm/handler.ts";
import type { Directory } from "../../arm/sign-in.ts";
import { nextTimestamps, type Timestamps } from "../../arm/system-data.ts";
import { notActedOn } from "../../arm/warnings.ts";
import { editFields } from "../shared/reply-fields.ts";
import { scopeOf } from "./access.ts";

// The type stays out of the catalogue, where its immutable fields would make `plan` ask for a replacement.
const body = z.looseObject({
  properties: z.looseObject({ roleDefinitionId: immutable(caseless), principalId: immutable(caseless) }),
});

const isGuid = (text: string): boolean => z.guid().safeParse(text).success;

const roleAssignmentType = defineType({
  name: "Microsoft.Authorization/roleAssignments",
  body,
  filledByAzure: ["scope", "createdOn", "updatedOn", "createdBy", "updatedBy"],
  immutableCode: "RoleAssignmentUpdateNotPermitted",
  validate({ properties: { principalId, roleDefinitionId } }, id) {
    const checks = [
      [nameOf(id), "InvalidRoleAssignmentId", "A role assignment's name must be a GUID."],
      [principalId, "InvalidPrincipalId", "principalId must be a GUID: the principal's object id."],
      [lastName(roleDefinitionId), "InvalidRoleDefinitionId", "roleDefinitionId must end in the role's GUID."],
    ] as const;
    return checks.filter(([text]) => !isGuid(text)).map(([, code, message]) => badRequest(code, message));
  },
});

const UNSET = { condition: null, conditionVersion: null, delegatedManagedIdentityResourceId: null, description: null };

export function roleAssignments({ clientId }: Directory): ResourceHandler<z.infer<typeof body>, Timestamps> {
  return {
    type: roleAssignmentType,
    returnsResourceOn: ["DELETE"],
    omitsSucceeded: true,
    noParentCode: "ResourceNotFound",
    notFound: (id) => new ArmError(404, "RoleAssignmentNotFound", `There is no role assignment ${formatId(id)}.`),
    accept: (_id, _body, previous) => ({ provisioningState: "Succeeded", state: nextTimestamps(previous?.state) }),
    present: ({ id, body, state }) => ({
      properties: {
        principalType: "ServicePrincipal",
        ...UNSET,
        ...body.properties,
        scope: scopeOf(id),
        createdOn: state.createdAt,
        updatedOn: state.lastModifiedAt,
        createdBy: clientId,
        updatedBy: clientId,
      },
    }),
    reply: (usual) =>
      usual.status === 201
        ? { ...usual, body: editFields(objectOrEmpty(usual.body), "properties.createdBy", () => null) }
        : usual,
    report: ({ body }) => ({
      warnings: notActedOn([["condition", textAt(body, "properties", "condition"), "the role applies without it"]]),
    }),
  };
}
