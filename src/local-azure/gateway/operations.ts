import { ArmError } from "../../arm/errors.ts";
import { normalLocation, parseId } from "../../arm/id.ts";
import { textAt } from "../../arm/json.ts";
import type { Resources, StoredResource } from "./resources.ts";
import type { ArmReply, ArmRequest, Service } from "./service.ts";

/** Without it az sleeps 30 seconds between polls, and Terraform 10. */
const RETRY_SOON = { "retry-after": "1" };

type Busy = StoredResource & { operation: string };

/** The headers that send a client to the operation's status. */
export function statusHeaders(resource: Busy, request: ArmRequest): Record<string, string> {
  const provider = parseId(resource.id)?.type.split("/")[0] ?? "";
  const location = normalLocation(textAt(resource.body, "location") ?? "global");
  return {
    "azure-asyncoperation": url(resource, request, `providers/${provider}/locations/${location}/operations`),
    ...RETRY_SOON,
  };
}

/** The headers that send a client to the operation's result. */
export function resultHeaders(resource: Busy, request: ArmRequest): Record<string, string> {
  return { location: url(resource, request, "operationresults"), ...RETRY_SOON };
}

function url(resource: Busy, { origin, query }: ArmRequest, collection: string): string {
  const subscription = encodeURIComponent(parseId(resource.id)?.subscription ?? "");
  return `${origin}/subscriptions/${subscription}/${collection}/${resource.operation}?api-version=${encodeURIComponent(query.get("api-version") ?? "")}`;
}

export function operationStatus(
  resources: Resources,
  id: string,
  serviceFor: (resourceId: string) => Service | undefined,
): ArmReply {
  const operation = resources.operation(id);
  if (!operation) throw unknownOperation(id);
  const { resourceId, status, startTime, endTime, error } = operation;
  const usual = { name: id, status: status === "Running" ? "InProgress" : status, startTime, endTime };
  const body = serviceFor(resourceId)?.presentOperation?.(operation, resources.get(resourceId)) ?? usual;
  return {
    status: 200,
    body: { ...body, error: error && { ...error } },
    headers: status === "Running" ? RETRY_SOON : {},
  };
}

export function operationResult(resources: Resources, id: string, { origin, segments, query }: ArmRequest): ArmReply {
  const operation = resources.operation(id);
  if (!operation) throw unknownOperation(id);
  if (operation.error) throw new ArmError(400, operation.error.code, operation.error.message);
  if (operation.status !== "Running") return { status: 200 };
  return {
    status: 202,
    headers: { location: `${origin}/${segments.map(encodeURIComponent).join("/")}?${query.toString()}`, ...RETRY_SOON },
  };
}

function unknownOperation(id: string): ArmError {
  return new ArmError(404, "OperationNotFound", `There is no operation ${id}. Operations are kept for a week.`);
}
