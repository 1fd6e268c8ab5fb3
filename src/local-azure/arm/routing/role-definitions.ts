import { type JsonObject, textAt } from "../../../arm/json.ts";
import type { ArmRequest } from "../request.ts";

const PATH =
  /^(?:(\/subscriptions\/[^/]+)(?:\/.*)?)?(\/providers\/Microsoft\.Authorization\/roleDefinitions)(?:\/([^/]+))?$/i;

/**
 * Answers a request, at any scope, for one built-in role by its GUID or its name, as Terraform makes for every role
 * assignment. A request for any other role is left to the plain records.
 */
export function builtInRoleReply(
  { method, segments, query }: ArmRequest,
  roles: () => JsonObject[],
): JsonObject | undefined {
  const [, subscription = "", collection, guid] = PATH.exec(`/${segments.join("/")}`) ?? [];
  const wanted = guid ?? /^roleName eq '(.+)'$/i.exec(query.get("$filter") ?? "")?.[1];
  if (method !== "GET" || !collection || !wanted) return undefined;
  const path = guid ? ["name"] : ["properties", "roleName"];
  const role = roles().find((each) => textAt(each, ...path)?.toLowerCase() === wanted.toLowerCase());
  const shown = role && { ...role, id: subscription + (textAt(role, "id") ?? "") };
  return shown && !guid ? { value: [shown] } : shown;
}
